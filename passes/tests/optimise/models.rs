//! What `-O` makes of the public RISC-V models.

use jibe_interp::{Engine, Model, Setup, Value};
use jibe_ir::*;
use jibe_passes::analysis::{CallGraph, Census, callee_name};
use jibe_passes::{Interface, Optimiser, lower_for_isla, pipeline};
use jibe_visit::{Ir, Splice};

use crate::support::corpus;

fn optimised(cx: &mut Context, module: ModuleId) -> ModuleId {
    let interface = Interface::default();
    let (module, report) =
        pipeline(Optimiser::new(&interface).passes(), true).run(cx, module).unwrap();
    assert_eq!(report.cycles, []);
    module
}

fn reread(text: &str) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    (cx, module)
}

#[test]
fn nine_tenths_of_the_unbounded_locals_go_and_a_second_run_changes_nothing() {
    for (name, mut cx, module) in
        corpus().filter(|(name, ..)| name.contains("riscv") || name.contains("rv64"))
    {
        let result = optimised(&mut cx, module);
        let [before, after] =
            [module, result].map(|module| Census::of(&cx, module).unbounded_locals());
        assert!(10 * after <= before, "{name}: {after} of {before} are left");

        let (mut cx, module) = reread(&cx.display(result).with_locations().to_string());
        assert_eq!(optimised(&mut cx, module), module, "{name}");

        let for_isla = |cx: &mut Context, module| {
            let module = lower_for_isla(cx, module);
            write_sail(cx, module).unwrap()
        };
        let (mut cx, module) = reread(&for_isla(&mut cx, module));
        let again = optimised(&mut cx, module);
        assert!(for_isla(&mut cx, again).contains("fn zmain("), "{name}");
    }
}

/// With floating point on, so that every case of the decoder is live.
fn started(cx: &Context, module: ModuleId) -> Model {
    let mut model = Model::new(cx.clone(), module).unwrap();
    let settings = [("misa", "0x4014112D"), ("mstatus", "0x2000")]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
    Setup { settings: settings.into(), ..Setup::default() }.apply(&mut model).unwrap();
    model
}

/// Random words, which are mostly illegal.
fn words(count: usize) -> impl Iterator<Item = Value> {
    let mut rng = fastrand::Rng::with_seed(5);
    (0..count).map(move |_| Value::Bits(32, rng.u32(..).into()))
}

#[test]
fn the_decoders_have_fixed_widths_and_agree_with_the_originals() {
    let Some((_, mut cx, module)) = corpus().find(|(name, ..)| name == "isla-riscv32-2021") else {
        return;
    };
    let result = optimised(&mut cx, module);
    let (calls, declarations) = (CallGraph::of(&cx, result), Declarations::of(&cx, result));
    let roots = ["decode", "decodeCompressed"].map(|name| calls.function(cx.ident(name)).unwrap());
    for routine in calls.graph.reachable(roots).iter() {
        let cdef = calls.routines[routine];
        let is_wide = |ty| matches!(cx[ty], Ctyp::Lint | Ctyp::Lbits);
        let mut callees =
            cx.walk(cdef).ids::<Instr>().filter_map(|instr| callee_name(&cx[instr].kind));
        let is_own = |name| {
            declarations.functions.contains_key(&name)
                || declarations.constructors.contains_key(&name)
        };
        assert!(
            !cx.walk(cdef).ids::<Ctyp>().any(is_wide) && callees.all(is_own),
            "{}",
            cx.display(cdef)
        );
    }

    let [mut before, mut after] = [module, result].map(|module| started(&cx, module));
    // Sparse words with a 32-bit opcode reach the cases that random ones miss.
    let mut rng = fastrand::Rng::with_seed(7);
    let sparse = (0..20_000).map(|_| {
        Value::Bits(
            32,
            (rng.u32(..) & rng.u32(..) & rng.u32(..) & !0x7F | rng.u32(..128) | 3).into(),
        )
    });
    let halves = (0..1 << 16).map(|half| ("decodeCompressed", Value::Bits(16, half)));
    for (decoder, word) in halves.chain(words(5_000).chain(sparse).map(|word| ("decode", word))) {
        let word = [word];
        assert_eq!(after.call(decoder, &word), before.call(decoder, &word), "{word:?}");
    }
}

/// Before each instruction, adds what it costs to a register.
struct Meter {
    counter: NameId,
    counts_operators: bool,
}

impl Visitor for Meter {
    fn instrs(&mut self, _: &mut Context, _: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        Action::change_then(Splice::keep(), |meter: &mut Self, cx, rest: &[InstrId]| {
            let Some(kind) = rest.first().map(|&instr| cx[instr].kind) else {
                return Ok(Splice::keep());
            };
            let values = kind.operands(cx).iter().flat_map(|&value| cx.walk(value).ids::<Cval>());
            let operators = values
                .filter(|&value| meter.counts_operators && cx[value].operand(cx, 0).is_some());
            let cost = i64::from(!matches!(kind, InstrKind::Label(_))) + operators.count() as i64;
            let ty = cx.add(Ctyp::Fint(64));
            let operands = [cx.add(Cval::Id(meter.counter, ty)), cx.int(cost)];
            let count =
                InstrKind::Copy(cx.add(Clexp::Id(meter.counter, ty)), cx.op(Op::Iadd, operands));
            Ok(Splice::replace(0, [cx.replacement(rest[0], count)]))
        })
    }
}

fn mean_cost_of_decoding(mut cx: Context, module: ModuleId, counts_operators: bool) -> i64 {
    const WORDS: usize = 1000;
    let (counter, ty, empty, annotations) =
        (cx.source_name("meter"), cx.add(Ctyp::Fint(64)), cx.list([]), cx.list([]));
    let metered = cx.visit(&mut Meter { counter, counts_operators }, module);
    let register = cx.add(Cdef { kind: CdefKind::Register(counter, ty, empty), annotations });
    let metered = cx.list([&[register], &cx[metered][..]].concat());
    let mut model = started(&cx, metered);
    model.set_register("meter", Value::Int(0)).unwrap();
    words(WORDS).for_each(|word| _ = model.call("decode", &[word]).unwrap());
    let Ok(Value::Int(total)) = model.register("meter") else { panic!("the meter is no integer") };
    total / WORDS as i64
}

#[test]
fn decoding_a_random_word_takes_few_instructions_and_operators() {
    let Some((_, mut cx, module)) = corpus().find(|(name, ..)| name == "isla-riscv32-2021") else {
        return;
    };
    let result = optimised(&mut cx, module);
    let for_isla = lower_for_isla(&mut cx, result);
    let (isla_cx, for_isla) = reread(&write_sail(&cx, for_isla).unwrap());
    let before = mean_cost_of_decoding(cx.clone(), module, false);
    let (after, in_text) =
        (mean_cost_of_decoding(cx, result, true), mean_cost_of_decoding(isla_cx, for_isla, true));
    println!("{before} instructions; then {after} with operators, and {in_text} in Isla's text");
    assert!(before > 4000 && after <= 150 && in_text <= 150);
}

//! The structuriser on large and tangled graphs. `cases/structure.txt` has the ordinary shapes.

mod support;

use std::fmt::Write;
use std::time::Instant;

use fastrand::Rng;
use jibe_interp::{Engine, Model, Value};
use jibe_ir::*;
use jibe_passes::structure_control_flow;

/// Checks that the result has no jumps, is not much larger, and reads back. Gives what was read.
fn structured(name: &str, cx: &mut Context, module: ModuleId) -> ModuleId {
    let start = Instant::now();
    let result = structure_control_flow(cx, module);
    let [before, after] = [module, result].map(|it| cx.all_instructions(it).count());
    println!("{name}: {before} instructions became {after} in {:?}", start.elapsed());
    assert!(after <= 4 * before, "{name}");
    let is_flat =
        |kind| matches!(kind, InstrKind::Label(_) | InstrKind::Goto(_) | InstrKind::Jump(..));
    assert!(!cx.all_instructions(result).any(|instr| is_flat(cx[instr].kind)), "{name}");
    assert_eq!(structure_control_flow(cx, result), result);
    let text = cx.display(result).to_string();
    let reread = parse(cx, &text).unwrap().module;
    assert_eq!(verify(cx, reread), Ok(()), "{name}");
    reread
}

/// A function whose result depends on its whole path through so many blocks. Each jumps to some of
/// its `targets` or falls through, and the last is the end.
fn check_graph(name: &str, count: usize, mut targets: impl FnMut(usize) -> Vec<usize>) {
    let mut text = String::from("jib 1 val f: (%bv64) -> %bv64 fn f(x) { var fuel: %i64 = 300;\n");
    for block in 0..count {
        writeln!(text, "L{block}: x = (x * 0x9E3779B97F4A7C15) + {:#018x};", block + 1).unwrap();
        for (index, target) in targets(block).into_iter().enumerate() {
            let mut test = format!("@slice::<2>(x, {}) == 0b00", 62 - 2 * index);
            if target <= block {
                text += "fuel = fuel - 1; ";
                test = format!("({test}) && (fuel > 0)");
            }
            writeln!(text, "jump {test} goto L{target};").unwrap();
        }
    }
    let mut cx = Context::default();
    let module = parse(&mut cx, &format!("{text} L{count}: x = ~x; return x; }}")).unwrap().module;
    let [expected, found] = [module, structured(name, &mut cx, module)].map(|module| {
        let mut model = Model::new(cx.clone(), module).unwrap();
        Vec::from_iter((0..8).map(|seed| model.call("f", &[Value::Bits(64, seed)]).unwrap()))
    });
    assert_eq!(expected, found, "{name}");
}

#[test]
fn small_random_graphs_keep_their_paths() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let (count, reach) = (rng.usize(1..40), rng.usize(1..40));
        check_graph(&format!("seed {seed}"), count, |block| {
            let near = block.saturating_sub(reach)..=count.min(block + reach);
            (0..rng.usize(..3)).map(|_| rng.usize(near.clone())).collect()
        });
    }
}

#[test]
fn large_graphs_of_any_shape_stay_small_and_shallow() {
    const COUNT: usize = 6000;
    let (mut rng, mirror) = (Rng::with_seed(0), |block| COUNT - 1 - block);
    check_graph("random", COUNT, |_| vec![rng.usize(..COUNT), rng.usize(..COUNT)]);
    check_graph("random and forward", COUNT, |block| vec![rng.usize(block + 1..=COUNT)]);
    check_graph("one exit", COUNT, |_| vec![COUNT]);
    check_graph("a ladder", COUNT, |block| vec![COUNT.min(block + 2)]);
    check_graph("nested arms", COUNT, |block| {
        Vec::from_iter(Some(mirror(block)).filter(|&to| to > block))
    });
    check_graph("nested loops", COUNT, |block| {
        Vec::from_iter(Some(mirror(block)).filter(|&to| to < block))
    });
    check_graph("nested and entered", COUNT, |block| vec![mirror(block)]);
    check_graph("loops in a row", COUNT, |block| vec![block, COUNT]);
    check_graph("overlapping loops", COUNT, |block| vec![block.saturating_sub(1)]);
}

#[test]
fn a_deep_value_leaves_less_room_for_arms() {
    let deep = format!("{}c", "!".repeat(MAX_NESTING as usize / 2 - 10));
    let tests = String::from_iter((0..99).map(|_| format!("c = {deep}; jump c goto L0;")));
    let text = format!("jib 1 val f: (%bool) -> %bool fn f(c) {{ {tests} L0: c = !c; return c; }}");
    let mut cx = Context::default();
    let module = parse(&mut cx, &text).unwrap().module;
    structured("deep", &mut cx, module);
}

#[test]
fn real_programs_lose_their_jumps() {
    let random = (0..50).map(random::program).map(|(cx, module)| ("random".to_owned(), cx, module));
    for (name, mut cx, module) in random.chain(support::programs()).chain(support::corpus()) {
        structured(&name, &mut cx, module);
    }
}

//! The readable form.

use expect_test::expect;
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};

use crate::for_random_seeds;

fn example() -> (Context, ModuleId) {
    let mut b = Builder::default();
    let word = b.add(Ctyp::Fbits(32));
    b.function("collatz step", [("n", word), ("loop", word)], word, |b, [n, limit]| {
        let [one, three] = [1, 3].map(|bits| b.bits(32, bits));
        let (tripled, parity) = (b.op(Op::Bvmul, [n, three]), b.op(Op::Bvand, [n, one]));
        let (up, down, is_odd) = (
            b.op(Op::Bvadd, [tripled, one]),
            b.op(Op::Bvlshr, [n, one]),
            b.op(Op::Eq, [parity, one]),
        );
        let (next, is_over) = (b.op(Op::Ite, [is_odd, up, down]), b.op(Op::Bvult, [limit, n]));
        b.repeat(|b| {
            let comment = b.text("red \u{1b}[31m\n");
            b.push(InstrKind::Comment(comment));
            b.assign(n, next);
            b.when(is_over, |b| b.push(InstrKind::Break));
        });
        n
    });
    b.finish()
}

#[test]
fn lines_break_to_fit_the_width() {
    let (cx, module) = example();
    expect![[r#"
        jib 1

        val `collatz step`: (%bv32, %bv32) -> %bv32

        fn `collatz step`(n, `loop`) {
          loop {
            // red \u{1b}[31m\n
            n = @ite((n & 0x00000001) == 0x00000001, (n * 0x00000003) + 0x00000001, n >> 0x00000001);
            if `loop` < n {
              break;
            }
          }
          return n;
        }
    "#]].assert_eq(&cx.display(module).to_string());
    expect![[r#"
        jib 1

        val `collatz step`: (
          %bv32,
          %bv32
        ) -> %bv32

        fn `collatz step`(
          n,
          `loop`
        ) {
          loop {
            // red \u{1b}[31m\n
            n = @ite(
              (n & 0x00000001)
                == 0x00000001,
              (n * 0x00000003)
                + 0x00000001,
              n >> 0x00000001
            );
            if `loop` < n {
              break;
            }
          }
          return n;
        }
    "#]]
    .assert_eq(&cx.display(module).width(28).to_string());
}

#[test]
fn the_width_changes_only_white_space() {
    for_random_seeds(|seed| {
        let (cx, module) = random::module(seed);
        let [narrow, wide] =
            [0, 200].map(|width| cx.display(module).width(width).with_locations().to_string());
        assert!(narrow.len() > wide.len());
        assert_eq!(
            narrow.split_whitespace().collect::<String>(),
            wide.split_whitespace().collect::<String>()
        );
        assert!(!wide.contains(|character: char| character.is_control() && character != '\n'));
    });
}

#[test]
fn readable_text_parses_back_to_an_equal_module() {
    for_random_seeds(|seed| {
        let (kernel_cx, kernel, _) = random::kernel(seed, 8);
        for (mut cx, module) in [random::module(seed), (kernel_cx, kernel)] {
            let text = cx.display(module).width(seed as usize % 120).with_locations().to_string();
            let parsed = parse(&mut cx, &text)
                .unwrap_or_else(|error| panic!("{error}: {:.80}", &text[error.span.start..]));
            assert_eq!(
                cx.display(parsed.module).width(seed as usize % 120).with_locations().to_string(),
                text
            );
            assert!(cx.equal(module, parsed.module));
        }
    });
}

#[test]
fn a_value_keeps_its_operators_and_types_even_if_they_do_not_fit() {
    for value in [
        "@bvadd(n, v)",
        "@iadd(v, n)",
        "@gt(v, v)",
        "@bvult(unknown, v)",
        "@bvmul(n + n, v) + v",
        "@ite(true, t.0, n) + @hd(t.1)",
        "@hd(@tl(t.1)) - v",
        "([n, n]: (%i, %i64))",
        "([n]: %fvec(1, %i))",
        "([n]: %fvec(2, %i64))",
        "(%i {a = n}, v)",
    ] {
        let head = "jib 1\n\nval f: (%i64, %bv8, (%bv8, %list(%bv8))) -> %unit\n\nfn f(n, v, t)";
        let (text, mut cx) = (format!("{head} {{\n  return {value};\n}}\n"), Context::default());
        let module = parse(&mut cx, &text).unwrap().module;
        assert_eq!(cx.display(module).to_string(), text);
    }
}

#[test]
fn a_module_with_words_swapped_at_random_parses_back_too() {
    for_random_seeds(|seed| {
        let (cx, module) = random::module(seed);
        let (text, mut rng) = (cx.display(module).to_string(), fastrand::Rng::with_seed(seed));
        let mut words: Vec<_> = text.split_inclusive([' ', '(', ')', ',', ';', '\n']).collect();
        for _ in 0..20 {
            let (index, other) = (rng.usize(2..words.len()), rng.usize(..words.len()));
            let (mut mutant, mut cx) = (words.clone(), Context::default());
            mutant[index] = words[other];
            let Ok(parsed) = parse(&mut cx, &mutant.concat()) else { continue };
            let printed = cx.display(parsed.module).to_string();
            let again = parse(&mut cx, &printed).expect(&printed).module;
            assert!(cx.equal(parsed.module, again), "{}", mutant.concat());
            words = mutant;
        }
    });
}

#[test]
fn hooks_run_in_sails_order_and_see_every_name() {
    #[derive(Default)]
    struct Log(Vec<String>);
    impl Log {
        fn note<T: Into<Printable> + jibe_visit::Subject>(
            &mut self,
            cx: &Context,
            node: T,
        ) -> Action<Self, T> {
            self.0.push(cx.display(node).to_string());
            SkipChildren
        }
    }
    impl Visitor for Log {
        fn ctyp(&mut self, cx: &mut Context, id: CtypId) -> Action<Self, CtypId> {
            self.note(cx, id)
        }
        fn name(&mut self, cx: &mut Context, id: NameId) -> Action<Self, NameId> {
            self.note(cx, id)
        }
        fn ident(&mut self, cx: &mut Context, id: IdentId) -> Action<Self, IdentId> {
            self.note(cx, id)
        }
    }

    let mut b = Builder::default();
    let types = [1, 2, 3, 4, 5, 6].map(|width| b.add(Ctyp::Fbits(width)));
    let ([x, register], [callee, member]) =
        (["x", "r"].map(|name| b.source_name(name)), ["f", "M"].map(|name| b.ident(name)));
    let reference = b.add(Cval::Lit(Literal::Ref(register), types[1]));
    let argument = b.add(Cval::Member(member, types[5]));
    let call = Call {
        destination: Destination::One(b.add(Clexp::Id(x, types[2]))),
        callee: Callee::Extern(types[3], callee),
        type_arguments: b.list([types[4]]),
        arguments: b.list([argument]),
    };
    let body = b.body(|b| {
        b.push(InstrKind::Init(types[0], x, Init::Cval(reference)));
        b.push(InstrKind::Funcall(call));
    });
    let mut log = Log::default();
    b.visit(&mut log, body);
    assert_eq!(log.0.join(" "), "%bv1 x r %bv2 x %bv3 %bv4 f %bv5 M %bv6");
}

#[test]
fn nodes_are_small() {
    assert_eq!([size_of::<Ctyp>(), size_of::<Cval>(), size_of::<Instr>()], [20, 36, 56]);
}

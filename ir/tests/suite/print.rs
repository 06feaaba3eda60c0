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

//! No nest is too deep, and no list too long.

use std::fmt::Write;

use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

const MILLION: usize = 1_000_000;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

struct Widen;

impl Visitor for Widen {
    const PURE: bool = true;

    fn ctyp(&mut self, cx: &mut Context, ty: CtypId) -> Action<Self, CtypId> {
        if cx[ty] == Ctyp::Fbits(32) { ChangeTo(cx.add(Ctyp::Fbits(64))) } else { DoChildren }
    }
}

/// Visits, compares, verifies, prints and drops `fn f(x: %bv32)`, whose body `nest` builds.
fn exercise(nest: fn(&mut Builder, CvalId) -> CvalId) {
    on_a_small_stack(move || {
        let mut b = Builder::default();
        let word = b.add(Ctyp::Fbits(32));
        b.function("f", [("x", word)], word, |b, [x]| nest(b, x));
        let (mut cx, module) = b.finish();

        let [widened, again] = [(); 2].map(|()| cx.visit(&mut Widen, module));
        assert!(widened != again && cx.equal(widened, again) && !cx.equal(widened, module));
        assert_eq!(verify(&cx, widened), Ok(()));

        let mut text = String::new();
        write!(text, "{}", cx.display(widened)).unwrap();
        assert!(text.contains("%bv64") && !text.contains("%bv32"));
        assert!((MILLION..200 * MILLION).contains(&text.len()), "{} bytes", text.len());
    });
}

#[test]
fn a_million_nested_blocks() {
    exercise(|b, x| {
        (0..MILLION).for_each(|_| b.open_body());
        b.assign(x, x);
        for _ in 0..MILLION {
            let body = b.close_body();
            b.push(InstrKind::Block(body));
        }
        x
    });
}

#[test]
fn a_million_nested_operators() {
    exercise(|b, x| {
        (0..MILLION).fold(x, |inner, level| {
            b.op(Op::Bvadd, if level % 2 == 0 { [inner, x] } else { [x, inner] })
        })
    });
}

#[test]
fn a_million_nested_types() {
    exercise(|b, x| {
        let word = b.add(Ctyp::Fbits(32));
        let (ty, name) =
            ((0..MILLION).fold(word, |inner, _| b.add(Ctyp::List(inner))), b.fresh_name());
        b.push(InstrKind::Decl(ty, name));
        x
    });
}

#[test]
fn editing_each_suffix_of_a_million_instructions() {
    /// Puts a `continue` before each `break` on the way in, and another on the way out.
    struct Pad(bool);
    impl Visitor for Pad {
        fn instrs(
            &mut self,
            cx: &mut Context,
            suffix: &[InstrId],
        ) -> Action<Self, Splice<InstrId>> {
            self.0 = !self.0;
            let (Some(&first), true) = (suffix.first(), self.0) else { return DoChildren };
            let padding = cx.replacement(first, InstrKind::Continue);
            Action::change_then(Splice::replace(0, [padding]), move |_, _, _| {
                Ok(Splice::replace(0, [padding]))
            })
        }
    }
    on_a_small_stack(|| {
        let mut b = Builder::default();
        let body = b.body(|b| (0..MILLION).for_each(|_| b.push(InstrKind::Break)));
        let padded = b.visit(&mut Pad(false), body);
        let expected = [InstrKind::Continue, InstrKind::Continue, InstrKind::Break].repeat(MILLION);
        assert!(b[padded].iter().map(|&instr| b[instr].kind).eq(expected));
    });
}

#[test]
fn a_pure_rewrite_is_linear_in_the_distinct_nodes() {
    let mut cx = Context::default();
    let (name, word) = (cx.source_name("x"), cx.add(Ctyp::Fbits(32)));
    let x = cx.add(Cval::Id(name, word));
    let dag = (0..60).fold(x, |inner, _| cx.op(Op::Bvadd, [inner, inner]));
    let nodes = cx.node_count();
    let widened = cx.visit(&mut Widen, dag);
    assert_ne!(widened, dag);
    assert_eq!(
        cx.node_count() - nodes,
        2 + 2 * 60,
        "a type, a variable, and a call and a list a level"
    );
}

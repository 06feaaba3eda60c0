//! An expression simplifier.

use jibe_visit::{Id, Interner, Ir, Node, StopReason, rules};

#[derive(Clone, Copy, Debug, Node)]
enum Expr {
    Number(i64),
    Variable(char),
    Add(Id<Expr>, Id<Expr>),
    Sub(Id<Expr>, Id<Expr>),
    Mul(Id<Expr>, Id<Expr>),
}
use Expr::*;

// One field for each sort of node. An `Interner` gives equal nodes the same id.
#[derive(Default, Ir)]
struct Context {
    expr: Interner<Expr>,
}

fn main() {
    let simplify = rules!(|cx: &mut Context| {
        add_numbers: Add(Number(a), Number(b)) => Number(a.checked_add(b)?),
        add_zero: Add(x, Number(0)) | Add(Number(0), x) => x,
        mul_one: Mul(x, Number(1)) | Mul(Number(1), x) => x,
        cancel: Sub(x, x) => Number(0),
        factor: Add(Mul(a, x), Mul(b, x)) => Mul(Add(a, b), x),
    });

    // (2 * x + 3 * x) + (y - y)
    let mut cx = Context::default();
    let [x, y, two, three] =
        [Variable('x'), Variable('y'), Number(2), Number(3)].map(|e| cx.add(e));
    let [two_x, three_x, nothing] = [Mul(two, x), Mul(three, x), Sub(y, y)].map(|e| cx.add(e));
    let sum = cx.add(Add(two_x, three_x));
    let root = cx.add(Add(sum, nothing));

    let (simple, report) = simplify.apply(&mut cx, root);
    println!("{}{report}", cx.tree(simple));
    assert_eq!(cx.tree(simple).to_string(), "Mul(_, _)\n  Number(5)\n  Variable('x')\n");
    assert_eq!((&report.stop, report.fired("factor")), (&StopReason::Fixpoint, 1));

    // A closure is a pass too. The old version stays valid, and "unchanged" means the same id.
    let mut bind = |name, root| {
        cx.transform_up(
            root,
            |cx, e| if matches!(cx[e], Variable(v) if v == name) { two } else { e },
        )
    };
    assert_ne!(bind('y', root), root);
    assert_eq!(bind('y', simple), simple);
}

//! Random visitors and rules, on the tree that a seed gives. The fuzzer runs these too.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};

use jibe_visit::laws::{Gen, Law, Sample, Violation, check_visitor};
use jibe_visit::{Action::*, Both, Id, Interest, Ir, Rules, Splice, StopReason, rules};
use quickcheck::Arbitrary;

use crate::language::{Action, Expr::*, *};

pub fn keep_the_laws(seed: u64) {
    let Sample { mut cx, root } =
        Sample::<Context, Expr>::arbitrary(&mut Gen::from_size_and_seed(20, seed));
    // Half of the trees are below the depth at which the driver stops recursing.
    let root = (0..seed % 2 * 130).fold(root, |inner, _| cx.add(Neg(inner)));
    let (_kept, cx) = (cx.root(root), &mut cx);
    let text = cx.show(root);

    excusing_chance(check_visitor(cx, root, |_| Products(seed)));
    let alone = cx.visit(&mut Products(seed), root);
    let (mut first, mut second) = (Numbers(0), Numbers(0));
    let joined = cx.visit(&mut Both::new(&mut Products(seed), &mut first), root);
    let other_way = cx.visit(&mut Both::new(&mut second, &mut Products(seed)), root);
    assert_eq!([cx.show(joined), cx.show(other_way)], [cx.show(alone), cx.show(alone)]);

    let rules = shrinking_rules(seed);
    excusing_chance(jibe_visit::laws::check_rules(cx, root, &rules));
    let (normal, report) = rules.apply(cx, root);
    assert_eq!(report.stop, StopReason::Fixpoint);
    assert_eq!(cx.diff(root, normal).is_empty(), normal == root);

    let (_normal, normal_text) = (cx.root(normal), cx.show(normal));
    cx.collect_garbage();
    assert_eq!([cx.show(root), cx.show(normal)], [text, normal_text]);
}

/// A random edit may build just what was in its place.
fn excusing_chance(verdict: Result<(), Violation>) {
    verdict
        .or_else(|it| if it.law == Law::UntouchedSubtreesAreShared { Ok(()) } else { Err(it) })
        .unwrap();
}

fn choice(seed: u64, subject: impl Hash, count: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, subject).hash(&mut hasher);
    hasher.finish() % count
}

/// A pure visitor that does anything to a product, and to a statement that is one.
struct Products(u64);

impl Visitor for Products {
    const PURE: bool = true;

    fn interest(&self) -> Interest {
        Interest::flags(PRODUCT)
    }

    fn expr(&mut self, cx: &mut Context, id: Id<Expr>) -> Action<Self, Id<Expr>> {
        let Mul(a, b) = cx[id] else { return DoChildren };
        match choice(self.0, cx.show(id), 7) {
            0 => SkipChildren,
            1 => ChangeTo(a),
            2 => Replace(cx.add(Mul(a, b))),
            3 => Action::then(|_, _| Ok(())),
            4 => Action::change_then(cx.add(Add(b, a)), |_, cx: &mut Context, &id| {
                Ok(cx.add(Neg(id)))
            }),
            _ => DoChildren,
        }
    }

    fn statements(
        &mut self,
        cx: &mut Context,
        suffix: &[Id<Statement>],
    ) -> Action<Self, Splice<Id<Statement>>> {
        let Some(&first) = suffix.first().filter(|&&it| matches!(cx[cx[it].value], Mul(..))) else {
            return DoChildren;
        };
        let splice = Splice::replace(
            choice(self.0, suffix.len(), 3) as usize,
            vec![first; suffix.len() % 3],
        );
        match choice(self.0, cx.show(cx[first].value), 6) {
            0 => SkipChildren,
            1 => ChangeTo(splice),
            2 => Replace(splice),
            3 => Action::change_then(Splice::replace(2, [first]), |_, _, _| Ok(Splice::keep())),
            4 => Action::change_then(Splice::keep(), |_, _, _| Ok(splice)),
            _ => DoChildren,
        }
    }
}

/// Only reads, so joining it to another visitor must change nothing.
struct Numbers(i64);

impl Visitor for Numbers {
    fn expr(&mut self, cx: &mut Context, id: Id<Expr>) -> Action<Self, Id<Expr>> {
        if let Let(..) = cx[id] { SkipChildren } else { Action::scoped(self, |it| &mut it.0, 1) }
    }

    fn leave_expr(&mut self, _: &mut Context, id: Id<Expr>) -> Result<Id<Expr>, Infallible> {
        assert_eq!(self.0, 1, "it leaves only what it entered");
        Ok(id)
    }
}

/// Some of a few rules that each make a tree smaller or simpler, in either order.
fn shrinking_rules(seed: u64) -> Rules<'static, Context> {
    let all = [
        rules!(|cx: &mut Context| { left: Add(a, Number(_)) => a }),
        rules!(|cx: &mut Context| { right: Mul(Variable(_) | Random, b) => b }),
        rules!(|cx: &mut Context| { negate_twice: Neg(Neg(a)) => a }),
        rules!(|cx: &mut Context| { weaken: Mul(a, b) => Add(b, a) }),
        rules!(|cx: &mut Context| { sink: Neg(Add(a, b)) => Add(Neg(a), b) }),
        rules!(|cx: &mut Context| { twice: Add(a, a) => Neg(a) }),
        rules!(|cx: &mut Context| { unbind: Let(_, a, b) => Mul(a, b) }),
        rules!(|cx: &mut Context| { last: Block([.., Statement { value, .. }]) => value }),
    ];
    let chosen = (0..).zip(all).filter(|&(index, _)| choice(seed, index, 3) > 0);
    let rules = chosen.fold(Rules::default(), |rules, (_, more)| rules.and(more));
    if choice(seed, "order", 2) == 0 { rules.top_down() } else { rules }
}

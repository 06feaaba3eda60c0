//! The laws hold for good passes, and each finds its kind of bad one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use expect_test::expect;
use jibe_visit::laws::{Law, Laws, Sample, check_visitor};
use jibe_visit::{Action::*, Id, Interest, Ir, rules};

use crate::language::{Action, Expr::*, *};
use crate::rules::algebra;

fn laws() -> Laws<Context, Expr> {
    Laws::default()
}

#[derive(Clone)]
struct Rename(Id<Name>, Id<Name>, Interest);

impl Visitor for Rename {
    const PURE: bool = true;

    fn interest(&self) -> Interest {
        self.2
    }

    fn name(&mut self, _: &mut Context, name: Id<Name>) -> Action<Self, Id<Name>> {
        if name == self.0 { ChangeTo(self.1) } else { SkipChildren }
    }
}

fn rename(cx: &mut Context) -> Rename {
    let [from, to] = ['a', 'z'].map(|letter| cx.add(Name(letter)));
    Rename(from, to, cx.containing(from))
}

#[test]
fn good_passes_keep_the_laws() {
    laws().visitor(rename).unwrap();
    laws().rules(&algebra()).unwrap();
    laws().seed(1).rules(&algebra().top_down()).unwrap();
}

#[test]
fn too_narrow_an_interest_is_found_and_shrunk() {
    let wrong = |cx: &mut Context| Rename { 2: Interest::flags(PRODUCT), ..rename(cx) };
    expect![[r#"
        ShortcutsChangeNothing does not hold for
        Variable(_)
          Name('a')
        it gave
        Name('a')
        but without shortcuts
        Name('z')
    "#]]
    .assert_eq(&laws().visitor(wrong).unwrap_err().to_string());
}

#[test]
#[should_panic(expected = "the visitor's interest or purity is wrong")]
fn the_checking_mode_finds_it_too() {
    let (mut cx, root) = parsed("(* a (- a))");
    let mut wrong = Rename { 2: Interest::flags(PRODUCT), ..rename(&mut cx) };
    _ = cx.visit_checked(&mut wrong, root);
}

#[test]
fn a_false_claim_of_purity_is_found() {
    struct Numberer(i64);
    impl Visitor for Numberer {
        const PURE: bool = true;

        fn expr(&mut self, cx: &mut Context, id: Id<Expr>) -> Action<Self, Id<Expr>> {
            self.0 += 1;
            if let Number(_) = cx[id] { ChangeTo(cx.add(Number(self.0))) } else { DoChildren }
        }
    }
    assert_eq!(laws().visitor(|_| Numberer(0)).unwrap_err().law, Law::ShortcutsChangeNothing);
}

#[test]
fn a_needless_copy_is_found() {
    let copy =
        rules!(|cx: &mut Context| { copy: Add(Neg(x), Number(0)) => Add(Neg(x), Number(1)) });
    assert_eq!(laws().samples(5000).rules(&copy).unwrap_err().law, Law::UntouchedSubtreesAreShared);
}

#[test]
fn rules_that_cycle_are_found() {
    let swap = rules!(|cx: &mut Context| { swap: Add(a, b) => Add(b, a) }).fuel(100);
    expect![[r#"
        RulesSettle does not hold for
        Add(_, _)
          Random
          Random
        ran out of fuel in swap
             100  swap
    "#]]
    .assert_eq(&laws().rules(&swap).unwrap_err().to_string());
}

#[test]
fn a_write_to_a_payload_is_found() {
    use jibe_visit::{Arena, Node};
    #[derive(Clone, Debug, Node)]
    struct Counter(#[node(payload)] Arc<AtomicU32>);
    #[derive(Default, Ir)]
    struct Counters {
        counter: Arena<Counter>,
    }
    struct Bump;
    impl Visitor for Bump {
        fn counter(&mut self, cx: &mut Counters, id: Id<Counter>) -> Action<Self, Id<Counter>> {
            cx[id].0.fetch_add(1, Ordering::Relaxed);
            DoChildren
        }
    }
    let mut cx = Counters::default();
    let root = cx.add(Counter(Arc::default()));
    assert_eq!(check_visitor(&mut cx, root, |_| Bump).unwrap_err().law, Law::OldRootIsIntact);
}

#[test]
fn samples_are_varied_and_shrink_to_the_least() {
    use quickcheck::{Arbitrary, Gen};
    let mut g = Gen::from_size_and_seed(60, 0);
    let samples: Vec<_> = (0..200).map(|_| Sample::<Context, Expr>::arbitrary(&mut g)).collect();
    let sizes: Vec<_> = samples.iter().map(|it| it.cx.walk(it.root).count() / 2).collect();
    assert!(sizes.iter().any(|&size| size < 3) && sizes.iter().any(|&size| size > 100));
    assert!(samples.iter().any(|it| format!("{it:?}").contains("#1=")), "some share a subtree");

    let has_no_product = laws().property(|cx, root| !cx.show(root).contains("(- (*"));
    expect![[r#"
        Neg(_)
          Mul(_, _)
            #1=Variable(_)
              Name('a')
            #1
    "#]]
    .assert_eq(&has_no_product.unwrap_err().input);
}

#[test]
fn random_passes_keep_the_laws() {
    (0..300).for_each(crate::random_passes::keep_the_laws);
}

#[test]
fn rules_that_build_an_equal_tree_by_chance_keep_the_laws() {
    let rules = rules!(|cx: &mut Context| {
        sink: Neg(Add(a, b)) => Add(Neg(a), Neg(b)),
        lean: Add(a, Add(b, c)) => Add(Add(a, b), c),
        negate_twice: Neg(Neg(a)) => a,
    });
    laws().samples(5000).rules(&rules).unwrap();
}

#[test]
fn a_panic_is_shrunk() {
    let divide = rules!(|cx: &mut Context| { divide: Neg(Number(n)) => Number(1 / n) });
    let violation = laws().rules(&divide).unwrap_err();
    assert_eq!((violation.law, violation.input.as_str()), (Law::NoPanic, "Neg(_)\n  Number(0)\n"));
}

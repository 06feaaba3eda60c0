//! Rewrite rules.

use std::convert::Infallible;

use expect_test::expect;
use jibe_visit::{Cache, Id, Ir, Rules, StopReason, rules};

use crate::language::{Expr::*, *};

pub fn algebra() -> Rules<'static, Context> {
    rules!(|cx: &mut Context| {
        fold: Add(Number(a), Number(b)) if let Some(sum) = a.checked_add(b) => Number(sum),
        zero: Add(x, Number(0)) | Add(Number(0), x) => x,
        negate_twice: Neg(Neg(x)) => x,
        cancel: Add(x, Neg(x)) => Number(0),
        distribute: Mul(x @ Variable(Name('a'..='c')), Add(y, z)) => Add(Mul(x, y), Mul(x, z)),
        unwrap: Block([Statement { value, .. }]) => value,
        drop_first: Block([Statement { value: Number(_), .. }, rest @ ..]) if !rest.is_empty()
            => Block(cx.list(rest)),
        rename: Function { name: "old", body } => Function { name: "new".into(), body },
    })
}

fn rewritten(rules: &Rules<'_, Context>, text: &str) -> String {
    let (mut cx, root) = parsed(text);
    let (result, report) = rules.apply(&mut cx, root);
    assert_eq!((result == root, report.stop), (cx.show(result) == text, StopReason::Fixpoint));
    cx.show(result)
}

#[test]
fn patterns_nest_and_guards_guard() {
    let overflow = format!("(+ {} 1)", i64::MAX);
    for rules in [algebra(), algebra().top_down()] {
        for (text, expected) in [
            ("(+ (+ 1 2) (+ x 0))", "(+ 3 x)"),
            (&overflow, &overflow),
            ("(+ (* x 2) (- (- (- (* x 2)))))", "0"),
            ("(+ x (- y))", "(+ x (- y))"),
            ("(+ ? (- ?))", "(+ ? (- ?))"),
            ("(* a (+ x (+ y z)))", "(+ (* a x) (+ (* a y) (* a z)))"),
            ("(* x (+ y z))", "(* x (+ y z))"),
            ("(do 1 (+ 1 1) (- (do (- x))))", "x"),
        ] {
            assert_eq!(rewritten(&rules, text), expected);
        }
    }
    let mut cx = Context::default();
    let program = cx.parse_program("old = (+ 1 1)\nolder = 0");
    let (program, _) = algebra().apply(&mut cx, program);
    assert_eq!(cx.show_program(program), "new = 2\nolder = 0\n");
}

#[test]
fn the_order_decides_which_rule_is_first() {
    let rules = || {
        rules!(|cx: &mut Context| {
            outer: Neg(Number(1)) => Number(10),
            inner: Number(1) => Number(2),
        })
    };
    assert_eq!(rewritten(&rules(), "(- 1)"), "(- 2)");
    assert_eq!(rewritten(&rules().top_down(), "(- 1)"), "10");
}

#[test]
fn only_what_changed_is_revisited() {
    let rules = rules!(|cx: &mut Context, tries: &mut u32| {
        count: _any @ (Add(..) | Neg(_)) if { *tries += 1; false } => Random,
        count_down: Mul(big, Number(n @ 1..)) => Mul(big, Number(n - 1)),
    });
    let ((mut cx, root), mut tries) = (parsed("(* (+ (- x) (- y)) 1000)"), 0);
    let (_, report) = rules.apply_with(&mut cx, &mut tries, root);
    assert_eq!((tries, report.fired("count_down")), (3, 1000));
}

#[test]
fn fuel_ends_a_cycle_and_names_its_rules() {
    let spin = rules!(|cx: &mut Context| {
        to_product: Add(x, x) => Mul(x, Number(2)),
        to_sum: Mul(x, Number(2)) => Add(x, x),
    });
    let (mut cx, root) = parsed("(do (- (- y)) (+ x x) (+ 1 2))");
    let (result, report) = algebra().and(spin).apply(&mut cx, root);
    expect![[r#"
        (do y (* x 2) (+ 1 2))
        ran out of fuel in to_product, to_sum
               0  fold
               0  zero
               1  negate_twice
               0  cancel
               0  distribute
               0  unwrap
               0  drop_first
               0  rename
           50160  to_product
           50159  to_sum
    "#]]
    .assert_eq(&format!("{}\n{report}", cx.show(result)));

    let grow = rules!(|cx: &mut Context| { grow: x @ Variable(_) => Neg(x) });
    let (result, report) = grow.fuel(3).apply(&mut cx, root);
    assert_eq!(report.stop, StopReason::OutOfFuel { cycle: vec!["grow"] });
    assert_eq!(cx.show(result), "(do (- (- (- (- (- y))))) (+ x x) (+ 1 2))");
}

#[test]
fn a_copy_or_new_side_data_is_no_firing() {
    let rules = rules!(|cx: &mut Context| {
        copy: Add(a, b) => Add(a, b),
        next_line: Statement { value, line } => Statement { value, line: line + 10 },
    });
    let (mut cx, root) = parsed("(do (+ x y))");
    let (result, report) = rules.apply(&mut cx, root);
    assert_eq!(report.firings, [("copy", 0), ("next_line", 0)]);
    assert!(cx.walk(result).ids::<Statement>().map(|it| cx[it].line).eq([11]));
}

#[test]
fn a_guard_can_ask_a_cached_fold() {
    fn is_certain(cx: &Context, cache: &mut Cache<bool>, root: Id<Expr>) -> bool {
        let Ok(&certain) = cache.fold_up(cx, root, |id, parts| {
            Ok::<_, Infallible>(!matches!(cx[id], Random) && !parts.contains(&false))
        });
        certain
    }
    let rules = rules!(|cx: &mut Context, cache: &mut Cache<bool>| {
        times_zero: Mul(x, zero @ Number(0)) if is_certain(cx, cache, x) => zero,
    });
    let (mut cx, root) = parsed("(+ (* (- x) 0) (* (- ?) 0))");
    let (result, _) = rules.apply(&mut cx, root);
    assert_eq!(cx.show(result), "(+ 0 (* (- ?) 0))");
}

#[test]
#[allow(clippy::diverging_sub_expression, reason = "a result that diverges must compile")]
fn a_result_may_branch_and_build() {
    let rules = rules!(|cx: &mut Context| {
        /// Branches may mix ids and nodes.
        scale: Mul(x, Number(n)) => match n {
            0 => Number(0),
            1 => x,
            2 => Add(x, if n > 0 { Neg(Neg(x)) } else { x }),
            _ => return None,
        },
        unreached: Let(..) => unreachable!(),
        start: Program([]) => Program(vec![Function { name: "main".into(), body: Number(0) }]),
    });
    assert_eq!(
        rewritten(&rules, "(do (* a 0) (* b 1) (* c 2) (* d 3))"),
        "(do 0 b (+ c (- (- c))) (* d 3))"
    );
    let mut cx = Context::default();
    let empty = cx.parse_program("");
    let (program, _) = rules.apply(&mut cx, empty);
    assert_eq!(cx.show_program(program), "main = 0\n");
}

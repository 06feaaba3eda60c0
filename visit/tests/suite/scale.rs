//! No chain is too deep, no list too long and no DAG too shared. Work is counted, not timed.

use std::convert::Infallible;

use jibe_visit::{Action::*, Cache, Id, Ir, Splice, StopReason, rules};

use crate::language::{Action, Expr::*, *};

pub const MILLION: usize = 1_000_000;

pub fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

/// Builds a tree over the number 0, and rewrites, compares, folds, prints, collects and drops it.
fn exercise(build: fn(&mut Context, Id<Expr>) -> Id<Expr>) {
    on_a_small_stack(move || {
        let (mut cx, zero) = parsed("0");
        let root = build(&mut cx, zero);
        let (nodes, exprs) = (cx.node_count(), cx.walk(root).distinct().ids::<Expr>().count());

        let mut calls = 0;
        let by_closure = cx.transform_up(root, |cx, id| {
            calls += 1;
            if id == zero { cx.add(Number(1)) } else { id }
        });
        assert_eq!((calls, cx.node_count()), (exprs, 2 * nodes));
        let (by_rule, _) =
            rules!(|cx: &mut Context| { one: Number(0) => Number(1) }).apply(&mut cx, root);
        assert!(cx.equal(by_closure, by_rule) && !cx.equal(root, by_rule));
        assert_eq!(cx.diff(root, by_rule).len(), 1);

        calls = 0;
        let Ok(_) = Cache::default().fold_up(&cx, cx.erase(root), |_, _| {
            calls += 1;
            Ok::<_, Infallible>(())
        });
        assert_eq!(calls, nodes);
        assert!((nodes..200 * nodes).contains(&cx.tree(root).to_string().len()));

        let _kept = cx.root(by_rule);
        assert_eq!((cx.collect_garbage(), cx.node_count()), (2 * nodes, nodes));
    });
}

#[test]
fn a_chain_a_million_deep() {
    exercise(|cx, leaf| (0..MILLION).fold(leaf, |inner, _| cx.add(Neg(inner))));
}

#[test]
fn a_list_of_a_million() {
    exercise(|cx, leaf| {
        let block = cx.block(vec![leaf; MILLION]);
        cx.add(block)
    });
}

#[test]
fn a_dag_with_two_to_the_sixty_paths() {
    exercise(|cx, leaf| (0..60).fold(leaf, |inner, _| cx.add(Add(inner, inner))));
}

/// Each step compares a chain with a shorter one, which must not go to the end of either.
#[test]
fn shortening_a_chain_from_the_top() {
    on_a_small_stack(|| {
        let (mut cx, x) = parsed("x");
        let chain = (0..MILLION).fold(x, |inner, _| cx.add(Neg(inner)));
        let rules = rules!(|cx: &mut Context| { negate_twice: Neg(Neg(x)) => x }).top_down();
        let (result, report) = rules.apply(&mut cx, chain);
        assert_eq!((result, report.stop), (x, StopReason::Fixpoint));

        let halved =
            cx.transform_down(chain, |cx, id| if let Neg(inner) = cx[id] { inner } else { id });
        assert_eq!(cx.walk(halved).ids::<Expr>().count(), MILLION / 2 + 1);
    });
}

#[test]
fn replacing_each_item_of_a_million() {
    /// Deletes every other statement, and triples the rest.
    struct Edit;
    impl Visitor for Edit {
        fn statements(
            &mut self,
            cx: &mut Context,
            suffix: &[Id<Statement>],
        ) -> Action<Self, Splice<Id<Statement>>> {
            let Some(&first) = suffix.first() else { return DoChildren };
            Replace(Splice::replace(
                1,
                std::iter::repeat_n(first, 3 * (cx[first].line as usize % 2)),
            ))
        }
    }
    let (mut cx, x) = parsed("x");
    let Block(list) = cx.block(vec![x; MILLION]) else { panic!() };
    let edited = cx.visit(&mut Edit, list);
    let lines = (1..=MILLION as u32).step_by(2).flat_map(|line| [line; 3]);
    assert!(cx[edited].iter().map(|&it| cx[it].line).eq(lines));
}

#[test]
fn a_thousand_dense_rewrites_need_no_more_memory_than_one() {
    let text = format!("(do{})", " (+ (- 1) (* 2 3))".repeat(500));
    let mut state = None;
    let live = allocation_counter::measure(|| state = Some(parsed(&text))).bytes_current;
    let (mut cx, mut root) = state.unwrap();
    let nodes = cx.node_count();
    let more = allocation_counter::measure(|| {
        for _ in 0..1000 {
            root = cx.transform_up(root, |cx, id| {
                if let Number(n) = cx[id] { cx.add(Number(n + 1)) } else { id }
            });
            let _kept = cx.root(root);
            assert_eq!(cx.collect_garbage(), nodes);
        }
    });
    assert!(cx.show(root).starts_with("(do (+ (- 1001) (* 1002 1003))"));
    assert!(
        live + more.bytes_max as i64 <= 3 * live,
        "{live} bytes live, and {} more",
        more.bytes_max
    );
}

//! Diffs, collection, and ids that are no longer good.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jibe_visit::{Change, Id, Ir};

use crate::language::{Expr::*, *};
use crate::rules::algebra;

#[test]
fn a_diff_has_the_outermost_changes() {
    let (mut cx, old) = parsed("(+ (- (+ 1 2)) (* (+ x 0) (- y)))");
    let (new, _) = algebra().apply(&mut cx, old);
    let show = |id| cx.show(cx.downcast(id).unwrap());
    let changes = cx.diff(old, new).into_iter().map(|change| match change {
        Change::Replaced { old, new } => format!("{} to {}", show(old), show(new)),
        other => panic!("{other:?}"),
    });
    assert_eq!(changes.collect::<Vec<_>>(), ["(+ 1 2) to 3", "(+ x 0) to x"]);
    let copy = cx.parse(&cx.show(old));
    assert_eq!(cx.diff(old, copy), []);
}

#[test]
fn a_diff_lines_up_the_items_of_a_list() {
    let (mut cx, block) = parsed("(do 1 2 3 4 5)");
    let [a, b, c, d, e] = cx.walk(block).ids::<Statement>().collect::<Vec<_>>()[..] else {
        panic!()
    };
    let (old, new) = (cx.list([a, b, c]), cx.list([b, d, c, e]));
    let [a, d, e] = [a, d, e].map(|id| cx.erase(id));
    assert_eq!(cx.diff(old, new), [Change::Removed(a), Change::Inserted(d), Change::Inserted(e)]);
}

#[test]
fn a_root_keeps_its_version_and_no_other() {
    let (mut cx, old) = parsed("(+ (- x) (+ 1 2))");
    let (new, _) = algebra().apply(&mut cx, old);
    let (old_root, new_root) = (cx.root(old), cx.root(new));
    assert_eq!((cx.collect_garbage(), cx.show(old)), (0, "(+ (- x) (+ 1 2))".to_owned()));
    drop(old_root);
    assert_eq!((cx.collect_garbage(), cx.show(new_root.id())), (4, "(+ (- x) 3)".to_owned()));
    drop(new_root);
    assert_eq!((cx.collect_garbage(), cx.node_count(), cx.find(&Name('x'))), (5, 0, None));
}

fn assert_every_use_is_caught(cx: &mut Context, id: Id<Expr>) {
    let good = cx.parse("(+ 1 1)");
    let uses: [&dyn Fn(&mut Context); 11] = [
        &|cx| _ = cx[id],
        &|cx| _ = cx.add(Neg(id)),
        &|cx| _ = cx.equal(id, id),
        &|cx| _ = cx.diff(id, id),
        &|cx| _ = cx.walk(id).count(),
        &|cx| _ = cx.root(id),
        &|cx| _ = jibe_visit::Cache::default().fold_up(cx, id, |_, _| Ok::<(), ()>(())),
        &|cx| _ = cx.tree(id).to_string(),
        &|cx| _ = cx.transform_up(id, |_, name: Id<Name>| name),
        &|cx| _ = cx.transform_up(good, |_, _| id),
        &|cx| _ = algebra().apply(cx, id),
    ];
    for (index, use_it) in uses.into_iter().enumerate() {
        let panic =
            catch_unwind(AssertUnwindSafe(|| use_it(cx))).expect_err(&format!("use {index}"));
        assert!(
            panic.downcast_ref::<String>().unwrap().contains("is stale or from another context")
        );
    }
}

#[test]
fn a_stale_id_is_caught_even_once_its_slot_is_reused() {
    let (mut cx, stale) = parsed("1");
    cx.collect_garbage();
    cx.parse("1");
    assert_every_use_is_caught(&mut cx, stale);
}

#[test]
fn an_id_from_a_twin_context_is_caught() {
    let ((mut cx, _), (_, foreign)) = (parsed("(- 1)"), parsed("(- 1)"));
    assert_every_use_is_caught(&mut cx, foreign);
}

#[test]
fn a_diff_of_lists_ignores_side_data() {
    let (mut cx, old) = parsed("(do 1 2 3 4)");
    let new = cx.parse("(do 0 1 2 3 4)");
    let first = cx.walk(new).ids::<Statement>().next().unwrap();
    assert_eq!(cx.diff(old, new), [Change::Inserted(cx.erase(first))]);

    let value = cx.parse("7");
    let [a, b, c] = [1, 2, 3].map(|line| cx.add(Statement { value, line }));
    let (old, new) = (cx.list([a, b]), cx.list([b, c]));
    assert_eq!(cx.diff(old, new), []);
}

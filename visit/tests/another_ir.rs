//! The derives on an IR that has nothing in common with Jib.

use jibe_visit::{Action::*, Arena, Id, Interner, Ir, List, ListId, Node, Splice};

#[derive(Clone, PartialEq, Debug, Node)]
enum Plan {
    Scan(String),
    Filter { input: Id<Plan>, conditions: ListId<Id<Expr>>, limit: Option<Id<Expr>> },
    Sample(Weighted<Id<Plan>>),
}

#[derive(Clone, PartialEq, Debug, Node)]
struct Weighted<T> {
    #[node(payload)]
    weight: f64,
    item: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
enum Expr {
    Constant(bool),
    Exists(Id<Plan>),
}

#[derive(Default, Ir)]
struct Query {
    plan: Arena<Plan>,
    expr: Interner<Expr>,
    conditions: Arena<List<Id<Expr>>>,
}

/// Drops the conditions that are `true`, and refuses to read the table `secret`.
struct Simplify;

impl Visitor<String> for Simplify {
    fn plan(&mut self, cx: &mut Query, plan: Id<Plan>) -> Action<Self, Id<Plan>, String> {
        match &cx[plan] {
            Plan::Scan(table) if table == "secret" => Stop(table.clone()),
            _ => DoChildren,
        }
    }

    fn conditions(
        &mut self,
        cx: &mut Query,
        suffix: &[Id<Expr>],
    ) -> Action<Self, Splice<Id<Expr>>, String> {
        let trivial = suffix.iter().take_while(|&&expr| cx[expr] == Expr::Constant(true)).count();
        Action::change_then(Splice::remove(trivial), |_, _, _| Ok(Splice::keep()))
    }
}

/// A sample of a filter that has a subquery, in which `inner` are the conditions on `table`.
fn query(cx: &mut Query, table: &str, inner: &[bool]) -> Id<Plan> {
    let input = cx.add(Plan::Scan(table.to_owned()));
    let inner: Vec<_> = inner.iter().map(|&value| cx.add(Expr::Constant(value))).collect();
    let (conditions, none) = (cx.list(inner), cx.list([]));
    let subquery = cx.add(Plan::Filter { input, conditions, limit: None });
    let limit = Some(cx.add(Expr::Exists(subquery)));
    let item = cx.add(Plan::Filter { input, conditions: none, limit });
    cx.add(Plan::Sample(Weighted { weight: 0.5, item }))
}

#[test]
fn a_change_is_reached_through_every_kind_of_field() {
    let mut cx = Query::default();
    let [before, expected] =
        [&[true, true, false, true][..], &[false]].map(|inner| query(&mut cx, "t", inner));
    let after = cx.try_visit(&mut Simplify, before).unwrap();
    assert!(cx.equal(after, expected) && !cx.equal(before, expected));
    assert_eq!(cx.try_visit(&mut Simplify, after), Ok(after));
}

#[test]
fn a_visit_can_stop_with_an_error() {
    let mut cx = Query::default();
    let plan = query(&mut cx, "secret", &[]);
    assert_eq!(cx.try_visit(&mut Simplify, plan), Err("secret".to_owned()));
}

//! A query-plan optimiser that pushes filters down and prunes columns. The engine keeps its own
//! trees; this one pass imports a plan, rewrites it and exports the result.

mod ast;
mod ir;
mod optimise;

use std::sync::Arc;

use jibe_visit::Ir;

use self::ast::{Columns, Expr, Plan, TopOfEach};

fn main() {
    let mut cx = ir::Query::default();
    let plan = cx.import::<ir::Plan>(&query());
    let (optimised, report) = optimise::optimiser().apply(&mut cx, plan);
    println!("{}\nbecomes\n\n{}\n{report}", cx.tree(plan), cx.tree(optimised));
    println!("{:?}", cx.export(optimised));
}

/// Column 1 of the large orders that have a customer, if anything is in stock.
fn query() -> Plan {
    let scan = |table: &str, columns: std::ops::Range<u32>| {
        Box::new(Plan::Scan {
            table: table.into(),
            columns: columns.collect(),
            filters: Vec::new(),
        })
    };
    let column = |column| Box::new(Expr::Column(column));
    let number = |value| Box::new(Expr::Number(value));
    let and = |a, b| Expr::And(Box::new(a), Box::new(b));

    let latest = Arc::new(TopOfEach(Columns::from_iter([10])));
    let join = Plan::Join {
        left: scan("orders", 0..4),
        right: Box::new(Plan::Extension(latest, scan("customers", 10..13))),
        on: Expr::Bool(true),
        columns: (0..4).chain(10..13).collect(),
    };
    let in_stock = Plan::Filter(scan("stock", 20..23), Expr::Less(number(0.0), column(21)));
    let test = [
        Expr::Equal(column(0), column(10)),
        Expr::Less(Box::new(Expr::Add(number(90.0), number(10.0))), column(2)),
        Expr::Less(column(10), number(500.0)),
        Expr::Exists(Box::new(in_stock)),
    ];
    let test = test.into_iter().fold(Expr::Bool(true), and);
    let sample = Expr::Less(Box::new(Expr::Random), number(0.5));
    let rows = Plan::Union(vec![join], (0..4).chain(10..13).collect());
    let rows = Plan::Project(Box::new(Plan::Filter(Box::new(rows), test)), Columns::from_iter([1]));
    Plan::Filter(Box::new(rows), sample)
}

#[test]
fn filters_sink_and_scans_narrow() {
    let mut cx = ir::Query::default();
    let plan = cx.import::<ir::Plan>(&query());
    let (optimised, report) = optimise::optimiser().apply(&mut cx, plan);
    expect_test::expect![[]].assert_eq(&format!("{}{report}", cx.tree(optimised)));

    let again = cx.import::<ir::Plan>(&cx.export(optimised));
    assert_eq!(cx.tree(again).to_string(), cx.tree(optimised).to_string());
    assert_eq!(optimise::optimiser().apply(&mut cx, again).0, again);
}

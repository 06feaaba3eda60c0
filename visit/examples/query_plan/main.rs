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
        on: Vec::new(),
        columns: (0..4).chain(10..13).collect(),
    };
    let in_stock = Plan::Filter(scan("stock", 20..23), vec![Expr::Less(number(0.0), column(21))]);
    let test = [
        Expr::Equal(column(0), column(10)),
        Expr::Less(Box::new(Expr::Add(number(90.0), number(10.0))), column(2)),
        Expr::Less(column(10), number(500.0)),
        Expr::Exists(Box::new(in_stock)),
    ];
    let test = vec![test.into_iter().fold(Expr::Bool(true), and)];
    let sample = Expr::Less(Box::new(Expr::Random), number(0.5));
    let rows = Plan::Union(vec![join], (0..4).chain(10..13).collect());
    let rows = Plan::Project(Box::new(Plan::Filter(Box::new(rows), test)), Columns::from_iter([1]));
    Plan::Filter(Box::new(rows), vec![sample])
}

#[test]
fn filters_sink_and_scans_narrow() {
    let mut cx = ir::Query::default();
    let plan = cx.import::<ir::Plan>(&query());
    let (optimised, report) = optimise::optimiser().apply(&mut cx, plan);
    expect_test::expect![[r#"
        Filter(_, [_])
          Union([_], {1})
            Project(_, {1})
              Join { left: _, right: _, on: [_], columns: {0, 1, 10} }
                Scan { table: "orders", columns: {0, 1}, filters: [_, _] }
                  Less(_, _)
                    Number(100.0)
                    Column(2)
                  Exists(_)
                    Scan { table: "stock", columns: {}, filters: [_] }
                      Less(_, _)
                        Number(0.0)
                        Column(21)
                Project(_, {10})
                  Extension(TopOfEach({10}), _)
                    Scan { table: "customers", columns: {10, 11, 12}, filters: [_] }
                      Less(_, _)
                        Column(10)
                        Number(500.0)
                Equal(_, _)
                  Column(0)
                  Column(10)
          Less(_, _)
            Random
            Number(0.5)
        reached a fixpoint
               1  add_numbers
               0  compare_numbers
               0  and_true
               1  no_filter
               1  split
               0  merge_filters
               0  past_projection
               3  into_scan
               1  into_join
               1  into_union
               1  past_extension
               0  no_projection
               0  merge_projections
               2  narrow_scan
               1  narrow_union
               1  narrow_join
               1  narrow_subquery
    "#]]
    .assert_eq(&format!("{}{report}", cx.tree(optimised)));

    let again = cx.import::<ir::Plan>(&cx.export(optimised));
    assert_eq!(cx.tree(again).to_string(), cx.tree(optimised).to_string());
    assert_eq!(optimise::optimiser().apply(&mut cx, again).0, again);
}

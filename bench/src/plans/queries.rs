//! Random queries as a front end writes them: every condition above a cross join of whole tables.

use std::sync::Arc;

use fastrand::Rng;

use super::ast::{Column, Columns, Expr, Plan, TopOfEach};

const TABLE_WIDTH: Column = 6;

/// A union of blocks, each of which joins so many tables.
pub fn query(seed: u64, blocks: usize, tables: usize) -> Plan {
    let mut rng = Rng::with_seed(seed);
    let kept: Columns = (0..3).map(|_| rng.u32(..tables as Column * TABLE_WIDTH)).collect();
    let mut block = || Plan::Project(Box::new(block(&mut rng, 0, tables as Column)), kept.clone());
    if blocks == 1 { block() } else { Plan::Union((0..blocks).map(|_| block()).collect(), kept) }
}

fn block(rng: &mut Rng, first: Column, tables: Column) -> Plan {
    let columns = |from: Column, to: Column| first + from * TABLE_WIDTH..first + to * TABLE_WIDTH;
    let column = |rng: &mut Rng, from, to| Box::new(Expr::Column(rng.u32(columns(from, to))));
    let number = |rng: &mut Rng| Box::new(Expr::Number(rng.u32(..1000).into()));
    let scan = |rng: &mut Rng, index: Column| {
        let (table, own) = (format!("t{index}").into(), columns(index, index + 1));
        let scan =
            Box::new(Plan::Scan { table, columns: own.clone().collect(), filters: Vec::new() });
        match rng.u32(..10) {
            0 => Box::new(Plan::Extension(Arc::new(TopOfEach(own.take(3).collect())), scan)),
            _ => scan,
        }
    };

    let (mut plan, mut tests) = (scan(rng, 0), Vec::new());
    for index in 1..tables {
        let (right, columns) = (scan(rng, index), columns(0, index + 1).collect());
        plan = Box::new(Plan::Join { left: plan, right, on: Vec::new(), columns });
        tests.push(Expr::Equal(column(rng, 0, index), column(rng, index, index + 1)));
    }
    tests.extend((0..tables).map(|_| match rng.u32(..12) {
        0 if first == 0 => Expr::Exists(Box::new(block(rng, tables * TABLE_WIDTH, 2))),
        1..4 => Expr::Less(column(rng, 0, tables), Box::new(Expr::Add(number(rng), number(rng)))),
        _ => Expr::Less(number(rng), column(rng, 0, tables)),
    }));
    rng.shuffle(&mut tests);
    let test = tests.into_iter().reduce(|a, b| Expr::And(Box::new(a), Box::new(b)));
    Plan::Filter(plan, Vec::from_iter(test))
}

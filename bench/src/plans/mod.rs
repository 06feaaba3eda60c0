//! The query-plan example on random queries.

#[path = "../../../visit/examples/query_plan/ast.rs"]
mod ast;
#[cfg(feature = "datafusion")]
mod datafusion;
#[path = "../../../visit/examples/query_plan/ir.rs"]
mod ir;
#[path = "../../../visit/examples/query_plan/optimise.rs"]
mod optimise;
mod queries;

use std::cell::RefCell;

use anyhow::Result;
use jibe_visit::Ir;

use crate::measure::{Work, best_times, heading};

/// Each row optimises about so many blocks of a query in a round, as one plan or as many.
const BLOCKS: usize = 1000;

pub fn to_a_fixpoint() -> Result<()> {
    heading("Query plans, to a fixpoint");
    let rules = optimise::optimiser();
    for (blocks, tables) in [(1, 2), (1, 8), (30, 8), (1000, 8), (1, 64)] {
        let count = BLOCKS * 8 / tables.max(8) / blocks;
        let plans: Vec<_> =
            (0..count as u64).map(|seed| queries::query(seed, blocks, tables)).collect();
        let import = |plan| {
            let mut cx = ir::Query::default();
            let root = cx.import::<ir::Plan>(plan);
            (cx, root)
        };
        let optimise = |(cx, root): &mut (ir::Query, _)| *root = rules.apply(cx, *root).0;
        let whole = |plan| {
            let mut imported = import(plan);
            optimise(&mut imported);
            imported.0.export(imported.1)
        };
        let nodes =
            plans.iter().map(import).map(|(cx, root)| cx.walk(root).count() / 2).sum::<usize>();

        // What prepares a round is a work of its own, so that it is not timed with it.
        let (imported, exported) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
        #[allow(unused_mut)]
        let mut works: Vec<Work<'_>> = vec![
            Box::new(|| {
                Ok(_ = (imported.replace(plans.iter().map(import).collect()), exported.take()))
            }),
            Box::new(|| Ok(imported.borrow_mut().iter_mut().for_each(optimise))),
            Box::new(|| Ok(exported.borrow_mut().extend(plans.iter().map(whole)))),
        ];
        #[cfg(feature = "datafusion")]
        {
            for plan in &plans {
                let [own, peers] = [whole(plan), datafusion::optimise(plan.clone())?];
                anyhow::ensure!(format!("{own:?}") == format!("{peers:?}"), "{own:?}\n{peers:?}");
            }
            works.push(Box::new(|| Ok(_ = exported.replace(plans.clone()))));
            works.push(Box::new(|| {
                let optimised = exported.take().into_iter().map(datafusion::optimise);
                Ok(_ = exported.replace(optimised.collect::<Result<_, _>>()?))
            }));
        }
        let us: Vec<_> = best_times(&mut works)?.iter().map(|s| s * 1e6 / count as f64).collect();
        let size = format!("{blocks} × {tables} tables, {} nodes", nodes / count);
        for (work, own) in [("", us[1]), (", with import and export", us[2])] {
            match us.get(4) {
                Some(peer) => println!(
                    "| {size}{work} | {own:.1} µs | `TreeNode` | {peer:.1} µs | {:.2} |",
                    peer / own
                ),
                None => println!("| {size}{work} | {own:.1} µs | | | |"),
            }
        }
    }
    Ok(())
}

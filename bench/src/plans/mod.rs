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

use std::time::Instant;

use anyhow::Result;
use jibe_visit::Ir;

use self::ast::Plan;
use crate::measure::{ROUNDS, heading};

/// Each row has about so many tables in all its plans together.
const TABLES: usize = 8000;

pub fn to_a_fixpoint() -> Result<()> {
    heading("Query plans, to a fixpoint");
    let rules = optimise::optimiser();
    let import = |plan: &Plan| {
        let mut cx = ir::Query::default();
        (cx.import::<ir::Plan>(plan), cx)
    };
    let optimise = |(root, mut cx): (_, ir::Query)| (rules.apply(&mut cx, root).0, cx);
    let whole = |plan: &Plan| {
        let (root, cx) = optimise(import(plan));
        cx.export(root)
    };

    for (blocks, tables) in [(1, 2), (1, 8), (30, 8), (1000, 8), (1, 64)] {
        let seeds = 0..(TABLES / blocks / tables) as u64;
        let plans: Vec<_> = seeds.map(|seed| queries::query(seed, blocks, tables)).collect();
        let events =
            plans.iter().map(import).map(|(root, cx)| cx.walk(root).count()).sum::<usize>();
        #[cfg(feature = "datafusion")]
        for plan in &plans {
            let [own, peers] = [whole(plan), datafusion::optimise(plan.clone())?];
            anyhow::ensure!(format!("{own:?}") == format!("{peers:?}"), "{own:?}\n{peers:?}");
        }

        let mut best = [f64::INFINITY; 3];
        for _ in 0..ROUNDS {
            best[0] = best[0].min(mean_microseconds(&plans, import, optimise));
            best[1] = best[1].min(mean_microseconds(&plans, Plan::clone, |plan| whole(&plan)));
            #[cfg(feature = "datafusion")]
            let peers = mean_microseconds(&plans, Plan::clone, datafusion::optimise);
            #[cfg(not(feature = "datafusion"))]
            let peers = f64::INFINITY;
            best[2] = best[2].min(peers);
        }
        let size = format!("{blocks} × {tables} tables, {} nodes", events / 2 / plans.len());
        for (work, own) in [("", best[0]), (", with import and export", best[1])] {
            let peer = format!("`TreeNode` | {:.1} µs | {:.2}", best[2], best[2] / own);
            let peer = if best[2].is_finite() { &peer } else { "| |" };
            println!("| {size}{work} | {own:.1} µs | {peer} |");
        }
    }
    Ok(())
}

/// One plan at a time, as an engine gets them. Preparing it and dropping the result are not timed.
fn mean_microseconds<I, O>(
    plans: &[Plan],
    prepare: impl Fn(&Plan) -> I,
    work: impl Fn(I) -> O,
) -> f64 {
    let seconds = plans.iter().map(prepare).map(|input| {
        let start = Instant::now();
        let _result = std::hint::black_box(work(input));
        start.elapsed().as_secs_f64()
    });
    seconds.sum::<f64>() * 1e6 / plans.len() as f64
}

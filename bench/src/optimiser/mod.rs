//! The optimiser: on real models, at ten times their size, and beside MLIR.

mod chain;
mod growth;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result};
use jibe::ir::{Context, ModuleId};
use jibe::passes::analysis::Census;
use jibe::passes::{Interface, Optimiser, Pass, pipeline};

use crate::command::{jibe, process, yardstick};
use crate::measure::{Timed, best_of, timed};
use crate::text::parsed;

/// Fewer than elsewhere, since one round can take seconds.
const ROUNDS: usize = 5;

/// The largest model, which also has the largest function.
const LARGEST_FILE: &str = "pyd-rv64-2023.ir";

pub fn all(corpus: &Path) -> Result<()> {
    let (jibe, interface) = (jibe()?, Interface::default());
    let optimiser = Optimiser::new(&interface);
    models(corpus, &jibe, optimiser)?;
    growth::tenfold(&fs::read_to_string(corpus.join(LARGEST_FILE))?, optimiser)?;
    chain::beside_mlir(&jibe, optimiser)
}

fn models(corpus: &Path, jibe: &Path, optimiser: Optimiser<'_>) -> Result<()> {
    let entries = fs::read_dir(corpus).with_context(|| corpus.display().to_string())?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ir"));
    paths.sort();
    println!(
        "\n## `-O`, with every function kept\n\n\
         | file | instructions | after | `%i` and `%bv` locals gone | library | yardsticks | command | yardsticks | yardstick |\n\
         |---|---|---|---|---|---|---|---|---|"
    );
    for path in &paths {
        let (cx, module) = parsed(&fs::read_to_string(path)?)?;
        let seconds = best_of(
            ROUNDS,
            &mut [
                passes_alone(&cx, module, optimiser.passes()),
                timed(process(jibe, &["opt", "-O"], path)),
                timed(yardstick(corpus)),
            ],
        )?;
        let (before, mut cx) = (Census::of(&cx, module), cx);
        let (result, _) = pipeline(optimiser.passes(), false).run(&mut cx, module)?;
        let after = Census::of(&cx, result);
        let [library, command] = [0, 1]
            .map(|it| format!("{:.1} ms | {:.2}", seconds[it] * 1e3, seconds[it] / seconds[2]));
        println!(
            "| {} | {} | {} | {:.1}% of {} | {library} | {command} | {:.1} ms |",
            path.file_name().unwrap_or_default().display(),
            before.instructions,
            after.instructions,
            100.0 * (1.0 - after.unbounded_locals() as f64 / before.unbounded_locals() as f64),
            before.unbounded_locals(),
            seconds[2] * 1e3,
        );
    }
    Ok(())
}

/// Each round gets a fresh copy of the context, which is not timed.
fn passes_alone<'a>(cx: &'a Context, module: ModuleId, passes: Vec<Pass<'a>>) -> Timed<'a> {
    let mut pipeline = pipeline(passes, false);
    Box::new(move || {
        let (mut cx, start) = (cx.clone(), Instant::now());
        pipeline.run(&mut cx, module)?;
        Ok(start.elapsed().as_secs_f64())
    })
}

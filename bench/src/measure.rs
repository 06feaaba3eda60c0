//! Timing, and the table of results.

use std::time::Instant;

use anyhow::Result;

pub const ROUNDS: usize = 20;

/// Something to time.
pub type Work<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

/// Something that says how many seconds it took.
pub type Timed<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

pub fn timed<'a>(mut work: impl FnMut() -> Result<()> + 'a) -> Timed<'a> {
    Box::new(move || {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    })
}

/// The best seconds of each piece of work, in the usual number of rounds.
pub fn best_times(works: &mut [Work<'_>]) -> Result<Vec<f64>> {
    best_of(ROUNDS, &mut Vec::from_iter(works.iter_mut().map(timed)))
}

/// The best seconds of each piece of work. They take turns, so that a quiet moment serves them all.
pub fn best_of(rounds: usize, works: &mut [Timed<'_>]) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; works.len()];
    for _ in 0..rounds {
        for (work, best) in works.iter_mut().zip(&mut best) {
            *best = best.min(work()?);
        }
    }
    Ok(best)
}

pub fn heading(title: &str) {
    println!(
        "\n## {title}\n\n| work | Jibe | peer | peer's figure | Jibe's speed / peer's |\n|---|---|---|---|---|"
    );
}

/// A row of two speeds, in bytes per second.
pub fn speed_row(work: &str, own: f64, peer: &str, peers: f64) {
    println!(
        "| {work} | {:.3} GB/s | {peer} | {:.3} GB/s | {:.2} |",
        own / 1e9,
        peers / 1e9,
        own / peers
    );
}

/// A row of two times, in seconds.
pub fn time_row(work: &str, own: f64, peer: &str, peers: f64) {
    println!(
        "| {work} | {:.2} ms | {peer} | {:.2} ms | {:.2} |",
        own * 1e3,
        peers * 1e3,
        peers / own
    );
}

//! What a run did, or why it failed.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use indexmap::IndexMap;

use crate::Id;

/// The timings and statistics of a run. It displays as a table.
#[derive(Clone, Default, Debug)]
pub struct Report {
    /// By name, in the order that they first ran.
    pub passes: IndexMap<&'static str, PassStatistics>,
    /// The fixpoints that were not reached.
    pub cycles: Vec<Cycle>,
    /// The last rewrite that was made, or that failed.
    pub last_rewrite: Option<Rewrite>,
    /// The time in the verifier.
    pub verifying: Duration,
    /// The time in the collector.
    pub sweeping: Duration,
}

/// The sums over all runs of one pass.
#[derive(Clone, Default, Debug)]
pub struct PassStatistics {
    /// How often it ran.
    pub runs: u64,
    /// How often it changed more than side data.
    pub changes: u64,
    /// How many nodes it stored.
    pub nodes: usize,
    /// How long it took.
    pub time: Duration,
    /// What it counted, and how often each of its rules fired.
    pub counters: IndexMap<&'static str, u64>,
}

/// A fixpoint that was not reached. The tree is whole all the same.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Cycle {
    /// These passes came back to a version that they had left.
    Passes(Vec<&'static str>),
    /// Passes were still making new versions when their rounds ran out.
    Unsettled {
        /// Their names.
        passes: Vec<&'static str>,
        /// How many they had.
        rounds: u32,
    },
    /// The rules of a pass ran out of fuel.
    Rules {
        /// Its name.
        pass: &'static str,
        /// Those that were still firing.
        rules: Vec<&'static str>,
    },
}

/// One of the rewrites that [`Pipeline::limit`](super::Pipeline::limit) counts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Rewrite {
    /// From 1.
    pub number: u64,
    /// The pass that made it.
    pub pass: &'static str,
    /// The rule, or what the pass called it.
    pub what: Option<&'static str>,
}

/// A pass failed, panicked or gave a version that the verifier refused.
pub struct Failure<N> {
    /// Nothing if the verifier refused the input.
    pub pass: Option<&'static str>,
    /// Where, if that is known. See [`Pipeline::functions`](super::Pipeline::functions).
    pub function: Option<String>,
    /// What went wrong.
    pub cause: Box<dyn Error + Send + Sync>,
    /// The version that the pass was given.
    pub last_good: Id<N>,
    /// The run so far.
    pub report: Report,
}

impl Report {
    /// How many rewrites were made.
    pub fn rewrites(&self) -> u64 {
        self.last_rewrite.map_or(0, |last| last.number)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(f, "{:>10} {:>6} {:>8} {:>10}  pass", "ms", "runs", "changes", "new nodes")?;
        for (name, PassStatistics { runs, changes, nodes, time, counters }) in &self.passes {
            writeln!(f, "{:>10.3} {runs:>6} {changes:>8} {nodes:>10}  {name}", ms(*time))?;
            for (what, count) in counters.iter().filter(|&(_, &count)| count > 0) {
                writeln!(f, "{count:>26} {:>10}    {what}", "")?;
            }
        }
        for (time, work) in [(self.verifying, "(verifier)"), (self.sweeping, "(collector)")] {
            if !time.is_zero() {
                writeln!(f, "{:>10.3} {:>26}  {work}", ms(time), "")?;
            }
        }
        self.cycles.iter().try_for_each(|cycle| writeln!(f, "{cycle}"))
    }
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passes(passes) => write!(f, "these passes go in a circle: {}", passes.join(", ")),
            Self::Unsettled { passes, rounds } => {
                write!(
                    f,
                    "these passes had not settled after {rounds} rounds: {}",
                    passes.join(", ")
                )
            }
            Self::Rules { pass, rules } => {
                write!(f, "these rules of {pass} ran out of fuel: {}", rules.join(", "))
            }
        }
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rewrite {}, by {}", self.number, self.pass)?;
        self.what.map_or(Ok(()), |what| write!(f, " ({what})"))
    }
}

impl<N> fmt::Display for Failure<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pass {
            Some(pass) => write!(f, "the pass `{pass}` failed"),
            None => write!(f, "the input is invalid"),
        }?;
        if let Some(function) = &self.function {
            write!(f, " in `{function}`")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl<N> fmt::Debug for Failure<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<N> Error for Failure<N> {}

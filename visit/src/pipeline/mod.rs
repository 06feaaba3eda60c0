//! Running passes in order, with the tooling that no pass should have to hold.

mod analysis;
mod catalog;
mod dump;
mod pass;
mod report;
mod run;

pub use self::analysis::{Analyses, Analysis};
pub use self::catalog::{Catalog, CatalogError};
pub use self::dump::{Dump, When};
pub use self::pass::{Fault, Pass, Step};
pub use self::report::{Cycle, Failure, PassStatistics, Report, Rewrite};
use crate::{AnyId, Holds, Id};

/// Passes over a root of sort `N`, and how to run them.
///
/// Between passes it frees the garbage that the run has made. Ids from before the run stay valid;
/// a pass that keeps a newer one beyond its own turn must hold a [`Root`](crate::Root).
pub struct Pipeline<'a, Cx, N> {
    passes: Vec<Pass<'a, Cx, N>>,
    tools: Tools<'a, Cx, N>,
}

struct Tools<'a, Cx, N> {
    verifier: Option<Box<dyn Fn(&Cx, Id<N>) -> Result<(), Fault> + 'a>>,
    printer: Box<dyn Fn(&Cx, Id<N>) -> String + 'a>,
    namer: Box<dyn Fn(&Cx, AnyId) -> Option<String> + 'a>,
    dumps: Vec<Dump<'a>>,
    observer: Box<dyn FnMut(&Cx, &'static str, Id<N>) + 'a>,
    limit: u64,
    rounds: u32,
}

impl<'a, Cx: Holds<N>, N> Pipeline<'a, Cx, N> {
    /// Runs these passes in order.
    pub fn new(passes: impl IntoIterator<Item = Pass<'a, Cx, N>>) -> Self {
        let tools = Tools {
            verifier: None,
            printer: Box::new(|cx: &Cx, root| cx.tree(root).to_string()),
            namer: Box::new(|_, _| None),
            dumps: Vec::new(),
            observer: Box::new(|_, _, _| {}),
            limit: u64::MAX,
            rounds: 1000,
        };
        Self { passes: passes.into_iter().collect(), tools }
    }

    /// Checks the input, and the result of each pass that changes anything.
    pub fn verifier(mut self, verify: impl Fn(&Cx, Id<N>) -> Result<(), Fault> + 'a) -> Self {
        self.tools.verifier = Some(Box::new(verify));
        self
    }

    /// How dumps show a version. The default is [`Ir::tree`](crate::Ir::tree).
    pub fn printer(mut self, print: impl Fn(&Cx, Id<N>) -> String + 'a) -> Self {
        self.tools.printer = Box::new(print);
        self
    }

    /// Says that the nodes of sort `U` are functions, so that a failure names the one that it is in.
    pub fn functions<U>(mut self, name: impl Fn(&Cx, Id<U>) -> String + 'a) -> Self
    where
        Cx: Holds<U>,
    {
        self.tools.namer = Box::new(move |cx, id| Some(name(cx, cx.downcast(id)?)));
        self
    }

    /// Adds a dump.
    pub fn dump(mut self, dump: Dump<'a>) -> Self {
        self.tools.dumps.push(dump);
        self
    }

    /// Calls `observe` with the name and the result of each pass, before the verifier sees that.
    pub fn observer(mut self, observe: impl FnMut(&Cx, &'static str, Id<N>) + 'a) -> Self {
        self.tools.observer = Box::new(observe);
        self
    }

    /// Allows only the first so many rewrites. One rewrite is a firing of a rule, a granted
    /// [`Step::may_rewrite`], or else all that a pass does to one function or to the root.
    pub fn limit(mut self, rewrites: u64) -> Self {
        self.tools.limit = rewrites;
        self
    }

    /// Gives up on a [fixpoint](Pass::fixpoint) after so many rounds. The default is 1,000.
    pub fn rounds(mut self, rounds: u32) -> Self {
        self.tools.rounds = rounds;
        self
    }

    /// Runs the passes, and gives the new root.
    pub fn run(&mut self, cx: &mut Cx, root: Id<N>) -> Result<(Id<N>, Report), Box<Failure<N>>> {
        run::run(&self.passes, &mut self.tools, cx, root)
    }

    /// Finds, by halving the [limit](Self::limit), the rewrite that makes the run fail or makes
    /// `is_good` false. Nothing if the whole run is good, or if even the input is bad.
    pub fn bisect(
        &mut self,
        cx: &mut Cx,
        root: Id<N>,
        mut is_good: impl FnMut(&mut Cx, Id<N>) -> bool,
    ) -> Option<Rewrite> {
        let limit = self.tools.limit;
        // The last rewrite of a run that went wrong.
        let mut try_with = |limit| {
            self.tools.limit = limit;
            match self.run(cx, root) {
                Ok((result, _)) if is_good(cx, result) => Ok(()),
                Ok((_, report)) => Err(report.last_rewrite),
                Err(failure) => Err(failure.report.last_rewrite),
            }
        };
        let (mut good, mut bad) = (0, try_with(limit).err().flatten());
        if bad.is_some() && try_with(0).is_err() {
            bad = None;
        }
        while let Some(Rewrite { number, .. }) = bad
            && number > good + 1
        {
            let middle = good.midpoint(number);
            match try_with(middle) {
                Ok(()) => good = middle,
                Err(last) => bad = last,
            }
        }
        self.tools.limit = limit;
        bad
    }
}

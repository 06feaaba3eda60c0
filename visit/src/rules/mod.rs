//! Named rewrite rules, applied until none does.

mod engine;
pub mod pattern;

use std::fmt;

use self::engine::Engine;
use crate::id::Key;
use crate::{Holds, Id, Sort};

/// A set of rules over any sorts of one IR, usually written with [`rules!`](crate::rules).
///
/// At each node the first rule that changes it fires. Only what that built is examined again, and a
/// shared node only once, so a rule must look at nothing but the node and what is under it. The
/// state `S` is for caches and statistics.
pub struct Rules<'a, Cx, S = ()> {
    rules: Vec<Rule<'a, Cx, S>>,
    top_down: bool,
    fuel: Option<u64>,
}

struct Rule<'a, Cx, S> {
    name: &'static str,
    sort: Sort,
    apply: Box<dyn Fn(&mut Cx, &mut S, Key) -> Option<Key> + 'a>,
}

impl<Cx, S> Default for Rules<'_, Cx, S> {
    fn default() -> Self {
        Self { rules: Vec::new(), top_down: false, fuel: None }
    }
}

impl<'a, Cx, S> Rules<'a, Cx, S> {
    /// Adds a rule, which gives a node's replacement if it has one.
    pub fn rule<N>(
        mut self,
        name: &'static str,
        apply: impl Fn(&mut Cx, &mut S, Id<N>) -> Option<Id<N>> + 'a,
    ) -> Self
    where
        Cx: Holds<N>,
    {
        let apply =
            move |cx: &mut Cx, state: &mut S, key| Some(apply(cx, state, Id::new(key))?.key);
        self.rules.push(Rule { name, sort: Cx::SORT, apply: Box::new(apply) });
        self
    }

    /// Adds the rules of `more` after its own.
    pub fn and(mut self, more: Self) -> Self {
        self.rules.extend(more.rules);
        self
    }

    /// Tries a node before its children, and again if they change. By default children go first.
    pub fn top_down(self) -> Self {
        Self { top_down: true, ..self }
    }

    /// Stops after so many firings. The default is 100,000, and 20 for each node in the context.
    pub fn fuel(self, firings: u64) -> Self {
        Self { fuel: Some(firings), ..self }
    }

    /// Rewrites the tree under `root`, and gives the new root. That is a whole tree, however the
    /// report says that it stopped.
    pub fn apply<N>(&self, cx: &mut Cx, root: Id<N>) -> (Id<N>, RuleReport)
    where
        Cx: Holds<N>,
        S: Default,
    {
        self.apply_with(cx, &mut S::default(), root)
    }

    /// As [`Rules::apply`], with a state that outlives the call.
    pub fn apply_with<N>(&self, cx: &mut Cx, state: &mut S, root: Id<N>) -> (Id<N>, RuleReport)
    where
        Cx: Holds<N>,
    {
        self.apply_while(cx, state, root, &mut |_| true)
    }

    /// Asks `may_fire` before each firing.
    pub(crate) fn apply_while<N>(
        &self,
        cx: &mut Cx,
        state: &mut S,
        root: Id<N>,
        may_fire: &mut dyn FnMut(&'static str) -> bool,
    ) -> (Id<N>, RuleReport)
    where
        Cx: Holds<N>,
    {
        let erased = cx.erase(root);
        let (result, report) = Engine::new(self, cx, state, may_fire).run(erased);
        (crate::driver::settle(cx, root, Id::new(result)), report)
    }
}

/// What a set of [`Rules`] did.
#[derive(Clone, PartialEq, Eq, Debug)]
#[must_use = "the rules may not have reached a fixpoint"]
pub struct RuleReport {
    /// Why it ended.
    pub stop: StopReason,
    /// Each rule, in order, and how often it fired.
    pub firings: Vec<(&'static str, u64)>,
}

/// Why [`Rules`] stopped firing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum StopReason {
    /// No rule changes any node.
    Fixpoint,
    /// The fuel ran out.
    OutOfFuel {
        /// The rules that were still firing at the end.
        cycle: Vec<&'static str>,
    },
    /// A pipeline's [limit](crate::Pipeline::limit) was reached.
    Limit,
}

impl RuleReport {
    /// How often the rules of this name fired.
    pub fn fired(&self, name: &str) -> u64 {
        self.firings.iter().filter(|&&(own, _)| own == name).map(|&(_, count)| count).sum()
    }
}

impl fmt::Display for RuleReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.stop {
            StopReason::Fixpoint => writeln!(f, "reached a fixpoint"),
            StopReason::OutOfFuel { cycle } => {
                writeln!(f, "ran out of fuel in {}", cycle.join(", "))
            }
            StopReason::Limit => writeln!(f, "reached the limit on rewrites"),
        }?;
        self.firings.iter().try_for_each(|(name, count)| writeln!(f, "{count:>8}  {name}"))
    }
}

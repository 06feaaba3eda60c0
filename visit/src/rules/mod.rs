//! Named rewrite rules, applied until none does.

mod engine;
pub mod pattern;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use self::engine::Engine;
use crate::erased::for_any_sort;
use crate::id::Key;
use crate::rewrite::rewrite;
use crate::table::grown;
use crate::{AnyId, Holds, Id, Ir, Sort};

/// A set of rules over any sorts of one IR, usually written with [`rules!`](crate::rules).
///
/// At each node the first rule that changes it fires. Only what that built is examined again, and a
/// shared node only once, so a rule must look at nothing but the node and what is under it. The
/// state `S` is for caches and statistics.
pub struct Rules<'a, Cx, S = ()> {
    rules: Vec<Rule<'a, Cx, S>>,
    /// By sort and variant, the rules that can match. It fills up as variants are met.
    index: RefCell<Vec<Vec<Option<Rc<[usize]>>>>>,
    top_down: bool,
    fuel: Option<u64>,
}

struct Rule<'a, Cx, S> {
    name: &'static str,
    sort: Sort,
    suits_variant: Box<dyn Fn(&Cx, Key) -> bool + 'a>,
    apply: Box<dyn Fn(&mut Cx, &mut S, Key) -> Option<Key> + 'a>,
}

impl<Cx, S> Default for Rules<'_, Cx, S> {
    fn default() -> Self {
        Self { rules: Vec::new(), index: RefCell::default(), top_down: false, fuel: None }
    }
}

impl<'a, Cx, S> Rules<'a, Cx, S> {
    /// Adds a rule, which gives a node's replacement if it has one.
    pub fn rule<N: 'a>(
        self,
        name: &'static str,
        apply: impl Fn(&mut Cx, &mut S, Id<N>) -> Option<Id<N>> + 'a,
    ) -> Self
    where
        Cx: Holds<N>,
    {
        self.rule_for(name, |_| true, apply)
    }

    /// Adds a rule that is tried only on some variants. `suits_variant` must not look at fields.
    pub fn rule_for<N: 'a>(
        mut self,
        name: &'static str,
        suits_variant: fn(&N) -> bool,
        apply: impl Fn(&mut Cx, &mut S, Id<N>) -> Option<Id<N>> + 'a,
    ) -> Self
    where
        Cx: Holds<N>,
    {
        self.rules.push(Rule {
            name,
            sort: Cx::SORT,
            suits_variant: Box::new(move |cx, key| suits_variant(cx.get(Id::new(key)))),
            apply: Box::new(move |cx, state, key| Some(apply(cx, state, Id::new(key))?.key)),
        });
        Self { index: RefCell::default(), ..self }
    }

    /// Adds the rules of `more` after its own.
    pub fn and(mut self, more: Self) -> Self {
        self.rules.extend(more.rules);
        Self { index: RefCell::default(), ..self }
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
        self.apply_within(cx, state, root, u64::MAX, &mut |_| {})
    }

    /// The positions of the rules that may match a node.
    #[inline]
    fn candidates(&self, cx: &Cx, id: AnyId) -> Rc<[usize]>
    where
        Cx: Ir,
    {
        let (variant, mut index) = (variant(id, cx), self.index.borrow_mut());
        let variants = grown(&mut index, id.sort.0 as usize);
        let known = grown(variants, variant.map_or(0, |number| number as usize + 1));
        let suits = |rule: &Rule<'a, Cx, S>| {
            rule.sort == id.sort && (variant.is_none() || (rule.suits_variant)(cx, id.key))
        };
        let search = || (0..self.rules.len()).filter(|&index| suits(&self.rules[index])).collect();
        known.get_or_insert_with(search).clone()
    }

    /// Tries no rule after `limit` firings.
    pub(crate) fn apply_within<N>(
        &self,
        cx: &mut Cx,
        state: &mut S,
        root: Id<N>,
        limit: u64,
        on_firing: &mut dyn FnMut(&'static str),
    ) -> (Id<N>, RuleReport)
    where
        Cx: Holds<N>,
    {
        cx.get(root);
        let (erased, mut engine) = (cx.erase(root), Engine::new(self, cx, state, limit, on_firing));
        let Ok(result) = rewrite(cx, &mut engine, erased);
        (Id::new(result), engine.report)
    }
}

for_any_sort! {
    fn variant(id, cx: &'a Cx) -> Option<u32> {
        cx.get(id).variant()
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

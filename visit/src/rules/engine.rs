//! Bringing a tree to *normal form*, in which no rule changes any node.
//!
//! A node's children are normalised, and then the rules are tried on it. What a rule builds is
//! normalised in turn; since normal forms are remembered, that enters only the new nodes.

use std::convert::Infallible;

use super::{RuleReport, Rules, StopReason};
use crate::compare::Comparison;
use crate::rewrite::{Next, Rewriter};
use crate::{AnyId, Ir};

/// A cycle holds the engine in one place, so its rules are those of the last so many firings.
const CYCLE_WINDOW: u64 = 1000;

pub(super) struct Engine<'r, 'a, Cx, S> {
    rules: &'r Rules<'a, Cx, S>,
    state: &'r mut S,
    limit: u64,
    on_firing: &'r mut dyn FnMut(&'static str),
    fuel: u64,
    spent: u64,
    /// By rule: the fuel that was spent when it last fired.
    last_firings: Vec<u64>,
    pub(super) report: RuleReport,
}

impl<Cx: Ir, S> Rewriter<Cx> for Engine<'_, '_, Cx, S> {
    type Stop = Infallible;

    const IS_IDEMPOTENT: bool = true;

    #[inline]
    fn enter(&mut self, cx: &mut Cx, mut id: AnyId) -> Result<Next, Infallible> {
        // For a leaf, before its children is the same as after them.
        while (self.rules.top_down || !id.key.has_children()) && self.fire(cx, &mut id) {}
        Ok(if id.key.has_children() { Next::Children(id.key) } else { Next::Done(id.key) })
    }

    #[inline]
    fn leave(&mut self, cx: &mut Cx, mut id: AnyId, was_rebuilt: bool) -> Result<Next, Infallible> {
        let fired = (was_rebuilt || !self.rules.top_down) && self.fire(cx, &mut id);
        Ok(if fired { Next::Children(id.key) } else { Next::Done(id.key) })
    }
}

impl<'r, 'a, Cx: Ir, S> Engine<'r, 'a, Cx, S> {
    pub(super) fn new(
        rules: &'r Rules<'a, Cx, S>,
        cx: &Cx,
        state: &'r mut S,
        limit: u64,
        on_firing: &'r mut dyn FnMut(&'static str),
    ) -> Self {
        let firings = rules.rules.iter().map(|rule| (rule.name, 0)).collect();
        Self {
            fuel: rules.fuel.unwrap_or_else(|| 100_000 + 20 * cx.node_count() as u64),
            last_firings: vec![0; rules.rules.len()],
            report: RuleReport { stop: StopReason::Fixpoint, firings },
            spent: 0,
            rules,
            state,
            limit,
            on_firing,
        }
    }

    /// Applies the first rule that changes the node. A change to side data alone is kept, but it is
    /// no firing.
    #[inline]
    fn fire(&mut self, cx: &mut Cx, id: &mut AnyId) -> bool {
        if self.spent == self.limit {
            self.report.stop = StopReason::Limit;
        }
        if !matches!(self.report.stop, StopReason::Fixpoint) {
            return false;
        }
        for &index in &*self.rules.candidates(cx, *id) {
            let rule = &self.rules.rules[index];
            let Some(key) = (rule.apply)(cx, self.state, id.key) else { continue };
            let new = AnyId { key, ..*id };
            if new == *id {
                continue;
            }
            if !Comparison::EQUIVALENT.holds_throughout(cx, *id, new) {
                let fires = self.spend(index);
                *id = if fires { new } else { *id };
                return fires;
            }
            if !Comparison::EQUAL.holds_throughout(cx, *id, new) {
                *id = new;
            }
        }
        false
    }

    fn spend(&mut self, index: usize) -> bool {
        let (name, count) = &mut self.report.firings[index];
        if self.spent == self.fuel {
            let since = self.fuel - (self.fuel / 2).min(CYCLE_WINDOW);
            self.last_firings[index] = u64::MAX;
            let last_firings = self.rules.rules.iter().zip(&self.last_firings);
            let cycle = last_firings.filter(|&(_, &last)| last > since).map(|(rule, _)| rule.name);
            self.report.stop = StopReason::OutOfFuel { cycle: cycle.collect() };
            return false;
        }
        (self.on_firing)(name);
        *count += 1;
        self.spent += 1;
        self.last_firings[index] = self.spent;
        true
    }
}

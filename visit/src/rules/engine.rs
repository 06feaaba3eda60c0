//! Bringing a tree to *normal form*, in which no rule changes any node.
//!
//! A node's children are normalised, and then the rules are tried on it. What a rule builds is
//! normalised in turn; since normal forms are remembered, that enters only the new nodes.

use hashbrown::HashMap;

use super::{RuleReport, Rules, StopReason};
use crate::compare::Comparison;
use crate::erased::{push_children, rebuild};
use crate::id::Key;
use crate::siblings::Siblings;
use crate::{AnyId, Ir};

/// A cycle holds the engine in one place, so its rules are those of the last so many firings.
const CYCLE_WINDOW: u64 = 1000;

pub(super) struct Engine<'r, 'a, Cx, S> {
    rules: &'r Rules<'a, Cx, S>,
    cx: &'r mut Cx,
    state: &'r mut S,
    may_fire: &'r mut dyn FnMut(&'static str) -> bool,
    normal_forms: HashMap<AnyId, Key>,
    children: Vec<AnyId>,
    fuel: u64,
    spent: u64,
    /// By rule: the fuel that was spent when it last fired.
    last_firings: Vec<u64>,
    report: RuleReport,
}

/// A node whose children are being normalised.
struct Frame {
    /// What its parent has.
    original: AnyId,
    /// What the rules have made of that so far.
    current: AnyId,
    siblings: Siblings,
}

impl<'r, 'a, Cx: Ir, S> Engine<'r, 'a, Cx, S> {
    pub(super) fn new(
        rules: &'r Rules<'a, Cx, S>,
        cx: &'r mut Cx,
        state: &'r mut S,
        may_fire: &'r mut dyn FnMut(&'static str) -> bool,
    ) -> Self {
        let firings = rules.rules.iter().map(|rule| (rule.name, 0)).collect();
        Self {
            fuel: rules.fuel.unwrap_or_else(|| 100_000 + 20 * cx.node_count() as u64),
            last_firings: vec![0; rules.rules.len()],
            report: RuleReport { stop: StopReason::Fixpoint, firings },
            normal_forms: HashMap::with_capacity(100),
            children: Vec::with_capacity(32),
            spent: 0,
            rules,
            cx,
            state,
            may_fire,
        }
    }

    pub(super) fn run(mut self, root: AnyId) -> (Key, RuleReport) {
        let (mut frame, mut ancestors) = (self.open(root, root), Vec::with_capacity(16));
        loop {
            if let Some(child) = frame.siblings.next(&self.children) {
                match self.normal_forms.get(&child) {
                    Some(&normal) => frame.siblings.accept(normal, &mut self.children),
                    None => ancestors.push(std::mem::replace(&mut frame, self.open(child, child))),
                }
                continue;
            }
            let Frame { original, current, siblings } = frame;
            let rebuilt = siblings.finish(&mut self.children, |new| rebuild(current, self.cx, new));
            let mut id = rebuilt.unwrap_or(current);
            let is_untried = rebuilt.is_some() || !self.rules.top_down;
            if is_untried && self.fire(&mut id) {
                let Some(&normal) = self.normal_forms.get(&id) else {
                    frame = self.open(original, id);
                    continue;
                };
                id.key = normal;
            } else if id != original {
                self.normal_forms.insert(id, id.key);
            }
            self.normal_forms.insert(original, id.key);
            let Some(parent) = ancestors.pop() else { return (id.key, self.report) };
            frame = parent;
            frame.siblings.accept(id.key, &mut self.children);
        }
    }

    #[inline]
    fn open(&mut self, original: AnyId, mut current: AnyId) -> Frame {
        while self.rules.top_down && self.fire(&mut current) {}
        let siblings = Siblings::from(self.children.len());
        push_children(current, self.cx, &mut self.children);
        Frame { original, current, siblings }
    }

    /// Applies the first rule that changes the node. A change to side data alone is kept, but it is
    /// no firing.
    #[inline]
    fn fire(&mut self, id: &mut AnyId) -> bool {
        if !matches!(self.report.stop, StopReason::Fixpoint) {
            return false;
        }
        for (index, rule) in self.rules.rules.iter().enumerate() {
            if rule.sort != id.sort {
                continue;
            }
            let Some(key) = (rule.apply)(self.cx, self.state, id.key) else { continue };
            let new = AnyId { key, ..*id };
            if new == *id {
                continue;
            }
            if !Comparison::EQUIVALENT.holds_throughout(self.cx, *id, new) {
                let fires = self.spend(index);
                *id = if fires { new } else { *id };
                return fires;
            }
            if !Comparison::EQUAL.holds_throughout(self.cx, *id, new) {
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
        if !(self.may_fire)(name) {
            self.report.stop = StopReason::Limit;
            return false;
        }
        *count += 1;
        self.spent += 1;
        self.last_firings[index] = self.spent;
        true
    }
}

//! A pass, and what it can ask of the pipeline while it runs.

use std::cell::Cell;
use std::error::Error;
use std::rc::Rc;

use super::run::Session;
use super::{Analysis, Cycle};
use crate::caught::caught;
use crate::transform::{Order, transform};
use crate::{AnyId, FoldId, Holds, Id, Rules, StopReason};

/// A named rewrite of a root of sort `N`, or a group of them. A pass must give the same result
/// whenever it gets the same input.
pub struct Pass<'a, Cx, N> {
    pub(super) name: &'static str,
    pub(super) body: Body<'a, Cx, N>,
}

pub(super) enum Body<'a, Cx, N> {
    Single(Rc<Work<'a, Cx, N>>),
    Sequence(Rc<[Pass<'a, Cx, N>]>),
    Fixpoint(Rc<[Pass<'a, Cx, N>]>),
}

pub(super) type Work<'a, Cx, N> = dyn Fn(&mut Step<'_, Cx, N>) -> Result<Id<N>, Fault> + 'a;

impl<Cx, N> Clone for Pass<'_, Cx, N> {
    fn clone(&self) -> Self {
        let body = match &self.body {
            Body::Single(work) => Body::Single(work.clone()),
            Body::Sequence(passes) => Body::Sequence(passes.clone()),
            Body::Fixpoint(passes) => Body::Fixpoint(passes.clone()),
        };
        Self { name: self.name, body }
    }
}

impl<'a, Cx: Holds<N>, N> Pass<'a, Cx, N> {
    /// A pass that cannot fail.
    pub fn new(name: &'static str, run: impl Fn(&mut Cx, Id<N>) -> Id<N> + 'a) -> Self {
        Self::with_step(name, move |step, root| Ok(run(step.cx, root)))
    }

    /// A pass that can fail, use analyses and keep statistics.
    pub fn with_step(
        name: &'static str,
        run: impl Fn(&mut Step<'_, Cx, N>, Id<N>) -> Result<Id<N>, Fault> + 'a,
    ) -> Self {
        Self::single(name, move |step| step.turn(step.root, &run))
    }

    /// A pass over each outermost node of sort `U`, such as each function. One that it left alone
    /// is not shown to it again, unless it looked at the [root](Step::root).
    pub fn each<U>(
        name: &'static str,
        run: impl Fn(&mut Step<'_, Cx, N>, Id<U>) -> Result<Id<U>, Fault> + 'a,
    ) -> Self
    where
        Cx: Holds<U>,
    {
        Self::single(name, move |&mut Step { ref mut cx, ref mut session, root, .. }| {
            let on_unit = |cx: &mut Cx, unit: Id<U>| {
                let (place, key) = (cx.erase(unit), (session.pass_address, cx.erase(unit)));
                if session.idle.contains(&key) {
                    return Ok(unit);
                }
                let mut step = Step::new(cx, session, root);
                let result = step.turn(unit, &run).map_err(|fault| fault.within(place))?;
                if result == unit && !step.saw_root.get() {
                    session.idle.insert(key);
                }
                Ok(result)
            };
            transform(&mut **cx, root, Order::Outermost, on_unit)
        })
    }

    /// A pass that applies rules, with a new state each time.
    pub fn rules<S: Default + 'a>(name: &'static str, rules: Rules<'a, Cx, S>) -> Self
    where
        Cx: 'a,
    {
        Self::with_step(name, move |step, root| Ok(step.apply(&rules, &mut S::default(), root)))
    }

    /// Passes in order, under one name.
    pub fn sequence(name: &'static str, passes: impl IntoIterator<Item = Self>) -> Self {
        Self { name, body: Body::Sequence(passes.into_iter().collect()) }
    }

    /// Passes that repeat until none changes more than side data. If they go round in a circle or
    /// never settle, the run goes on from the latest version and [reports](super::Report::cycles) it.
    pub fn fixpoint(passes: impl IntoIterator<Item = Self>) -> Self {
        Self { name: "fixpoint", body: Body::Fixpoint(passes.into_iter().collect()) }
    }

    fn single(
        name: &'static str,
        work: impl Fn(&mut Step<'_, Cx, N>) -> Result<Id<N>, Fault> + 'a,
    ) -> Self {
        Self { name, body: Body::Single(Rc::new(work)) }
    }
}

/// What a running pass has.
pub struct Step<'s, Cx, N> {
    /// The context.
    pub cx: &'s mut Cx,
    session: &'s mut Session,
    root: Id<N>,
    saw_root: Cell<bool>,
}

impl<'s, Cx: Holds<N>, N> Step<'s, Cx, N> {
    pub(super) fn new(cx: &'s mut Cx, session: &'s mut Session, root: Id<N>) -> Self {
        Self { cx, session, root, saw_root: Cell::new(false) }
    }

    /// The whole version that the pass was given.
    pub fn root(&self) -> Id<N> {
        self.saw_root.set(true);
        self.root
    }

    /// An analysis of a node, computed only if it has not been for this very node.
    pub fn analysis<A: Analysis<Cx>>(&mut self, id: Id<A::Of>) -> Rc<A>
    where
        Cx: Holds<A::Of>,
    {
        self.session.analyses.get(self.cx, id)
    }

    /// Adds to one of the pass's counters in the report.
    pub fn count(&mut self, what: &'static str, amount: u64) {
        *self.session.statistics().counters.entry(what).or_default() += amount;
    }

    /// How many more rewrites the [limit](super::Pipeline::limit) allows.
    pub fn rewrites_left(&self) -> u64 {
        self.session.rewrites_left()
    }

    /// Asks to make one rewrite that is right on its own, which lets a bisection end on it. The
    /// rewrite is counted under `what`.
    pub fn may_rewrite(&mut self, what: &'static str) -> bool {
        let granted = self.session.grant(Some(what));
        self.count(what, granted.into());
        granted
    }

    /// Applies rules to a node, with their firings in the report. Once they have run out of fuel,
    /// the pass applies no more rules in this run.
    pub fn apply<S, U>(&mut self, rules: &Rules<'_, Cx, S>, state: &mut S, id: Id<U>) -> Id<U>
    where
        Cx: Holds<U>,
    {
        let session = &mut *self.session;
        if session.out_of_fuel.contains(&session.pass_address) {
            return id;
        }
        let limit = session.rewrites_left();
        let on_firing = &mut |rule| _ = session.grant(Some(rule));
        let (result, report) = rules.apply_within(self.cx, state, id, limit, on_firing);
        report.firings.into_iter().for_each(|(rule, count)| self.count(rule, count));
        if let StopReason::OutOfFuel { cycle: rules } = report.stop {
            self.session.out_of_fuel.insert(self.session.pass_address);
            self.session.add_cycle(Cycle::Rules { pass: self.session.pass, rules });
        }
        result
    }

    /// Runs the pass on one node, within the limit on rewrites, and makes a panic a fault.
    fn turn<U>(
        &mut self,
        id: Id<U>,
        run: impl Fn(&mut Self, Id<U>) -> Result<Id<U>, Fault>,
    ) -> Result<Id<U>, Fault>
    where
        Cx: Holds<U>,
    {
        if self.session.rewrites_left() == 0 {
            return Ok(id);
        }
        let before = self.session.report.rewrites();
        let result = caught(|| run(self, id).map(|new| crate::driver::settle(self.cx, id, new)));
        let result = result.unwrap_or_else(|panic| Err(panic.into()));
        let has_counted = self.session.report.rewrites() > before;
        if !matches!(result, Ok(new) if new == id || has_counted) {
            self.session.grant(None);
        }
        result
    }
}

/// Why a pass or a verifier failed, and perhaps where. Any error or string converts to one.
#[derive(Debug)]
pub struct Fault {
    pub(super) cause: Box<dyn Error + Send + Sync>,
    pub(super) place: Option<AnyId>,
}

impl Fault {
    /// A fault at a node, from which the failure finds the function.
    pub fn at<Cx>(
        _: &Cx,
        id: impl FoldId<Cx>,
        cause: impl Into<Box<dyn Error + Send + Sync>>,
    ) -> Self {
        Self { cause: cause.into(), place: Some(id.erased()) }
    }

    /// The node that a pass failed on may be one that it has just built, and so in no function.
    fn within(self, function: AnyId) -> Self {
        Self { place: Some(function), ..self }
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for Fault {
    fn from(cause: E) -> Self {
        Self { cause: cause.into(), place: None }
    }
}

//! Deciding, at each event of a run, whether it stops and why.

use hashbrown::HashMap;
use jibe_interp::{Depth, Event, Failure, Inspector, Register, RoutineId, Site, Trap, Value};

use crate::breakpoints::{self, Armed, BreakpointId, Breakpoints, Target};
use crate::exceptions::{self, Filter};
use crate::expression::{Effects, Evaluator};
use crate::names::{self, Naming, Variable};
use crate::place::{self, Place};
use crate::rule::Verdict;
use crate::source_map::{SourceId, SourceMap, Spot, View};
use crate::stepping::Goal;

/// What is known of a launched model.
pub(crate) struct Debugger {
    map: SourceMap,
    pub(crate) view: View,
    pub(crate) goal: Option<Goal>,
    /// Lines for the console, which the owner takes away.
    pub(crate) log: Vec<String>,
    namings: HashMap<RoutineId, Vec<Option<Naming>>>,
    /// Whether the last site was a jump to the start of its body.
    is_looping: bool,
    /// Whether an exception was made since the last throw. A handler that passes one on makes none.
    has_new_exception: bool,
}

/// A run that waits for the user.
pub(crate) struct Stop {
    pub(crate) reason: Reason,
    /// What the innermost call shows.
    pub(crate) spot: Option<Spot>,
    pub(crate) breakpoints: Vec<BreakpointId>,
    pub(crate) description: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Reason {
    Entry,
    Step,
    Pause,
    Line,
    Function,
    Write,
    Exception(Filter),
}

impl Stop {
    fn new(reason: Reason, spot: Option<Spot>) -> Self {
        Self { reason, spot, breakpoints: Vec::new(), description: None }
    }
}

impl Debugger {
    pub(crate) fn new(map: SourceMap, view: View) -> Self {
        let (log, namings) = Default::default();
        Self { map, view, goal: None, log, namings, is_looping: false, has_new_exception: false }
    }

    pub(crate) fn map(&self) -> &SourceMap {
        &self.map
    }

    /// A source that it learns of may name more locals.
    pub(crate) fn map_mut(&mut self) -> &mut SourceMap {
        self.namings.clear();
        &mut self.map
    }

    pub(crate) fn variables(&mut self, inspector: &Inspector<'_>, frame: Depth) -> Vec<Variable> {
        let Some(Site { routine, .. }) = inspector.site(frame) else { return Vec::new() };
        let namings = self.namings.entry(routine).or_insert_with(|| {
            names::namings(
                inspector.model(),
                &self.map,
                self.map.body(routine),
                inspector.locals(frame),
            )
        });
        names::variables(inspector, &self.map, frame, namings)
    }

    /// Any stop ends the step that was under way.
    pub(crate) fn notice(
        &mut self,
        event: Event<'_>,
        inspector: &mut Inspector<'_>,
        breakpoints: &mut Breakpoints,
    ) -> Option<Stop> {
        let stop = match event {
            Event::Reached(site) => self.reach(site, inspector, breakpoints),
            Event::Wrote(Register::CURRENT_EXCEPTION, _) => {
                self.has_new_exception = true;
                None
            }
            Event::Wrote(Register::HAVE_EXCEPTION, _) => {
                self.throw(inspector, &breakpoints.filters)
            }
            Event::Wrote(register, old) => self.write(register, old, inspector, breakpoints),
            Event::Failed(failure) => self.fail(failure, inspector, &breakpoints.filters),
            Event::Returned => {
                if let Some(goal @ Goal::Step(_)) = &mut self.goal {
                    *goal = Goal::Statement;
                }
                None
            }
        };
        stop.inspect(|_| self.goal = None)
    }

    fn reach(
        &mut self,
        site: Site,
        inspector: &mut Inspector<'_>,
        breakpoints: &mut Breakpoints,
    ) -> Option<Stop> {
        let is_looping =
            std::mem::replace(&mut self.is_looping, breakpoints::jumps_to_start(&self.map, site));
        let mut stop = None;
        for (position, spot) in breakpoints.at(site).to_vec() {
            let reason = match breakpoints.all[position].state {
                Ok(Armed { target: Target::Function(_), .. }) if is_looping && site.index == 0 => {
                    continue;
                }
                Ok(Armed { target: Target::Function(_), .. }) => Reason::Function,
                _ => Reason::Line,
            };
            if let Some(id) = self.hit(position, inspector, breakpoints) {
                stop.get_or_insert(Stop::new(reason, Some(spot))).breakpoints.push(id);
            }
        }
        let body = self.map.body(site.routine);
        if let Some(Stop { reason: Reason::Line, spot: Some(spot), .. }) = stop {
            match spot.source {
                SourceId::JIB if body.is_shown_in_sail(self.view) => self.view = View::Jib,
                SourceId::JIB => {}
                _ => self.view = View::Sail,
            }
        }
        stop.or_else(|| {
            let goal = self.goal.as_mut()?;
            let spot = goal.arrive(body, site.index, inspector.depth(), self.view)?;
            let reason = match goal {
                Goal::Entry => Reason::Entry,
                Goal::Pause => Reason::Pause,
                Goal::Statement | Goal::Step(_) => Reason::Step,
            };
            Some(Stop::new(reason, Some(spot)))
        })
    }

    /// A whole register stops at every write, and a part of one when it changes.
    fn write(
        &mut self,
        register: Register,
        old: &Value,
        inspector: &mut Inspector<'_>,
        breakpoints: &mut Breakpoints,
    ) -> Option<Stop> {
        let mut stop = None;
        for position in 0..breakpoints.all.len() {
            let breakpoint = &breakpoints.all[position];
            let (Ok(Armed { target: Target::Write(place), .. }), breakpoints::Trigger::Write(name)) =
                (&breakpoint.state, &breakpoint.wish.trigger)
            else {
                continue;
            };
            if place.register() != Some(register)
                || !place.is_whole() && place.within(old) == place.read(inspector)
            {
                continue;
            }
            let (place, name) = (place.clone(), name.clone());
            if let Some(id) = self.hit(position, inspector, breakpoints) {
                let new = || Stop {
                    description: Some(change(&name, &place, old, inspector)),
                    ..Stop::new(Reason::Write, self.spot(inspector))
                };
                stop.get_or_insert_with(new).breakpoints.push(id);
            }
        }
        stop
    }

    /// Applies the rule of a breakpoint that was reached, and gives its id if it stops.
    fn hit(
        &mut self,
        position: usize,
        inspector: &mut Inspector<'_>,
        breakpoints: &mut Breakpoints,
    ) -> Option<BreakpointId> {
        let breakpoint = &mut breakpoints.all[position];
        let rule = &breakpoint.state.as_ref().ok()?.rule;
        let variables = if rule.reads_variables() {
            self.variables(inspector, inspector.depth())
        } else {
            Vec::new()
        };
        let mut evaluator = Evaluator { inspector, variables, effects: Effects::Calls };
        let (line, stops) = match rule.judge(&mut breakpoint.hits, &mut evaluator) {
            Verdict::Pass => (None, false),
            Verdict::Stop => (None, true),
            Verdict::Log(message) => (Some(message), false),
            Verdict::Trouble(error) => (Some(error.to_string()), true),
        };
        self.log.extend(line);
        stops.then_some(breakpoint.id)
    }

    fn throw(&mut self, inspector: &Inspector<'_>, filters: &[Filter]) -> Option<Stop> {
        if *inspector.register(Register::HAVE_EXCEPTION) != Value::Bool(true) {
            return None;
        }
        let is_new = std::mem::take(&mut self.has_new_exception);
        let filter = if filters.contains(&Filter::Uncaught)
            && !exceptions::will_be_handled(inspector, &self.map)
        {
            Filter::Uncaught
        } else {
            Some(Filter::Throw).filter(|throw| is_new && filters.contains(throw))?
        };
        let description = Some(Place::of_exception(inspector.model()).summary(inspector));
        Some(Stop { description, ..Stop::new(Reason::Exception(filter), self.spot(inspector)) })
    }

    fn fail(
        &self,
        failure: &Failure,
        inspector: &Inspector<'_>,
        filters: &[Filter],
    ) -> Option<Stop> {
        let filter = Filter::of(failure).filter(|filter| filters.contains(filter))?;
        let condition = || {
            let site = inspector.site(inspector.depth()).filter(|_| filter == Filter::Assert)?;
            self.map.body(site.routine).condition_of_assertion(
                inspector.model().context(),
                site.index,
                self.view,
            )
        };
        let (spot, description) =
            (condition().or_else(|| self.spot(inspector)), Trap::from(failure.clone()).to_string());
        Some(Stop { description: Some(description), ..Stop::new(Reason::Exception(filter), spot) })
    }

    fn spot(&self, inspector: &Inspector<'_>) -> Option<Spot> {
        let site = inspector.site(inspector.depth())?;
        self.map.body(site.routine).spot_near(site.index, self.view)
    }
}

fn change(name: &str, place: &Place, whole_before: &Value, inspector: &Inspector<'_>) -> String {
    let old =
        place.within(whole_before).map(|old| place::summary(inspector.model(), old, place.ty));
    let old = old.map(|old| format!(", and was {old}")).unwrap_or_default();
    format!("{name} is {}{old}", place.summary(inspector))
}

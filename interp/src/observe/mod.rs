//! The hooks of a debugger.
//!
//! An observed model runs the same steps as any other, and tests a flag before each. Where one is
//! set it halts, tells its [`Observer`], and takes that step alone to see what it writes.

mod inspector;
mod outline;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jibe_ir::{CdefId, FlatBody, InstrId};
use jibe_kernel::Failure;

pub use self::inspector::Inspector;
pub(crate) use self::outline::Outline;
pub use self::outline::{Local, LocalId};
use crate::code::{Root, RoutineId, Step};
use crate::machine::{Machine, Pause};
use crate::world::Target;
use crate::{Model, Register, Trap, Value, externs};

/// Something that follows a run. The run waits for it.
pub trait Observer: Send {
    /// An error ends the run.
    fn notice(&mut self, event: Event<'_>, inspector: &mut Inspector<'_>) -> Result<(), Failure>;
}

/// What an [`Observer`] is told.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// This site is next. Besides those that are watched, it may be one that is near them.
    Reached(Site),
    /// A watched register was written, and had this value before.
    Wrote(Register, &'a Value),
    /// The run cannot go on. Its calls are still open.
    Failed(&'a Failure),
    /// The call that the host made is over.
    Returned,
}

/// A step of a [flat body](Model::flat_body).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Site {
    /// Whose body.
    pub routine: RoutineId,
    /// Which step.
    pub index: usize,
}

/// Names an open call by how many there are with it. The host's own call has the depth 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub struct Depth(pub usize);

impl Depth {
    /// Above every call.
    pub const NONE: Self = Self(0);
    /// Below every call.
    pub const ANY: Self = Self(usize::MAX);
}

#[derive(Default)]
pub(crate) struct Observation {
    /// It is away while it is told something, so the calls that it makes are not observed.
    pub(crate) observer: Option<Box<dyn Observer>>,
    interrupt: Arc<AtomicBool>,
    /// Every site of a call that is no deeper is reported.
    traced: Depth,
    registers: Vec<Register>,
}

impl Model {
    /// Reports to an observer from now on. Any thread can set `interrupt`, and every site is then
    /// reported until it is cleared.
    pub fn observe(&mut self, observer: impl Observer + 'static, interrupt: Arc<AtomicBool>) {
        self.code_mut().keep_outlines();
        let observer: Box<dyn Observer> = Box::new(observer);
        self.observation =
            Observation { observer: Some(observer), interrupt, ..Observation::default() };
    }

    /// The definitions that have a body.
    pub fn routines(&self) -> impl Iterator<Item = (RoutineId, CdefId)> {
        let with_body = self.code.definitions().filter(|(_, kind)| kind.body().is_some());
        with_body.map(|(routine, _)| (routine, self.code.definition(routine)))
    }

    /// The steps that a [`Site`] counts, and for each the instruction that begins with it.
    pub fn flat_body(&self, routine: RoutineId) -> (FlatBody, Vec<Option<InstrId>>) {
        let (cx, has_throws) = (&self.code.cx, self.code.has_throws);
        let body = cx[self.code.definition(routine)].kind.body();
        body.map(|body| cx.flatten_traced(body, has_throws)).unwrap_or_default()
    }

    pub(crate) fn run_observed(
        &mut self,
        observer: &mut dyn Observer,
        routine: RoutineId,
        arguments: &[Value],
    ) -> Result<Value, Trap> {
        let code = self.code.clone();
        let machine = Machine::new(&code, routine, arguments, Vec::new())?;
        let mut run = Run { model: self, machine, observer };
        let result = run.finish().or_else(|failure| {
            run.report_last_step(Event::Failed(&failure))?;
            Err(failure)
        });
        let value = result.map_err(|failure| run.machine.trap(failure))?;
        observer.notice(Event::Returned, &mut self.inspect())?;
        Ok(value)
    }

    /// Whether a step can write a register that is watched.
    fn may_write_watched(&self, step: &Step) -> bool {
        let watched = &self.observation.registers;
        match *step {
            _ if watched.is_empty() => false,
            Step::Store(Root::Register(register), ..) => watched.contains(&register),
            Step::Store(Root::Through(_), ..) => true,
            Step::Call(_, function, _) => matches!(self.world.targets[function.0], Target::Host(_)),
            _ => false,
        }
    }
}

struct Run<'a, 'code> {
    model: &'a mut Model,
    machine: Machine<'code>,
    observer: &'a mut dyn Observer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    OneStep,
    ToNextHalt,
}

impl Run<'_, '_> {
    fn finish(&mut self) -> Result<Value, Failure> {
        loop {
            if let Some(result) = self.advance(Pace::ToNextHalt)? {
                return Ok(result);
            }
            let (routine, step) = (self.machine.current.routine, self.machine.current.next_step);
            for index in routine.outline.sites_starting_at(step) {
                self.report(Event::Reached(Site { routine: routine.id, index }), index)?;
            }
            if let Some(result) = self.take_step(&routine.steps[step])? {
                return Ok(result);
            }
        }
    }

    /// Gives the result of the run, if it has ended.
    fn advance(&mut self, pace: Pace) -> Result<Option<Value>, Failure> {
        let Model { world, observation, .. } = self.model;
        let (interrupt, mut must_move) = (&*observation.interrupt, pace == Pace::OneStep);
        let Depth(traced) = if must_move { Depth::ANY } else { observation.traced };
        let halts = move |Machine { current, callers, .. }: &Machine<'_>| {
            let is_due = current.routine.outline.halts_at(current.next_step)
                || callers.len() < traced
                || interrupt.load(Relaxed);
            is_due && !std::mem::take(&mut must_move)
        };
        match self.machine.run_until(world, halts)? {
            None => Ok(None),
            Some(Pause::Returned(value)) => Ok(Some(value)),
            Some(Pause::Request(_)) => Err(externs::outside_kernel()),
        }
    }

    fn take_step(&mut self, step: &Step) -> Result<Option<Value>, Failure> {
        if !self.model.may_write_watched(step) {
            return self.advance(Pace::OneStep);
        }
        let Model { world, observation, .. } = &*self.model;
        let stored = match *step {
            Step::Store(Root::Register(register), ..) => Some(register),
            Step::Store(Root::Through(reference), ..)
                if let Value::Ref(register) = *self.machine.read(world, reference) =>
            {
                Some(register)
            }
            _ => None,
        };
        let before =
            Vec::from_iter(observation.registers.iter().map(|&it| (it, world[it].clone())));
        let result = self.advance(Pace::OneStep)?;
        for (register, old) in before {
            // Of what the host writes, only a change can be seen.
            if stored.map_or_else(|| self.model.world[register] != old, |it| it == register) {
                self.report_last_step(Event::Wrote(register, &old))?;
            }
        }
        Ok(result)
    }

    fn report_last_step(&mut self, event: Event<'_>) -> Result<(), Failure> {
        self.report(event, self.machine.current.last_site().index)
    }

    fn report(&mut self, event: Event<'_>, index: usize) -> Result<(), Failure> {
        self.observer.notice(event, &mut Inspector::of_run(self.model, &mut self.machine, index))
    }
}

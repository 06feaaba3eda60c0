//! What an observer can see and do while a model waits.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Depth, Local, LocalId, Site};
use crate::code::Slot;
use crate::deadline::Deadline;
use crate::machine::{Activation, Machine};
use crate::{Engine, Error, Model, Register, Value};

/// A model that is not running, with its open calls.
pub struct Inspector<'a> {
    model: &'a mut Model,
    stack: &'a mut [Value],
    callers: &'a [(Activation<'a>, Slot)],
    /// The innermost call, and the index of its site.
    current: Option<(Activation<'a>, usize)>,
}

impl Model {
    /// The model between calls.
    pub fn inspect(&mut self) -> Inspector<'_> {
        Inspector { model: self, stack: &mut [], callers: &[], current: None }
    }
}

impl<'a> Inspector<'a> {
    pub(super) fn of_run(model: &'a mut Model, machine: &'a mut Machine<'_>, index: usize) -> Self {
        let Machine { stack, callers, current, .. } = machine;
        Self { model, stack, callers, current: Some((*current, index)) }
    }

    /// For its names, its types and its notation.
    pub fn model(&self) -> &Model {
        self.model
    }

    /// That of the innermost call.
    pub fn depth(&self) -> Depth {
        Depth(self.callers.len() + usize::from(self.current.is_some()))
    }

    /// Where a call is.
    pub fn site(&self, frame: Depth) -> Option<Site> {
        match self.current? {
            (call, index) if frame == self.depth() => {
                Some(Site { routine: call.routine.id, index })
            }
            _ => Some(self.activation(frame)?.last_site()),
        }
    }

    /// Each open call, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = (Depth, Site)> {
        (1..=self.depth().0).rev().map(Depth).filter_map(|frame| Some((frame, self.site(frame)?)))
    }

    /// The parameters of a call, and then every variable of its body.
    pub fn locals(&self, frame: Depth) -> &'a [Local] {
        self.activation(frame).map_or(&[], |call| &call.routine.outline.locals)
    }

    /// The value of one of those, if it has one now.
    pub fn local(&self, frame: Depth, local: LocalId) -> Option<&Value> {
        self.stack.get(self.stack_index(frame, local)?)
    }

    /// The same, to change to another value of its type.
    pub fn local_mut(&mut self, frame: Depth, local: LocalId) -> Option<&mut Value> {
        let index = self.stack_index(frame, local)?;
        self.stack.get_mut(index)
    }

    /// The value of a register or a `let`.
    pub fn register(&self, register: Register) -> &Value {
        &self.model.world[register]
    }

    /// The same, to change to another value of its type.
    pub fn register_mut(&mut self, register: Register) -> &mut Value {
        &mut self.model.world[register]
    }

    /// Calls a function, and gives up after a while. An exception that is pending stays so.
    pub fn call(
        &mut self,
        function: &str,
        arguments: &[Value],
        patience: Duration,
    ) -> Result<Value, Error> {
        let pending =
            [Register::CURRENT_EXCEPTION, Register::HAVE_EXCEPTION, Register::THROW_LOCATION]
                .map(|register| (register, self.register(register).clone()));
        *self.register_mut(Register::HAVE_EXCEPTION) = Value::Bool(false);
        let time = Arc::new(Instant::now() + patience);
        let deadline = std::mem::replace(&mut self.model.world.deadline, Deadline::at(&time));
        let result = self.model.call(function, arguments);
        self.model.world.deadline = deadline;
        pending.into_iter().for_each(|(register, value)| *self.register_mut(register) = value);
        result
    }

    /// Has these sites, and the writes to these registers, reported in place of any others.
    pub fn watch(&mut self, sites: impl IntoIterator<Item = Site>, registers: Vec<Register>) {
        self.model.observation.registers = registers;
        let model = &*self.model;
        for routine in model.routines().filter_map(|(id, _)| model.code.routine(id).ok()) {
            for (halts, step) in routine.outline.halts.iter().zip(&routine.steps) {
                halts.store(model.may_write_watched(step), Relaxed);
            }
        }
        for site in sites {
            if let Ok(routine) = model.code.routine(site.routine)
                && let Some(&step) = routine.outline.starts.get(site.index)
            {
                routine.outline.halts[step].store(true, Relaxed);
            }
        }
    }

    /// Has every site reported in the calls that are no deeper than this.
    pub fn trace(&mut self, depth: Depth) {
        self.model.observation.traced = depth;
    }

    fn activation(&self, frame: Depth) -> Option<Activation<'a>> {
        match self.current? {
            (call, _) if frame == self.depth() => Some(call),
            _ => Some(self.callers.get(frame.0.checked_sub(1)?)?.0),
        }
    }

    fn stack_index(&self, frame: Depth, LocalId(local): LocalId) -> Option<usize> {
        let (local, site) = (self.locals(frame).get(local)?, self.site(frame)?);
        let base = self.activation(frame)?.base;
        local.is_set_at(site.index).then_some(base + local.slot.0 as usize)
    }
}

//! Running a program on an ISA model.

use std::time::{Duration, Instant};

use jibe_interp::{Model, Setup};
use jibe_ir::{Context, ModuleId};
use jibe_machine::{Error, Limits, Machine, Outcome, Platform, Program};
use jibe_passes::InterfaceNames;

use crate::{RunError, Runner, Streams, runner};

/// A program to run on a model.
#[derive(Clone, Copy)]
pub struct Emulation<'a> {
    /// It must have been made for this model and this program.
    pub platform: &'a dyn Platform,
    /// What to run.
    pub program: &'a Program,
    /// As for [`Machine::boot`].
    pub setup: &'a Setup,
    /// What ends the run early.
    pub limits: Limits<'a>,
    /// What runs the model.
    pub runner: Runner,
}

/// A run that has ended.
pub struct Finished {
    /// How far it came.
    pub outcome: Outcome,
    /// What its steps took, without loading and optimising.
    pub time: Duration,
    /// For its memory, and the registers that the platform declares.
    pub machine: Machine,
}

impl Emulation<'_> {
    /// Runs it on a verified module. The console is the standard output, and a trace goes to the
    /// standard error.
    pub fn run(
        self,
        mut cx: Context,
        module: ModuleId,
        streams: Streams,
    ) -> Result<Finished, RunError<Error>> {
        let adapted = self.platform.needs().adapt(&mut cx, module);
        let model = adapted.and_then(|module| Model::new(cx, module));
        let model = model.map_err(|error| RunError::Job(error.into()))?;
        self.runner.run(model, &self.interface(), streams, |engine| {
            let mut machine = Machine::boot(engine, self.platform, self.program, self.setup)?;
            let start = Instant::now();
            let outcome = machine.run(self.limits)?;
            Ok(Finished { outcome, time: start.elapsed(), machine })
        })
    }

    /// All that the platform and the set-up do with the [adapted](jibe_machine::Needs::adapt) module.
    pub fn interface(self) -> InterfaceNames {
        runner::interface(self.platform.needs(), self.setup, &[])
    }
}

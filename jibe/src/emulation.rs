//! Running a program on an ISA model, which is optimised for its platform if that pays.
//!
//! Nobody knows beforehand how long a program runs. So it gets a short trial on the model as it
//! is, with its output held back. If it has not ended by then, it starts again on the optimised
//! model, where the same steps take far less time.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jibe_interp::{Engine, Model, Setup, split_call};
use jibe_ir::{Context, ModuleId};
use jibe_machine::{Ending, Error, Limits, Machine, Outcome, Platform, Program};
use jibe_passes::{Globals, InterfaceError, InterfaceNames, Optimiser, pipeline};

/// A RISC-V model takes about as long for these as the optimiser takes for the model.
pub const TRIAL_STEPS: u64 = 10_000;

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
    /// When to optimise. The results are the same either way.
    pub optimise: Optimise,
}

/// When to optimise a model.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Optimise {
    /// If the program outlasts [`TRIAL_STEPS`].
    #[default]
    Auto,
    /// Before the first step.
    Always,
    /// Not at all.
    Never,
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

/// Why a run has no [outcome](Finished).
#[derive(Debug, thiserror::Error)]
pub enum EmulationError {
    /// The machine did not start, or failed.
    #[error(transparent)]
    Machine(#[from] Error),
    /// The platform or the set-up names what the model lacks.
    #[error(transparent)]
    Interface(#[from] InterfaceError),
    /// A pass failed.
    #[error("cannot optimise the model: {0}")]
    Optimiser(String),
    /// What the trial printed could not be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Emulation<'_> {
    /// Runs it on a verified module. The console is `stdout`, and a trace goes to `stderr`.
    pub fn run(
        self,
        mut cx: Context,
        module: ModuleId,
        mut stdout: impl Write + Send + 'static,
        mut stderr: impl Write + Send + 'static,
    ) -> Result<Finished, EmulationError> {
        let module = self.platform.needs().adapt(&mut cx, module).map_err(Error::Setup)?;
        let is_short = self.limits.steps.is_some_and(|most| most <= TRIAL_STEPS);
        let module = match self.optimise {
            Optimise::Never => module,
            Optimise::Auto if is_short => module,
            Optimise::Always => self.optimised(&mut cx, module)?,
            Optimise::Auto => {
                let (console, trace) = (Held::default(), Held::default());
                let short =
                    Self { limits: Limits { steps: Some(TRIAL_STEPS), ..self.limits }, ..self };
                let mut trial = short.interpret(cx.clone(), module, console.clone(), trace.clone());
                if let Ok(Finished { outcome, .. }) = &mut trial
                    && outcome.ending == Ending::StepLimit
                {
                    let optimised = self.optimised(&mut cx, module)?;
                    if !self.limits.is_interrupted() {
                        return Ok(self.interpret(cx, optimised, stdout, stderr)?);
                    }
                    outcome.ending = Ending::Interrupted;
                }
                trace.release(&mut stderr).and(console.release(&mut stdout))?;
                return Ok(trial?);
            }
        };
        Ok(self.interpret(cx, module, stdout, stderr)?)
    }

    /// All that the platform and the set-up do with the [adapted](jibe_machine::Needs::adapt) module.
    pub fn interface(self) -> InterfaceNames {
        let needs = self.platform.needs();
        let Setup { stubs, calls, settings } = needs.setup_from(self.setup);
        let called = calls.iter().map(|call| split_call(call).0.to_owned());
        let set = settings.iter().filter_map(|(path, _)| path.split('.').next()).map(str::to_owned);
        let implemented = needs.implemented.iter().map(|it| it.function.clone());
        let touches = needs.implemented.iter().map(|it| (it.function.clone(), it.touches.clone()));
        let stubbed = stubs.into_iter().map(|(name, _)| name);
        // An argument such as `&PC` may name any register.
        let fixed = if calls.is_empty() { Globals::All } else { Globals::Lets };
        InterfaceNames {
            roots: needs.roots.iter().cloned().chain(called).collect(),
            overridden: implemented.chain(stubbed.clone()).collect(),
            left_alone: Vec::new(),
            all_left_alone: Some(fixed),
            exceptions: needs.registers.iter().cloned().chain(set).collect(),
            touches: touches.chain(stubbed.map(|name| (name, Vec::new()))).collect(),
        }
    }

    fn optimised(self, cx: &mut Context, module: ModuleId) -> Result<ModuleId, EmulationError> {
        let interface = self.interface().resolve(cx, module)?;
        let result = pipeline(Optimiser::new(&interface).passes(), false).run(cx, module);
        Ok(result.map_err(|error| EmulationError::Optimiser(error.to_string()))?.0)
    }

    fn interpret(
        self,
        cx: Context,
        module: ModuleId,
        stdout: impl Write + Send + 'static,
        stderr: impl Write + Send + 'static,
    ) -> Result<Finished, Error> {
        let mut model = Model::new(cx, module)?;
        model.world().redirect(stdout, stderr);
        let engine: Box<dyn Engine> = Box::new(model);
        let mut machine = Machine::boot(engine, self.platform, self.program, self.setup)?;
        let start = Instant::now();
        let outcome = machine.run(self.limits)?;
        Ok(Finished { outcome, time: start.elapsed(), machine })
    }
}

/// What a trial prints.
#[derive(Clone, Default)]
struct Held(Arc<Mutex<Vec<u8>>>);

impl Held {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn release(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.bytes()).and_then(|()| out.flush())
    }
}

impl Write for Held {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

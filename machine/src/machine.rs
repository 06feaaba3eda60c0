//! A model with a program in its memory, and the loop that steps it.

use std::sync::atomic::{AtomicBool, Ordering};

use jibe_interp::{Engine, Setup};

use crate::{Address, Error, ExitCode, Platform, Processor, Program};

/// An interrupt waits for at most so many steps.
const BATCH_STEPS: u64 = 1024;

/// A computer that can be run, stopped and run on.
pub struct Machine {
    engine: Box<dyn Engine>,
    processor: Box<dyn Processor>,
    steps: u64,
    exit_code: Option<ExitCode>,
}

/// What ends a run before the program does.
#[derive(Clone, Copy, Default, Debug)]
pub struct Limits<'a> {
    /// The most steps since the machine was booted.
    pub steps: Option<u64>,
    /// Ends it once another thread, or a signal, sets this.
    pub interrupted: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    /// Whether an interrupt has come.
    pub fn is_interrupted(self) -> bool {
        self.interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

/// How far a run came.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Outcome {
    /// Why it ended.
    pub ending: Ending,
    /// Since the machine was booted. A step is an instruction, or a trap in place of one.
    pub steps: u64,
    /// Where the next instruction is.
    pub pc: Address,
}

/// Why a run ended.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ending {
    /// The program said that it was done.
    Exited(ExitCode),
    /// By [`Limits::steps`].
    StepLimit,
    /// By [`Limits::interrupted`].
    Interrupted,
}

impl Machine {
    /// Starts a new engine, whose module was [adapted](crate::Needs::adapt) to the platform. The
    /// set-up's calls and settings come after the platform's reset, and its stubs win over the
    /// platform's functions.
    pub fn boot(
        mut engine: Box<dyn Engine>,
        platform: &dyn Platform,
        program: &Program,
        setup: &Setup,
    ) -> Result<Self, Error> {
        let setup = platform.needs().setup_from(setup);
        let mut processor = platform.attach(&mut *engine)?;
        engine.begin_setup(&setup)?;
        for segment in &program.segments {
            engine.state().write_memory(segment.address.0, &segment.bytes);
        }
        processor.reset(&mut *engine)?;
        engine.finish_setup(&setup)?;
        Ok(Self { engine, processor, steps: 0, exit_code: None })
    }

    /// Steps until the program ends, or a limit is met.
    pub fn run(&mut self, limits: Limits<'_>) -> Result<Outcome, Error> {
        let Self { engine, processor, steps, exit_code } = self;
        let ending = loop {
            match *exit_code {
                Some(code) => break Ending::Exited(code),
                None if limits.is_interrupted() => break Ending::Interrupted,
                None if limits.steps.is_some_and(|most| *steps >= most) => break Ending::StepLimit,
                None => {}
            }
            let end = limits.steps.unwrap_or(u64::MAX).min(*steps + BATCH_STEPS);
            *exit_code = processor.run(&mut **engine, steps, end).map_err(|cause| Error::Step {
                pc: processor.pc(&mut **engine),
                steps: *steps,
                cause,
            })?;
        };
        Ok(Outcome { ending, steps: *steps, pc: processor.pc(&mut **engine) })
    }

    /// The model, for its registers and its memory.
    pub fn engine(&mut self) -> &mut dyn Engine {
        &mut *self.engine
    }
}

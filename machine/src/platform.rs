//! What surrounds the model of one ISA.

use std::fmt;

use jibe_interp::Engine;

use crate::{Error, Needs};

/// The host's side of one model, for one program. [`RiscV`](crate::RiscV) is one; another ISA
/// needs another.
pub trait Platform {
    /// All that it does with the model. An optimiser relies on this.
    fn needs(&self) -> &Needs;

    /// Gives a new engine the functions of [`Needs::implemented`], before its start-up.
    fn attach(&self, engine: &mut dyn Engine) -> Result<Box<dyn Processor>, Error>;
}

/// A platform at work on one engine.
pub trait Processor {
    /// Makes the model ready for the first instruction. It has started, and the program is in
    /// its memory.
    fn reset(&mut self, engine: &mut dyn Engine) -> Result<(), Error>;

    /// Takes one step or more, and counts each in `steps`, which must not pass `end`. There is a
    /// code once the program has ended.
    fn run(
        &mut self,
        engine: &mut dyn Engine,
        steps: &mut u64,
        end: u64,
    ) -> Result<Option<ExitCode>, jibe_interp::Error>;

    /// Where the next instruction is.
    fn pc(&self, engine: &mut dyn Engine) -> Address;
}

/// An address of the guest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Address(pub u64);

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:08X}", self.0)
    }
}

/// What a program ended with.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ExitCode(pub u64);

impl ExitCode {
    /// Zero.
    pub const SUCCESS: Self = Self(0);
}

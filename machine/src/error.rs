//! Why a machine cannot start, or cannot go on.

use crate::{Address, ProgramError};

/// An error of a [`Platform`](crate::Platform) or a [`Machine`](crate::Machine).
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    /// The program does not suit the model.
    #[error(transparent)]
    Program(#[from] ProgramError),
    /// The model lacks each of these.
    #[error("the platform needs these, which the model lacks:\n  {}", .0.join("\n  "))]
    Missing(Vec<String>),
    /// The model could not be set up.
    #[error(transparent)]
    Setup(#[from] jibe_interp::Error),
    /// The model failed while it ran the program.
    #[error("the model failed at PC {pc}, after {steps} steps: {cause}")]
    Step {
        /// Of the instruction.
        pc: Address,
        /// How many were complete.
        steps: u64,
        /// What happened.
        cause: jibe_interp::Error,
    },
}

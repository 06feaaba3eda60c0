//! Why a call into a model has no result.

use std::fmt;

use jibe_ir::{Nearest, Violations};
use jibe_kernel::Failure;

use crate::Refusal;

/// An error of a [`crate::Model`].
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    /// The module is not valid Jib.
    #[error(transparent)]
    Invalid(#[from] Violations),
    /// No function has this name.
    #[error(
        "there is no function {0:?}{1}\nnote: isla-sail drops what `main` does not reach, unless it \
         is given `--isla-preserve NAME`"
    )]
    UnknownFunction(String, Nearest),
    /// No register or `let`, or no field of one, has this name.
    #[error("there is no register, `let` or field {0:?}{1}")]
    UnknownRegister(String, Nearest),
    /// The module was optimised for a host that does not do this.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// An argument or a setting does not fit its type.
    #[error("{0}")]
    BadValue(String),
    /// The program called `exit()` before it was set up.
    #[error("the model stopped while it was being set up: {0}")]
    ExitInSetup(Trap),
    /// The program failed or stopped.
    #[error(transparent)]
    Trap(#[from] Trap),
}

/// A failure, and the calls that led to it.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub struct Trap {
    /// What happened.
    pub failure: Failure,
    /// The innermost calls, innermost first.
    pub backtrace: Vec<Frame>,
    /// How many more calls were open.
    pub omitted_frames: usize,
}

/// One open call.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Frame {
    /// The function or the initialiser.
    pub function: String,
    /// Where it was in the Sail source, or the nearest earlier place that is known.
    pub place: String,
}

impl Trap {
    /// Whether the program stopped itself with Sail's `exit()`, which is no failure.
    pub fn is_explicit_exit(&self) -> bool {
        matches!(&self.failure, Failure::Exit(reason) if reason == "explicit")
    }
}

/// A failure outside any call.
impl From<Failure> for Trap {
    fn from(failure: Failure) -> Self {
        Self { failure, backtrace: Vec::new(), omitted_frames: 0 }
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.failure {
            Failure::Exit(reason) if reason == "match" => f.write_str("no pattern matched")?,
            failure => write!(f, "{failure}")?,
        }
        self.backtrace
            .iter()
            .try_for_each(|Frame { function, place }| write!(f, "\n  in {function} at {place}"))?;
        if self.omitted_frames > 0 {
            write!(f, "\n  and {} more calls", self.omitted_frames)
        } else {
            Ok(())
        }
    }
}

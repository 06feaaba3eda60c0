//! What can go wrong on a device.

use jibe_ir::Violations;

/// The result of work on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work on a device has no result.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    /// The kernel is not valid Jib.
    #[error("the kernel is not valid Jib:\n{0}")]
    Invalid(#[from] Violations),
    /// The kernel is valid, but uses what this device cannot run.
    #[error("{0} is not supported in a kernel on this device")]
    Unsupported(String),
    /// The arguments of a launch do not fit the kernel.
    #[error("bad arguments for a kernel: {0}")]
    Arguments(&'static str),
    /// A Rust type does not match the kernel's.
    #[error(transparent)]
    Mismatch(#[from] crate::Mismatch),
    /// What came back is no value of its Rust type.
    #[error(transparent)]
    InvalidValue(#[from] crate::Invalid),
    /// A read past the end of a buffer, by the host.
    #[error("cannot read up to {end} in a buffer of length {length}")]
    OutOfRange {
        /// The end of the range that was asked for.
        end: usize,
        /// In the same unit.
        length: usize,
    },
    /// The work needs more than the device has.
    #[error("the work needs {needed} {what}, and this device's limit is {limit}")]
    Limit {
        /// The unit.
        what: &'static str,
        /// How many are needed.
        needed: u64,
        /// How many there are.
        limit: u64,
    },
    /// An invocation failed.
    #[error("kernel `{kernel}` failed at {place}: {failure}")]
    Failed {
        /// The name of the kernel.
        kernel: String,
        /// The source location of the instruction.
        place: String,
        /// What happened.
        failure: Failure,
    },
    /// The device is missing, lost or out of memory.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// Fails with [`Error::Limit`] if `needed` is above `limit`.
    pub fn check_limit(what: &'static str, needed: u64, limit: u64) -> Result<()> {
        if needed <= limit { Ok(()) } else { Err(Self::Limit { what, needed, limit }) }
    }
}

/// How an invocation failed.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Failure {
    /// An assertion, with its message.
    #[error("assertion failed: {0}")]
    Assertion(String),
    /// An `exit`, such as that of a failed match, with its reason.
    #[error("exit: {0}")]
    Exit(String),
    /// An index outside a buffer or a vector.
    #[error("index out of range")]
    IndexOutOfRange,
    /// A division by zero.
    #[error("division by zero")]
    DivisionByZero,
    /// Some software drivers end all loops of an invocation after a fixed number of rounds.
    #[error("the driver cut a loop short")]
    LoopCutShort,
    /// Two invocations used one word without order, and one wrote it. The interpreter finds this.
    #[error("data race")]
    DataRace,
    /// A read of memory that nothing wrote. The interpreter finds this.
    #[error("read of undefined memory")]
    Undefined,
    /// The host allowed no more time.
    #[error("the time is up")]
    OutOfTime,
    /// What the program printed could not be written.
    #[error("cannot write the output: {0}")]
    Output(std::io::ErrorKind),
    /// Anything else that has no meaning.
    #[error("{0}")]
    Other(String),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Output(error.kind())
    }
}

//! Calling a function on every input, on any device.
//!
//! ```
//! use jibe_explore::sweep::{Detail, Effort, Options, Subject, Sweep};
//! use jibe_interp::{Interpreter, Model, Setup};
//!
//! let text = "jib 1
//!     val is_square: (%bv8) -> %bool
//!     fn is_square(x) { return (x * x) == x; }";
//! let mut cx = jibe_ir::Context::default();
//! let module = jibe_ir::parse(&mut cx, text)?.module;
//! let subject = Subject::new(Model::new(cx, module)?, &Setup::default(), "is_square", Effort::Full)?;
//!
//! let sweep = Sweep::new(subject, Detail::Constructor)?;
//! let tally = sweep.run(&Interpreter::default().into_device(), &Options::default())?;
//! let rows = tally.rows.iter().map(|row| (sweep.subject().show(&row.result), row.count));
//! assert_eq!(Vec::from_iter(rows), [("false".to_owned(), 254), ("true".to_owned(), 2)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod count;
mod equiv;
mod evaluate;
mod list;
mod pace;
mod receive;
mod space;
mod table;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use jibe_kernel::DeviceRef;
use jibe_passes::lower::lower;
pub use jibe_passes::lower::{Detail, Effort, LowerError, Lowered, Outcome, Subject};
pub use num_bigint::BigUint;

pub use self::equiv::Comparison;
pub use self::evaluate::Evaluator;
use self::space::Space;
pub use self::space::{Inputs, Pattern, parse_number};

/// A sweep has at most so many rows.
pub const MAX_ROWS: usize = 1 << 16;

/// The default of [`Options::time_limit`].
pub const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Which inputs to try, and who watches.
#[derive(Clone)]
pub struct Options<'a> {
    /// By default, all.
    pub inputs: Inputs,
    /// Work that its first moments show to need longer is refused.
    pub time_limit: Duration,
    /// Once this is set, the work ends with the next launch.
    pub interrupted: Option<&'a AtomicBool>,
    /// It is told how many inputs each launch has done.
    pub progress: Option<&'a dyn Fn(u64)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            inputs: Inputs::default(),
            time_limit: TIME_LIMIT,
            interrupted: None,
            progress: None,
        }
    }
}

/// How often each result came.
#[derive(Clone, Debug)]
pub struct Tally<T> {
    /// The largest first.
    pub rows: Vec<Row<T>>,
    /// How many inputs were tried.
    pub inputs: u64,
    /// The range that they are from.
    pub range: Range<BigUint>,
    /// What is left of the range, after an interrupt.
    pub rest: Option<Range<BigUint>>,
    /// What the launches took, without compiling.
    pub device_time: Duration,
}

/// The inputs with one result.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Row<T> {
    /// As far as the sweep's [`Detail`] goes.
    pub result: T,
    /// How many there are.
    pub count: u64,
    /// The lowest.
    pub first: BigUint,
    /// The bits that all have in common.
    pub cover: Pattern,
    /// The words that stand for the result.
    key: Vec<u32>,
}

impl<T> Row<T> {
    /// Whether it has every input that matches its [cover](Self::cover).
    pub fn is_exact(&self) -> bool {
        BigUint::from(self.count) == BigUint::from(1u8) << self.cover.free_bits().count()
    }
}

/// Why a sweep has no result.
#[derive(Clone, PartialEq, Debug, thiserror::Error)]
pub enum Error {
    /// The function cannot run on a device.
    #[error(transparent)]
    Lower(#[from] LowerError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] jibe_kernel::Error),
    /// A range or a pattern does not fit the function.
    #[error("{0}")]
    Inputs(String),
    /// There are more than [`MAX_ROWS`] rows.
    #[error("there are more than 65,536 distinct results")]
    TooManyRows,
    /// The work would pass its [time limit](Options::time_limit).
    #[error("{inputs} inputs would take about {} on this device", pace::roughly(*.seconds))]
    TooLong {
        /// How many there are.
        inputs: BigUint,
        /// The estimate.
        seconds: f64,
        /// A start of the range that is within the limit.
        range: Range<BigUint>,
    },
    /// A call met a limit of lowered functions.
    #[error("the result for the input {input:#X} is unknown, since {problem}")]
    GaveUp {
        /// One such input.
        input: BigUint,
        /// The limit, and where it was met.
        problem: String,
    },
}

/// A function that is ready to be called on every input.
pub struct Sweep {
    subject: Subject,
    lowered: Lowered,
}

impl Sweep {
    /// Lowers a function, for results that differ in so much detail.
    pub fn new(mut subject: Subject, detail: Detail) -> Result<Self, LowerError> {
        Ok(Self { lowered: lower(&mut subject, detail)?, subject })
    }

    /// The function, which can show outcomes and arguments.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// What runs on the device.
    pub fn lowered(&self) -> &Lowered {
        &self.lowered
    }

    /// Counts the results.
    pub fn run(&self, device: &DeviceRef, options: &Options<'_>) -> Result<Tally<Outcome>, Error> {
        let tally = count::tally(&self.lowered, device, options)?;
        tally.read(|key| self.lowered.outcome(&self.subject, key), |outcome| [outcome])
    }

    /// Gives `found` the inputs of a row in order, until it breaks. The options are those that gave
    /// the row. Returns what is left of the range, after an interrupt.
    pub fn list(
        &self,
        row: &Row<Outcome>,
        device: &DeviceRef,
        options: &Options<'_>,
        found: impl FnMut(BigUint) -> ControlFlow<()>,
    ) -> Result<Option<Range<BigUint>>, Error> {
        let inputs = Inputs { pattern: Some(row.cover.clone()), ..options.inputs.clone() };
        list::list(
            &self.lowered,
            &Space::new(self.lowered.input_bits, &inputs)?,
            row,
            device,
            options,
            found,
        )
    }
}

impl Tally<()> {
    /// Keeps the rows whose keys mean something, unless a call gave up.
    fn read<T, const N: usize>(
        self,
        meaning: impl Fn(&[u32]) -> Option<T>,
        outcomes: impl Fn(&T) -> [&Outcome; N],
    ) -> Result<Tally<T>, Error> {
        let Self { rows, inputs, range, rest, device_time } = self;
        let rows = Vec::from_iter(rows.into_iter().filter_map(|row| {
            let Row { count, first, cover, key, .. } = row;
            Some(Row { result: meaning(&key)?, count, first, cover, key })
        }));
        for row in &rows {
            for outcome in outcomes(&row.result) {
                if let Outcome::GaveUp(problem) = outcome {
                    return Err(Error::GaveUp {
                        input: row.first.clone(),
                        problem: problem.clone(),
                    });
                }
            }
        }
        Ok(Tally { rows, inputs, range, rest, device_time })
    }
}

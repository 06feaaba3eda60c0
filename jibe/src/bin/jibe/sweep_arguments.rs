//! The command line of `jibe compile`, `jibe sweep` and `jibe equiv`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use jibe::explore::sweep::{BigUint, Detail, Inputs, Pattern, TIME_LIMIT, parse_number};

use crate::arguments::{Device, SetupOptions, assignment, seconds};

#[derive(Args)]
pub struct Function {
    /// A file in either form, perhaps gzipped, or - for standard input
    pub file: PathBuf,
    /// The function
    #[arg(long = "fn", value_name = "NAME")]
    pub name: String,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct ModelOptions {
    /// Load more definitions beside the model, such as a property to sweep
    #[arg(long, value_name = "FILE")]
    pub with: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupOptions,
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    pub function: Function,
    /// Write the SPIR-V to this file; its bindings are described on standard output
    #[arg(short, long, value_name = "OUT.spv")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    pub function: Function,
    /// What tells results apart
    #[arg(long, value_enum, default_value_t = By::Constructor)]
    pub by: By,
    /// Print the inputs of the row with this result, in place of the table
    #[arg(long, value_name = "RESULT", allow_hyphen_values = true, conflicts_with = "format")]
    pub list: Option<String>,
    #[command(flatten)]
    pub search: Search,
}

#[derive(Args)]
pub struct Equiv {
    /// The first function, whose arguments number the inputs
    #[arg(value_name = "FILE:NAME", value_parser = file_and_name)]
    pub left: (PathBuf, String),
    /// The second
    #[arg(value_name = "FILE:NAME", value_parser = file_and_name)]
    pub right: (PathBuf, String),
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub search: Search,
    /// Lower this side without decision trees, to check them against the other
    #[arg(long, value_enum, value_name = "SIDE")]
    pub without_trees: Vec<Side>,
    #[command(flatten)]
    pub sides: Sides,
}

#[derive(Args)]
pub struct Search {
    /// Only the inputs from A up to, but without, B; either may be left out
    #[arg(long, value_name = "A..B", value_parser = range)]
    pub range: Option<(BigUint, Option<BigUint>)>,
    /// Only the inputs with these bits: 0, 1 or ? for each from the highest, or MATCH/MASK
    #[arg(long)]
    pub pattern: Option<Pattern>,
    /// Refuse what would take longer than this [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_time: Option<Duration>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t = TallyFormat::Text)]
    pub format: TallyFormat,
    /// Where to run; a named device is used or the command fails
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    pub device: Device,
}

impl Search {
    pub fn inputs(&self) -> Inputs {
        let (start, end) = self.range.clone().unwrap_or_default();
        Inputs { start, end, pattern: self.pattern.clone() }
    }

    pub fn time_limit(&self) -> Duration {
        self.max_time.unwrap_or(TIME_LIMIT)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Setting up one side, after what both share")]
pub struct Sides {
    /// As --init, for the first function
    #[arg(long, value_name = "FN(ARGS)")]
    left_init: Vec<String>,
    /// As --set
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    left_set: Vec<(String, String)>,
    /// As --stub
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    left_stub: Vec<(String, String)>,
    /// In place of --config
    #[arg(long, value_name = "FILE")]
    left_config: Option<PathBuf>,
    /// As --init, for the second function
    #[arg(long, value_name = "FN(ARGS)")]
    right_init: Vec<String>,
    /// As --set
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    right_set: Vec<(String, String)>,
    /// As --stub
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    right_stub: Vec<(String, String)>,
    /// In place of --config
    #[arg(long, value_name = "FILE")]
    right_config: Option<PathBuf>,
}

impl Sides {
    pub fn setup(&self, side: Side, shared: &SetupOptions) -> SetupOptions {
        let (init, set, stub, config) = match side {
            Side::Left => (&self.left_init, &self.left_set, &self.left_stub, &self.left_config),
            Side::Right => {
                (&self.right_init, &self.right_set, &self.right_stub, &self.right_config)
            }
        };
        SetupOptions {
            init: [&shared.init[..], init].concat(),
            set: [&shared.set[..], set].concat(),
            stub: [&shared.stub[..], stub].concat(),
            config: config.clone().or(shared.config.clone()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum By {
    /// The constructor of a union, or any other value
    Constructor,
    /// Constructors, and the enum and Boolean fields in them
    Fields,
    /// The whole value
    Value,
}

impl From<By> for Detail {
    fn from(by: By) -> Self {
        match by {
            By::Constructor => Self::Constructor,
            By::Fields => Self::Fields,
            By::Value => Self::Value,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TallyFormat {
    /// A table, under the registers that were read
    Text,
    /// An object, whose "counts" has a number for each row
    Json,
}

fn file_and_name(text: &str) -> Result<(PathBuf, String), &'static str> {
    let parts = text.rsplit_once(':').filter(|(file, name)| !file.is_empty() && !name.is_empty());
    parts.map(|(file, name)| (file.into(), name.to_owned())).ok_or("expected FILE:NAME")
}

fn range(text: &str) -> Result<(BigUint, Option<BigUint>), &'static str> {
    let (start, end) = text.split_once("..").ok_or("expected A..B")?;
    let bound = |text: &str| match text {
        "" => Ok(None),
        _ => parse_number(text).map(Some).ok_or("expected numbers such as 4096, 0x1000 or 2^12"),
    };
    let (start, end) = (bound(start)?.unwrap_or_default(), bound(end)?);
    if end.as_ref().is_some_and(|end| *end < start) {
        return Err("the range ends before it starts");
    }
    Ok((start, end))
}

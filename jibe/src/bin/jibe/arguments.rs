//! The command line.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, ValueEnum};
use jibe::lexers::Language;

use crate::debug::Locate;
use crate::highlight::Highlight;
use crate::opt_arguments::Opt;
use crate::sweep_arguments::{Compile, Equiv, Sweep};

/// Check, optimise, run, sweep and debug Sail models in Jib, and lex source with its kernels
#[derive(Parser)]
#[command(name = "jibe", version)]
pub enum Command {
    /// Find the comments in C, C++ and CUDA source
    #[command(after_help = "Example:\n  jibe mask --format ranges src/ include/api.h")]
    Mask {
        #[command(flatten)]
        input: Input,
        /// How to write the result
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },
    /// Print source with one space in place of each comment
    #[command(after_help = "Example:\n  jibe strip main.c > bare.c")]
    Strip {
        #[command(flatten)]
        input: Input,
    },
    /// Show a source file with its tokens coloured, or list them
    #[command(after_help = "Examples:\n  jibe highlight kernel.cu\n  \
        jibe highlight --lang zig.json --format html main.zig > main.html")]
    Highlight(Highlight),
    /// Print a language's definition as JSON, which Monaco and `highlight` load
    #[command(after_help = "Example:\n  jibe language cuda > cuda.json")]
    Language {
        /// c, c++, cuda, or a definition's file
        name: PathBuf,
    },
    /// Parse and verify Jib files, and list the externs that nothing implements
    #[command(after_help = "Example:\n  jibe check riscv64.ir")]
    Check {
        /// Files in either form, perhaps gzipped, or - for standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print a Jib file in the readable form, as Isla reads it, or as a graph
    #[command(after_help = "Example:\n  jibe print riscv64.ir --fn decode --no-locations")]
    Print(Print),
    /// Run passes on a Jib file
    #[command(after_help = "Examples:\n  jibe opt riscv64.ir -O --keep decode -o decode.jib\n  \
        jibe opt riscv64.ir -O --fn decode --html decode.html -o /dev/null")]
    Opt(Box<Opt>),
    /// Run the `main` of a Jib file, one of its functions, or an ELF program on it
    #[command(after_help = "Examples:\n  jibe run riscv64.ir --fn decode 0x00500093\n  \
        jibe run riscv64.ir --elf program.elf")]
    Run(Box<Run>),
    /// Write a function of fixed widths as SPIR-V, and describe its bindings
    #[command(after_help = "Example:\n  jibe compile riscv64.ir --fn decode -o decode.spv")]
    Compile(Box<Compile>),
    /// Call a function on every input, and count its results
    #[command(after_help = "Examples:\n  jibe sweep riscv64.ir --fn decode --init init_model\n  \
        jibe sweep riscv64.ir --fn decode --by fields --pattern 0x33/0x7F")]
    Sweep(Box<Sweep>),
    /// Compare two functions on every input; the status is 1 if they differ
    #[command(after_help = "Example:\n  jibe equiv old.ir:decode new.ir:decode")]
    Equiv(Box<Equiv>),
    /// Shrink a Jib file while a command keeps failing the same way
    #[command(after_help = "Example:\n  \
        jibe reduce riscv64.ir -o small.ir -- jibe run {} --fn decode 0x00500093")]
    Reduce(Reduce),
    /// Show where a breakpoint lands; the status is 1 if nowhere
    #[command(after_help = "Example:\n  jibe locate riscv64.ir riscv_step.sail:88")]
    Locate(Locate),
    /// Debug a model from an editor: the Debug Adapter Protocol, on standard input and output
    #[command(after_help = "Example, as the adapter in an editor's settings:\n  jibe dap")]
    Dap,
    /// List what can run kernels here, and why the rest cannot
    #[command(after_help = "Example:\n  jibe devices")]
    Devices,
    /// Print the script that completes jibe's arguments in a shell
    #[command(after_help = "Example:\n  \
        jibe completions bash > ~/.local/share/bash-completion/completions/jibe")]
    Completions { shell: clap_complete::Shell },
}

/// Marks an argument as a value. No real argument can hold it.
const VALUE_MARK: &str = "\0";

impl Command {
    /// Clap takes `-5/2` for options, and to allow it would allow `--set` as a value too. So what
    /// starts like a negative number after the `--fn` of `run` is marked.
    pub fn of_process() -> Self {
        let is_run = std::env::args_os().nth(1).is_some_and(|command| command == "run");
        let mut is_in_call = false;
        Self::parse_from(std::env::args_os().map(|argument| {
            match argument.as_encoded_bytes() {
                [b'-', b'0'..=b'9', ..] if is_in_call => {
                    return OsString::from_iter([VALUE_MARK.into(), argument]);
                }
                option @ [b'-', _, ..] => is_in_call = is_run && option == b"--fn",
                _ => {}
            }
            argument
        }))
    }
}

pub fn completions(shell: clap_complete::Shell) -> String {
    // It panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "jibe", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn unmarked(text: &str) -> Result<String, Infallible> {
    Ok(text.trim_start_matches(VALUE_MARK).to_owned())
}

#[derive(Args)]
pub struct Input {
    /// Files, folders to search for source files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The lexical rules [default: by the file's extension, or else c++]
    #[arg(long = "lang", value_name = "LANG", value_parser = language_parser())]
    pub language: Option<Language>,
    /// Where to run; a named device is used or the command fails
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    pub device: Device,
    /// Print each kernel that runs to standard error, in these forms
    #[arg(long, value_enum, value_name = "FORM", value_delimiter = ',', require_equals = true)]
    #[arg(num_args = 0.., default_missing_values = ["jib", "optimised", "spirv"])]
    pub show_kernels: Vec<Form>,
}

#[derive(Args)]
pub struct Print {
    /// A file in either form, perhaps gzipped, or - for standard input
    pub file: PathBuf,
    /// Print only this function
    #[arg(long = "fn", value_name = "NAME")]
    pub function: Option<String>,
    /// List the functions, externs, registers and lets instead
    #[arg(long)]
    pub list: bool,
    /// The form to print
    #[arg(long, value_enum, default_value_t = PrintFormat::Readable)]
    pub format: PrintFormat,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
pub struct Layout {
    /// Break lines to fit so many columns [default: the terminal's, or 100]
    #[arg(long)]
    pub width: Option<usize>,
    /// Leave out the Sail locations
    #[arg(long)]
    pub no_locations: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PrintFormat {
    /// Decoded names, labels and operators; it parses back
    Readable,
    /// What isla-sail writes and Isla reads
    Jib,
    /// For Graphviz: the control flow of the --fn, or else the calls between all functions
    Dot,
}

#[derive(Args)]
#[command(mut_arg("command", |command| command.required(true)))]
pub struct Reduce {
    /// A file in either form, perhaps gzipped, or - for standard input
    pub file: PathBuf,
    /// Write to this file, which always holds the best result so far
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Keep this text in the command's output [default: its first error line, but for paths and numbers]
    #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
    pub text: Option<String>,
    #[command(flatten)]
    pub probe: Probe,
}

#[derive(Args)]
pub struct Probe {
    /// End a run of the command after so long [default: 10 times the first run, and at least 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "command")]
    pub timeout: Option<Duration>,
    /// It runs without a shell; {} stands for the file to test, which otherwise comes last
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

#[derive(Args)]
pub struct Run {
    /// A file in either form, perhaps gzipped, or - for standard input
    pub file: PathBuf,
    /// Call this function with these arguments, and print its result
    #[arg(long = "fn", value_names = ["NAME", "ARG"], num_args = 1.., value_parser = unmarked)]
    pub function: Vec<String>,
    #[command(flatten)]
    pub setup: SetupOptions,
    /// Where to run; a named device is used or the command fails
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    pub device: Device,
    /// When to optimise the model first [default: auto; never on `interp` without --elf]
    #[arg(long, value_enum, value_name = "WHEN")]
    pub optimise: Option<When>,
    #[command(flatten)]
    pub guest: Guest,
}

#[derive(Args)]
#[command(next_help_heading = "Programs on a RISC-V model")]
pub struct Guest {
    /// Run this bare-metal program, which ends through `tohost`
    #[arg(long, value_name = "PROGRAM", conflicts_with = "function")]
    pub elf: Option<PathBuf>,
    /// Fail after so many steps
    #[arg(long, value_name = "N", requires = "elf")]
    pub max_steps: Option<u64>,
    /// Print each instruction to standard error
    #[arg(long, requires = "elf")]
    pub trace: bool,
    /// Write the words from begin_signature to end_signature here, for the architecture tests
    #[arg(long, value_name = "FILE", requires = "elf")]
    pub test_signature: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum When {
    /// If the program runs long enough to repay it
    Auto,
    Always,
    Never,
}

#[derive(Args)]
pub struct SetupOptions {
    /// Make this call after the model's own start-up
    #[arg(long, value_name = "FN(ARGS)")]
    pub init: Vec<String>,
    /// Then set a register or a field of one; a let holds from the beginning
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Make an extern or a function return a constant
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub stub: Vec<(String, String)>,
    /// Read both from [registers.defaults] and [const_primops] of Isla's TOML
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn language_parser() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(Language::ALL.map(Language::name))
        .try_map(|name| name.parse::<Language>())
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Each comment after its PATH:LINE:COLUMN
    Text,
    /// PATH:START-END for each comment, in bytes from 0 and without END itself
    Ranges,
    /// A line for each file, with a digit for each byte: 2 starts a comment, 1 is inside one
    Digits,
    /// An array with the ranges of each file
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Device {
    /// The fastest for the size of the input, start-up included
    Auto,
    /// The best Vulkan device: a GPU if there is one
    Vulkan,
    /// Machine code for this processor
    Cpu,
    /// The reference interpreter
    Interp,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    /// Jib, as it was built
    Jib,
    /// Jib, after the passes
    Optimised,
    /// SPIR-V assembly
    Spirv,
}

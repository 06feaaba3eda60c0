//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use jibe::lexers::Language;

/// Compiler passes and GPU kernels in Jib, and a comment lexer made of them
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
    /// List what can run kernels here, and why the rest cannot
    Devices,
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

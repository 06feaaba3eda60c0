//! The `jibe` command: arguments, files and the terminal.

mod arguments;
mod devices;
mod lex;
mod report;
mod sources;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::Command;

/// Why a command stopped early.
enum Stop {
    Device(jibe::kernel::Error),
    Output(io::Error),
}

impl From<jibe::kernel::Error> for Stop {
    fn from(error: jibe::kernel::Error) -> Self {
        Self::Device(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn main() -> ExitCode {
    let mut diagnostics = terminal::Diagnostics::default();
    let result = match Command::parse() {
        Command::Mask { input, format } => lex::mask(&input, format, &mut diagnostics),
        Command::Strip { input } => lex::strip(&input, &mut diagnostics),
        Command::Devices => devices::list(),
    };
    match result {
        Ok(()) => {}
        // The reader has all that it wanted.
        Err(Stop::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(Stop::Output(error)) => {
            diagnostics.error(format_args!("cannot write the output: {error}"))
        }
        Err(Stop::Device(error)) => diagnostics.error(error),
    }
    diagnostics.finish()
}

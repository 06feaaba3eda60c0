//! The `jibe` command: arguments, files and the terminal.

mod arguments;
mod debug;
mod devices;
mod guest;
mod highlight;
mod jib;
mod jib_file;
mod lex;
mod opt;
mod opt_arguments;
mod output;
mod reduce;
mod report;
mod sources;
mod sweep;
mod sweep_arguments;
mod tally;
mod terminal;

use std::io;
use std::process::ExitCode;

use self::arguments::Command;

/// Why a command stopped early.
enum Stop {
    Message(String),
    /// The diagnostics are out already.
    Reported,
    Output(io::Error),
}

impl Stop {
    fn because(error: impl std::fmt::Display) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<jibe::kernel::Error> for Stop {
    fn from(error: jibe::kernel::Error) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<jibe::interp::Error> for Stop {
    fn from(error: jibe::interp::Error) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn main() -> ExitCode {
    let mut diagnostics = terminal::Diagnostics::default();
    let result = match Command::of_process() {
        Command::Mask { input, format } => lex::mask(&input, format, &mut diagnostics),
        Command::Strip { input } => lex::strip(&input, &mut diagnostics),
        Command::Highlight(options) => highlight::highlight(&options),
        Command::Language { name } => highlight::language(&name),
        Command::Check { files } => jib::check(&files, &mut diagnostics),
        Command::Print(options) => jib::print(&options, &mut diagnostics),
        Command::Opt(options) => opt::opt(&options, &mut diagnostics),
        Command::Reduce(options) => reduce::reduce(&options, &mut diagnostics),
        Command::Run(options) => jib::run(&options, &mut diagnostics),
        Command::Compile(options) => sweep::compile(&options, &mut diagnostics),
        Command::Sweep(options) => sweep::sweep(&options, &mut diagnostics),
        Command::Equiv(options) => sweep::equiv(&options, &mut diagnostics),
        Command::Locate(options) => debug::locate(&options, &mut diagnostics),
        Command::Dap => debug::adapter(),
        Command::Devices => devices::list(),
        Command::Completions { shell } => output::write(None, &arguments::completions(shell)),
    };
    match result {
        Ok(()) | Err(Stop::Reported) => {}
        // The reader has all that it wanted.
        Err(Stop::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(Stop::Output(error)) => {
            diagnostics.error(format_args!("cannot write the output: {error}"))
        }
        Err(Stop::Message(message)) => diagnostics.error(message),
    }
    diagnostics.finish()
}

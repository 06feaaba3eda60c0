//! `jibe run --elf`.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use jibe::interp::{self, Failure, Model};
use jibe::machine::{
    Ending, Error, ExitCode, Limits, Outcome, Program, RiscV, RiscVOptions, TestSignature,
};
use jibe::{Emulation, Finished, RunError, Streams};
use signal_hook::consts::SIGINT;

use crate::arguments::Run;
use crate::jib_file::JibFile;
use crate::terminal::{Diagnostics, shown};
use crate::{Stop, jib, output};

pub fn run(path: &Path, options: &Run, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let guest = &options.guest;
    let in_program = |error: &dyn Display| Stop::Message(format!("{}: {error}", shown(path)));
    let bytes =
        fs::File::open(path).and_then(jibe::read_whole).map_err(|error| in_program(&error))?;
    let program = Program::parse(&bytes).map_err(|error| in_program(&error))?;

    let file = JibFile::load(&options.file, diagnostics)?;
    file.verify(diagnostics)?;
    let JibFile { cx, module, source } = file;
    let explain = |error| match error {
        Error::Program(error) => in_program(&error),
        Error::Missing(_) => Stop::Message(format!("{}: {error}", source.name)),
        Error::Step { cause: interp::Error::Trap(ref trap), .. }
            if let Failure::Output(kind) = trap.failure =>
        {
            Stop::Output(kind.into())
        }
        other => Stop::because(other),
    };
    let platform =
        RiscV::find(&cx, module, &program, RiscVOptions { trace: guest.trace }).map_err(explain)?;
    let signature = guest.test_signature.as_ref().map(|_| TestSignature::of(&program));
    let signature = signature.transpose().map_err(|error| in_program(&error))?;
    let setup = jib::setup(
        &options.setup,
        |setup| Ok(setup.remove_unknown(&Model::new(cx.clone(), module)?)),
        diagnostics,
    )?;

    // The other signals still end the process, in case one step of the model never does.
    let interrupted = Arc::<AtomicBool>::default();
    signal_hook::flag::register(SIGINT, interrupted.clone()).map_err(Stop::because)?;
    let limits = Limits { steps: guest.max_steps, interrupted: Some(&interrupted) };
    let runner = jib::runner(options);
    let emulation =
        Emulation { platform: &platform, program: &program, setup: &setup, limits, runner };
    let streams = Streams::new(io::stdout(), io::stderr());
    let mut finished = emulation.run(cx, module, streams).map_err(|error| match error {
        RunError::Job(error) => explain(error),
        RunError::Output(error) => Stop::Output(error),
        other => Stop::because(other),
    })?;

    if let (Some(signature), Ending::Exited(_)) = (signature, finished.outcome.ending) {
        let text = signature.text(finished.machine.engine().state());
        output::write(guest.test_signature.as_deref(), &text)?;
    }
    report(&finished, diagnostics);
    Ok(())
}

fn report(finished: &Finished, diagnostics: &mut Diagnostics) {
    let (Outcome { ending, steps, pc }, seconds) = (finished.outcome, finished.time.as_secs_f64());
    let mips = steps as f64 / seconds.max(f64::MIN_POSITIVE) / 1e6;
    let work = format!("after {steps} steps ({seconds:.2} s, {mips:.3} MIPS)");
    match ending {
        Ending::Exited(ExitCode::SUCCESS) => diagnostics.note(format_args!("SUCCESS {work}")),
        Ending::Exited(ExitCode(code)) => {
            diagnostics.error(format_args!("FAILURE: {code} is the program's exit code, {work}"))
        }
        Ending::StepLimit => {
            diagnostics.error(format_args!("the step limit was reached at PC {pc}, {work}"))
        }
        Ending::Interrupted => diagnostics.error(format_args!("interrupted at PC {pc}, {work}")),
    }
}

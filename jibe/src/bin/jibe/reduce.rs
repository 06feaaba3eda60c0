//! `jibe reduce`.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jibe::explore::{Reducer, Symptom, TestCommand};
use signal_hook::consts::TERM_SIGNALS;

use crate::arguments::{Probe, Reduce};
use crate::jib_file::JibFile;
use crate::terminal::{Diagnostics, shown};
use crate::{Stop, output};

/// Progress is reported at most this often.
const REPORT_INTERVAL: Duration = Duration::from_millis(500);

pub fn reduce(options: &Reduce, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let input = JibFile::load(&options.file, diagnostics)?.source.text;
    let mut reducer = Reducer::new(&input).map_err(Stop::because)?;
    let mut command = test_command(&options.probe, &options.file)?;
    let outcome = command.run(&input).map_err(Stop::because)?;
    let symptom = Symptom::of(&outcome, options.text.as_deref()).map_err(Stop::because)?;
    if !symptom.is_in(&command.run(reducer.text()).map_err(Stop::because)?) {
        return Err(Stop::Message(format!(
            "the command gives {symptom} on the input, but not once that is written again: it is \
             unsteady, or depends on the layout or the dialect of the text"
        )));
    }
    diagnostics.note(format_args!("the failure to keep is {symptom}"));

    let checkpoint = Checkpoint::new(options.output.as_deref(), diagnostics)?;
    let (start, mut reported) = (Instant::now(), None::<Instant>);
    let report = |reducer: &Reducer| {
        diagnostics.note(format_args!(
            "{:.1} s, {} runs: {} instructions, {} bytes",
            start.elapsed().as_secs_f64(),
            reducer.tests(),
            reducer.instructions(),
            reducer.text().len()
        ))
    };
    let mut on_progress = |reducer: &Reducer| {
        if reported.is_none_or(|last| last.elapsed() > REPORT_INTERVAL) {
            reported = Some(Instant::now());
            report(reducer);
        }
        checkpoint.save(reducer.text())
    };
    on_progress(&reducer).map_err(Stop::because)?;
    let search = reducer.run(|text| Ok(symptom.is_in(&command.run(text)?)), on_progress);
    report(&reducer);

    output::write(options.output.as_deref(), reducer.text())?;
    checkpoint.discard();
    search.map_err(|error| match error.kind() {
        ErrorKind::Interrupted => Stop::because("interrupted; the result is the smallest so far"),
        _ => Stop::because(format_args!("{error}; the result is the smallest so far")),
    })
}

/// The candidates have the input's name. A signal ends the run in progress, and not this process.
pub fn test_command(probe: &Probe, input: &Path) -> Result<TestCommand, Stop> {
    let is_compressed = input.extension().is_some_and(|extension| extension == "gz");
    let name = if is_compressed { input.file_stem() } else { input.file_name() };
    let name = name.filter(|&name| name != "-").unwrap_or(OsStr::new("input.ir"));
    let mut command = TestCommand::new(&probe.command, name).map_err(Stop::because)?;
    command.timeout = probe.timeout;
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, command.interrupted.clone()).map_err(Stop::because)?;
    }
    Ok(command)
}

/// The file that holds the best result so far, in case this process is killed.
struct Checkpoint {
    path: PathBuf,
    is_temporary: bool,
}

impl Checkpoint {
    /// It is the output itself, unless that is a stream, which would get every version.
    fn new(output: Option<&Path>, diagnostics: &Diagnostics) -> Result<Self, Stop> {
        let is_plain = |path: &&Path| path.symlink_metadata().map_or(true, |it| it.is_file());
        if let Some(path) = output::file(output).filter(is_plain) {
            return Ok(Self { path: path.to_owned(), is_temporary: false });
        }
        let file = tempfile::Builder::new().prefix("jibe-reduced-").suffix(".ir").tempfile();
        let (_, path) = file.and_then(|file| Ok(file.keep()?)).map_err(Stop::because)?;
        diagnostics.note(format_args!("until the end, the best so far is in {}", shown(&path)));
        Ok(Self { path, is_temporary: true })
    }

    fn save(&self, text: &str) -> io::Result<()> {
        jibe::replace_file(&self.path, text.as_bytes())
            .map_err(|error| io::Error::other(output::cannot_write(&self.path, &error)))
    }

    fn discard(self) {
        if self.is_temporary {
            _ = std::fs::remove_file(self.path);
        }
    }
}

//! Running a user's command on a text.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Stands for the path of the file in a command.
const PLACEHOLDER: &str = "{}";

/// So much of each output stream is read.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Without a timeout of its own, a run gets so many times as long as the first, and at least this.
const PATIENCE: (u32, Duration) = (10, Duration::from_secs(1));

/// A command that reads one file. It runs without a shell, in the current folder.
pub struct TestCommand {
    program: OsString,
    arguments: Vec<OsString>,
    folder: TempDir,
    file: PathBuf,
    /// How long a run may take. If there is none, the first run has no limit and sets one.
    pub timeout: Option<Duration>,
    /// Once this is set, a run is ended and fails with [`ErrorKind::Interrupted`].
    pub interrupted: Arc<AtomicBool>,
}

/// How a run ended, and what it printed.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Outcome {
    /// Nothing if it ran out of time.
    pub status: Option<ExitStatus>,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

impl TestCommand {
    /// The file will have the name `file_name`, in a folder of its own. Its path replaces each `{}`
    /// in the arguments, or else follows them.
    pub fn new(words: &[OsString], file_name: &OsStr) -> io::Result<Self> {
        let (program, arguments) =
            words.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        let folder = tempfile::Builder::new().prefix("jibe-").tempdir()?;
        let inner = folder.path().join("candidate");
        fs::create_dir(&inner)?;
        let file = inner.join(file_name);
        let mut filled: Vec<_> = arguments.iter().map(|word| with_path(word, &file)).collect();
        if filled == arguments {
            filled.push(file.clone().into());
        }
        let (program, interrupted) = (program.clone(), Arc::default());
        Ok(Self { program, arguments: filled, folder, file, timeout: None, interrupted })
    }

    /// Writes the file, and runs the command.
    pub fn run(&mut self, text: &str) -> io::Result<Outcome> {
        fs::write(&self.file, text)?;
        // A pipe would stay open as long as anything that the command left running.
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.folder.path().join(name));
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::null());
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let start = Instant::now();
        let child = command.spawn().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot run {:?}: {error}", self.program))
        })?;
        let status = self.wait(child, start)?;
        self.timeout.get_or_insert((PATIENCE.0 * start.elapsed()).max(PATIENCE.1));
        Ok(Outcome { status, stdout: head(&stdout)?, stderr: head(&stderr)? })
    }

    fn wait(&self, mut child: Child, start: Instant) -> io::Result<Option<ExitStatus>> {
        loop {
            if self.interrupted.load(Ordering::Relaxed) {
                return kill(child).and(Err(ErrorKind::Interrupted.into()));
            }
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            if self.timeout.is_some_and(|timeout| start.elapsed() > timeout) {
                return kill(child).map(|()| None);
            }
            let pause = start.elapsed() / 16;
            std::thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(50)));
        }
    }
}

fn with_path(word: &OsStr, path: &Path) -> OsString {
    let Some(text) = word.to_str() else { return word.to_owned() };
    Vec::from_iter(text.split(PLACEHOLDER).map(OsStr::new)).join(path.as_os_str())
}

/// Ends the child, and all that it started.
fn kill(mut child: Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    child.kill().and_then(|()| child.wait()).map(drop)
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

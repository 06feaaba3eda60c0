//! Messages, progress, and text that is safe to show.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Once;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub const HEADING: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Work that ends sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Standard error, and the exit status.
pub struct Diagnostics {
    bar: ProgressBar,
    is_slow: Once,
    has_failed: bool,
}

impl Default for Diagnostics {
    fn default() -> Self {
        Self { bar: ProgressBar::hidden(), is_slow: Once::new(), has_failed: false }
    }
}

impl Diagnostics {
    pub fn error(&mut self, message: impl Display) {
        self.has_failed = true;
        self.say(ERROR, "error", message);
    }

    pub fn warning(&self, message: impl Display) {
        self.say(WARNING, "warning", message);
    }

    pub fn note(&self, message: impl Display) {
        self.say(HEADING, "note", message);
    }

    /// A message that has its own heading and colours.
    pub fn rendered(&mut self, message: impl Display, is_error: bool) {
        self.has_failed |= is_error;
        _ = writeln!(anstream::stderr(), "{message}\n");
    }

    fn say(&self, style: Style, level: &str, message: impl Display) {
        let message = escape_controls(&message.to_string(), &['\n']);
        self.bar.suspend(|| _ = writeln!(anstream::stderr(), "{style}{level}:{style:#} {message}"));
    }

    pub fn expect_bytes(&self, total: Option<u64>) {
        let template = match total {
            Some(_) => "{wide_bar} {bytes}/{total_bytes} at {bytes_per_sec}",
            None => "{spinner} {bytes} at {bytes_per_sec}",
        };
        self.expect(total.unwrap_or(0), template);
    }

    pub fn expect_inputs(&self, total: u64) {
        self.expect(total, "{wide_bar} {percent}% of {human_len} inputs, {eta} left");
    }

    fn expect(&self, total: u64, template: &str) {
        self.bar.set_length(total);
        self.bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
    }

    pub fn advance(&self, bytes: usize) {
        // Results that scroll by on the terminal show the progress themselves.
        self.advance_by(bytes as u64, || !io::stdout().is_terminal());
    }

    pub fn advance_inputs(&self, count: u64) {
        self.advance_by(count, || true);
    }

    fn advance_by(&self, amount: u64, may_show: impl Fn() -> bool) {
        if self.bar.elapsed() > PATIENCE {
            self.is_slow.call_once(|| {
                if may_show() {
                    self.bar.set_draw_target(ProgressDrawTarget::stderr());
                }
            });
        }
        self.bar.inc(amount);
    }

    pub fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }

    pub fn finish(self) -> ExitCode {
        self.bar.finish_and_clear();
        if self.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

pub fn stdout() -> impl Write {
    io::BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// A path on one line, with no control characters.
pub fn shown(path: &Path) -> String {
    escape_controls(&path.to_string_lossy(), &[])
}

/// Writes source text. To a terminal, it goes without the characters that could command one.
pub struct SourceWriter {
    is_terminal: bool,
}

impl SourceWriter {
    pub fn for_stdout() -> Self {
        Self { is_terminal: io::stdout().is_terminal() }
    }

    pub fn write(&self, out: &mut impl Write, text: &[u8]) -> io::Result<()> {
        if !self.is_terminal {
            return out.write_all(text);
        }
        let text = String::from_utf8_lossy(text).replace("\r\n", "\n");
        out.write_all(escape_controls(&text, &['\n', '\t']).as_bytes())
    }
}

pub fn escape_controls(text: &str, allowed: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && !allowed.contains(&character) {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped
}

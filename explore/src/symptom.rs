//! What it means for a command to fail the same way.

use std::fmt;
use std::process::ExitStatus;

use crate::Outcome;

/// The way that a command fails: how it ends, and what it says.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Symptom {
    status: Option<ExitStatus>,
    message: Message,
}

#[derive(Clone, PartialEq, Eq, Debug)]
enum Message {
    FirstError(String),
    Containing(String),
}

/// Why a run shows no symptom.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum SymptomError {
    /// It did not fail.
    #[error(
        "the command succeeds on the input, so there is no failure to keep; for a wrong result, \
         give its text to `--match`"
    )]
    Succeeds,
    /// It did not print this text.
    #[error("the command does not print {0:?} on the input")]
    NoMatch(String),
}

impl Symptom {
    /// That of a run: its status, and that either stream holds `text`. Without a text, the run must
    /// fail, and its first error line counts, apart from paths and numbers.
    pub fn of(outcome: &Outcome, text: Option<&str>) -> Result<Self, SymptomError> {
        let message = match text {
            Some(text) if !holds(outcome, text) => Err(SymptomError::NoMatch(text.to_owned())),
            Some(text) => Ok(Message::Containing(text.to_owned())),
            None if outcome.status.is_some_and(|it| it.success()) => Err(SymptomError::Succeeds),
            None => Ok(Message::FirstError(first_error(outcome))),
        };
        Ok(Self { status: outcome.status, message: message? })
    }

    /// Whether another run has it too.
    pub fn is_in(&self, outcome: &Outcome) -> bool {
        outcome.status == self.status
            && match &self.message {
                Message::FirstError(line) => first_error(outcome) == *line,
                Message::Containing(text) => holds(outcome, text),
            }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{status}")?,
            None => write!(f, "running out of time")?,
        }
        match &self.message {
            Message::FirstError(line) if line.is_empty() => write!(f, ", with no message"),
            Message::FirstError(line) => write!(f, ", with the message {line:?}"),
            Message::Containing(text) => write!(f, ", with {text:?} in the output"),
        }
    }
}

fn holds(outcome: &Outcome, text: &str) -> bool {
    [&outcome.stderr, &outcome.stdout].iter().any(|it| String::from_utf8_lossy(it).contains(text))
}

/// The first line of standard error that sounds like one, or else its first line.
fn first_error(outcome: &Outcome) -> String {
    let stderr = String::from_utf8_lossy(&outcome.stderr);
    let lines = Vec::from_iter(stderr.lines().map(str::trim).filter(|line| !line.is_empty()));
    let is_error = |line: &&str| {
        let line = line.to_lowercase();
        !line.starts_with("warning")
            && !line.contains(" | ")
            && ["error", "panic", "fail"].iter().any(|word| line.contains(word))
    };
    let from_error = &lines[lines.iter().position(is_error).unwrap_or(0)..];
    // The message of a Rust panic is on the line after its place.
    let length = 1 + usize::from(from_error.first().is_some_and(|line| line.ends_with(':')));
    let words = from_error.iter().take(length).flat_map(|line| line.split_whitespace());
    Vec::from_iter(words.map(masked)).join(" ")
}

fn masked(word: &str) -> String {
    if word.len() > 1 && word.contains(std::path::is_separator) {
        return "PATH".to_owned();
    }
    let (mut masked, mut is_in_number) = (String::new(), false);
    for character in word.chars() {
        let goes_on = is_in_number && (character.is_ascii_hexdigit() || character == 'x');
        is_in_number = goes_on || character.is_ascii_digit();
        masked.extend((!goes_on).then_some(if is_in_number { 'N' } else { character }));
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_error_has_no_paths_and_no_numbers() {
        let cases = [
            (
                "warning: it may fail\nerror: /tmp/a.ir:3:1: 0x1F is no %bv4",
                "error: PATH N is no %bvN",
            ),
            (
                "\nthread 'main' (71) panicked at src/a.rs:1:2:\nno `x12`\nnote",
                "thread 'main' (N) panicked at PATH no `xN`",
            ),
            ("  out of memory\r\nat 3", "out of memory"),
            ("", ""),
        ];
        for (stderr, line) in cases {
            let outcome = Outcome { status: None, stdout: Vec::new(), stderr: stderr.into() };
            assert_eq!(first_error(&outcome), line);
        }
    }
}

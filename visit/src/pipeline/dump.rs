//! Showing the versions that a run goes through.

use std::io::{self, Write};

use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};

/// A request to write versions as text. See [`Pipeline::dump`](super::Pipeline::dump).
pub struct Dump<'a> {
    when: When,
    passes: Vec<String>,
    out: Box<dyn Write + 'a>,
}

/// What a [`Dump`] shows of a pass.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum When {
    /// Its input.
    Before,
    /// Its result, even one that then fails verification.
    After,
    /// A unified diff of the two, if they differ.
    Changed,
}

impl<'a> Dump<'a> {
    /// A dump for every pass.
    pub fn new(when: When, out: impl Write + 'a) -> Self {
        Self { when, passes: Vec::new(), out: Box::new(out) }
    }

    /// Leaves out all passes but these, unless there are none.
    pub fn only(self, passes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { passes: passes.into_iter().map(Into::into).collect(), ..self }
    }

    /// `new` is nothing before the pass has run.
    pub(super) fn write<R: PartialEq>(
        &mut self,
        pass: &str,
        old: R,
        new: Option<R>,
        print: impl Fn(R) -> String,
    ) -> io::Result<()> {
        if !self.passes.is_empty() && !self.passes.iter().any(|name| name == pass) {
            return Ok(());
        }
        let (heading, text) = match (self.when, new) {
            (When::Before, None) => ("before", print(old)),
            (When::After, Some(new)) => ("after", print(new)),
            (When::Changed, Some(new)) if new != old => match diff(&print(old), &print(new)) {
                text if text.is_empty() => return Ok(()),
                text => ("changed by", text),
            },
            _ => return Ok(()),
        };
        writeln!(self.out, "=== {heading} {pass}\n{}", text.trim_end())
    }
}

fn diff(old: &str, new: &str) -> String {
    let lines = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &lines);
    diff.postprocess_lines(&lines);
    let printer = BasicLineDiffPrinter(&lines.interner);
    diff.unified_diff(&printer, UnifiedDiffConfig::default(), &lines).to_string()
}

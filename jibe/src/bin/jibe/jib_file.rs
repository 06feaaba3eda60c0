//! Loading a Jib file, and showing what is wrong with it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{Level, Renderer, Snippet};
use jibe::interp::{Error, Model};
use jibe::ir::{
    Context, Declarations, IdentId, ModuleId, Nearest, Offsets, Violation, parse_beside, verify,
};
use jibe::visit::Ir;

use crate::Stop;
use crate::terminal::{Diagnostics, escape_controls, shown};

/// So many problems of one file are shown, each with at most so many bytes on either side.
const MOST_SHOWN: usize = 100;
const CONTEXT_BYTES: usize = 160;

pub struct JibFile {
    pub cx: Context,
    pub module: ModuleId,
    pub source: Source,
}

pub struct Source {
    pub name: String,
    pub text: String,
    pub offsets: Offsets,
}

impl JibFile {
    pub fn load(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Stop> {
        let mut cx = Context::default();
        let nothing = cx.list([]);
        Self::load_beside(cx, nothing, path, diagnostics)
    }

    /// Adds the definitions of another file, which is what later problems are shown in.
    pub fn with(self, path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Stop> {
        self.verify(diagnostics)?;
        Self::load_beside(self.cx, self.module, path, diagnostics)
    }

    fn load_beside(
        mut cx: Context,
        module: ModuleId,
        path: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Stop> {
        let name = shown(path);
        let text = if path == Path::new("-") {
            jibe::read_jib(io::stdin())
        } else {
            File::open(path).and_then(jibe::read_jib)
        };
        let text = text.map_err(|error| Stop::Message(format!("{name}: {error}")))?;
        let mut source = Source { name, text, offsets: Offsets::default() };
        match parse_beside(&mut cx, module, &source.text) {
            Ok(parsed) => {
                source.offsets = parsed.offsets;
                Ok(Self { cx, module: parsed.module, source })
            }
            Err(error) if source.text.trim_start_matches('\u{feff}').trim().is_empty() => {
                Err(Stop::Message(format!("{}: {error}", source.name)))
            }
            Err(error) => {
                source.show(Level::Error, &error.message, error.span, None, diagnostics);
                Err(Stop::Reported)
            }
        }
    }

    /// The function or the extern of this name.
    pub fn function(&self, name: &str) -> Result<IdentId, Error> {
        let Self { cx, module, .. } = self;
        let is_defined = |&name: &IdentId| cx.definitions_of(*module, name).next().is_some();
        cx.find_ident(name).filter(is_defined).ok_or_else(|| {
            let known = Declarations::of(cx, *module).signatures.into_keys();
            Error::UnknownFunction(name.to_owned(), Nearest::among(cx, name, known))
        })
    }

    /// Shows its errors, if it has any.
    pub fn verify(&self, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
        verify(&self.cx, self.module).map_err(|violations| {
            self.source.report(&violations.0, diagnostics);
            Stop::Reported
        })
    }

    /// Verifies it, and shows its errors if it has any.
    pub fn into_model(self, diagnostics: &mut Diagnostics) -> Result<(Model, Source), Stop> {
        match Model::new(self.cx, self.module) {
            Ok(model) => Ok((model, self.source)),
            Err(Error::Invalid(violations)) => {
                self.source.report(&violations.0, diagnostics);
                Err(Stop::Reported)
            }
            Err(other) => Err(Stop::Message(format!("{}: {other}", self.source.name))),
        }
    }
}

impl Source {
    pub fn report(&self, violations: &[Violation], diagnostics: &mut Diagnostics) {
        for violation in violations.iter().take(MOST_SHOWN) {
            let level = if violation.is_warning() { Level::Warning } else { Level::Error };
            let note = format!("in {}", violation.place);
            self.show(
                level,
                &violation.problem.to_string(),
                self.narrow(violation),
                Some(&note),
                diagnostics,
            );
        }
        if violations.len() > MOST_SHOWN {
            diagnostics.warning(format_args!(
                "{}: {} more problems are not shown",
                self.name,
                violations.len() - MOST_SHOWN
            ));
        }
    }

    /// The name that the problem is about, if it stands in this line, and else the instruction.
    fn narrow(&self, violation: &Violation) -> Range<usize> {
        let start = self.offsets.of(violation);
        let line = self.text[start..].split(['\n', '\r']).next().unwrap_or_default();
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let found = violation.problem.spellings().into_iter().find_map(|name| {
            let stands_alone = |&at: &usize| {
                !line[..at].ends_with(is_word) && !line[at + name.len()..].starts_with(is_word)
            };
            line.match_indices(&name)
                .map(|(at, _)| at)
                .find(stands_alone)
                .map(|at| start + at..start + at + name.len())
        });
        found.unwrap_or(
            start..start + line.split(" `").next().unwrap_or(line).trim_end_matches(';').len(),
        )
    }

    fn show(
        &self,
        level: Level,
        message: &str,
        span: Range<usize>,
        note: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) {
        let (text, is_line_end) = (&self.text, ['\n', '\r']);
        let line_start = text[..span.start].rfind(is_line_end).map_or(0, |at| at + 1);
        let line_end =
            text[span.start..].find(is_line_end).map_or(text.len(), |at| span.start + at);
        let line = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..line_start]).count();
        let column =
            1 + text[line_start..span.start].trim_start_matches('\u{feff}').chars().count();

        let from =
            text.ceil_char_boundary(span.start.saturating_sub(CONTEXT_BYTES).max(line_start));
        let to = text.floor_char_boundary((span.start + CONTEXT_BYTES).min(line_end));
        let end = span.end.clamp(span.start, to);
        let [before, marked, after] = [from..span.start, span.start..end, end..to]
            .map(|part| escape_controls(&text[part].replace('\t', " "), &[]));
        let (excerpt, mark) =
            (format!("{before}{marked}{after} "), before.len()..before.len() + marked.len().max(1));

        let title = format!("{}:{line}:{column}: {message}", self.name);
        let snippet = Snippet::source(&excerpt).line_start(line).annotation(level.span(mark));
        let message =
            level.title(&title).snippet(snippet).footers(note.map(|note| Level::Note.title(note)));
        diagnostics.rendered(Renderer::styled().render(message), level == Level::Error);
    }
}

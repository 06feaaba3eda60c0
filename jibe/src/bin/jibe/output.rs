//! Where a module's text goes.

use std::io::{self, Write};
use std::path::Path;

use jibe::ir::{Context, ModuleId};

use crate::Stop;
use crate::arguments::Layout;
use crate::terminal::{self, SourceWriter, shown};

/// The width of the readable form where there is no terminal to ask.
const USUAL_WIDTH: usize = 100;

/// The readable form, laid out for this destination.
pub fn readable(cx: &Context, module: ModuleId, layout: &Layout, path: Option<&Path>) -> String {
    let terminal = terminal_size::terminal_size_of(io::stdout()).filter(|_| file(path).is_none());
    let width = layout.width.or(terminal.map(|(width, _)| width.0.into()));
    let printed = cx.display(module).width(width.unwrap_or(USUAL_WIDTH));
    if layout.no_locations { printed } else { printed.with_locations() }.to_string()
}

/// Replaces a file, or else writes to standard output.
pub fn write(path: Option<&Path>, text: &str) -> Result<(), Stop> {
    let Some(path) = file(path) else {
        let mut out = terminal::stdout();
        SourceWriter::for_stdout().write(&mut out, text.as_bytes())?;
        return Ok(out.flush()?);
    };
    jibe::replace_file(path, text.as_bytes()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::Output(error),
        _ => Stop::Message(cannot_write(path, &error)),
    })
}

pub fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", shown(path))
}

/// The path, unless it stands for standard output.
pub fn file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|&path| path != Path::new("-"))
}

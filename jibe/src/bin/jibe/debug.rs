//! `jibe locate` and `jibe dap`.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use jibe::DiskFiles;
use jibe::debug::{self, JibText, Landing, Nowhere, Search, SourceMap};

use crate::Stop;
use crate::arguments::assignment;
use crate::jib_file::{JibFile, Source};
use crate::terminal::{self, Diagnostics, escape_controls, shown};

#[derive(Args)]
pub struct Locate {
    /// A file in either form, perhaps gzipped, or - for standard input
    file: PathBuf,
    /// A Sail source, by the end of its path, or FILE itself; LINE and COL count from 1
    #[arg(value_name = "SOURCE:LINE[:COL]", value_parser = breakpoint)]
    breakpoint: Breakpoint,
    /// The sources whose paths began with FROM when they were compiled are in TO
    #[arg(long, value_name = "FROM=TO", value_parser = assignment)]
    source_map: Vec<(String, String)>,
}

#[derive(Clone)]
struct Breakpoint {
    path: PathBuf,
    line: NonZero<u32>,
    column: Option<NonZero<u32>>,
}

fn breakpoint(text: &str) -> Result<Breakpoint, &'static str> {
    const FORM: &str = "expected SOURCE:LINE or SOURCE:LINE:COL, with numbers from 1";
    let (rest, last) = text.rsplit_once(':').ok_or(FORM)?;
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let (path, line, column) = match rest.rsplit_once(':') {
        Some((path, line)) if is_number(line) => (path, line, Some(last)),
        _ => (rest, last, None),
    };
    let (line, column) =
        (line.parse().or(Err(FORM))?, column.map(str::parse).transpose().or(Err(FORM))?);
    Ok(Breakpoint { path: path.into(), line, column })
}

pub fn locate(options: &Locate, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let (model, Source { text, offsets, .. }) =
        JibFile::load(&options.file, diagnostics)?.into_model(diagnostics)?;
    let search = Search {
        files: Arc::new(DiskFiles),
        folders: Vec::from_iter(std::env::current_dir()),
        remappings: options.source_map.iter().map(|(from, to)| (from.clone(), to.into())).collect(),
    };
    let jib = JibText { path: options.file.clone(), text, offsets: &offsets };
    let mut map = SourceMap::new(&model, jib, search);

    let Breakpoint { path, line, column } = &options.breakpoint;
    let nowhere = |why: Nowhere| Stop::Message(format!("{}: {why}", shown(path)));
    let source = map.sources_mut().identify(path).map_err(nowhere)?;
    let landings =
        map.locate(source, line.get(), column.map(|it| it.get() - 1)).map_err(nowhere)?;
    let (sources, mut out) = (map.sources(), terminal::stdout());
    for Landing { spot, site } in landings {
        let (start, name) = (spot.span.start, sources.name(source));
        let column = u64::from(sources.column(source, start)) + 1;
        let landing = format!("{name}:{}:{column} {}", start.line, map.describe(&model, site));
        writeln!(out, "{}", escape_controls(&landing, &[]))?;
    }
    Ok(out.flush()?)
}

pub fn adapter() -> Result<(), Stop> {
    Ok(debug::serve(io::stdin(), io::stdout(), Arc::new(DiskFiles))?)
}

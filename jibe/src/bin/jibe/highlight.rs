//! `jibe highlight` and `jibe language`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use jibe::DeviceRequest;
use jibe::lexers::syntax::{Definition, Grammar, Highlighted, Registry, Tokenizer};

use crate::arguments::Device;
use crate::sources::{is_stdin, refuse_wide_text};
use crate::terminal::{shown, stdout};
use crate::{Stop, devices, output};

#[derive(Args)]
pub struct Highlight {
    /// A source file, or - for standard input
    file: PathBuf,
    /// c, c++, cuda, or a definition's file [default: by the file's extension, or else c++]
    #[arg(long = "lang", value_name = "LANG")]
    language: Option<PathBuf>,
    /// How to write the result [default: ansi on a terminal, and else the same without colour]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Where to run; a named device is used or the command fails
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    device: Device,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The text, with a terminal's colours
    Ansi,
    /// A page with line numbers that needs no other file
    Html,
    /// [{"offset", "length", "class"}], in bytes
    Json,
}

pub fn highlight(options: &Highlight) -> Result<(), Stop> {
    let (registry, path) = (Registry::default(), &options.file);
    let by_extension = registry.for_path(path).map_or("c++", |definition| &definition.id);
    let name = options.language.as_deref().unwrap_or(Path::new(by_extension));
    let (_, grammar) = &compile(&registry, name)?;
    let text = &read(path).map_err(|error| Stop::because(format!("{}: {error}", shown(path))))?;

    // No size is given: the interpreter is slow even to take the tables.
    let (kind, cache_folder) = (options.device.into(), devices::cache_folder());
    let device = DeviceRequest { kind, cache_folder, job_bytes: None };
    let tokens = &Tokenizer::new(&device.open()?, grammar)?.tokenize(text)?;

    let (highlighted, mut out) = (Highlighted { text, tokens, grammar }, stdout());
    let wants_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    match options.format {
        None => highlighted.write_ansi(&mut out, wants_colour)?,
        Some(Format::Ansi) => highlighted.write_ansi(&mut out, true)?,
        Some(Format::Html) => highlighted.write_html(&mut out, &shown(path))?,
        Some(Format::Json) => highlighted.write_json(&mut out)?,
    }
    Ok(out.flush()?)
}

pub fn language(name: &Path) -> Result<(), Stop> {
    let (definition, _) = compile(&Registry::default(), name)?;
    output::write(None, &format!("{:#}\n", definition.to_json()))
}

fn compile(registry: &Registry, name: &Path) -> Result<(Definition, Grammar), Stop> {
    let faulty = |error| Stop::because(format!("{}: {error}", shown(name)));
    let definition = match name.to_str().and_then(|id| registry.get(id)) {
        Some(definition) => definition.clone(),
        None if name.extension().is_some() || name.exists() => {
            registry.load(name).map_err(faulty)?
        }
        None => {
            let ids = Vec::from_iter(registry.iter().map(|it| it.id.as_str())).join(", ");
            let name = shown(name);
            return Err(Stop::because(format!(
                "unknown language `{name}`; name {ids} or a JSON file"
            )));
        }
    };
    let grammar = definition.compile().map_err(faulty)?;
    Ok((definition, grammar))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    jibe::read_whole(match is_stdin(path) {
        true => refuse_wide_text(io::stdin())?,
        false => refuse_wide_text(File::open(path)?)?,
    })
}

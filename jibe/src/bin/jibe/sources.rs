//! From the paths on the command line to source files.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use jibe::lexers::{Input, Language};

use crate::arguments;
use crate::terminal::{Diagnostics, escape_controls};

/// So much of a file is looked at to tell whether it is UTF-16.
const SAMPLE_BYTES: usize = 1024;

pub struct SourceFile {
    pub path: PathBuf,
    pub language: Language,
    /// Unknown for a pipe.
    pub size: Option<u64>,
}

/// The files that are named, and those in the folders that are, in order.
pub fn find(input: &arguments::Input, diagnostics: &mut Diagnostics) -> Vec<SourceFile> {
    let mut paths = Vec::new();
    for path in &input.paths {
        if is_stdin(path) || !path.is_dir() {
            paths.push(path.clone());
            continue;
        }
        let mut walk = WalkBuilder::new(path);
        walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk.sort_by_file_name(Ord::cmp).build() {
            match entry {
                Ok(entry) if is_source(&entry) => paths.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => diagnostics.error(escape_controls(&error.to_string(), &[])),
            }
        }
    }
    let describe = |path: PathBuf| SourceFile {
        language: input.language.or(Language::of_path(&path)).unwrap_or(Language::Cpp),
        size: match path.metadata() {
            _ if is_stdin(&path) => None,
            Ok(metadata) => metadata.is_file().then_some(metadata.len()),
            Err(_) => Some(0),
        },
        path,
    };
    paths.into_iter().map(describe).collect()
}

/// A link counts if it leads to a file, or nowhere, which is then reported. A pipe would block.
fn is_source(entry: &ignore::DirEntry) -> bool {
    let leads_to_file = || entry.path().metadata().map_or(true, |target| target.is_file());
    Language::of_path(entry.path()).is_some()
        && (entry.file_type().is_some_and(|kind| kind.is_file()) || leads_to_file())
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl SourceFile {
    pub fn open(&self) -> Input<'static> {
        let reader = match is_stdin(&self.path) {
            true => refuse_wide_text(io::stdin()),
            false => File::open(&self.path).and_then(refuse_wide_text),
        };
        Input { language: self.language, reader }
    }
}

/// Read as bytes, UTF-16 would seem to have no comments.
fn refuse_wide_text(mut reader: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut sample = Vec::with_capacity(SAMPLE_BYTES);
    reader.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample)?;
    let encoding = match sample[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32",
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "UTF-16",
        _ if is_unmarked_utf16(&sample) => "UTF-16",
        _ => return Ok(Box::new(Cursor::new(sample).chain(reader))),
    };
    Err(io::Error::other(format!(
        "this file is {encoding}; convert it first, with `iconv -f {encoding} -t UTF-8`"
    )))
}

/// Whether most 16-bit units are ASCII text, or the first two open a comment.
fn is_unmarked_utf16(sample: &[u8]) -> bool {
    let pairs = sample.as_chunks::<2>().0;
    sample.contains(&0)
        && [u16::from_le_bytes, u16::from_be_bytes].iter().any(|decode| {
            let units: Vec<_> =
                pairs.iter().map(|&pair| u8::try_from(decode(pair)).unwrap_or(0)).collect();
            let text = units
                .iter()
                .filter(|unit| unit.is_ascii_graphic() || unit.is_ascii_whitespace())
                .count();
            (text >= 2 && text * 2 > units.len()) || matches!(units[..], [b'/', b'/' | b'*', ..])
        })
}

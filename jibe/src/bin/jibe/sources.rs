//! From the paths on the command line to source files.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::WalkBuilder;
use jibe::SMALL_JOB_BYTES;
use jibe::lexers::{Input, Language};
use same_file::Handle;

use crate::arguments;
use crate::terminal::{Diagnostics, escape_controls};

/// So much of a file is looked at to tell whether it is UTF-16.
const SAMPLE_BYTES: usize = 16;

pub struct SourceFile {
    pub path: PathBuf,
    pub language: Language,
    /// Unknown for a pipe.
    pub size: Option<u64>,
    /// What was read of standard input to learn whether it is short.
    head: Vec<u8>,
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
        // Within a repository, only its own ignore files count. Outside any, all that are found do.
        let is_in_repository = path
            .canonicalize()
            .is_ok_and(|path| path.ancestors().any(|folder| folder.join(".git").exists()));
        walk.hidden(false)
            .git_global(false)
            .require_git(is_in_repository)
            .skip_stdout(true)
            .filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk.sort_by_file_name(Ord::cmp).build() {
            match entry {
                Ok(entry) if is_source(&entry) => paths.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => diagnostics.error(escape_controls(&error.to_string(), &[])),
            }
        }
    }
    paths.into_iter().map(|path| SourceFile::new(path, input.language)).collect()
}

/// A link counts if it leads to a file, or nowhere, which is then reported. A pipe would block.
fn is_source(entry: &ignore::DirEntry) -> bool {
    let leads_to_file = || entry.path().metadata().map_or(true, |target| target.is_file());
    Language::of_path(entry.path()).is_some()
        && (entry.file_type().is_some_and(|kind| kind.is_file()) || leads_to_file())
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl SourceFile {
    fn new(path: PathBuf, language: Option<Language>) -> Self {
        let mut head = Vec::new();
        let size = if is_stdin(&path) {
            let read = io::stdin().take(SMALL_JOB_BYTES + 1).read_to_end(&mut head);
            read.ok().map(|length| length as u64).filter(|&length| length <= SMALL_JOB_BYTES)
        } else {
            path.metadata().map_or(Some(0), |metadata| metadata.is_file().then_some(metadata.len()))
        };
        Self {
            language: language.or(Language::of_path(&path)).unwrap_or(Language::Cpp),
            path,
            size,
            head,
        }
    }

    pub fn open(&self) -> Input<'static> {
        let head = Cursor::new(self.head.clone());
        let reader = match (is_stdin(&self.path), self.size) {
            (true, Some(_)) => refuse_wide_text(head),
            (true, None) => refuse_wide_text(head.chain(io::stdin())),
            (false, _) => self
                .refuse_own_output()
                .and_then(|()| File::open(&self.path))
                .and_then(refuse_wide_text),
        };
        Input { language: self.language, reader }
    }

    /// `jibe strip a.c >> a.c` would never end.
    fn refuse_own_output(&self) -> io::Result<()> {
        static OUTPUT: LazyLock<Option<Handle>> = LazyLock::new(|| {
            Handle::stdout().ok().filter(|output| {
                output.as_file().metadata().is_ok_and(|metadata| metadata.is_file())
            })
        });
        match &*OUTPUT {
            Some(output) if self.size.is_some() && Handle::from_path(&self.path)? == *output => {
                Err(io::Error::other("this file is also the output"))
            }
            _ => Ok(()),
        }
    }
}

/// Read as bytes, UTF-16 and UTF-32 would seem to have no comments.
pub fn refuse_wide_text(
    mut reader: impl Read + Send + 'static,
) -> io::Result<Box<dyn Read + Send>> {
    let mut sample = Vec::with_capacity(SAMPLE_BYTES);
    reader.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample)?;
    match [(4, "UTF-32"), (2, "UTF-16")].into_iter().find(|&(unit, _)| is_wide_text(&sample, unit))
    {
        Some((_, name)) => Err(io::Error::other(format!(
            "this file is {name}; convert it to UTF-8 first, with `iconv`"
        ))),
        None => Ok(Box::new(Cursor::new(sample).chain(reader))),
    }
}

/// Whether, in units of so many bytes, it starts with a byte order mark or with ASCII text.
fn is_wide_text(sample: &[u8], unit: usize) -> bool {
    let push = |code: u32, byte: &u8| code << 8 | u32::from(*byte);
    let little: Vec<_> =
        sample.chunks_exact(unit).take(4).map(|bytes| bytes.iter().rev().fold(0, push)).collect();
    let big: Vec<_> =
        sample.chunks_exact(unit).take(4).map(|bytes| bytes.iter().fold(0, push)).collect();
    let is_text = |code: &u32| {
        u8::try_from(*code).is_ok_and(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    };
    [little, big].iter().any(|codes| match codes[..] {
        [0xFEFF, ..] => true,
        // Text in any script may follow the opening of a comment.
        _ if codes.windows(2).any(|pair| matches!(pair, [0x2F, 0x2F | 0x2A])) => true,
        _ => codes.len() >= 3 && codes.iter().all(is_text),
    })
}

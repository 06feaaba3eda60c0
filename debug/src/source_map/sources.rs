//! Matching the paths that the compiler saw, on another machine, with the files that are here.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use jibe_ir::{Context, Position, TextId};

use super::Nowhere;
use crate::{Files, Text};

/// Names a source of one model.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SourceId(u32);

impl SourceId {
    /// The Jib text itself.
    pub const JIB: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where Sail's sources are, if not beside the Jib file or above it.
#[derive(Clone)]
pub struct Search {
    /// What reads them.
    pub files: Arc<dyn Files>,
    /// More folders to look in.
    pub folders: Vec<PathBuf>,
    /// The start of a path as the compiler saw it, and what that is here.
    pub remappings: Vec<(String, PathBuf)>,
}

impl Search {
    /// With no more folders, and no remappings.
    pub fn among(files: Arc<dyn Files>) -> Self {
        Self { files, folders: Vec::new(), remappings: Vec::new() }
    }
}

/// The files that a model came from.
pub struct Sources {
    /// By [`SourceId`]. The key is the parts of the recorded path.
    all: IndexMap<Vec<String>, Source>,
    interned: HashMap<TextId, Option<SourceId>>,
    /// The first is that of the Jib file.
    folders: IndexSet<PathBuf>,
    search: Search,
}

struct Source {
    recorded: String,
    /// The recorded path, after any remapping.
    expected: PathBuf,
    expected_parts: Vec<String>,
    found: OnceCell<Option<(PathBuf, Arc<Text>)>>,
    /// What the user calls it.
    given: Option<PathBuf>,
}

impl Sources {
    pub(super) fn new(jib: PathBuf, text: Arc<Text>, search: Search) -> Self {
        let (recorded, path) = (jib.to_string_lossy().into_owned(), absolute(&jib));
        let folders = path.parent().map(Path::to_owned).into_iter().chain(search.folders.clone());
        let source = Source {
            found: Some((path.clone(), text)).into(),
            ..Source::new(recorded, path.clone())
        };
        let all = IndexMap::from([(Vec::new(), source)]);
        Self { all, interned: HashMap::new(), folders: folders.collect(), search }
    }

    /// An empty path is no source.
    pub(super) fn intern(&mut self, cx: &Context, file: TextId) -> Option<SourceId> {
        *self.interned.entry(file).or_insert_with(|| {
            let (recorded, key) = (&*cx[file].0, parts(&cx[file].0));
            key.first()?;
            let expected =
                remapped(&key, &self.search.remappings).unwrap_or_else(|| recorded.into());
            let entry = self.all.entry(key);
            let id = SourceId(entry.index() as u32);
            entry.or_insert_with(|| Source::new(recorded.to_owned(), expected));
            Some(id)
        })
    }

    /// The Jib text, and then Sail's files.
    pub fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self.all.len() as u32).map(SourceId)
    }

    /// The path that the compiler saw.
    pub fn name(&self, id: SourceId) -> &str {
        let recorded = &self.all[id.index()].recorded;
        recorded.strip_prefix("./").unwrap_or(recorded)
    }

    /// Where it is here, or where it should be.
    pub fn path(&self, id: SourceId) -> &Path {
        let source = &self.all[id.index()];
        let found = || Some(&self.found(id)?.0);
        source.given.as_ref().or_else(found).unwrap_or(&source.expected)
    }

    /// Its text, if it can be found.
    pub fn text(&self, id: SourceId) -> Option<&Text> {
        self.found(id).map(|(_, text)| &**text)
    }

    /// The column of a position as an editor counts it, from 0.
    pub fn column(&self, id: SourceId, position: Position) -> u32 {
        self.text(id).map_or(position.column, |text| text.units_before(position))
    }

    /// The source that a user means by a path: the one whose own path ends most like it. From then on
    /// it goes by that path, and the others are looked for near it too.
    pub fn identify(&mut self, path: &Path) -> Result<SourceId, Nowhere> {
        let id = self.best_match(path)?;
        if self.all[id.index()].given.as_deref() == Some(path) {
            return Ok(id);
        }
        let text = self.read(path).filter(|_| id != SourceId::JIB || !is_compressed(path));
        match (self.found(id), text) {
            (Some((found, own)), Some(text))
                if *found != absolute(path) && !own.reads_as(&text) =>
            {
                return Err(Nowhere::OtherText(found.clone()));
            }
            (None, Some(text)) => self.adopt(id, absolute(path), text),
            _ => {}
        }
        self.all[id.index()].given = Some(path.to_owned());
        Ok(id)
    }

    /// An editor cannot open such a file by its path.
    pub(crate) fn is_compressed(&self, id: SourceId) -> bool {
        id == SourceId::JIB && is_compressed(self.path(id))
    }

    fn best_match(&self, path: &Path) -> Result<SourceId, Nowhere> {
        let wanted = parts(&path.to_string_lossy());
        let likeness = |id: SourceId| {
            let own = &self.all[id.index()].expected_parts;
            let common =
                own.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
            (common, common == own.len())
        };
        let best = self.ids().map(likeness).max().filter(|&(common, _)| common > 0);
        match Vec::from_iter(self.ids().filter(|&id| Some(likeness(id)) == best))[..] {
            [id] => Ok(id),
            [] => Err(Nowhere::UnknownSource(wanted.last().cloned().unwrap_or_default())),
            ref ids => Err(Nowhere::AmbiguousSource(
                ids.iter().map(|&id| self.name(id).to_owned()).collect(),
            )),
        }
    }

    fn adopt(&mut self, id: SourceId, path: PathBuf, text: Arc<Text>) {
        let depth = self.all[id.index()].expected_parts.len();
        self.folders.extend(path.ancestors().skip(1).take(depth).map(Path::to_owned));
        for source in self.all.values_mut().filter(|it| matches!(it.found.get(), Some(None))) {
            source.found.take();
        }
        self.all[id.index()].found = Some((path, text)).into();
    }

    fn found(&self, id: SourceId) -> Option<&(PathBuf, Arc<Text>)> {
        let source = &self.all[id.index()];
        let search = || {
            let mut candidates = self.candidates(source);
            candidates.find_map(|path| {
                let text = self.read(&path).filter(|_| self.best_match(&path) == Ok(id))?;
                Some((path, text))
            })
        };
        source.found.get_or_init(search).as_ref()
    }

    /// The whole path from each folder and from above the Jib file, and then ever less of it.
    fn candidates<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = PathBuf> {
        let (parts, above) = (
            &source.expected_parts,
            self.folders.first().into_iter().flat_map(|it| it.ancestors()),
        );
        let within =
            move |folder: &Path, skipped: usize| folder.join(PathBuf::from_iter(&parts[skipped..]));
        let in_folders =
            move |skipped| self.folders.iter().map(move |folder| within(folder, skipped));
        (source.expected.is_absolute().then(|| source.expected.clone()).into_iter())
            .chain(in_folders(0))
            .chain(above.map(move |folder| within(folder, 0)))
            .chain((1..parts.len()).flat_map(in_folders))
    }

    fn read(&self, path: &Path) -> Option<Arc<Text>> {
        self.search.files.bytes(path).ok().map(|bytes| Arc::new(Text::new(bytes)))
    }
}

impl Source {
    fn new(recorded: String, expected: PathBuf) -> Self {
        let expected_parts = parts(&expected.to_string_lossy());
        Self { recorded, expected, expected_parts, found: OnceCell::new(), given: None }
    }
}

/// The names in a path of any system, without `.` and `..`.
fn parts(path: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name.to_owned()),
        }
    }
    parts
}

/// By the remapping that covers the most of it.
fn remapped(recorded: &[String], remappings: &[(String, PathBuf)]) -> Option<PathBuf> {
    let rests = remappings
        .iter()
        .filter_map(|(from, to)| Some((recorded.strip_prefix(&parts(from)[..])?, to)));
    let (rest, folder) = rests.min_by_key(|(rest, _)| rest.len())?;
    Some(absolute(&rest.iter().fold(folder.clone(), |path, name| path.join(name))))
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}

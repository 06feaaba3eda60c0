//! Finding a language, and reading one from JSON.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Definition, DefinitionError, Problem, json};

/// So many files may extend each other, which also ends a cycle.
const MAX_ANCESTORS: usize = 16;
const MAX_JSON_BYTES: usize = 16 << 20;

/// Languages by id. The default has `c`, `c++` and `cuda`.
#[derive(Clone, Debug)]
pub struct Registry(IndexMap<String, Definition>);

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self(IndexMap::new());
        for definition in [Definition::c(), Definition::cpp(), Definition::cuda()] {
            registry.register(definition);
        }
        registry
    }
}

impl Registry {
    /// Adds a language, in place of any other with its id.
    pub fn register(&mut self, definition: Definition) {
        self.0.shift_remove(&definition.id);
        self.0.insert(definition.id.clone(), definition);
    }

    /// All languages, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Definition> {
        self.0.values()
    }

    /// The language with this id, or else with this extension, such as `cpp`.
    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.0.get(name).or_else(|| self.for_extension(name))
    }

    /// The newest language that has a file's extension as it is, or else in lower case.
    pub fn for_path(&self, path: &Path) -> Option<&Definition> {
        self.for_extension(path.extension()?.to_str()?)
    }

    fn for_extension(&self, extension: &str) -> Option<&Definition> {
        let extension = format!(".{extension}");
        let find = |extension: &String| self.iter().rfind(|it| it.extensions.contains(extension));
        find(&extension).or_else(|| find(&extension.to_lowercase()))
    }

    /// Reads a definition, which may extend a registered one. It gets `id` unless it has its own.
    pub fn parse(&self, id: &str, json: &str) -> Result<Definition, DefinitionError> {
        read(id, json, |parent| self.parent(parent))
    }

    /// As [`Self::parse`], from a file, which may also extend a `.json` file named relative to it.
    pub fn load(&self, path: &Path) -> Result<Definition, DefinitionError> {
        self.load_ancestor(path, 0)
    }

    fn load_ancestor(&self, path: &Path, depth: usize) -> Result<Definition, DefinitionError> {
        Problem::check_limit(depth, MAX_ANCESTORS, "files that extend each other")?;
        let mut json = String::new();
        File::open(path)
            .and_then(|file| file.take(MAX_JSON_BYTES as u64 + 1).read_to_string(&mut json))
            .map_err(|error| {
                Problem::Malformed(format!("cannot read {}: {error}", path.display()))
            })?;
        let id = path.file_stem().unwrap_or_default().to_string_lossy();
        read(&id, &json, |parent| match parent.ends_with(".json") {
            true => self.load_ancestor(&path.with_file_name(parent), depth + 1),
            false => self.parent(parent),
        })
    }

    fn parent(&self, id: &str) -> Result<Definition, DefinitionError> {
        Ok(self.get(id).ok_or_else(|| Problem::Unknown("language", id.to_owned()))?.clone())
    }
}

fn read(
    id: &str,
    json: &str,
    parent: impl FnOnce(&str) -> Result<Definition, DefinitionError>,
) -> Result<Definition, DefinitionError> {
    Problem::check_limit(json.len(), MAX_JSON_BYTES, "bytes of JSON")?;
    let fields: Map<String, Value> = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| Problem::Malformed(format!("not a JSON object: {error}")))?;
    let field = |name| fields.get(name).map(|value| json::string(name, value)).transpose();
    let id = field("id")?.unwrap_or_else(|| id.to_owned());
    let mut definition = match field("extends")? {
        Some(name) => parent(&name).map(|parent| parent.derive(&id, &parent.token_postfix))?,
        None => Definition::new(&id),
    };
    definition.apply(&fields)?;
    Ok(definition)
}

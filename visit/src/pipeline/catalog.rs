//! Building a pipeline from a string.

use indexmap::IndexMap;

use super::Pass;
use crate::Holds;

/// A string may nest `fixpoint` this deep.
const MAX_NESTING: usize = 16;

/// Passes by name, each with a line that says what it does.
pub struct Catalog<'a, Cx, N>(IndexMap<&'static str, (&'static str, Pass<'a, Cx, N>)>);

/// Why a string names no pipeline.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum CatalogError {
    /// No pass has this name.
    #[error("there is no pass `{}`; the nearest are {}", name.escape_debug(), nearest.join(", "))]
    Unknown {
        /// As it was written.
        name: String,
        /// The most similar names, best first.
        nearest: Vec<&'static str>,
    },
    /// The grammar was broken.
    #[error("expected {expected} at column {column} of the list of passes")]
    Syntax {
        /// What could have come.
        expected: &'static str,
        /// From 1.
        column: usize,
    },
    /// Groups are nested past the limit.
    #[error("`fixpoint` nests deeper than the limit of {MAX_NESTING}")]
    TooDeep,
}

impl<Cx, N> Default for Catalog<'_, Cx, N> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<'a, Cx: Holds<N>, N> Catalog<'a, Cx, N> {
    /// Adds a pass under its name, in place of any other of that name.
    pub fn with(mut self, pass: Pass<'a, Cx, N>, summary: &'static str) -> Self {
        self.0.insert(pass.name, (summary, pass));
        self
    }

    /// The names and summaries, in the order that they were added.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.iter().map(|(&name, &(summary, _))| (name, summary))
    }

    /// The pass of this name.
    pub fn get(&self, name: &str) -> Result<Pass<'a, Cx, N>, CatalogError> {
        self.0.get(name).map(|(_, pass)| pass.clone()).ok_or_else(|| {
            let mut nearest: Vec<_> = self.0.keys().copied().collect();
            let likeness = |known: &str| strsim::jaro_winkler(name, known);
            nearest.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
            nearest.truncate(3);
            CatalogError::Unknown { name: name.to_owned(), nearest }
        })
    }

    /// Reads a list such as `inline, fixpoint(fold, dead-code)`.
    pub fn parse(&self, text: &str) -> Result<Vec<Pass<'a, Cx, N>>, CatalogError> {
        let (mut passes, mut outer) = (Vec::new(), Vec::new());
        let mut rest = text.trim_start();
        let syntax = |expected, rest: &str| CatalogError::Syntax {
            expected,
            column: text[..text.len() - rest.len()].chars().count() + 1,
        };
        while !rest.is_empty() || !outer.is_empty() {
            let end = rest.find(|c: char| ",()".contains(c) || c.is_whitespace());
            let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
            if name.is_empty() {
                return Err(syntax("the name of a pass", rest));
            }
            rest = after.trim_start();
            if name == "fixpoint" {
                rest = rest.strip_prefix('(').ok_or_else(|| syntax("`(`", rest))?.trim_start();
                outer.push(std::mem::take(&mut passes));
                if outer.len() > MAX_NESTING {
                    return Err(CatalogError::TooDeep);
                }
                continue;
            }
            passes.push(self.get(name)?);
            while let Some(after) = rest.strip_prefix(')')
                && let Some(enclosing) = outer.pop()
            {
                let group = Pass::fixpoint(std::mem::replace(&mut passes, enclosing));
                passes.push(group);
                rest = after.trim_start();
            }
            rest = match rest.strip_prefix(',') {
                Some(after) => after.trim_start(),
                None if !outer.is_empty() => return Err(syntax("`,` or `)`", rest)),
                None if !rest.is_empty() => return Err(syntax("`,`", rest)),
                None => rest,
            };
        }
        Ok(passes)
    }
}

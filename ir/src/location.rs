//! Where an instruction came from.

use jibe_visit::{Id, Ir, Node};

use crate::{Context, TextId};

/// Otherwise a chain of one-line wrappers would have locations of quadratic size. A backtrace shows
/// as many frames.
const MAX_INLINED_AT: usize = 32;

/// A span of a source file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub struct Location {
    /// The path, as the compiler saw it.
    pub file: TextId,
    /// The first character.
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
    /// The call whose place this code took.
    pub inlined_at: Option<LocationId>,
}

/// Names a [`Location`].
pub type LocationId = Id<Location>;

/// A place in a file, counted as Sail does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Node)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// From 0.
    pub column: u32,
}

impl Context {
    /// A location, then each call that it was inlined at, innermost first.
    pub fn inlining_chain(&self, location: LocationId) -> impl Iterator<Item = Location> {
        std::iter::successors(Some(self[location]), |inner| Some(self[inner.inlined_at?]))
    }

    /// The location that code at `location` has once it is inlined at `call`. Of a long chain of
    /// calls it keeps the two ends.
    pub fn inlined(&mut self, location: LocationId, call: LocationId) -> LocationId {
        let chain: Vec<_> = self.inlining_chain(location).take(MAX_INLINED_AT).collect();
        (chain.into_iter().rev())
            .fold(call, |outer, inner| self.add(Location { inlined_at: Some(outer), ..inner }))
    }

    /// `file:line:column`, as editors count, for messages.
    pub fn describe(&self, location: Option<LocationId>) -> String {
        let Some(location) = location else { return "an unknown location".to_owned() };
        let places = self.inlining_chain(location).map(|Location { file, start, .. }| {
            format!(
                "{}:{}:{}",
                self[file].0.escape_debug(),
                start.line,
                u64::from(start.column) + 1
            )
        });
        places.collect::<Vec<_>>().join(", inlined at ")
    }
}

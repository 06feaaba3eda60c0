//! Typed names for nodes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use slotmap::{DefaultKey, Key};

/// Names a node of sort `N` in one context. Indexing the context with it gives the node.
///
/// Ids have no order, so that no output can come to depend on the order of allocation.
pub struct Id<N> {
    pub(crate) key: DefaultKey,
    sort: PhantomData<fn() -> N>,
}

impl<N> Id<N> {
    pub(crate) fn new(key: DefaultKey) -> Self {
        Self { key, sort: PhantomData }
    }
}

// Written out, because the derives would demand each trait of `N` too.
impl<N> Clone for Id<N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<N> Copy for Id<N> {}

impl<N> PartialEq for Id<N> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<N> Eq for Id<N> {}

impl<N> Hash for Id<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl<N> fmt::Debug for Id<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:?}", self.key.data())
    }
}

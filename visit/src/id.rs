//! Names for nodes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU64;

use crate::Holds;

/// Names a node of sort `N` in one context. Indexing the context with it gives the node.
///
/// Ids have no order, so that no output can come to depend on the order of allocation. Using one
/// whose node was collected, or one from another context, panics.
pub struct Id<N> {
    pub(crate) key: Key,
    sort: PhantomData<fn() -> N>,
}

/// Names a node of any sort. See [`Ir::erase`](crate::Ir::erase) and
/// [`Ir::downcast`](crate::Ir::downcast).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AnyId {
    pub(crate) sort: Sort,
    pub(crate) key: Key,
}

/// The position of a sort among those of its context.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Sort(pub u32);

/// From the low bits up: the index of a slot, [`Key::HAS_CHILDREN`], and a stamp that the arena
/// checks. It is one word to load and compare, but aligned as a half, which keeps nodes small.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(4))]
pub(crate) struct Key(pub(crate) NonZeroU64);

impl Key {
    /// In the id, so that a traversal is done with a leaf before it has loaded anything.
    pub(crate) const HAS_CHILDREN: u64 = 1 << 32;

    /// Names no node: the arena never uses its first slot.
    #[cfg(feature = "laws")]
    pub(crate) const NOTHING: Self = Self(NonZeroU64::new(1 << 32).unwrap());

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as u32 as usize
    }

    #[inline]
    pub(crate) fn has_children(self) -> bool {
        self.0.get() & Self::HAS_CHILDREN != 0
    }
}

impl<N> Id<N> {
    #[inline]
    pub(crate) fn new(key: Key) -> Self {
        Self { key, sort: PhantomData }
    }
}

impl AnyId {
    #[inline]
    pub(crate) fn of<Cx: Holds<N>, N>(id: Id<N>) -> Self {
        Self { sort: Cx::SORT, key: id.key }
    }

    #[inline]
    pub(crate) fn typed<Cx: Holds<N>, N>(self) -> Option<Id<N>> {
        (self.sort == Cx::SORT).then(|| Id::new(self.key))
    }

    /// Which sort of node it names.
    #[inline]
    pub fn sort(self) -> Sort {
        self.sort
    }
}

// Written out, because the derives would demand each trait of `N` too.
impl<N> Clone for Id<N> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<N> Copy for Id<N> {}

impl<N> PartialEq for Id<N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<N> Eq for Id<N> {}

// Live nodes differ in their slots, so the stamp would add nothing.
impl<N> Hash for Id<N> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.key.index() as u32);
    }
}

impl Hash for AnyId {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.sort.0) << 32 | self.key.index() as u64);
    }
}

/// `#7`, or `_` with the flag `{:-?}`, which shows a node apart from its children.
impl<N> fmt::Debug for Id<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.sign_minus() { f.write_str("_") } else { write!(f, "#{}", self.key.index()) }
    }
}

impl fmt::Debug for AnyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}.{}", self.sort.0, self.key.index())
    }
}

//! Lists of children, and edits to them.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{ChildFn, Id, Ir, Node};

/// A list of children, stored as a sort of its own so that the node that has it stays `Copy`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct List<T>(Arc<[T]>);

/// Names a [`List`].
pub type ListId<T> = Id<List<T>>;

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<Cx: Ir, T: Node<Cx>> Node<Cx> for List<T> {
    const HAS_CHILDREN: bool = T::HAS_CHILDREN;

    fn children<F: ChildFn<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        Arc::make_mut(&mut self.0).iter_mut().try_for_each(|item| item.children(f))
    }
}

/// A new suffix of a list, told as an edit to the front of the old one.
///
/// A list hook sees every suffix. Were it to answer with a whole new list, a pass that edits
/// often would be quadratic; an edit costs only its own size.
#[derive(Clone, Debug)]
pub struct Splice<T> {
    pub(crate) remove: usize,
    pub(crate) insert: SmallVec<[T; 2]>,
}

impl<T> Splice<T> {
    /// The suffix as it is.
    pub fn keep() -> Self {
        Self::remove(0)
    }

    /// The suffix without its first `count` items, or empty if it has fewer.
    pub fn remove(count: usize) -> Self {
        Self::replace(count, [])
    }

    /// The suffix with `items` in place of its first `count` items.
    pub fn replace(count: usize, items: impl IntoIterator<Item = T>) -> Self {
        Self { remove: count, insert: items.into_iter().collect() }
    }
}

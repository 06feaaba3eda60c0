//! Lists of children, and edits to them.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Id;

/// A list of children, stored as a sort of its own. The node that has it stays `Copy`, and visitors
/// get a hook that can edit it.
#[derive(Clone)]
pub struct List<T>(Items<T>);

/// Most lists are short, and those need neither an allocation nor a count of references.
#[derive(Clone)]
enum Items<T> {
    None,
    One([T; 1]),
    Two([T; 2]),
    Many(Arc<[T]>),
}

/// Names a [`List`].
pub type ListId<T> = Id<List<T>>;

impl<T: Clone> List<T> {
    #[inline]
    pub(crate) fn make_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Items::None => &mut [],
            Items::One(items) => items,
            Items::Two(items) => items,
            Items::Many(items) => Arc::make_mut(items),
        }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Items::None => &[],
            Items::One(items) => items,
            Items::Two(items) => items,
            Items::Many(items) => items,
        }
    }
}

impl<T> FromIterator<T> for List<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return Self(Items::None) };
        let Some(second) = items.next() else { return Self(Items::One([first])) };
        let Some(third) = items.next() else { return Self(Items::Two([first, second])) };
        Self(Items::Many([first, second, third].into_iter().chain(items).collect()))
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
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
    #[inline]
    pub fn keep() -> Self {
        Self::remove(0)
    }

    /// The suffix without its first `count` items, or empty if it has fewer.
    #[inline]
    pub fn remove(count: usize) -> Self {
        Self { remove: count, insert: SmallVec::new() }
    }

    /// The suffix with `items` in place of its first `count` items.
    pub fn replace(count: usize, items: impl IntoIterator<Item = T>) -> Self {
        Self { remove: count, insert: items.into_iter().collect() }
    }
}

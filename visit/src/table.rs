//! Tables by the slots of ids: several times as fast as hash tables.

use crate::id::Key;
use crate::{AnyId, Id};

/// Two levels of pages keep the cost of a small table in a large context small.
const PAGE_LENGTH: usize = 128;

type Page<T> = Option<Box<[T; PAGE_LENGTH]>>;

struct Pages<T>(Vec<Page<Page<Option<T>>>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pages<T> {
    #[inline]
    fn get(&self, key: Key) -> Option<&T> {
        let [high, middle, low] = digits(key);
        self.0.get(high)?.as_ref()?[middle].as_ref()?[low].as_ref()
    }

    #[inline]
    fn slot(&mut self, key: Key) -> &mut Option<T> {
        let [high, middle, low] = digits(key);
        let pages = grown(&mut self.0, high).get_or_insert_with(|| Box::new([const { None }; _]));
        &mut pages[middle].get_or_insert_with(|| Box::new([const { None }; _]))[low]
    }
}

/// What each node became. It is valid until the next collection, which lets a slot be used again.
#[derive(Default)]
pub(crate) struct Table {
    by_sort: Vec<Pages<Key>>,
}

impl Table {
    #[inline]
    pub(crate) fn get(&self, id: AnyId) -> Option<Key> {
        self.by_sort.get(id.sort.0 as usize)?.get(id.key).copied()
    }

    #[inline]
    pub(crate) fn insert(&mut self, id: AnyId, result: Key) {
        *grown(&mut self.by_sort, id.sort.0 as usize).slot(id.key) = Some(result);
    }
}

/// A map from the live ids of one sort, which is fastest if they were made at about the same time.
/// An entry whose node was collected may be lost.
pub struct IdMap<N, T>(Pages<(Id<N>, T)>);

impl<N, T> Default for IdMap<N, T> {
    fn default() -> Self {
        Self(Pages::default())
    }
}

impl<N, T> IdMap<N, T> {
    /// The value for an id.
    #[inline]
    pub fn get(&self, id: Id<N>) -> Option<&T> {
        self.0.get(id.key).filter(|entry| entry.0 == id).map(|entry| &entry.1)
    }

    /// Sets the value for an id.
    #[inline]
    pub fn insert(&mut self, id: Id<N>, value: T) {
        *self.0.slot(id.key) = Some((id, value));
    }

    /// Takes the value for an id out.
    pub fn remove(&mut self, id: Id<N>) -> Option<T> {
        self.0.slot(id.key).take_if(|entry| entry.0 == id).map(|entry| entry.1)
    }
}

#[inline]
fn digits(key: Key) -> [usize; 3] {
    let page = key.index() / PAGE_LENGTH;
    [page / PAGE_LENGTH, page % PAGE_LENGTH, key.index() % PAGE_LENGTH]
}

#[inline]
pub(crate) fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

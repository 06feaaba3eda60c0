//! What each node became, by its slot: several times as fast as a hash table.

use crate::AnyId;
use crate::id::Key;

/// Pages keep the cost of a small rewrite in a large context small.
const PAGE_LENGTH: usize = 128;

type Page = Box<[Option<Key>; PAGE_LENGTH]>;

/// Valid until the next collection, which lets a slot be used again.
#[derive(Default)]
pub(crate) struct Table {
    pages_by_sort: Vec<Vec<Option<Page>>>,
}

impl Table {
    #[inline]
    pub(crate) fn get(&self, id: AnyId) -> Option<Key> {
        let (pages, index) = (self.pages_by_sort.get(id.sort.0 as usize)?, id.key.index());
        pages.get(index / PAGE_LENGTH)?.as_ref()?[index % PAGE_LENGTH]
    }

    #[inline]
    pub(crate) fn insert(&mut self, id: AnyId, result: Key) {
        let (pages, index) = (grown(&mut self.pages_by_sort, id.sort.0 as usize), id.key.index());
        let page = grown(pages, index / PAGE_LENGTH).get_or_insert_with(|| Box::new([None; _]));
        page[index % PAGE_LENGTH] = Some(result);
    }
}

#[inline]
pub(crate) fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

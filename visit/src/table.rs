//! What each node became, by its slot: several times as fast as a hash table.

use crate::AnyId;
use crate::id::Key;

/// Two levels of pages keep the cost of a small rewrite in a large context small.
const PAGE_LENGTH: usize = 128;

type Page<T> = Option<Box<[T; PAGE_LENGTH]>>;

/// Valid until the next collection, which lets a slot be used again.
#[derive(Default)]
pub(crate) struct Table {
    by_sort: Vec<Vec<Page<Page<Option<Key>>>>>,
}

impl Table {
    #[inline]
    pub(crate) fn get(&self, id: AnyId) -> Option<Key> {
        let [high, middle, low] = digits(id);
        self.by_sort.get(id.sort.0 as usize)?.get(high)?.as_ref()?[middle].as_ref()?[low]
    }

    #[inline]
    pub(crate) fn insert(&mut self, id: AnyId, result: Key) {
        let [high, middle, low] = digits(id);
        let pages = grown(grown(&mut self.by_sort, id.sort.0 as usize), high);
        let pages = pages.get_or_insert_with(|| Box::new([const { None }; _]));
        pages[middle].get_or_insert_with(|| Box::new([None; _]))[low] = Some(result);
    }
}

#[inline]
fn digits(id: AnyId) -> [usize; 3] {
    let page = id.key.index() / PAGE_LENGTH;
    [page / PAGE_LENGTH, page % PAGE_LENGTH, id.key.index() % PAGE_LENGTH]
}

#[inline]
pub(crate) fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

//! What the actions mean for a list, whose hook sees every suffix.

use smallvec::SmallVec;

use super::node_visit::settle;
use super::{Driver, SuffixHook};
use crate::action::Afterwards;
use crate::context::store_rebuilt;
use crate::{Action, Children, Holds, List, ListId, Splice};

/// A copy of a list with a gap at the cursor, so that an edit there costs only its own size.
pub(super) struct ListVisit<Cx, V, T, E> {
    original: ListId<T>,
    /// The finished items, the gap, and the suffix.
    items: SmallVec<[T; 8]>,
    gap: std::ops::Range<usize>,
    changed: bool,
    /// Whether a hook edited the list, in which case the result may yet equal the original.
    spliced: bool,
    /// Each with the position of its suffix.
    afterwards: Vec<(usize, Afterwards<Cx, V, Splice<T>, E>)>,
}

impl<Cx: Holds<List<T>>, V, T: Children<Cx>, E> ListVisit<Cx, V, T, E> {
    #[inline]
    pub(super) fn new(original: ListId<T>, items: &[T], finished: usize, changed: bool) -> Self {
        let (items, gap, afterwards) = (items.into(), finished..finished, Vec::new());
        Self { original, items, gap, changed, spliced: false, afterwards }
    }

    /// Calls the hook on the current suffix. Returns the item whose children are to be visited
    /// next, which [`Self::accept`] must then finish.
    #[inline]
    pub(super) fn next_item(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        hook: &mut impl SuffixHook<Cx, V, T, E>,
    ) -> Result<Option<T>, E> {
        loop {
            let action = hook(driver.visitor, driver.cx, self.suffix());
            if let Some(next) = self.obey(action)? {
                return Ok(next);
            }
        }
    }

    /// As [`Self::next_item`] once the hook has answered, or nothing if it must be asked again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn obey(
        &mut self,
        action: Action<Cx, V, Splice<T>, E>,
    ) -> Result<Option<Option<T>>, E> {
        match action {
            Action::SkipChildren => return Ok(Some(None)),
            Action::ChangeTo(splice) => {
                self.splice(splice);
                return Ok(Some(None));
            }
            Action::DoChildren => {}
            Action::DoChildrenPost(effect) => {
                self.afterwards.push((self.gap.start, Afterwards::Effect(effect)));
            }
            Action::ChangeDoChildrenPost(splice, post) => {
                self.splice(splice);
                self.afterwards.push((self.gap.start, Afterwards::Post(post)));
            }
            Action::Replace(splice) => {
                let inserted = splice.insert.len();
                let removed = self.splice(splice);
                (0..inserted).for_each(|_| self.accept(None));
                if removed > 0 {
                    return Ok(None);
                }
            }
            Action::Stop(stop) => return Err(stop),
        }
        Ok(Some(self.suffix().first().cloned()))
    }

    /// Moves past the current item, or past its replacement.
    #[inline]
    pub(super) fn accept(&mut self, replacement: Option<T>) {
        self.changed |= replacement.is_some();
        match replacement {
            Some(item) => self.items[self.gap.start] = item,
            None if self.gap.is_empty() => {}
            None => self.items.swap(self.gap.start, self.gap.end),
        }
        self.gap = self.gap.start + 1..self.gap.end + 1;
    }

    /// Runs the post functions, last suffix first, and stores the list if it changed.
    #[inline]
    pub(super) fn finish(mut self, driver: &mut Driver<'_, Cx, V, E>) -> Result<ListId<T>, E> {
        let Driver { cx, visitor, .. } = driver;
        while let Some((position, afterwards)) = self.afterwards.pop() {
            match afterwards {
                Afterwards::Effect(effect) => effect(visitor, cx)?,
                Afterwards::Post(post) => {
                    self.rewind(position);
                    let splice = post(visitor, cx, self.suffix())?;
                    self.splice(splice);
                }
            }
        }
        if !self.changed && !self.spliced {
            return Ok(self.original);
        }
        let list = self.items[..self.gap.start].iter().chain(self.suffix()).cloned().collect();
        if !self.spliced {
            return Ok(store_rebuilt(*cx, list));
        }
        let list = cx.add(list);
        Ok(settle(*cx, self.original, list))
    }

    #[inline]
    fn suffix(&self) -> &[T] {
        &self.items[self.gap.end..]
    }

    /// Says how many items it removed.
    #[inline]
    fn splice(&mut self, Splice { remove, insert }: Splice<T>) -> usize {
        let remove = remove.min(self.suffix().len());
        self.spliced |= remove > 0 || !insert.is_empty();
        self.gap.end += remove;
        for item in insert.into_iter().rev() {
            if self.gap.is_empty() {
                // Doubling the room keeps the cost of an insertion constant on average.
                let room = self.items.len() + 1;
                self.items.insert_many(self.gap.start, std::iter::repeat_n(item.clone(), room));
                self.gap.end += room;
            }
            self.gap.end -= 1;
            self.items[self.gap.end] = item;
        }
        remove
    }

    fn rewind(&mut self, position: usize) {
        while self.gap.start > position {
            self.gap = self.gap.start - 1..self.gap.end - 1;
            self.items.swap(self.gap.start, self.gap.end);
        }
    }
}

//! What the actions mean for a list, whose hook sees every suffix.

use super::Driver;
use super::node_visit::settle;
use crate::action::Afterwards;
use crate::{Action, Holds, List, ListId, Splice};

/// The visit of one list. It allocates nothing until something changes.
pub(super) struct ListVisit<Cx, V, T, E> {
    original: ListId<T>,
    items: List<T>,
    /// How many items are finished.
    position: usize,
    /// Present from the first change on.
    edited: Option<Edited<T>>,
    /// Whether a hook edited the list, in which case the result may yet equal the original.
    spliced: bool,
    /// Each with the position of its suffix.
    afterwards: Vec<(usize, Afterwards<Cx, V, Splice<T>, E>)>,
}

/// A list with a gap at the cursor, so that an edit there costs only its own size.
struct Edited<T> {
    before: Vec<T>,
    /// The suffix is `after[start..]`; what precedes it is room for insertions.
    after: Vec<T>,
    start: usize,
}

impl<Cx: Holds<List<T>>, V, T: Clone, E> ListVisit<Cx, V, T, E> {
    #[inline]
    pub(super) fn new(cx: &Cx, original: ListId<T>) -> Self {
        let items = cx.arena().get(original).clone();
        Self { original, items, position: 0, edited: None, spliced: false, afterwards: Vec::new() }
    }

    /// Calls the hook on the current suffix. Returns the item whose children are to be visited
    /// next, which [`Self::accept`] must then finish.
    #[inline]
    pub(super) fn next_item(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        hook: impl Fn(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E>,
    ) -> Result<Option<T>, E> {
        match hook(driver.visitor, driver.cx, self.suffix()) {
            Action::SkipChildren => return Ok(None),
            Action::ChangeTo(splice) => {
                self.splice(splice);
                return Ok(None);
            }
            Action::DoChildren => {}
            Action::DoChildrenPost(effect) => {
                self.afterwards.push((self.position, Afterwards::Effect(effect)));
            }
            Action::ChangeDoChildrenPost(splice, post) => {
                self.splice(splice);
                self.afterwards.push((self.position, Afterwards::Post(post)));
            }
            Action::Stop(stop) => return Err(stop),
        }
        Ok(self.suffix().first().cloned())
    }

    /// Moves past the current item, or past its replacement.
    #[inline]
    pub(super) fn accept(&mut self, replacement: Option<T>) {
        if replacement.is_some() || self.edited.is_some() {
            let edited = self.edit();
            edited.before.push(replacement.unwrap_or_else(|| edited.after[edited.start].clone()));
            edited.start += 1;
        }
        self.position += 1;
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
        let Some(Edited { before, mut after, start }) = self.edited else {
            return Ok(self.original);
        };
        let list = cx.store(before.into_iter().chain(after.drain(start..)).collect());
        Ok(if self.spliced { settle(*cx, self.original, list) } else { list })
    }

    #[inline]
    fn suffix(&self) -> &[T] {
        match &self.edited {
            None => &self.items[self.position..],
            Some(edited) => &edited.after[edited.start..],
        }
    }

    fn edit(&mut self) -> &mut Edited<T> {
        self.edited.get_or_insert_with(|| Edited {
            before: self.items[..self.position].to_vec(),
            after: self.items.to_vec(),
            start: self.position,
        })
    }

    fn splice(&mut self, Splice { remove, insert }: Splice<T>) {
        let remove = remove.min(self.suffix().len());
        if remove > 0 || !insert.is_empty() {
            self.spliced = true;
            let edited = self.edit();
            edited.start += remove;
            insert.into_iter().rev().for_each(|item| edited.push_front(item));
        }
    }

    fn rewind(&mut self, position: usize) {
        self.position = position;
        if let Some(edited) = &mut self.edited {
            while edited.before.len() > position
                && let Some(item) = edited.before.pop()
            {
                edited.push_front(item);
            }
        }
    }
}

impl<T: Clone> Edited<T> {
    fn push_front(&mut self, item: T) {
        if self.start == 0 {
            // Doubling the room keeps the cost of an insertion constant on average.
            self.start = self.after.len() + 1;
            self.after.splice(..0, std::iter::repeat_n(item.clone(), self.start));
        }
        self.start -= 1;
        self.after[self.start] = item;
    }
}

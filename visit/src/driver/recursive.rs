//! Visiting by recursion. This is the hot path: for each field, the call of the hook and the test
//! for a leaf are inlined, and only a node with children costs a call.

use super::list_visit::ListVisit;
use super::node_visit::{Entered, NodeVisit, leave_plainly, settle};
use super::{Dispatch, Driver, EnterHook, HookFn, LeaveHook, RECURSION_LIMIT, SuffixHook, deep};
use crate::context::store_rebuilt;
use crate::id::Key;
use crate::siblings::Siblings;
use crate::{
    Action, AnyId, ChildFn, ChildMap, Children, Event, Holds, Id, List, ListId, SortFn, Splice,
};

/// The visit of the children of one node.
pub(super) struct Descent<'d, 'a, Cx, V, E> {
    pub(super) driver: &'d mut Driver<'a, Cx, V, E>,
    pub(super) depth: u32,
    pub(super) changed: bool,
}

impl<Cx: Dispatch<V, E>, V, E> ChildMap<Cx> for Descent<'_, '_, Cx, V, E> {
    type Stop = E;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call<N>(&mut self, id: Id<N>) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        let result = match self.driver.shortcut(id) {
            Some(result) => result,
            None => {
                let result =
                    Cx::with_hooks(Cx::SORT, Child(self.driver.below(self.depth), id.key))?;
                self.driver.remember(AnyId::of::<Cx, N>(id), result);
                Id::new(result)
            }
        };
        self.changed |= result != id;
        Ok(result)
    }
}

/// The visit of one child: as a [`SortFn`] it finds the sort, and as a [`HookFn`] the hooks.
struct Child<'d, 'a, Cx, V, E>(Descent<'d, 'a, Cx, V, E>, Key);

impl<Cx: Dispatch<V, E>, V, E> SortFn<Cx> for Child<'_, '_, Cx, V, E> {
    type Output = Result<Key, E>;

    #[inline]
    fn call<N>(mut self) -> Result<Key, E>
    where
        Cx: Holds<N>,
    {
        self.0.call(Id::<N>::new(self.1)).map(|id| id.key)
    }
}

impl<'h, Cx: Dispatch<V, E>, V, E> HookFn<'h, Cx, V, E> for Child<'_, '_, Cx, V, E> {
    type Output = Result<Key, E>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn node<N: Children<Cx>>(
        self,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E>,
    ) -> Result<Key, E>
    where
        Cx: Holds<N>,
    {
        self.0.node(Id::new(self.1), enter, leave).map(|id| id.key)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn list<T: Children<Cx>>(
        self,
        suffix: impl SuffixHook<Cx, V, T, E>,
        leave: impl LeaveHook<Cx, V, List<T>, E>,
    ) -> Result<Key, E>
    where
        Cx: Holds<List<T>>,
    {
        self.0.list(Id::new(self.1), suffix, leave).map(|id| id.key)
    }
}

impl<Cx: Dispatch<V, E>, V, E> Descent<'_, '_, Cx, V, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn node<N: Children<Cx>>(
        self,
        id: Id<N>,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E>,
    ) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        let Self { driver, depth, .. } = self;
        let action = enter(driver.visitor, driver.cx, id);
        let replacement = match action {
            Action::DoChildren => None,
            Action::SkipChildren => Some(id),
            Action::ChangeTo(new) => Some(new),
            _ => return driver.obey(id, action, leave, depth),
        };
        discard(action);
        if let Some(new) = replacement {
            return Ok(settle(driver.cx, id, new));
        }
        Cx::track(driver.visitor, Event::Enter(AnyId::of::<Cx, N>(id)));
        let visited = driver.unless_leaf(id, depth)?;
        leave_plainly(driver, id, visited, leave)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn list<T: Children<Cx>>(
        self,
        id: ListId<T>,
        hook: impl SuffixHook<Cx, V, T, E>,
        leave: impl LeaveHook<Cx, V, List<T>, E>,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let Self { driver, depth, .. } = self;
        if depth >= RECURSION_LIMIT {
            return deep::visit(driver, AnyId::of::<Cx, _>(id)).map(Id::new);
        }
        Cx::track(driver.visitor, Event::Enter(AnyId::of::<Cx, _>(id)));
        let visited = match T::IS_ALWAYS_A_CHILD && !id.key.has_children() {
            true => driver.items(id, &[], hook, depth + 1)?,
            false => driver.items_of(id, hook, depth + 1)?,
        };
        leave_plainly(driver, id, visited, leave)
    }
}

impl<Cx: Dispatch<V, E>, V, E> Driver<'_, Cx, V, E> {
    /// Any action, where the common ones have been inlined.
    #[inline(never)]
    fn obey<N: Children<Cx>>(
        &mut self,
        id: Id<N>,
        action: Action<Cx, V, Id<N>, E>,
        leave: impl LeaveHook<Cx, V, N, E>,
        depth: u32,
    ) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        match NodeVisit::enter(self, id, action)? {
            Entered::Done(result) => Ok(result),
            Entered::Children(visit) => {
                let visited = self.unless_leaf(visit.subject, depth)?;
                visit.leave(self, visited, leave)
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unless_leaf<N: Children<Cx>>(&mut self, id: Id<N>, depth: u32) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        if N::HAS_CHILDREN && id.key.has_children() {
            self.children_of(id, depth + 1)
        } else {
            Ok(id)
        }
    }

    /// The node with its children visited.
    #[inline]
    fn children_of<N: Children<Cx>>(&mut self, id: Id<N>, depth: u32) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        // A copy of a node that needs a drop would allocate, or count references.
        if std::mem::needs_drop::<N>() || depth > RECURSION_LIMIT {
            return self.children_by_id(id, depth);
        }
        let mut node = self.cx.get(id).clone();
        let mut descent = self.below(depth);
        node.map_children(&mut descent)?;
        Ok(if descent.changed { store_rebuilt(self.cx, node) } else { id })
    }

    #[inline(never)]
    fn children_by_id<N: Children<Cx>>(&mut self, id: Id<N>, depth: u32) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        let mut siblings = Siblings::of(self.cx.get(id), &mut self.children);
        while let Some(child) = siblings.next(&self.children) {
            let result = match std::mem::needs_drop::<N>() && depth <= RECURSION_LIMIT {
                true => Cx::with_sort(child.sort, Child(self.below(depth), child.key))?,
                false => deep::visit(self, child)?,
            };
            siblings.accept(result, &mut self.children);
        }
        let rebuilt = siblings.rebuild(self.cx.get(id), &mut self.children);
        Ok(rebuilt.map_or(id, |node| store_rebuilt(self.cx, node)))
    }

    #[inline]
    pub(super) fn items_of<T: Children<Cx>>(
        &mut self,
        id: ListId<T>,
        hook: impl SuffixHook<Cx, V, T, E>,
        depth: u32,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let list = self.cx.get(id).clone();
        self.items(id, &list, hook, depth)
    }

    /// Reads the list in place for as long as nothing changes, which is usually to its end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn items<T: Children<Cx>>(
        &mut self,
        id: ListId<T>,
        items: &[T],
        mut hook: impl SuffixHook<Cx, V, T, E>,
        depth: u32,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let mut position = 0;
        loop {
            if let Some(action) = self.skip_items(items, &mut position, &mut hook) {
                return match action {
                    Action::SkipChildren => Ok(id),
                    _ => self.edit(ListVisit::new(id, items, position, false), action, hook, depth),
                };
            }
            let Some(mut item) = items.get(position).cloned() else { return Ok(id) };
            if self.item(&mut item, depth)? {
                return self.changed_items(id, position, item, hook, depth);
            }
            position += 1;
        }
    }

    /// Calls the hook on each suffix up to the end, or to an item of interest, or to an answer other
    /// than `DoChildren`. Nothing else is called here, so the interest stays in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_items<T: Children<Cx>>(
        &mut self,
        items: &[T],
        position: &mut usize,
        hook: &mut impl SuffixHook<Cx, V, T, E>,
    ) -> Option<Action<Cx, V, Splice<T>, E>> {
        loop {
            let action = hook(self.visitor, self.cx, items.get(*position..)?);
            if !matches!(action, Action::DoChildren) {
                return Some(action);
            }
            discard(action);
            let mut all_dull = AllDull(self, true);
            items.get(*position)?.for_each_child(&mut all_dull);
            if !all_dull.1 {
                return None;
            }
            *position += 1;
        }
    }

    /// Goes on in a copy of the list, from the first item that changed.
    #[inline(never)]
    fn changed_items<T: Children<Cx>>(
        &mut self,
        id: ListId<T>,
        changed: usize,
        item: T,
        mut hook: impl SuffixHook<Cx, V, T, E>,
        depth: u32,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let mut list = self.cx.get(id).clone();
        let items = list.make_mut();
        items[changed] = item;
        let mut position = changed + 1;
        loop {
            if let Some(action) = self.skip_items(items, &mut position, &mut hook) {
                return self.edit(ListVisit::new(id, items, position, true), action, hook, depth);
            }
            let Some(item) = items.get_mut(position) else { break };
            self.item(item, depth)?;
            position += 1;
        }
        Ok(store_rebuilt(self.cx, list))
    }

    /// Goes on from an action that may change the length of the list.
    #[inline(never)]
    fn edit<T: Children<Cx>>(
        &mut self,
        mut visit: ListVisit<Cx, V, T, E>,
        action: Action<Cx, V, Splice<T>, E>,
        mut hook: impl SuffixHook<Cx, V, T, E>,
        depth: u32,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let mut next = visit.obey(action)?.map_or_else(|| visit.next_item(self, &mut hook), Ok)?;
        while let Some(mut item) = next {
            let changed = self.item(&mut item, depth)?;
            visit.accept(changed.then_some(item));
            next = visit.next_item(self, &mut hook)?;
        }
        visit.finish(self)
    }

    /// Visits the children of an item, and says whether any changed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn item<T: Children<Cx>>(&mut self, item: &mut T, depth: u32) -> Result<bool, E> {
        let mut descent = self.below(depth);
        item.map_children(&mut descent)?;
        Ok(descent.changed)
    }
}

/// Whether no child so far is of interest.
struct AllDull<'d, 'a, Cx, V, E>(&'d Driver<'a, Cx, V, E>, bool);

impl<Cx: Dispatch<V, E>, V, E> ChildFn<Cx> for AllDull<'_, '_, Cx, V, E> {
    #[inline]
    fn call<N>(&mut self, child: Id<N>)
    where
        Cx: Holds<N>,
    {
        self.1 &= self.0.is_dull(child);
    }
}

/// For an action that owns nothing. The compiler would still call its drop.
#[inline]
fn discard<T>(action: T) {
    std::mem::forget(action);
}

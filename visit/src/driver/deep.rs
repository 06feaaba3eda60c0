//! Visiting a tree that is too deep for recursion: each open visit is a frame in the heap.

use super::list_visit::ListVisit;
use super::node_visit::{Entered, NodeVisit, leave_plainly};
use super::{Dispatch, Driver, EnterHook, HookFn, LeaveHook, SuffixHook};
use crate::context::store_rebuilt;
use crate::id::Key;
use crate::siblings::Siblings;
use crate::{AnyId, Children, Event, Holds, Id, List, ListId};

#[cold]
#[inline(never)]
pub(super) fn visit<'a, Cx: Dispatch<V, E> + 'a, V: 'a, E: 'a>(
    driver: &mut Driver<'_, Cx, V, E>,
    mut id: AnyId,
) -> Result<Key, E> {
    let mut frames = Vec::new();
    loop {
        let mut result = match Cx::with_hooks(id.sort, Open(driver, id.key))? {
            Opened::Done(result) => Some(result),
            Opened::Frame(frame) => {
                frames.push((id, frame));
                None
            }
        };
        id = loop {
            let Some((parent, mut frame)) = frames.pop() else {
                return Ok(result.unwrap_or(id.key));
            };
            if let Some(child) = frame.resume(driver, result)? {
                frames.push((parent, frame));
                break child;
            }
            let finished = frame.finish(driver)?;
            driver.remember(parent, finished);
            result = Some(finished);
        };
    }
}

/// A suspended visit.
trait Frame<Cx, V, E> {
    /// Takes the result for the child that it last asked for, and asks for the next.
    fn resume(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        result: Option<Key>,
    ) -> Result<Option<AnyId>, E>;

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Key, E>;
}

struct NodeFrame<Cx, V, N, E, Leave> {
    visit: NodeVisit<Cx, V, N, E>,
    siblings: Siblings,
    leave: Leave,
}

impl<Cx: Holds<N> + Dispatch<V, E>, V, N: Children<Cx>, E, Leave: LeaveHook<Cx, V, N, E>>
    Frame<Cx, V, E> for NodeFrame<Cx, V, N, E, Leave>
{
    fn resume(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        result: Option<Key>,
    ) -> Result<Option<AnyId>, E> {
        if let Some(result) = result {
            self.siblings.accept(result, &mut driver.children);
        }
        Ok(self.siblings.next(&driver.children))
    }

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Key, E> {
        let subject = self.visit.subject;
        let rebuilt = self.siblings.rebuild(driver.cx.get(subject), &mut driver.children);
        let visited = rebuilt.map_or(subject, |node| store_rebuilt(driver.cx, node));
        self.visit.leave(driver, visited, self.leave).map(|id| id.key)
    }
}

struct ListFrame<Cx, V, T, E, Hook, Leave> {
    id: ListId<T>,
    visit: ListVisit<Cx, V, T, E>,
    current: Option<(T, Siblings)>,
    hook: Hook,
    leave: Leave,
}

impl<Cx, V, T, E, Hook, Leave> Frame<Cx, V, E> for ListFrame<Cx, V, T, E, Hook, Leave>
where
    Cx: Holds<List<T>> + Dispatch<V, E>,
    T: Children<Cx>,
    Hook: SuffixHook<Cx, V, T, E>,
    Leave: LeaveHook<Cx, V, List<T>, E>,
{
    fn resume(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        result: Option<Key>,
    ) -> Result<Option<AnyId>, E> {
        if let (Some((_, siblings)), Some(result)) = (&mut self.current, result) {
            siblings.accept(result, &mut driver.children);
        }
        loop {
            if let Some((_, siblings)) = &self.current
                && let Some(child) = siblings.next(&driver.children)
            {
                return Ok(Some(child));
            }
            if let Some((item, siblings)) = self.current.take() {
                self.visit.accept(siblings.rebuild(&item, &mut driver.children));
            }
            let Some(item) = self.visit.next_item(driver, &mut self.hook)? else { return Ok(None) };
            let siblings = Siblings::of(&item, &mut driver.children);
            self.current = Some((item, siblings));
        }
    }

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Key, E> {
        let visited = self.visit.finish(driver)?;
        leave_plainly(driver, self.id, visited, self.leave).map(|id| id.key)
    }
}

/// Starts the visit of a node or a list.
struct Open<'d, 'cx, Cx, V, E>(&'d mut Driver<'cx, Cx, V, E>, Key);

enum Opened<'a, Cx, V, E> {
    Done(Key),
    Frame(Box<dyn Frame<Cx, V, E> + 'a>),
}

impl<'a, Cx: Dispatch<V, E> + 'a, V: 'a, E: 'a> HookFn<'a, Cx, V, E> for Open<'_, '_, Cx, V, E> {
    type Output = Result<Opened<'a, Cx, V, E>, E>;

    fn node<N: Children<Cx>>(
        self,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<N>,
    {
        let (driver, id) = (self.0, Id::<N>::new(self.1));
        if let Some(result) = driver.shortcut(id) {
            return Ok(Opened::Done(result.key));
        }
        let action = enter(driver.visitor, driver.cx, id);
        Ok(match NodeVisit::enter(driver, id, action)? {
            Entered::Done(result) => {
                driver.remember(driver.cx.erase(id), result.key);
                Opened::Done(result.key)
            }
            Entered::Children(visit) => {
                let siblings = Siblings::of(driver.cx.get(visit.subject), &mut driver.children);
                Opened::Frame(Box::new(NodeFrame { visit, siblings, leave }))
            }
        })
    }

    fn list<T: Children<Cx>>(
        self,
        hook: impl SuffixHook<Cx, V, T, E> + 'a,
        leave: impl LeaveHook<Cx, V, List<T>, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<List<T>>,
    {
        let (driver, id) = (self.0, ListId::<T>::new(self.1));
        if let Some(result) = driver.shortcut(id) {
            return Ok(Opened::Done(result.key));
        }
        Cx::track(driver.visitor, Event::Enter(driver.cx.erase(id)));
        let visit = ListVisit::new(id, driver.cx.get(id), 0, false);
        Ok(Opened::Frame(Box::new(ListFrame { id, visit, current: None, hook, leave })))
    }
}

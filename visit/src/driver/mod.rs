//! The driver: calls the hooks, obeys their actions, and rebuilds what changed.
//!
//! What an action means is in [`node_visit`] and [`list_visit`], as steps with gaps where children
//! are visited. Real trees are shallow and recursion is the fastest way to fill those gaps, so this
//! file recurses, but only to [`RECURSION_LIMIT`]. It hands anything deeper to [`deep`], which runs
//! the same steps on a stack in the heap.

mod both;
mod deep;
mod dispatch;
mod list_visit;
mod node_visit;

use std::marker::PhantomData;

use hashbrown::HashMap;

pub use self::both::Both;
pub use self::dispatch::{Dispatch, EnterHook, HookFn, LeaveHook, SuffixHook};
use self::list_visit::ListVisit;
pub(crate) use self::node_visit::settle;
use self::node_visit::{Entered, NodeVisit};
use crate::arena::sealed::Store;
use crate::compare::Comparison;
use crate::id::Key;
use crate::siblings::Siblings;
use crate::{Action, AnyId, Change, ChildMap, Children, Event, Holds, Id, Interest, List, ListId};
use crate::{SortFn, diff};

/// Low enough for a 256 KiB stack, on which frames without optimisation are several times larger.
pub(crate) const RECURSION_LIMIT: u32 = if cfg!(debug_assertions) { 32 } else { 128 };

/// What each node that a pure visitor has finished became.
type Memo = HashMap<AnyId, Key>;

/// Whether the driver trusts what a visitor says of its interest and purity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortcuts {
    Taken,
    Refused,
}

pub(crate) struct Driver<'a, Cx, V, E> {
    cx: &'a mut Cx,
    visitor: &'a mut V,
    shortcuts: Shortcuts,
    memo: Memo,
    depth: u32,
    /// The stack that all open [`Siblings`] share.
    children: Vec<AnyId>,
    stop: PhantomData<E>,
}

impl<'a, Cx: Dispatch<V, E>, V, E> Driver<'a, Cx, V, E> {
    pub(crate) fn new(cx: &'a mut Cx, visitor: &'a mut V, shortcuts: Shortcuts) -> Self {
        let (memo, children) = Default::default();
        Self { cx, visitor, shortcuts, memo, depth: 0, children, stop: PhantomData }
    }

    pub(crate) fn run<N>(&mut self, root: Id<N>) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        self.cx.get(root);
        self.call(root)
    }

    /// The result for a node that need not be visited.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shortcut<N>(&self, id: Id<N>) -> Option<Id<N>>
    where
        Cx: Holds<N>,
    {
        let interest = Cx::interest(self.visitor);
        if interest != Interest::ALL && !interest.admits(self.cx.store().arena().summary(id)) {
            return (self.shortcuts == Shortcuts::Taken).then_some(id);
        }
        if Cx::PURE { self.memo.get(&self.cx.erase(id)).copied().map(Id::new) } else { None }
    }

    #[inline]
    fn remember(&mut self, id: AnyId, result: Key) {
        if Cx::PURE && self.shortcuts == Shortcuts::Taken {
            self.memo.insert(id, result);
        }
    }

    #[inline]
    fn visit_node<N: Children<Cx>>(
        &mut self,
        id: Id<N>,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E>,
    ) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        let visit = match NodeVisit::enter(self, id, enter)? {
            Entered::Done(result) => return Ok(result),
            Entered::Children(visit) => visit,
        };
        let subject = visit.subject;
        if !N::HAS_CHILDREN {
            return visit.leave(self, subject, leave);
        }
        self.depth += 1;
        let visited = if std::mem::needs_drop::<N>() {
            // A copy of such a node would allocate, or count references.
            let mut siblings = Siblings::of(self.cx.get(subject), &mut self.children);
            while let Some(child) = siblings.next(&self.children) {
                let result = Cx::with_sort(child.sort, VisitChild(self, child.key))?;
                siblings.accept(result, &mut self.children);
            }
            let rebuilt = siblings.rebuild(self.cx.get(subject), &mut self.children);
            rebuilt.map_or(subject, |node| self.cx.add(node))
        } else {
            let mut node = self.cx.get(subject).clone();
            if self.visit_children(&mut node)? { self.cx.add(node) } else { subject }
        };
        self.depth -= 1;
        visit.leave(self, visited, leave)
    }

    /// Reads the list in place for as long as nothing changes, which is usually to its end.
    #[inline]
    fn visit_list<T: Children<Cx>>(
        &mut self,
        id: ListId<T>,
        mut hook: impl SuffixHook<Cx, V, T, E>,
        leave: impl LeaveHook<Cx, V, List<T>, E>,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let list = self.cx.get(id).clone();
        Cx::track(self.visitor, Event::Enter(self.cx.erase(id)));
        self.depth += 1;
        let mut suffix = &*list;
        let visited = loop {
            let first_change = match (hook(self.visitor, self.cx, suffix), suffix.first()) {
                (Action::SkipChildren, _) | (Action::DoChildren, None) => break id,
                (Action::DoChildren, Some(item)) => {
                    let mut item = item.clone();
                    if !self.visit_children(&mut item)? {
                        suffix = &suffix[1..];
                        continue;
                    }
                    Ok(item)
                }
                (action, _) => Err(action),
            };
            let visit = ListVisit::new(id, &list, list.len() - suffix.len());
            break self.edit_list(visit, first_change, hook)?;
        };
        self.depth -= 1;
        node_visit::leave_list(self, id, visited, leave)
    }

    /// Goes on from a changed item, or from an action that may change something.
    #[inline(never)]
    fn edit_list<T: Children<Cx>>(
        &mut self,
        mut visit: ListVisit<Cx, V, T, E>,
        first_change: Result<T, Action<Cx, V, crate::Splice<T>, E>>,
        mut hook: impl SuffixHook<Cx, V, T, E>,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let mut answer = first_change.map(|item| visit.accept(Some(item))).err();
        let mut hook = |visitor: &mut V, cx: &mut Cx, suffix: &[T]| {
            answer.take().unwrap_or_else(|| hook(visitor, cx, suffix))
        };
        while let Some(mut item) = visit.next_item(self, &mut hook)? {
            let changed = self.visit_children(&mut item)?;
            visit.accept(changed.then_some(item));
        }
        visit.finish(self)
    }

    /// Replaces the children of `node` by their results, and says whether any changed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_children(&mut self, node: &mut impl Children<Cx>) -> Result<bool, E> {
        let mut watch = WatchForChange { inner: self, changed: false };
        node.map_children(&mut watch)?;
        Ok(watch.changed)
    }
}

impl<Cx: Dispatch<V, E>, V, E> ChildMap<Cx> for Driver<'_, Cx, V, E> {
    type Stop = E;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call<N>(&mut self, id: Id<N>) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        if let Some(result) = self.shortcut(id) {
            return Ok(result);
        }
        let result = Cx::with_hooks(Cx::SORT, VisitChild(self, id.key))?;
        self.remember(self.cx.erase(id), result);
        Ok(Id::new(result))
    }
}

/// The visit of one child: as a [`SortFn`] it finds the sort, and as a [`HookFn`] the hooks.
struct VisitChild<'d, 'a, Cx, V, E>(&'d mut Driver<'a, Cx, V, E>, Key);

impl<Cx: Dispatch<V, E>, V, E> SortFn<Cx> for VisitChild<'_, '_, Cx, V, E> {
    type Output = Result<Key, E>;

    #[inline]
    fn call<N>(self) -> Result<Key, E>
    where
        Cx: Holds<N>,
    {
        self.0.call(Id::<N>::new(self.1)).map(|id| id.key)
    }
}

impl<'h, Cx: Dispatch<V, E>, V, E> HookFn<'h, Cx, V, E> for VisitChild<'_, '_, Cx, V, E> {
    type Output = Result<Key, E>;

    #[inline]
    fn node<N: Children<Cx>>(
        self,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E>,
    ) -> Result<Key, E>
    where
        Cx: Holds<N>,
    {
        let Self(driver, key) = self;
        if N::HAS_CHILDREN && driver.depth >= RECURSION_LIMIT {
            return deep::visit(driver, AnyId { sort: Cx::SORT, key });
        }
        driver.visit_node(Id::new(key), enter, leave).map(|id| id.key)
    }

    #[inline]
    fn list<T: Children<Cx>>(
        self,
        suffix: impl SuffixHook<Cx, V, T, E>,
        leave: impl LeaveHook<Cx, V, List<T>, E>,
    ) -> Result<Key, E>
    where
        Cx: Holds<List<T>>,
    {
        let Self(driver, key) = self;
        if driver.depth >= RECURSION_LIMIT {
            return deep::visit(driver, AnyId { sort: Cx::SORT, key });
        }
        driver.visit_list(Id::new(key), suffix, leave).map(|id| id.key)
    }
}

struct WatchForChange<'a, F> {
    inner: &'a mut F,
    changed: bool,
}

impl<Cx: crate::Ir, F: ChildMap<Cx>> ChildMap<Cx> for WatchForChange<'_, F> {
    type Stop = F::Stop;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call<N>(&mut self, child: Id<N>) -> Result<Id<N>, F::Stop>
    where
        Cx: Holds<N>,
    {
        let result = self.inner.call(child)?;
        self.changed |= result != child;
        Ok(result)
    }
}

/// Visits `root` again with no shortcuts, and describes how that differs from `result`, which is
/// nothing if the first visit stopped.
pub(crate) fn recheck<Cx: Dispatch<V, E> + Holds<N>, V, N, E>(
    cx: &mut Cx,
    visitor: &mut V,
    root: Id<N>,
    result: Option<&Id<N>>,
) -> Option<String> {
    let (quick, thorough) = match (result, Driver::new(cx, visitor, Shortcuts::Refused).run(root)) {
        (Some(&quick), Ok(thorough)) => (cx.erase(quick), cx.erase(thorough)),
        (None, Err(_)) => return None,
        _ => return Some("only one of the two visits stopped early".to_owned()),
    };
    let changes = diff::changes(cx, quick, thorough, Comparison::EQUAL.without_identity());
    Some(match *changes.first()? {
        Change::Replaced { old, new } => {
            format!("it gave\n{}but without shortcuts\n{}", cx.tree(old), cx.tree(new))
        }
        Change::Removed(id) => format!("only with shortcuts did it give\n{}", cx.tree(id)),
        Change::Inserted(id) => format!("only without shortcuts did it give\n{}", cx.tree(id)),
    })
}

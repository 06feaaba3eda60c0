//! The driver: calls the hooks, obeys their actions, and rebuilds what changed.
//!
//! What an action means is in [`node_visit`] and [`list_visit`], as steps with gaps where children
//! are visited. Real trees are shallow and recursion is the fastest way to fill those gaps, so this
//! file recurses, but only to [`RECURSION_LIMIT`]. It hands anything deeper to [`deep`], which runs
//! the same steps on a stack in the heap.

mod deep;
mod list_visit;
mod node_visit;

use std::marker::PhantomData;

use hashbrown::HashMap;

use self::list_visit::ListVisit;
use self::node_visit::{Entered, NodeVisit};
use crate::{Action, ChildFn, Holds, Id, Ir, List, ListId, Node, Splice};

/// Low enough for a 256 KiB stack in an unoptimised build.
const RECURSION_LIMIT: u32 = 32;

/// A context that knows which hook of the visitor `V` belongs to each sort. Usually derived.
pub trait Dispatch<V, E>: Ir {
    /// Calls `f` with the typed id in `id` and the hook for its sort.
    fn with_hook<'a, F: HookFn<'a, Self, V, E>>(id: Self::AnyId, f: F) -> F::Output
    where
        V: 'a,
        E: 'a;
}

/// A function that is generic in a sort and its hook.
pub trait HookFn<'a, Cx: Ir, V, E> {
    /// Its result.
    type Output;

    /// Calls it for a node.
    fn node<N: Node<Cx> + 'a>(
        self,
        id: Id<N>,
        hook: impl Fn(&mut V, &mut Cx, Id<N>) -> Action<Cx, V, Id<N>, E>,
    ) -> Self::Output
    where
        Cx: Holds<N>;

    /// Calls it for a list.
    fn list<T: Node<Cx> + 'a>(
        self,
        id: ListId<T>,
        hook: impl Fn(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<List<T>>;
}

/// What each node that a pure rewrite has finished became.
pub(crate) type Memo<Cx> = HashMap<<Cx as Ir>::AnyId, <Cx as Ir>::AnyId>;

pub(crate) fn run<Cx: Dispatch<V, E> + Holds<N>, V, N, E>(
    cx: &mut Cx,
    visitor: &mut V,
    mut root: Id<N>,
    memo: Option<Memo<Cx>>,
) -> Result<Id<N>, E> {
    root.children(&mut Driver { cx, visitor, memo, depth: 0, stop: PhantomData::<E> })?;
    Ok(root)
}

struct Driver<'a, Cx: Ir, V, E> {
    cx: &'a mut Cx,
    visitor: &'a mut V,
    memo: Option<Memo<Cx>>,
    depth: u32,
    stop: PhantomData<E>,
}

impl<Cx: Ir, V, E> Driver<'_, Cx, V, E> {
    #[inline]
    fn recall(&self, id: Cx::AnyId) -> Option<Cx::AnyId> {
        self.memo.as_ref()?.get(&id).copied()
    }

    #[inline]
    fn remember(&mut self, id: Cx::AnyId, result: Cx::AnyId) {
        if let Some(memo) = &mut self.memo {
            memo.insert(id, result);
        }
    }
}

impl<Cx: Dispatch<V, E>, V, E> ChildFn<Cx> for Driver<'_, Cx, V, E> {
    type Stop = E;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call(&mut self, id: Cx::AnyId) -> Result<Cx::AnyId, E> {
        if let Some(result) = self.recall(id) {
            return Ok(result);
        }
        if self.depth == RECURSION_LIMIT {
            return deep::visit(self, id);
        }
        self.depth += 1;
        let result = Cx::with_hook(id, &mut *self)?;
        self.depth -= 1;
        self.remember(id, result);
        Ok(result)
    }
}

impl<'a, Cx: Dispatch<V, E>, V, E> HookFn<'a, Cx, V, E> for &mut Driver<'_, Cx, V, E> {
    type Output = Result<Cx::AnyId, E>;

    fn node<N: Node<Cx>>(
        self,
        id: Id<N>,
        hook: impl Fn(&mut V, &mut Cx, Id<N>) -> Action<Cx, V, Id<N>, E>,
    ) -> Self::Output
    where
        Cx: Holds<N>,
    {
        let visit = match NodeVisit::enter(self, id, hook)? {
            Entered::Done(result) => return Ok(Cx::erase(result)),
            Entered::Children(visit) => visit,
        };
        let mut rebuilt = None;
        if N::HAS_CHILDREN {
            let mut node = visit.node(self.cx).clone();
            rebuilt = self.visit_children(&mut node)?.then_some(node);
        }
        visit.leave(self, rebuilt).map(Cx::erase)
    }

    fn list<T: Node<Cx>>(
        self,
        id: ListId<T>,
        hook: impl Fn(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E>,
    ) -> Self::Output
    where
        Cx: Holds<List<T>>,
    {
        let mut visit = ListVisit::new(self.cx, id);
        while let Some(mut item) = visit.next_item(self, &hook)? {
            let changed = self.visit_children(&mut item)?;
            visit.accept(changed.then_some(item));
        }
        visit.finish(self).map(Cx::erase)
    }
}

impl<Cx: Dispatch<V, E>, V, E> Driver<'_, Cx, V, E> {
    /// Replaces the children of `node` by their results, and says whether any changed.
    #[inline]
    fn visit_children(&mut self, node: &mut impl Node<Cx>) -> Result<bool, E> {
        let mut watch = WatchForChange { inner: self, changed: false };
        node.children(&mut watch)?;
        Ok(watch.changed)
    }
}

struct WatchForChange<'a, F> {
    inner: &'a mut F,
    changed: bool,
}

impl<Cx: Ir, F: ChildFn<Cx>> ChildFn<Cx> for WatchForChange<'_, F> {
    type Stop = F::Stop;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call(&mut self, child: Cx::AnyId) -> Result<Cx::AnyId, F::Stop> {
        let result = self.inner.call(child)?;
        self.changed |= result != child;
        Ok(result)
    }
}

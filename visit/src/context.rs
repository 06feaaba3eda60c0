//! The context: the arenas of all the sorts of one IR, and what can be done with them.

use std::convert::Infallible;
use std::fmt::Debug;
use std::hash::Hash;

use crate::driver::{self, Memo};
use crate::{Arena, Dispatch, Id, List, ListId, Node, Walk, compare};

/// The context of an IR. Usually derived.
pub trait Ir: Sized {
    /// An id of any sort: an enum with a variant for each.
    type AnyId: Copy + Eq + Hash + Debug;

    /// Calls `f` with the typed id in `id`.
    fn with_sort<F: SortFn<Self>>(id: Self::AnyId, f: F) -> F::Output;

    /// How many nodes of all sorts are stored, reachable or not.
    fn node_count(&self) -> usize;

    /// Stores a node.
    #[inline]
    fn add<N>(&mut self, node: N) -> Id<N>
    where
        Self: Holds<N>,
    {
        self.store(node)
    }

    /// Stores a list.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>) -> ListId<T>
    where
        Self: Holds<List<T>>,
    {
        self.store(items.into_iter().collect())
    }

    /// Runs a visitor on every occurrence of every node under `root`, and returns the new root.
    fn visit<V, N>(&mut self, visitor: &mut V, root: Id<N>) -> Id<N>
    where
        Self: Holds<N> + Dispatch<V, Infallible>,
    {
        let Ok(root) = self.try_visit(visitor, root);
        root
    }

    /// As [`Ir::visit`], for a visitor that can stop. The old root is intact either way.
    fn try_visit<V, N, E>(&mut self, visitor: &mut V, root: Id<N>) -> Result<Id<N>, E>
    where
        Self: Holds<N> + Dispatch<V, E>,
    {
        driver::run(self, visitor, root, None)
    }

    /// As [`Ir::try_visit`], for a visitor whose answers do not depend on where a node occurs.
    /// A shared node is visited once and its replacement is shared too, so the time is linear in
    /// the distinct nodes.
    fn rewrite<V, N, E>(&mut self, visitor: &mut V, root: Id<N>) -> Result<Id<N>, E>
    where
        Self: Holds<N> + Dispatch<V, E>,
    {
        driver::run(self, visitor, root, Some(Memo::<Self>::new()))
    }

    /// Reads every occurrence of every node under `root`, in the order that a visitor would.
    fn walk<N>(&self, root: Id<N>) -> Walk<'_, Self>
    where
        Self: Holds<N>,
    {
        Walk::new(self, Self::erase(root))
    }

    /// Whether two nodes are equal all the way down. What they share is not entered.
    fn equal<N>(&self, a: Id<N>, b: Id<N>) -> bool
    where
        Self: Holds<N>,
    {
        a == b || compare::equal(self, Self::erase(a), Self::erase(b))
    }
}

/// A context that has the sort `N`.
pub trait Holds<N>: Ir {
    /// The nodes of this sort.
    fn arena(&self) -> &Arena<N>;

    /// Stores a node; called through [`Ir::add`].
    fn store(&mut self, node: N) -> Id<N>;

    /// Forgets the sort of an id.
    fn erase(id: Id<N>) -> Self::AnyId;

    /// The typed id, if `id` is of this sort.
    fn recover(id: Self::AnyId) -> Option<Id<N>>;
}

/// A function that is generic in the sort of the id that it takes.
pub trait SortFn<Cx: Ir> {
    /// Its result.
    type Output;

    /// Calls it.
    fn call<N: Node<Cx>>(self, id: Id<N>) -> Self::Output
    where
        Cx: Holds<N>;
}

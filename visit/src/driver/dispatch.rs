//! How the driver finds the hooks of a visitor.

use crate::{Action, Children, Event, Holds, Id, Interest, Ir, List, Sort, Splice};

/// A context that knows which hooks of the visitor `V` belong to each sort. Usually derived.
pub trait Dispatch<V, E>: Ir {
    /// Whether the visitor's answers depend only on the node, so that a shared one is visited once.
    const PURE: bool = false;

    /// The subtrees that the visitor wants to see.
    #[inline]
    fn interest(_: &V) -> Interest {
        Interest::ALL
    }

    /// Tells the visitor that the driver goes into the children of a node, or has come back.
    #[inline]
    fn track(_: &mut V, _: Event) {}

    /// Calls `f` with the hooks for one sort.
    fn with_hooks<'a, F: HookFn<'a, Self, V, E>>(sort: Sort, f: F) -> F::Output
    where
        V: 'a,
        E: 'a;
}

/// A function that is generic in a sort and its hooks.
pub trait HookFn<'a, Cx: Ir, V, E> {
    /// Its result.
    type Output;

    /// Calls it for a node.
    fn node<N: Children<Cx>>(
        self,
        enter: impl EnterHook<Cx, V, N, E>,
        leave: impl LeaveHook<Cx, V, N, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<N>;

    /// Calls it for a list.
    fn list<T: Children<Cx>>(
        self,
        suffix: impl SuffixHook<Cx, V, T, E> + 'a,
        leave: impl LeaveHook<Cx, V, List<T>, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<List<T>>;
}

macro_rules! hook {
    ($(#[$doc:meta] $name:ident<$node:ident> = $function:path;)*) => {$(
        #[$doc]
        pub trait $name<Cx, V, $node, E>: $function {}

        impl<Cx, V, $node, E, F: $function> $name<Cx, V, $node, E> for F {}
    )*};
}

hook! {
    /// Called on a node, before its children.
    EnterHook<N> = FnOnce(&mut V, &mut Cx, Id<N>) -> Action<Cx, V, Id<N>, E>;
    /// Called on each suffix of a list.
    SuffixHook<T> = FnMut(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E>;
    /// Called on a node or a list whose children were visited.
    LeaveHook<N> = FnOnce(&mut V, &mut Cx, Id<N>) -> Result<Id<N>, E>;
}

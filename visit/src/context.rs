//! The context: the arenas of all the sorts of one IR, and what can be done with them.

use std::convert::Infallible;

use crate::arena::sealed::Store as _;
use crate::compare::Comparison;
use crate::driver::{Driver, Shortcuts};
use crate::fold::FoldUp;
use crate::summary::Trust;
use crate::transform::{Order, transform};
use crate::*;

/// The context of an IR. Usually derived.
///
/// No method can overflow the stack, and none changes a node: every old root stays valid.
///
/// # Panics
/// On an id that is stale or from another context.
pub trait Ir: Sized {
    /// How many sorts it has.
    const SORTS: u32;

    /// Calls `f` for the type of the nodes of one sort.
    fn with_sort<F: SortFn<Self>>(sort: Sort, f: F) -> F::Output;

    /// Stores a node.
    #[inline]
    fn add<N: Children<Self>>(&mut self, node: N) -> Id<N>
    where
        Self: Holds<N>,
    {
        store(self, node, Trust::Unknown)
    }

    /// Stores a list.
    #[inline]
    fn list<T: Children<Self>>(&mut self, items: impl IntoIterator<Item = T>) -> ListId<T>
    where
        Self: Holds<List<T>>,
    {
        self.add(items.into_iter().collect())
    }

    /// Makes room for so many more nodes of sort `N`.
    fn reserve<N>(&mut self, nodes: usize)
    where
        Self: Holds<N>,
    {
        self.store_mut().arena_mut().reserve(nodes);
    }

    /// The id of a hash-consed node, if it is stored.
    fn find<N>(&self, node: &N) -> Option<Id<N>>
    where
        Self: Holds<N>,
    {
        self.store().search(node).ok()
    }

    /// The node that `id` names, as `cx[id]` gives it.
    #[inline]
    #[track_caller]
    fn get<N>(&self, id: Id<N>) -> &N
    where
        Self: Holds<N>,
    {
        self.store().arena().get(id)
    }

    /// Forgets the sort of an id.
    #[inline]
    fn erase<N>(&self, id: Id<N>) -> AnyId
    where
        Self: Holds<N>,
    {
        AnyId::of::<Self, N>(id)
    }

    /// The typed id, if `id` is of the sort `N`.
    #[inline]
    fn downcast<N>(&self, id: AnyId) -> Option<Id<N>>
    where
        Self: Holds<N>,
    {
        id.typed::<Self, N>()
    }

    /// Runs a visitor on the tree under `root`, and returns the new root.
    fn visit<V, N>(&mut self, visitor: &mut V, root: Id<N>) -> Id<N>
    where
        Self: Holds<N> + Dispatch<V, Infallible>,
    {
        let Ok(root) = self.try_visit(visitor, root);
        root
    }

    /// As [`Ir::visit`], for a visitor that can stop with a value or an error.
    fn try_visit<V, N, E>(&mut self, visitor: &mut V, root: Id<N>) -> Result<Id<N>, E>
    where
        Self: Holds<N> + Dispatch<V, E>,
    {
        Driver::new(self, visitor, Shortcuts::Taken).run(root)
    }

    /// The checking mode: as [`Ir::try_visit`], but a copy of the visitor then sees every
    /// occurrence of every node, whatever it declares of its interest and purity.
    ///
    /// # Panics
    /// If the results differ, with the places where they do.
    fn visit_checked<V: Clone, N, E>(&mut self, visitor: &mut V, root: Id<N>) -> Result<Id<N>, E>
    where
        Self: Holds<N> + Dispatch<V, E>,
    {
        let mut copy = visitor.clone();
        let result = self.try_visit(visitor, root);
        if let Some(difference) = driver::recheck(self, &mut copy, root, result.as_ref().ok()) {
            panic!("the visitor's interest or purity is wrong: {difference}");
        }
        result
    }

    /// Replaces each distinct node of sort `M` by what `f` makes of it, children first.
    fn transform_up<M, N>(
        &mut self,
        root: Id<N>,
        mut f: impl FnMut(&mut Self, Id<M>) -> Id<M>,
    ) -> Id<N>
    where
        Self: Holds<M> + Holds<N>,
    {
        let Ok(root) = self.try_transform_up(root, |cx, id| Ok::<_, Infallible>(f(cx, id)));
        root
    }

    /// Replaces each distinct node of sort `M` by what `f` makes of it, and then goes on with the
    /// children of that.
    fn transform_down<M, N>(
        &mut self,
        root: Id<N>,
        mut f: impl FnMut(&mut Self, Id<M>) -> Id<M>,
    ) -> Id<N>
    where
        Self: Holds<M> + Holds<N>,
    {
        let Ok(root) = self.try_transform_down(root, |cx, id| Ok::<_, Infallible>(f(cx, id)));
        root
    }

    /// As [`Ir::transform_up`], until `f` fails.
    fn try_transform_up<M, N, E>(
        &mut self,
        root: Id<N>,
        f: impl FnMut(&mut Self, Id<M>) -> Result<Id<M>, E>,
    ) -> Result<Id<N>, E>
    where
        Self: Holds<M> + Holds<N>,
    {
        transform(self, root, Order::BottomUp, f)
    }

    /// As [`Ir::transform_down`], until `f` fails.
    fn try_transform_down<M, N, E>(
        &mut self,
        root: Id<N>,
        f: impl FnMut(&mut Self, Id<M>) -> Result<Id<M>, E>,
    ) -> Result<Id<N>, E>
    where
        Self: Holds<M> + Holds<N>,
    {
        transform(self, root, Order::TopDown, f)
    }

    /// An interest in the subtrees that hold `id`. It is narrow if that node or one under it is
    /// [tracked](Node::TRACKED), and right in any case.
    fn containing<N>(&self, id: Id<N>) -> Interest
    where
        Self: Holds<N>,
    {
        Interest::holders_of(self.summary(id))
    }

    /// False if nothing under `root` is of this interest, in constant time.
    #[inline]
    fn may_hold<N>(&self, root: Id<N>, interest: Interest) -> bool
    where
        Self: Holds<N>,
    {
        interest.admits(self.summary(root))
    }

    #[doc(hidden)]
    #[inline]
    fn summary<N>(&self, id: Id<N>) -> Summary
    where
        Self: Holds<N>,
    {
        self.get(id);
        self.store().arena().summary(id)
    }

    /// Reads every occurrence of every node under `root`, in the order that a visitor would.
    fn walk<N>(&self, root: Id<N>) -> Walk<'_, Self>
    where
        Self: Holds<N>,
    {
        Walk::new(self, self.erase(root))
    }

    /// The children of a node, left to right.
    fn children(&self, id: AnyId) -> Vec<AnyId> {
        let mut children = Vec::new();
        erased::push_children(id, self, &mut children);
        children
    }

    /// A [`Fold`] that passes nothing down: `f` makes a node's result from those of its children.
    fn fold_up<I: FoldId<Self>, T, E>(
        &self,
        root: I,
        mut f: impl FnMut(I, Folded<'_, T>) -> Result<T, E>,
    ) -> Result<T, E> {
        FoldUp::new(self, |_: &mut &Self, id, parts: Folded<'_, _>| f(id, parts)).fold(root, ())
    }

    /// As [`Ir::fold_up`], for results that are made in this context, such as types.
    fn fold_up_mut<I: FoldId<Self>, T, E>(
        &mut self,
        root: I,
        mut f: impl FnMut(&mut Self, I, Folded<'_, T>) -> Result<T, E>,
    ) -> Result<T, E> {
        FoldUp::new(self, |cx: &mut &mut Self, id, parts: Folded<'_, _>| f(cx, id, parts))
            .fold(root, ())
    }

    /// Whether two nodes are equal all the way down. What they share is not entered.
    #[inline]
    fn equal<N>(&self, a: Id<N>, b: Id<N>) -> bool
    where
        Self: Holds<N>,
    {
        Comparison::EQUAL.holds(self, a, b)
    }

    /// As [`Ir::equal`], apart from side data. This is what a fixpoint asks.
    #[inline]
    fn equivalent<N>(&self, a: Id<N>, b: Id<N>) -> bool
    where
        Self: Holds<N>,
    {
        Comparison::EQUIVALENT.holds(self, a, b)
    }

    /// The outermost places where two versions differ, left to right and apart from side data. What
    /// they share is not entered, and a change that occurs in several places is given once.
    fn diff<N>(&self, old: Id<N>, new: Id<N>) -> Vec<Change>
    where
        Self: Holds<N>,
    {
        _ = (self.get(old), self.get(new));
        diff::changes(self, self.erase(old), self.erase(new), Comparison::EQUIVALENT)
    }

    /// Shows a node and all under it, one to a line. The id may be typed or not.
    fn tree(&self, root: impl FoldId<Self>) -> Tree<'_, Self> {
        Tree { cx: self, root: root.erased() }
    }

    /// The line that [`Ir::tree`] has for a node: its `Debug` form with `_` for each child.
    fn label(&self, id: AnyId) -> String {
        std::fmt::from_fn(|f| erased::write_label(id, self, f)).to_string()
    }

    /// Stores an ordinary tree, reading what it shares once for each occurrence. See [`Mirror`].
    fn import<N: Mirror<Context = Self>>(&mut self, tree: &N::Tree) -> Id<N>
    where
        Self: Holds<N>,
    {
        mirror::import(self, tree)
    }

    /// Makes an ordinary tree, in which a shared node is repeated. See [`Mirror`].
    fn export<N: Mirror<Context = Self>>(&self, root: Id<N>) -> N::Tree
    where
        Self: Holds<N>,
    {
        mirror::export(self, root)
    }

    /// Keeps a node, and all under it, from [`Ir::collect_garbage`] while the handle lives.
    fn root<N>(&mut self, id: Id<N>) -> Root<N>
    where
        Self: Holds<N>,
    {
        self.get(id);
        self.store_mut().arena_mut().roots.hold(id)
    }

    /// Frees every node that no [`Root`] reaches, and says how many. Their ids become stale.
    fn collect_garbage(&mut self) -> usize {
        collect::collect(self, &collect::Watermark::default())
    }

    /// How many nodes of all sorts are stored, reachable or not.
    fn node_count(&self) -> usize {
        collect::census(self).map(|sort| sort.nodes).sum()
    }
}

#[inline]
pub(crate) fn store<Cx: Holds<N>, N: Children<Cx>>(cx: &mut Cx, node: N, children: Trust) -> Id<N> {
    cx.store().search(&node).unwrap_or_else(|vacancy| {
        let below = Summary::of(cx, &node, children);
        let below = if <Cx as Holds<N>>::Store::CONSES { below } else { below.loose() };
        cx.store_mut().insert(node, below, vacancy)
    })
}

/// Stores a node whose children a traversal has just seen. Out of line, since most nodes that a
/// traversal sees do not change.
#[inline(never)]
pub(crate) fn store_rebuilt<Cx: Holds<N>, N: Children<Cx>>(cx: &mut Cx, node: N) -> Id<N> {
    store(cx, node, Trust::Alive)
}

/// A context that has the sort `N`.
#[diagnostic::on_unimplemented(
    message = "the context `{Self}` has no sort `{N}`",
    note = "give `{Self}` a field of type `Arena<{N}>` or `Interner<{N}>`"
)]
pub trait Holds<N>: Ir {
    /// Its position, below [`Ir::SORTS`].
    const SORT: Sort;

    /// Whether `N` is a [`List`].
    const IS_LIST: bool = false;

    /// The type of its field.
    type Store: Store<N>;

    /// Its field.
    fn store(&self) -> &Self::Store;

    /// Its field.
    fn store_mut(&mut self) -> &mut Self::Store;
}

/// A function that is generic in a sort.
pub trait SortFn<Cx: Ir> {
    /// Its result.
    type Output;

    /// Calls it.
    fn call<N: Children<Cx>>(self) -> Self::Output
    where
        Cx: Holds<N>;
}

/// A context for each of whose sorts `F` is a [`PerSort`]. That lets `F` ask more of the nodes than
/// a [`SortFn`] can. Derived with [`Ir`].
pub trait EachSort<F>: Ir {
    /// Calls `f` for one sort.
    fn with_own_sort(&mut self, sort: Sort, f: &mut F);
}

/// A function that is defined for the sort `N`.
pub trait PerSort<Cx, N> {
    /// Calls it.
    fn call(&mut self, cx: &mut Cx);
}

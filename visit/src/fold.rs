//! Folds: a value goes down the tree, and a result of any type comes back up.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Deref;
use std::vec::Drain;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::erased::{check_alive, is_list, push_children};
use crate::{AnyId, Holds, Id, Ir};

/// A computation over a tree, such as inferring types or lowering to another IR. It holds
/// its context, by `&mut` if it makes nodes there.
pub trait Fold<Cx: Ir>: Sized {
    /// Which nodes it folds: those of one sort, or all.
    type Id: FoldId<Cx>;
    /// What a node inherits from its parent.
    type Down: Clone;
    /// The result for a node.
    type Up;
    /// What ends the fold early.
    type Error;

    /// The context of the tree.
    fn context(&self) -> &Cx;

    /// What the next child of `parent` inherits. `earlier` has the results of the children before
    /// it, so that the body of a `let` can learn the type of its value.
    #[allow(unused_variables)]
    fn down(
        &mut self,
        parent: Self::Id,
        down: &Self::Down,
        earlier: &[Self::Up],
    ) -> Result<Self::Down, Self::Error> {
        Ok(down.clone())
    }

    /// The result for a node, from those of its children.
    fn up(
        &mut self,
        id: Self::Id,
        down: &Self::Down,
        children: Folded<'_, Self::Up>,
    ) -> Result<Self::Up, Self::Error>;

    /// Passes `down` towards the leaves, and returns what comes back up. Every occurrence of a node
    /// is folded; a [`Cache`] folds a shared one once.
    fn fold(&mut self, root: Self::Id, down: Self::Down) -> Result<Self::Up, Self::Error> {
        Stacks::default().run(self, &mut Uncached, root, down)
    }
}

/// The results of a node's children, left to right: a slice to read, or an iterator to take them.
pub struct Folded<'a, T>(Drain<'a, T>);

impl<T> Deref for Folded<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<'a, T> IntoIterator for Folded<'a, T> {
    type Item = T;
    type IntoIter = Drain<'a, T>;

    fn into_iter(self) -> Drain<'a, T> {
        self.0
    }
}

/// The ids that a fold sees. With [`AnyId`], it folds every node. With an [`Id`], the children of a
/// node are those of the same sort, in its fields and its lists; other sorts are not entered.
pub trait FoldId<Cx>: Copy {
    /// This kind of id for the node, if the fold sees it.
    fn select(id: AnyId) -> Option<Self>;

    /// The same node, whatever its sort.
    fn erased(self) -> AnyId;
}

impl<Cx> FoldId<Cx> for AnyId {
    fn select(id: AnyId) -> Option<Self> {
        Some(id)
    }

    fn erased(self) -> AnyId {
        self
    }
}

impl<Cx: Holds<N>, N> FoldId<Cx> for Id<N> {
    fn select(id: AnyId) -> Option<Self> {
        id.typed::<Cx, N>()
    }

    fn erased(self) -> AnyId {
        AnyId::of::<Cx, N>(self)
    }
}

/// Remembers the results of one fold, by node and by what that node inherited. A changed node has a
/// new id, so nothing here goes out of date, and a guard may ask again and again.
#[derive(Clone, Debug)]
pub struct Cache<Up, Down = ()> {
    known: Known<Up, Down>,
    stacks: Stacks<Up>,
}

type Known<Up, Down> = IndexMap<(AnyId, Down), Up, DefaultHashBuilder>;

impl<Up, Down> Default for Cache<Up, Down> {
    fn default() -> Self {
        let known = Known::with_capacity_and_hasher(28, DefaultHashBuilder::default());
        Self { known, stacks: Stacks::default() }
    }
}

impl<Up: Clone, Down: Clone + Eq + Hash> Cache<Up, Down> {
    /// As [`Fold::fold`], entering only what it has not seen.
    #[inline]
    pub fn fold<Cx: Ir, F: Fold<Cx, Up = Up, Down = Down>>(
        &mut self,
        fold: &mut F,
        root: F::Id,
        down: Down,
    ) -> Result<&Up, F::Error> {
        let key = (root.erased(), down);
        check_alive(key.0, fold.context());
        let index = match self.known.get_index_of(&key) {
            Some(index) => index,
            None => {
                let up = self.stacks.run(fold, &mut self.known, root, key.1.clone())?;
                self.known.insert_full(key, up).0
            }
        };
        Ok(&self.known[index])
    }
}

impl<Up: Clone> Cache<Up> {
    /// As [`Ir::fold_up`], entering only what it has not seen.
    #[inline]
    pub fn fold_up<Cx: Ir, I: FoldId<Cx>, E>(
        &mut self,
        cx: &Cx,
        root: I,
        mut f: impl FnMut(I, Folded<'_, Up>) -> Result<Up, E>,
    ) -> Result<&Up, E> {
        self.fold(
            &mut FoldUp::new(cx, |_: &mut &Cx, id, parts: Folded<'_, _>| f(id, parts)),
            root,
            (),
        )
    }

    /// As [`Ir::fold_up_mut`], entering only what it has not seen.
    #[inline]
    pub fn fold_up_mut<Cx: Ir, I: FoldId<Cx>, E>(
        &mut self,
        cx: &mut Cx,
        root: I,
        mut f: impl FnMut(&mut Cx, I, Folded<'_, Up>) -> Result<Up, E>,
    ) -> Result<&Up, E> {
        let f = |cx: &mut &mut Cx, id, parts: Folded<'_, _>| f(cx, id, parts);
        self.fold(&mut FoldUp::new(cx, f), root, ())
    }
}

trait Memory<Up, Down> {
    fn recall(&self, _: AnyId, _: &Down) -> Option<Up> {
        None
    }

    fn remember(&mut self, _: AnyId, _: Down, _: &Up) {}
}

struct Uncached;

impl<Up, Down> Memory<Up, Down> for Uncached {}

impl<Up: Clone, Down: Clone + Eq + Hash> Memory<Up, Down> for Known<Up, Down> {
    fn recall(&self, id: AnyId, down: &Down) -> Option<Up> {
        self.get(&(id, down.clone())).cloned()
    }

    fn remember(&mut self, id: AnyId, down: Down, up: &Up) {
        self.insert((id, down), up.clone());
    }
}

/// A node whose children are being folded.
struct Frame<I, Down> {
    id: I,
    down: Down,
    /// Where its children start among those that wait, and their results among the results.
    waiting: usize,
    results: usize,
}

/// A cache keeps these from one fold to the next, since most of its folds are tiny.
#[derive(Clone, Debug)]
struct Stacks<Up> {
    waiting: Vec<AnyId>,
    results: Vec<Up>,
}

impl<Up> Default for Stacks<Up> {
    fn default() -> Self {
        Self { waiting: Vec::new(), results: Vec::new() }
    }
}

impl<Up> Stacks<Up> {
    fn run<Cx: Ir, F: Fold<Cx, Up = Up>>(
        &mut self,
        fold: &mut F,
        memory: &mut impl Memory<Up, F::Down>,
        root: F::Id,
        down: F::Down,
    ) -> Result<Up, F::Error> {
        let Self { waiting, results } = self;
        // A fold that failed has left its own behind.
        waiting.clear();
        results.clear();
        let mut open = SmallVec::<[_; 8]>::new();
        let mut frame = Frame { id: root, down, waiting: 0, results: 0 };
        queue_children(fold.context(), root.erased(), waiting);
        loop {
            let Some(child) = (waiting.len() > frame.waiting).then(|| waiting.pop()).flatten()
            else {
                let up = fold.up(frame.id, &frame.down, Folded(results.drain(frame.results..)))?;
                let Some(parent) = open.pop() else { return Ok(up) };
                memory.remember(frame.id.erased(), frame.down, &up);
                results.push(up);
                frame = parent;
                continue;
            };
            if let Some(id) = F::Id::select(child) {
                let down = fold.down(frame.id, &frame.down, &results[frame.results..])?;
                if let Some(known) = memory.recall(child, &down) {
                    results.push(known);
                    continue;
                }
                let inner = Frame { id, down, waiting: waiting.len(), results: results.len() };
                open.push(std::mem::replace(&mut frame, inner));
            } else if !is_list(child, fold.context()) {
                continue;
            }
            queue_children(fold.context(), child, waiting);
        }
    }
}

#[inline]
fn queue_children(cx: &impl Ir, id: AnyId, waiting: &mut Vec<AnyId>) {
    let first = waiting.len();
    push_children(id, cx, waiting);
    waiting[first..].reverse();
}

/// A closure as a [`Fold`]. `C` is a reference to the context.
pub(crate) struct FoldUp<C, F, I, T>(C, F, PhantomData<fn(I) -> T>);

impl<C, F, I, T> FoldUp<C, F, I, T> {
    pub(crate) fn new(cx: C, f: F) -> Self {
        Self(cx, f, PhantomData)
    }
}

impl<Cx: Ir, C: Deref<Target = Cx>, I: FoldId<Cx>, T, E, F> Fold<Cx> for FoldUp<C, F, I, T>
where
    F: FnMut(&mut C, I, Folded<'_, T>) -> Result<T, E>,
{
    type Id = I;
    type Down = ();
    type Up = T;
    type Error = E;

    fn context(&self) -> &Cx {
        &self.0
    }

    fn up(&mut self, id: I, (): &(), children: Folded<'_, T>) -> Result<T, E> {
        self.1(&mut self.0, id, children)
    }
}

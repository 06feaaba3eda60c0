//! Import from, and export to, an ordinary tree of `Box`es and `Vec`s.
//!
//! A conversion recurses while it is shallow. Below that, each node is converted twice: the first
//! time its children are missing and only get queued, and the second time they are ready.

use std::any::Any;
use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::driver::RECURSION_LIMIT;
use crate::{Children, Holds, Id, Ir, List, ListId};

/// A node that corresponds to an ordinary type. Usually derived, with [`Convert`].
pub trait Mirror: Children<Self::Context> + Convert<Self::Context, Self::Tree> {
    /// The IR that it belongs to.
    type Context: Ir;
    /// The ordinary type.
    type Tree: 'static;
}

/// A node or a field, and its counterpart `T` in an ordinary tree.
///
/// Either method gives nothing if the conversion of a field did, and is then called again. So it
/// must try every field before it gives up, in the same order each time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not correspond to `{T}`",
    label = "an `Id` stands for a node or a pointer to one, and a `ListId` for a `Vec`"
)]
pub trait Convert<Cx: Ir, T>: Sized {
    /// From the tree.
    fn import<'t>(tree: &'t T, importer: &mut Importer<'t, Cx>) -> Option<Self>;

    /// To the tree.
    fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<T>;
}

/// The state of [`Ir::import`].
pub type Importer<'t, Cx> = Converter<'t, &'t mut Cx>;

/// The state of [`Ir::export`].
pub type Exporter<'t, Cx> = Converter<'t, &'t Cx>;

/// The state of a conversion.
pub struct Converter<'t, C> {
    cx: C,
    mode: Mode<'t, C>,
}

enum Mode<'t, C> {
    Recursing { depth: u32 },
    Queueing(Vec<Job<'t, C>>),
    Building(std::vec::IntoIter<Box<dyn Any>>),
}

type Job<'t, C> = Box<dyn Fn(&mut Converter<'t, C>) -> Option<Box<dyn Any>> + 't>;

pub(crate) fn import<Cx: Holds<N>, N: Mirror<Context = Cx>>(cx: &mut Cx, tree: &N::Tree) -> Id<N> {
    whole(Id::import(tree, &mut Converter { cx, mode: Mode::Recursing { depth: 0 } }))
}

pub(crate) fn export<Cx: Holds<N>, N: Mirror<Context = Cx>>(cx: &Cx, root: Id<N>) -> N::Tree {
    whole(root.export(&mut Converter { cx, mode: Mode::Recursing { depth: 0 } }))
}

fn whole<T>(result: Option<T>) -> T {
    result.expect("an implementation of `Convert` gave up although all its fields were ready")
}

impl<'t, C> Converter<'t, C> {
    #[inline]
    fn child<T: 'static>(&mut self, convert: impl Fn(&mut Self) -> Option<T> + 't) -> Option<T> {
        match self.mode {
            Mode::Recursing { depth } if depth < RECURSION_LIMIT => {
                self.mode = Mode::Recursing { depth: depth + 1 };
                let result = convert(self);
                self.mode = Mode::Recursing { depth };
                result
            }
            _ => {
                let job = move |this: &mut Self| Some(Box::new(convert(this)?) as Box<dyn Any>);
                self.deep_child(Box::new(job))?.downcast().ok().map(|child| *child)
            }
        }
    }

    #[cold]
    fn deep_child(&mut self, job: Job<'t, C>) -> Option<Box<dyn Any>> {
        match &mut self.mode {
            Mode::Queueing(jobs) => {
                jobs.push(job);
                None
            }
            Mode::Building(ready) => ready.next(),
            &mut Mode::Recursing { depth } => {
                let result = self.iterate(job);
                self.mode = Mode::Recursing { depth };
                result
            }
        }
    }

    fn iterate(&mut self, root: Job<'t, C>) -> Option<Box<dyn Any>> {
        // A job that waits has the position at which the results of its children start.
        let (mut jobs, mut results) = (vec![(root, None)], Vec::new());
        while let Some((job, first_result)) = jobs.pop() {
            self.mode = match first_result {
                None => Mode::Queueing(Vec::new()),
                Some(first) => {
                    Mode::Building(results.drain(first..).collect::<Vec<_>>().into_iter())
                }
            };
            match (job(self), &mut self.mode) {
                (Some(result), _) => results.push(result),
                (None, Mode::Queueing(children)) => {
                    jobs.push((job, Some(results.len())));
                    jobs.extend(children.drain(..).rev().map(|child| (child, None)));
                }
                (None, _) => return None,
            }
        }
        results.pop()
    }
}

/// `T` is the tree type itself, or a `Box`, `Rc` or `Arc` of it.
impl<Cx: Holds<N>, N: Mirror<Context = Cx>, T: Borrow<N::Tree> + From<N::Tree>> Convert<Cx, T>
    for Id<N>
{
    #[inline]
    fn import<'t>(tree: &'t T, importer: &mut Importer<'t, Cx>) -> Option<Self> {
        let tree: &N::Tree = tree.borrow();
        importer.child(move |importer| N::import(tree, importer).map(|node| importer.cx.add(node)))
    }

    #[inline]
    fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<T> {
        let node = exporter.cx.get(*self);
        exporter.child(move |exporter| node.export(exporter)).map(T::from)
    }
}

impl<Cx: Holds<List<I>>, I: Children<Cx> + Convert<Cx, T>, T> Convert<Cx, Vec<T>> for ListId<I> {
    fn import<'t>(tree: &'t Vec<T>, importer: &mut Importer<'t, Cx>) -> Option<Self> {
        <Vec<I>>::import(tree, importer).map(|items| importer.cx.list(items))
    }

    fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<Vec<T>> {
        all(exporter.cx.get(*self).iter().map(|item| item.export(exporter)))
    }
}

/// As `collect` into an `Option`, but it does not stop at the first that is missing.
fn all<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let length = items.len();
    let mut present = Vec::with_capacity(length);
    present.extend(items.flatten());
    (present.len() == length).then_some(present)
}

macro_rules! sequences {
    ($([$($generics:tt)*] $own:ty, $tree:ty;)*) => {$(
        impl<Cx: Ir, I: Convert<Cx, T>, T, $($generics)*> Convert<Cx, $tree> for $own {
            fn import<'t>(tree: &'t $tree, importer: &mut Importer<'t, Cx>) -> Option<Self> {
                all(tree.iter().map(|item| I::import(item, importer)))?.try_into().ok()
            }

            fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<$tree> {
                all(self.iter().map(|item| item.export(exporter)))?.try_into().ok()
            }
        }
    )*};
}

sequences! {
    [] Vec<I>, Vec<T>;
    [] Box<[I]>, Box<[T]>;
    [const LENGTH: usize] [I; LENGTH], [T; LENGTH];
    [const LENGTH: usize] SmallVec<[I; LENGTH]>, Vec<T>;
}

impl<Cx: Ir, I: Convert<Cx, T>, T> Convert<Cx, Option<T>> for Option<I> {
    fn import<'t>(tree: &'t Option<T>, importer: &mut Importer<'t, Cx>) -> Option<Self> {
        tree.as_ref().map_or(Some(None), |item| I::import(item, importer).map(Some))
    }

    fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<Option<T>> {
        self.as_ref().map_or(Some(None), |item| item.export(exporter).map(Some))
    }
}

impl<Cx: Ir, I: Convert<Cx, T>, T> Convert<Cx, Box<T>> for Box<I> {
    fn import<'t>(tree: &'t Box<T>, importer: &mut Importer<'t, Cx>) -> Option<Self> {
        I::import(tree, importer).map(Box::new)
    }

    fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<Box<T>> {
        (**self).export(exporter).map(Box::new)
    }
}

macro_rules! maps {
    ($($map:ident<K: $($key:path),* $(; $hasher:ident)?>),*) => {$(
        impl<Cx: Ir, K: Clone $(+ $key)*, I: Convert<Cx, T>, T $(, $hasher: BuildHasher + Default)?>
            Convert<Cx, $map<K, T $(, $hasher)?>> for $map<K, I $(, $hasher)?>
        {
            fn import<'t>(
                tree: &'t $map<K, T $(, $hasher)?>,
                importer: &mut Importer<'t, Cx>,
            ) -> Option<Self> {
                let values = all(tree.values().map(|value| I::import(value, importer)))?;
                Some(tree.keys().cloned().zip(values).collect())
            }

            fn export<'t>(
                &'t self,
                exporter: &mut Exporter<'t, Cx>,
            ) -> Option<$map<K, T $(, $hasher)?>> {
                let values = all(self.values().map(|value| value.export(exporter)))?;
                Some(self.keys().cloned().zip(values).collect())
            }
        }
    )*};
}

maps!(BTreeMap<K: Ord>, HashMap<K: Eq, Hash; S>, IndexMap<K: Eq, Hash; S>);

macro_rules! tuples {
    ($(($($own:ident $tree:ident $index:tt),*))*) => {$(
        impl<Cx: Ir, $($own: Convert<Cx, $tree>, $tree),*> Convert<Cx, ($($tree,)*)> for ($($own,)*) {
            fn import<'t>(tree: &'t ($($tree,)*), importer: &mut Importer<'t, Cx>) -> Option<Self> {
                let parts = ($($own::import(&tree.$index, importer),)*);
                Some(($(parts.$index?,)*))
            }

            fn export<'t>(&'t self, exporter: &mut Exporter<'t, Cx>) -> Option<($($tree,)*)> {
                let parts = ($(self.$index.export(exporter),)*);
                Some(($(parts.$index?,)*))
            }
        }
    )*};
}

tuples!((A W 0, B X 1) (A W 0, B X 1, C Y 2) (A W 0, B X 1, C Y 2, D Z 3) (A V 0, B W 1, C X 2, D Y 3, E Z 4));

macro_rules! leaves {
    ($($ty:ty),*) => {$(
        impl<Cx: Ir> Convert<Cx, Self> for $ty {
            #[inline]
            fn import(tree: &Self, _: &mut Importer<'_, Cx>) -> Option<Self> {
                Some(tree.clone())
            }

            #[inline]
            fn export(&self, _: &mut Exporter<'_, Cx>) -> Option<Self> {
                Some(self.clone())
            }
        }
    )*};
}

leaves!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
leaves!((), bool, char, &'static str, String, Box<str>, Arc<str>, Range<u32>, Range<usize>);

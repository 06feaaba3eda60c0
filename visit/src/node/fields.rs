//! The types that a field may have without a mark.

use std::collections::{BTreeMap, HashMap};
use std::convert::identity as as_stored;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use smallvec::{Array, SmallVec};

use crate::{ChildFn, ChildMap, Children, Flags, Holds, Id, Ir, Likeness, List, Node};

impl<N: 'static> Node for Id<N> {
    const IS_ALWAYS_A_CHILD: bool = true;

    #[inline]
    fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
        likeness != Likeness::Identical || self == other
    }

    #[inline]
    fn digest<H: Hasher>(&self, state: &mut H) {
        self.hash(state);
    }
}

// Inlining lets the compiler cancel the dispatch on the sort.
impl<Cx: Holds<N>, N: 'static> Children<Cx> for Id<N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn for_each_child<F: ChildFn<Cx>>(&self, f: &mut F) {
        f.call(*self);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn map_children<F: ChildMap<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        *self = f.call(*self)?;
        Ok(())
    }
}

/// Types without children, which compare and hash as `$key` does.
macro_rules! leaves {
    (|$leaf:ident| $key:expr; $($ty:ty),*) => {$(
        impl Node for $ty {
            const HAS_CHILDREN: bool = false;

            #[inline]
            fn is_like(&self, other: &Self, _: Likeness) -> bool {
                let (own, $leaf) = ({ let $leaf = self; $key }, other);
                own == $key
            }

            #[inline]
            fn digest<H: Hasher>(&self, state: &mut H) {
                let $leaf = self;
                $key.hash(state);
            }
        }

        impl<Cx: Ir> Children<Cx> for $ty {
            #[inline]
            fn for_each_child<F: ChildFn<Cx>>(&self, _: &mut F) {}

            #[inline]
            fn map_children<F: ChildMap<Cx>>(&mut self, _: &mut F) -> Result<(), F::Stop> {
                Ok(())
            }
        }
    )*};
}

leaves!(|leaf| leaf; u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
leaves!(|leaf| leaf; (), bool, char, &'static str, String, Box<str>, Arc<str>);
leaves!(|leaf| leaf; Range<u32>, Range<usize>);
// By their bits, so that a NaN is itself and the two zeros stay apart.
leaves!(|float| float.to_bits(); f32, f64);

/// Containers of parts. `$parts` borrows them in order, and `$parts_mut` lends those that may hold
/// children.
macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty, $part:ty, |$it:ident| $parts:expr, $parts_mut:expr;)*) => {$(
        impl<$($generics)*> Node for $ty where $part: Node {
            const HAS_CHILDREN: bool = <$part>::HAS_CHILDREN;
            const ITEMS_ARE_IDS: bool = <$part>::IS_ALWAYS_A_CHILD;

            #[inline]
            fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
                let (own, $it) = ({ let $it = self; $parts }, other);
                let others = $parts;
                own.len() == others.len() && own.zip(others).all(|(a, b)| a.is_like(b, likeness))
            }

            #[inline]
            fn digest<H: Hasher>(&self, state: &mut H) {
                let $it = self;
                state.write_u32($parts.len() as u32);
                $parts.for_each(|part| part.digest(state));
            }

            #[inline]
            fn flags(&self) -> Flags {
                let $it = self;
                $parts.fold(Flags::NONE, |flags, part| flags | part.flags())
            }
        }

        impl<Cx: Ir, $($generics)*> Children<Cx> for $ty where $part: Children<Cx> {
            #[inline]
            fn for_each_child<F: ChildFn<Cx>>(&self, f: &mut F) {
                let $it = self;
                $parts.for_each(|part| part.for_each_child(f));
            }

            #[inline]
            fn map_children<F: ChildMap<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
                let $it = self;
                $parts_mut.try_for_each(|part| part.map_children(f))
            }
        }
    )*};
}

containers! {
    [T] Option<T>, T, |it| it.iter(), it.iter_mut();
    [T] Box<T>, T, |it| std::iter::once(&**it), std::iter::once(&mut **it);
    [T] Vec<T>, T, |it| it.iter(), it.iter_mut();
    [T] Box<[T]>, T, |it| it.iter(), it.iter_mut();
    [T] List<T>, T, |it| it.iter(), it.make_mut().iter_mut();
    [T, const LENGTH: usize] [T; LENGTH], T, |it| it.iter(), it.iter_mut();
    [A: Array + 'static] SmallVec<A>, A::Item, |it| it.iter(), it.iter_mut();
}

/// Maps, whose values may hold children. `$order` puts the entries in a fixed order.
macro_rules! maps {
    ($([$($generics:tt)*] $ty:ty, $order:ident;)*) => {$(
        impl<V: Node, $($generics)*> Node for $ty {
            const HAS_CHILDREN: bool = {
                assert!(!K::HAS_CHILDREN, "a map's keys cannot be children; use a `Vec` of pairs");
                V::HAS_CHILDREN
            };

            fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
                self.len() == other.len()
                    && $order(self.iter()).zip($order(other.iter())).all(|(a, b)| {
                        a.0.is_like(b.0, likeness) && a.1.is_like(b.1, likeness)
                    })
            }

            fn digest<H: Hasher>(&self, state: &mut H) {
                for (key, value) in $order(self.iter()) {
                    key.digest(state);
                    value.digest(state);
                }
            }

            fn flags(&self) -> Flags {
                self.values().fold(Flags::NONE, |flags, value| flags | value.flags())
            }
        }

        impl<Cx: Ir, V: Children<Cx>, $($generics)*> Children<Cx> for $ty {
            fn for_each_child<F: ChildFn<Cx>>(&self, f: &mut F) {
                if Self::HAS_CHILDREN {
                    $order(self.iter()).for_each(|(_, value)| value.for_each_child(f));
                }
            }

            fn map_children<F: ChildMap<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
                $order(self.iter_mut()).try_for_each(|(_, value)| value.map_children(f))
            }
        }
    )*};
}

maps! {
    [K: Node] BTreeMap<K, V>, as_stored;
    [K: Node, S: Clone + 'static] IndexMap<K, V, S>, as_stored;
    [K: Node + Ord, S: Clone + BuildHasher + 'static] HashMap<K, V, S>, by_key;
}

pub(crate) fn by_key<K: Ord, V>(
    entries: impl Iterator<Item = (K, V)>,
) -> impl Iterator<Item = (K, V)> {
    entries.collect::<BTreeMap<_, _>>().into_iter()
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Node),*> Node for ($($part,)*) {
            const HAS_CHILDREN: bool = $($part::HAS_CHILDREN)||*;

            #[inline]
            fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
                $(self.$index.is_like(&other.$index, likeness))&&*
            }

            #[inline]
            fn digest<H: Hasher>(&self, state: &mut H) {
                $(self.$index.digest(state);)*
            }

            #[inline]
            fn flags(&self) -> Flags {
                $(self.$index.flags())|*
            }
        }

        impl<Cx: Ir, $($part: Children<Cx>),*> Children<Cx> for ($($part,)*) {
            #[inline]
            fn for_each_child<F: ChildFn<Cx>>(&self, f: &mut F) {
                $(self.$index.for_each_child(f);)*
            }

            #[inline]
            fn map_children<F: ChildMap<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
                $(self.$index.map_children(f)?;)*
                Ok(())
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

//! Random nodes and fields.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use quickcheck::{Arbitrary, Gen};
use smallvec::{Array, SmallVec};

use crate::id::Key;
use crate::{Id, List};

/// A node or a field that can be made at random, and made simpler. Usually derived.
///
/// Values are mostly drawn from very few, so that constants are often 0 or 1 and names often match,
/// as rules need them to. An [`Id`] is only a hole, which [`Sample`](super::Sample) fills.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be generated",
    label = "derive `Generate` for it, or mark the field `#[generate(with = function)]`"
)]
pub trait Generate: Clone {
    /// A random one.
    fn generate(g: &mut Gen) -> Self;

    /// Some that are a step simpler, with no child that this one lacks.
    fn simpler(&self) -> Vec<Self> {
        Vec::new()
    }
}

/// A random number below `count`.
pub fn below(g: &mut Gen, count: usize) -> usize {
    // Quickcheck's integers favour their extremes, but its choices are even.
    let mut nibble =
        || *g.choose(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]).unwrap_or(&0);
    (0..count.ilog2() / 4 + 3).fold(0usize, |bits, _| bits << 4 | nibble()) % count
}

impl<N> Generate for Id<N> {
    fn generate(_: &mut Gen) -> Self {
        Id::new(Key::NOTHING)
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Generate for $ty {
            fn generate(g: &mut Gen) -> Self {
                if below(g, 8) == 0 { Self::arbitrary(g) } else { below(g, 3) as Self }
            }

            fn simpler(&self) -> Vec<Self> {
                let smaller = [0 as Self, 1 as Self, self / 2 as Self];
                let is_smaller = |it: &Self| (*it as f64).abs() + 0.5 < (*self as f64).abs();
                smaller.into_iter().filter(|it| is_smaller(it) && it != self).collect()
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

/// Types with a few values, the first of which is the simplest.
macro_rules! choices {
    ($($ty:ty: $values:expr;)*) => {$(
        impl Generate for $ty {
            fn generate(g: &mut Gen) -> Self {
                $values[below(g, $values.len())].into()
            }

            fn simpler(&self) -> Vec<Self> {
                Vec::from_iter(Some(Self::from($values[0])).filter(|first| first != self))
            }
        }
    )*};
}

const NAMES: [&str; 3] = ["a", "b", "c"];

choices! {
    (): [()];
    bool: [false, true];
    char: ['a', 'b', 'c'];
    &'static str: NAMES;
    String: NAMES;
    Box<str>: NAMES;
    Arc<str>: NAMES;
}

impl<T: Generate> Generate for Option<T> {
    fn generate(g: &mut Gen) -> Self {
        bool::generate(g).then(|| T::generate(g))
    }

    fn simpler(&self) -> Vec<Self> {
        self.iter()
            .flat_map(|it| [None].into_iter().chain(it.simpler().into_iter().map(Some)))
            .collect()
    }
}

macro_rules! pointers {
    ($($pointer:ident),*) => {$(
        impl<T: Generate> Generate for $pointer<T> {
            fn generate(g: &mut Gen) -> Self {
                Self::new(T::generate(g))
            }

            fn simpler(&self) -> Vec<Self> {
                T::simpler(self).into_iter().map(Self::new).collect()
            }
        }
    )*};
}

pointers!(Box, Arc);

impl<T: Generate> Generate for Vec<T> {
    fn generate(g: &mut Gen) -> Self {
        (0..below(g, 4)).map(|_| T::generate(g)).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let with =
            |index: usize, middle: &[T]| [&self[..index], middle, &self[index + 1..]].concat();
        let shorter = (0..self.len()).map(|index| with(index, &[]));
        let plainer = self.iter().enumerate().flat_map(|(index, item)| {
            item.simpler().into_iter().map(move |item| with(index, &[item]))
        });
        shorter.chain(plainer).collect()
    }
}

impl<T: Generate + Ord> Generate for Range<T> {
    fn generate(g: &mut Gen) -> Self {
        let (a, b) = <(T, T)>::generate(g);
        if a <= b { a..b } else { b..a }
    }
}

impl<T: Generate, const LENGTH: usize> Generate for [T; LENGTH] {
    fn generate(g: &mut Gen) -> Self {
        std::array::from_fn(|_| T::generate(g))
    }
}

/// Collections that are made and simplified as a `Vec` of `$item`.
macro_rules! collections {
    ($([$($generics:tt)*] $ty:ty, $item:ty, |$it:ident| $items:expr;)*) => {$(
        impl<$($generics)*> Generate for $ty {
            fn generate(g: &mut Gen) -> Self {
                <Vec<$item>>::generate(g).into_iter().collect()
            }

            fn simpler(&self) -> Vec<Self> {
                let $it = self;
                Vec::from_iter($items).simpler().into_iter().map(Self::from_iter).collect()
            }
        }
    )*};
}

collections! {
    [T: Generate] List<T>, T, |it| it.to_vec();
    [A: Array<Item: Generate>] SmallVec<A>, A::Item, |it| it.to_vec();
    [T: Generate] Box<[T]>, T, |it| it.to_vec();
    [K: Generate + Ord, V: Generate] BTreeMap<K, V>, (K, V), |it| it.clone();
    [K: Generate + Eq + Hash, V: Generate, S: Clone + Default + BuildHasher]
        IndexMap<K, V, S>, (K, V), |it| it.clone();
    [K: Generate + Ord + Hash, V: Generate, S: Clone + Default + BuildHasher]
        HashMap<K, V, S>, (K, V), |it| BTreeMap::from_iter(it.clone());
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Generate),*> Generate for ($($part,)*) {
            fn generate(g: &mut Gen) -> Self {
                ($($part::generate(g),)*)
            }

            fn simpler(&self) -> Vec<Self> {
                let mut all = Vec::new();
                $(for part in self.$index.simpler() {
                    all.push_mut(self.clone()).$index = part;
                })*
                all
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

//! What is under a node, in one word, so that a visitor can skip what does not concern it.

use std::ops::BitOr;

use crate::arena::sealed::Store;
use crate::{ChildFn, Children, Holds, Id, Ir};

/// Kinds of node that visitors look for. `#[node(flags = …)]` puts them on a variant or a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Flags(u16);

impl Flags {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// A node that equals only itself and is never hash-consed: `#[node(unique)]`.
    pub const UNIQUE: Self = Self(1 << (FIELD_BITS - 1));

    /// A node that may be equivalent to one with another id, since it has side data. Those of an
    /// `Arena` get it too. Two trees without it are compared in constant time.
    pub const LOOSE: Self = Self(1 << (FIELD_BITS - 2));

    /// One of an IR's own flags, from 0 to 10.
    pub const fn new<const NUMBER: u32>() -> Self {
        const { assert!(NUMBER < FIELD_BITS - 2, "an IR has the flags 0 to 10") };
        Self(1 << NUMBER)
    }

    /// Whether it has all of `flags`.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The width of the flags, and of each part of the filter.
const FIELD_BITS: u32 = 13;
const FILTER_PARTS: u32 = 3;

/// A node and all under it. From the low bits up: the flags, a Bloom filter in which a tracked node
/// sets one bit of each part, and the tree's size modulo a prime, or 0 for a leaf.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Summary(u64);

impl Summary {
    const SIZE_SHIFT: u32 = FIELD_BITS * (1 + FILTER_PARTS);
    const SIZE_MODULUS: u64 = 4093;
    const CONTENTS: u64 = (1 << Self::SIZE_SHIFT) - 1;

    #[inline]
    pub(crate) fn of<Cx: Ir>(cx: &Cx, node: &impl Children<Cx>, children: Trust) -> Self {
        let mut sum = Sum { cx, children, contents: node.flags().0.into(), size: 0 };
        node.for_each_child(&mut sum);
        let size = if sum.size == 0 { 0 } else { 1 + sum.size % Self::SIZE_MODULUS };
        Self(sum.contents & Self::CONTENTS | size << Self::SIZE_SHIFT)
    }

    #[inline]
    pub(crate) fn has_children(self) -> bool {
        self.0 > Self::CONTENTS
    }

    #[inline]
    pub(crate) fn loose(self) -> Self {
        Self(self.0 | u64::from(Flags::LOOSE.0))
    }

    /// With the tracked node in this slot added to the filter.
    #[inline]
    pub(crate) fn with_slot(self, index: usize) -> Self {
        let mut hash = (index as u32).wrapping_mul(0x9e37_79b1);
        Self((1..=FILTER_PARTS).fold(self.0, |bits, part| {
            let product = u64::from(hash) * u64::from(FIELD_BITS);
            hash = product as u32;
            bits | 1 << (part * FIELD_BITS + (product >> 32) as u32)
        }))
    }

    /// Whether only the very same node can be equivalent to this one.
    #[inline]
    pub(crate) fn is_exact(self) -> bool {
        self != self.loose()
    }

    /// False only if the trees differ. Without this test, comparing two
    /// long chains would go to the end of the shorter.
    #[inline]
    pub(crate) fn may_have_size_of(self, other: Self) -> bool {
        (self.0 ^ other.0) >> Self::SIZE_SHIFT == 0
    }
}

/// Whether the children of a new node are known to be alive. To check one loads it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    Alive,
    Unknown,
}

struct Sum<'cx, Cx> {
    cx: &'cx Cx,
    children: Trust,
    contents: u64,
    size: u64,
}

impl<Cx: Ir> ChildFn<Cx> for Sum<'_, Cx> {
    #[inline]
    fn call<N>(&mut self, child: Id<N>)
    where
        Cx: Holds<N>,
    {
        if self.children == Trust::Unknown {
            self.cx.get(child);
        }
        let Summary(bits) = self.cx.store().arena().summary(child);
        self.contents |= bits;
        self.size += 1 + (bits >> Summary::SIZE_SHIFT);
    }
}

/// The subtrees that a visitor wants to see. The driver treats any other as if the hook had
/// answered `SkipChildren`, though it may show more than was asked for. Join several with `|`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interest([u64; FILTER_PARTS as usize]);

impl Interest {
    /// Every subtree.
    pub const ALL: Self = Self([u64::MAX; _]);

    /// No subtree.
    pub const NONE: Self = Self([0; _]);

    /// Those that have a node with one of these flags.
    #[inline]
    pub const fn flags(flags: Flags) -> Self {
        Self([flags.0 as u64; _])
    }

    /// Those that may hold a subtree with this summary. A few of its bits stand for it: one from each
    /// part of the filter, or else a flag.
    pub(crate) fn holders_of(Summary(bits): Summary) -> Self {
        Self(std::array::from_fn(|part| {
            let up_to_part = bits & !(u64::MAX << (FIELD_BITS * (2 + part as u32)));
            up_to_part.checked_ilog2().map_or(u64::MAX, |highest| 1 << highest)
        }))
    }

    #[inline]
    pub(crate) fn admits(self, summary: Summary) -> bool {
        self.is_all() || self.overlaps(summary)
    }

    #[inline]
    pub(crate) fn overlaps(self, Summary(bits): Summary) -> bool {
        self.0.iter().map(|mask| bits & mask).min() != Some(0)
    }

    #[inline]
    pub(crate) fn is_all(self) -> bool {
        self.0[0] == u64::MAX
    }
}

impl BitOr for Interest {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] | other.0[part]))
    }
}

//! What is under a node, in one word, so that a visitor can skip what does not concern it.

use std::ops::BitOr;

use crate::{ChildFn, Children, Holds, Id, Ir};

/// Kinds of node that visitors look for. `#[node(flags = …)]` puts them on a variant or a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Flags(u16);

impl Flags {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// A node that equals only itself and is never hash-consed: `#[node(unique)]`.
    pub const UNIQUE: Self = Self(1 << 15);

    /// One of an IR's own flags, from 0 to 14.
    pub const fn new<const NUMBER: u32>() -> Self {
        const { assert!(NUMBER < 15, "an IR has the flags 0 to 14") };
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

/// Four fields of 16 bits that describe a node and all under it: the flags, the two halves of a
/// Bloom filter of tracked nodes, and a hash of the tree's shape.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Summary(u64);

impl Summary {
    const SHAPE_SHIFT: u32 = 48;
    const CONTENTS: u64 = (1 << Self::SHAPE_SHIFT) - 1;

    /// Also checks that each child is alive.
    #[inline]
    pub(crate) fn of<Cx: Ir>(cx: &Cx, node: &impl Children<Cx>) -> Self {
        let mut sum = Sum { cx, contents: node.flags().0.into(), shape: 0 };
        node.for_each_child(&mut sum);
        Self(sum.contents & Self::CONTENTS | u64::from(sum.shape >> 16) << Self::SHAPE_SHIFT)
    }

    /// With the tracked node in this slot added to the filter.
    #[inline]
    pub(crate) fn with_slot(self, index: usize) -> Self {
        let hash = (index as u32).wrapping_mul(0x9e37_79b1) >> 24;
        Self(self.0 | 1 << (16 + hash % 16) | 1 << (32 + hash / 16))
    }

    /// False only if the trees differ in more than payloads. Without this test, comparing two
    /// long chains would go to the end of the shorter.
    #[inline]
    pub(crate) fn may_have_shape_of(self, other: Self) -> bool {
        (self.0 ^ other.0) >> Self::SHAPE_SHIFT == 0
    }
}

struct Sum<'cx, Cx> {
    cx: &'cx Cx,
    contents: u64,
    shape: u32,
}

impl<Cx: Ir> ChildFn<Cx> for Sum<'_, Cx> {
    #[inline]
    fn call<N>(&mut self, child: Id<N>)
    where
        Cx: Holds<N>,
    {
        let Summary(bits) = self.cx.summary(child);
        self.contents |= bits;
        let shape = self.shape.rotate_left(5) ^ ((bits >> Summary::SHAPE_SHIFT) as u32 + 1);
        self.shape = shape.wrapping_mul(0x9e37_79b1);
    }
}

/// The subtrees that a visitor wants to see. The driver treats any other as if the hook had
/// answered `SkipChildren`, though it may show more than was asked for. Join several with `|`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interest([u64; 2]);

impl Interest {
    /// Every subtree.
    pub const ALL: Self = Self([u64::MAX; 2]);

    /// No subtree.
    pub const NONE: Self = Self([0; 2]);

    /// Those that have a node with one of these flags.
    #[inline]
    pub const fn flags(flags: Flags) -> Self {
        Self([flags.0 as u64; 2])
    }

    /// Those that may hold a subtree with this summary. Two of its bits stand for it, and for a
    /// tracked node they are one from each half of the filter.
    pub(crate) fn holders_of(Summary(bits): Summary) -> Self {
        let Some(highest) = (bits & Summary::CONTENTS).checked_ilog2() else { return Self::ALL };
        Self([1 << highest, 1 << (bits as u32).checked_ilog2().unwrap_or(highest)])
    }

    #[inline]
    pub(crate) fn admits(self, Summary(bits): Summary) -> bool {
        self == Self::ALL || (bits & self.0[0] != 0) & (bits & self.0[1] != 0)
    }
}

impl BitOr for Interest {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

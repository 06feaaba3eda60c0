//! The primitives of kernels: their names, type rules and effects.

use std::ops::{BitOr, Not, RangeInclusive};

use jibe_visit::Node;
use num_bigint::{BigInt, Sign};

use crate::{Context, Ctyp, Cval, CvalId, Literal};

/// What a kernel can call without declaring it. A *buffer* is a `&(%vec(T))`; indices, lengths and
/// ids are `%bv32`. An index outside its buffer is a failure.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Primitive {
    /// `()`: the number of this invocation's workgroup in the launch.
    GroupId,
    /// `()`: the number of this invocation in its workgroup.
    LocalId,
    /// `(buffer)`: how many elements it has.
    Length,
    /// `(buffer, index)`: an element.
    Load,
    /// `(buffer, index, value)`: replaces an element.
    Store,
    /// `(buffer, index, operand)`: updates a `%bv32` element indivisibly, and gives the old one.
    Atomic(Atomic),
    /// `(buffer, index, sets...)`: for each [`ByteSet`], a mask of the bytes of the element that
    /// are in it. The element is a `%fvec(8, %bvW)`, which is `W` bytes; the masks are `%bvW`.
    Classify,
    /// `()`: this call's buffer of so many elements, shared by the workgroup and at first undefined.
    WorkgroupMemory(u32),
    /// `()`: waits for the whole workgroup, and orders its accesses to workgroup memory.
    Barrier,
    /// `(condition)`: whether it holds for any invocation of the subgroup.
    SubgroupAny,
    /// `(value)`: the wrapping sum of a `%bv32` over the subgroup.
    SubgroupSum,
    /// `()`: true for exactly one invocation of each subgroup.
    SubgroupElect,
    /// `(condition, message)`: a failure unless the condition holds.
    Assert,
}

/// How [`Primitive::Atomic`] combines an element with its operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Atomic {
    /// Wrapping addition.
    Add,
    /// Bitwise or.
    Or,
    /// The unsigned minimum.
    Min,
    /// The unsigned maximum.
    Max,
    /// The operand if the element is zero, and otherwise the element: the first to come keeps it.
    Claim,
}

impl Primitive {
    /// The name, as the readable form spells it after `$`, and the number that goes with it.
    pub fn spelling(self) -> (&'static str, Option<u32>) {
        let name = match self {
            Self::GroupId => "group_id",
            Self::LocalId => "local_id",
            Self::Length => "length",
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic(Atomic::Add) => "atomic_add",
            Self::Atomic(Atomic::Or) => "atomic_or",
            Self::Atomic(Atomic::Min) => "atomic_min",
            Self::Atomic(Atomic::Max) => "atomic_max",
            Self::Atomic(Atomic::Claim) => "atomic_claim",
            Self::Classify => "classify",
            Self::WorkgroupMemory(length) => return ("workgroup_memory", Some(length)),
            Self::Barrier => "barrier",
            Self::SubgroupAny => "subgroup_any",
            Self::SubgroupSum => "subgroup_sum",
            Self::SubgroupElect => "subgroup_elect",
            Self::Assert => "assert",
        };
        (name, None)
    }

    /// The primitive with this [`Primitive::spelling`].
    pub fn from_spelling(name: &str, number: Option<u32>) -> Option<Self> {
        use Primitive::{
            Assert, Barrier, Classify, GroupId, Length, Load, LocalId, Store, SubgroupAny,
            SubgroupElect, SubgroupSum,
        };
        let plain = [
            GroupId,
            LocalId,
            Length,
            Load,
            Store,
            Classify,
            Barrier,
            SubgroupAny,
            SubgroupSum,
            SubgroupElect,
            Assert,
        ];
        let atomics =
            [Atomic::Add, Atomic::Or, Atomic::Min, Atomic::Max, Atomic::Claim].map(Self::Atomic);
        let mut all = plain.into_iter().chain(atomics).chain(number.map(Self::WorkgroupMemory));
        all.find(|primitive| primitive.spelling() == (name, number))
    }

    /// Whether a call can be dropped if its result is unused: it neither writes, waits nor fails.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::GroupId | Self::LocalId | Self::Length | Self::WorkgroupMemory(_))
    }

    /// Whether it writes the buffer that is its first argument.
    pub fn writes_buffer(self) -> bool {
        matches!(self, Self::Store | Self::Atomic(_))
    }

    /// Whether all invocations of a workgroup must reach a call together.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::Barrier | Self::SubgroupAny | Self::SubgroupSum | Self::SubgroupElect)
    }

    /// Whether the invocations of a workgroup can get different results from equal arguments.
    pub fn is_divergent(self) -> bool {
        matches!(self, Self::LocalId | Self::Atomic(_)) || self.is_collective()
    }

    /// Whether a call with these arguments and results is well typed.
    pub fn accepts(self, cx: &Context, arguments: &[Ctyp], results: &[Ctyp]) -> bool {
        use Ctyp::{Bool, Unit};
        const WORD: Ctyp = Ctyp::Fbits(32);
        let element = arguments.first().and_then(|ty| Some(cx[ty.buffer_element(cx)?]));
        match (self, arguments, results) {
            (Self::GroupId | Self::LocalId, [], [WORD])
            | (Self::Barrier, [], [Unit])
            | (Self::SubgroupAny, [Bool], [Bool])
            | (Self::SubgroupSum, [WORD], [WORD])
            | (Self::SubgroupElect, [], [Bool])
            | (Self::Assert, [Bool, Ctyp::String], [Unit]) => true,
            (Self::Length, [_], [WORD]) => element.is_some(),
            (Self::Load, [_, WORD], &[value]) | (Self::Store, &[_, WORD, value], [Unit]) => {
                element == Some(value)
            }
            (Self::Atomic(_), [_, WORD, WORD], [WORD]) => element == Some(WORD),
            (Self::Classify, [_, WORD, sets @ ..], [mask @ Ctyp::Fbits(32 | 64), ..]) => {
                matches!(element, Some(Ctyp::Fvector(8, word)) if cx[word] == *mask)
                    && sets.len() == results.len()
                    && sets.iter().all(|&set| set == Ctyp::Fbits(256))
                    && results.iter().all(|result| result == mask)
            }
            (Self::WorkgroupMemory(_), [], [buffer]) => buffer.buffer_element(cx).is_some(),
            _ => false,
        }
    }
}

/// A set of byte values. In Jib it is a `%bv256` literal, with bit `b` set if `b` is a member.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct ByteSet([u8; 32]);

impl ByteSet {
    /// The set of these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        bytes.iter().copied().collect()
    }

    /// The set of the bytes in a range.
    pub fn range(bytes: RangeInclusive<u8>) -> Self {
        bytes.collect()
    }

    /// Whether `byte` is a member.
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 8)] >> (byte % 8) & 1 == 1
    }

    /// The set as a literal.
    pub fn to_cval(self, cx: &mut Context) -> CvalId {
        cx.bits(256, BigInt::from_bytes_le(Sign::Plus, &self.0))
    }

    /// The set that `cval` spells, if it is such a literal.
    pub fn from_cval(cx: &Context, cval: CvalId) -> Option<Self> {
        let Cval::Lit(Literal::Bits { width: 256, value }, _) = cx[cval] else { return None };
        Some((0..=u8::MAX).filter(|&byte| cx[value].0.bit(byte.into())).collect())
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte / 8)] |= 1 << (byte % 8);
        }
        set
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl Not for ByteSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|bits| !bits))
    }
}

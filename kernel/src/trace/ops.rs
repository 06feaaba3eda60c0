//! Operators on values. Those that Rust can overload are overloaded.

use std::ops;

use jibe_ir::Op;

use super::{Val, build};
use crate::{Number, Plain, Word};

macro_rules! operators {
    ([$($generics:tt)*] $ty:ty, $operand:ty;) => {};
    ([$($generics:tt)*] $ty:ty, $operand:ty; $name:ident $method:ident $op:ident $($rest:tt)*) => {
        impl<R: Into<Val<$operand>>, $($generics)*> ops::$name<R> for Val<$ty> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: R) -> Self {
                Self::apply(Op::$op, [self.cval(), other.into().cval()])
            }
        }
        operators!([$($generics)*] $ty, $operand; $($rest)*);
    };
}

operators!([] bool, bool; BitAnd bitand And  BitOr bitor Or  BitXor bitxor Neq);
operators!([W: Word] W, W; BitAnd bitand Bvand  BitOr bitor Bvor  BitXor bitxor Bvxor);
operators!([W: Word] W, W; Add add Bvadd  Sub sub Bvsub  Mul mul Bvmul  Div div Bvudiv  Rem rem Bvurem);
// A shift by the width or more gives zero.
operators!([W: Word] W, u32; Shl shl Bvshl  Shr shr Bvlshr);

impl ops::Not for Val<bool> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        Self::apply(Op::Not, [self.cval()])
    }
}

impl<W: Word> ops::Not for Val<W> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        Self::apply(Op::Bvnot, [self.cval()])
    }
}

impl<W: Word> ops::Neg for Val<W> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        Self::from(W::ZERO) - self
    }
}

impl Val<bool> {
    /// `then` if this holds, else `otherwise`.
    #[track_caller]
    pub fn select<T: Plain>(self, then: impl Into<Val<T>>, otherwise: impl Into<Val<T>>) -> Val<T> {
        Val::apply(Op::Ite, [self.cval(), then.into().cval(), otherwise.into().cval()])
    }

    /// 1 if this holds, else 0.
    #[track_caller]
    pub fn to_word<W: Word>(self) -> Val<W> {
        self.select::<W>(W::ONE, W::ZERO)
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident: $op:ident, $left:tt $right:tt;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, other: impl Into<Self>) -> Val<bool> {
            let operands = (self.cval(), other.into().cval());
            Val::apply(Op::$op, [operands.$left, operands.$right])
        }
    )*};
}

macro_rules! unary {
    ($($(#[$doc:meta])* $method:ident: $op:ident -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self) -> Val<$result> {
            Val::apply(Op::$op, [self.cval()])
        }
    )*};
}

impl<W: Word> Val<W> {
    comparisons! {
        /// `==`.
        eq: Eq, 0 1;
        /// `!=`.
        ne: Neq, 0 1;
        /// `<`.
        lt: Bvult, 0 1;
        /// `<=`.
        le: Bvule, 0 1;
        /// `>`.
        gt: Bvult, 1 0;
        /// `>=`.
        ge: Bvule, 1 0;
    }

    unary! {
        /// How many bits are set.
        count_ones: CountOnes -> u32;
        /// How many zeros are above the highest one.
        leading_zeros: LeadingZeros -> u32;
        /// How many zeros are below the lowest one.
        trailing_zeros: TrailingZeros -> u32;
        /// The bits in the opposite order.
        reverse_bits: Bvreverse -> W;
    }

    /// Whether any bit is set.
    #[track_caller]
    pub fn any(self) -> Val<bool> {
        self.ne(W::ZERO)
    }

    /// Whether no bit is set.
    #[track_caller]
    pub fn none(self) -> Val<bool> {
        self.eq(W::ZERO)
    }

    /// The smaller of the two.
    #[track_caller]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.lt(other).select(self, other)
    }

    /// The larger of the two.
    #[track_caller]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.lt(other).select(other, self)
    }

    /// The same number in another width: cut, or extended with zeros.
    #[track_caller]
    pub fn cast<V: Word>(self) -> Val<V> {
        self.to_bits()
    }
}

impl<N: Number> Val<N> {
    /// Its bits, in two's complement or IEEE 754: cut, or extended with zeros.
    #[track_caller]
    pub fn to_bits<W: Word>(self) -> Val<W> {
        self.resized()
    }

    /// The number that has the low bits of a word.
    #[track_caller]
    pub fn from_bits<W: Word>(word: Val<W>) -> Self {
        let spare = W::BITS.saturating_sub(N::BITS);
        (if spare == 0 { word } else { word & (Val::from(W::ONES) >> spare) }).resized()
    }

    #[track_caller]
    fn resized<M: Number>(self) -> Val<M> {
        let width = 8 * M::EXTENT.size as u32;
        match M::EXTENT.size.cmp(&N::EXTENT.size) {
            std::cmp::Ordering::Less => {
                Val::apply(Op::Slice(width), [self.cval(), build(|b| b.int(0))])
            }
            std::cmp::Ordering::Equal => Val::new(self.cval()),
            std::cmp::Ordering::Greater => Val::apply(Op::ZeroExtend(width), [self.cval()]),
        }
    }
}

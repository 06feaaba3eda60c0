//! The integers that operators compute in.
//!
//! Each operator is written once, over [`Whole`]. It first runs on `i128`, which holds nearly every
//! value and allocates nothing, and runs again on `BigInt` only if that overflows.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Not, Rem, Sub};

use jibe_kernel::Failure;
use num_bigint::BigInt;

use crate::Value;

/// No integer or bit vector may grow past this many bits.
const MAX_BITS: u64 = jibe_ir::Ctyp::MAX_SIZE as u64;

/// Why an operator has no result.
pub(crate) enum Trouble {
    /// The numbers are too large for this kind of integer.
    Overflow,
    Failure(Box<Failure>),
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Failure(Box::new(failure))
    }
}

/// An integer, in two's complement of unbounded width.
pub(crate) trait Whole:
    Clone
    + Ord
    + From<i64>
    + From<u64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    fn from_big(value: &BigInt) -> Result<Self, Trouble>;
    fn times(self, other: Self) -> Result<Self, Trouble>;
    fn shifted_left(self, amount: u32) -> Result<Self, Trouble>;
    fn shifted_right(self, amount: u32) -> Self;
    fn to_u32(&self) -> Option<u32>;
    /// These three are for numbers that are not negative.
    fn bit_length(&self) -> u32;
    fn count_ones(&self) -> u32;
    fn trailing_zeros(&self) -> Option<u32>;
    fn into_int(self) -> Value;
    /// The number must fit the width.
    fn into_bits(self, width: u32) -> Value;

    fn zero() -> Self {
        0u64.into()
    }

    fn ones(width: u32) -> Result<Self, Trouble> {
        Ok(Self::from(1u64).shifted_left(width)? - 1u64.into())
    }
}

/// Results stay below this many bits, so that a sum of two cannot overflow.
const SMALL_BITS: u32 = 120;

impl Whole for i128 {
    fn from_big(_: &BigInt) -> Result<Self, Trouble> {
        Err(Trouble::Overflow)
    }

    fn times(self, other: Self) -> Result<Self, Trouble> {
        let fits = |product: &i128| product.unsigned_abs() >> SMALL_BITS == 0;
        self.checked_mul(other).filter(fits).ok_or(Trouble::Overflow)
    }

    fn shifted_left(self, amount: u32) -> Result<Self, Trouble> {
        let length = 128 - self.unsigned_abs().leading_zeros();
        if amount.saturating_add(length) <= SMALL_BITS {
            Ok(self << amount)
        } else {
            Err(Trouble::Overflow)
        }
    }

    fn shifted_right(self, amount: u32) -> Self {
        self >> amount.min(127)
    }

    fn to_u32(&self) -> Option<u32> {
        u32::try_from(*self).ok()
    }

    fn bit_length(&self) -> u32 {
        128 - self.leading_zeros()
    }

    fn count_ones(&self) -> u32 {
        i128::count_ones(*self)
    }

    fn trailing_zeros(&self) -> Option<u32> {
        (*self != 0).then(|| i128::trailing_zeros(*self))
    }

    fn into_int(self) -> Value {
        i64::try_from(self).map_or_else(|_| Value::int(self.into()), Value::Int)
    }

    #[inline]
    fn into_bits(self, width: u32) -> Value {
        if width <= 64 { Value::Bits(width, self as u64) } else { Value::bits(width, self.into()) }
    }
}

impl Whole for BigInt {
    fn from_big(value: &BigInt) -> Result<Self, Trouble> {
        Ok(value.clone())
    }

    fn times(self, other: Self) -> Result<Self, Trouble> {
        if self.bits() + other.bits() <= MAX_BITS {
            Ok(self * other)
        } else {
            Err(Trouble::Overflow)
        }
    }

    fn shifted_left(self, amount: u32) -> Result<Self, Trouble> {
        if self.bits() + u64::from(amount) <= MAX_BITS {
            Ok(self << amount)
        } else {
            Err(Trouble::Overflow)
        }
    }

    fn shifted_right(self, amount: u32) -> Self {
        self >> amount
    }

    fn to_u32(&self) -> Option<u32> {
        u32::try_from(self).ok()
    }

    fn bit_length(&self) -> u32 {
        self.bits() as u32
    }

    fn count_ones(&self) -> u32 {
        self.magnitude().count_ones() as u32
    }

    fn trailing_zeros(&self) -> Option<u32> {
        BigInt::trailing_zeros(self).map(|zeros| zeros as u32)
    }

    fn into_int(self) -> Value {
        Value::int(self)
    }

    fn into_bits(self, width: u32) -> Value {
        Value::bits(width, self)
    }
}

/// The result of the first attempt that does not overflow.
#[inline]
pub(crate) fn first_that_fits(
    small: Result<Value, Trouble>,
    big: impl FnOnce() -> Result<Value, Trouble>,
) -> Result<Value, Box<Failure>> {
    match small {
        Ok(value) => Ok(value),
        Err(trouble) => retry(trouble, big),
    }
}

#[cold]
#[inline(never)]
fn retry(
    trouble: Trouble,
    big: impl FnOnce() -> Result<Value, Trouble>,
) -> Result<Value, Box<Failure>> {
    let result = if matches!(trouble, Trouble::Overflow) { big() } else { Err(trouble) };
    result.map_err(|trouble| match trouble {
        Trouble::Failure(failure) => failure,
        Trouble::Overflow => {
            Box::new(Failure::Other(format!("a number grew past the limit of {MAX_BITS} bits")))
        }
    })
}

/// A bit vector.
#[derive(Clone)]
pub(crate) struct Bits<N> {
    pub(crate) width: u32,
    pub(crate) unsigned: N,
}

impl<N: Whole> Bits<N> {
    #[inline]
    pub(crate) fn of(value: &Value) -> Result<Self, Trouble> {
        match *value {
            Value::Bits(width, bits) => Ok(Self { width, unsigned: bits.into() }),
            Value::WideBits(width, ref bits) => Ok(Self { width, unsigned: N::from_big(bits)? }),
            _ => Err(ill_typed()),
        }
    }

    /// The low bits of any number.
    #[inline]
    pub(crate) fn wrap(width: u32, value: N) -> Result<Value, Trouble> {
        Ok((value & N::ones(width)?).into_bits(width))
    }

    pub(crate) fn signed(self) -> Result<N, Trouble> {
        let is_negative = self.width > 0 && self.unsigned.bit_length() == self.width;
        Ok(if is_negative { self.unsigned | !N::ones(self.width)? } else { self.unsigned })
    }
}

#[inline]
pub(crate) fn integer<N: Whole>(value: &Value) -> Result<N, Trouble> {
    match value {
        Value::Int(value) => Ok((*value).into()),
        Value::BigInt(value) => N::from_big(value),
        _ => Err(ill_typed()),
    }
}

#[cold]
pub(crate) fn ill_typed() -> Trouble {
    Failure::Other("an operand has the wrong type".to_owned()).into()
}

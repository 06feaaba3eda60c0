//! Booleans and numbers.

use jibe_ir::{Ctyp, CtypId};

use crate::trace::{Val, build, types};
use crate::{Extent, HeapWriter, Invalid, Lend, Number, Plain, Returned};

/// An unsigned number of `N` bits, from 1 to 64: Jib's `%bvN`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Bits<const N: u32>(u64);

impl<const N: u32> Bits<N> {
    /// The low bits of a number.
    pub const fn new(number: u64) -> Self {
        const { assert!(1 <= N && N <= 64, "`Bits` holds from 1 to 64 bits") };
        Self(number & u64::MAX >> (64 - N))
    }

    /// The number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

macro_rules! scalars {
    ($([$($generics:tt)*] $ty:ty: $width:expr, $ir:expr, $stride:expr, $as_encoded:expr, |$value:ident| $encode:expr, |$bits:ident| $decode:expr;)*) => {$(
        impl<$($generics)*> Lend for $ty {
            const EXTENT: Extent = if $width <= 32 { Extent::WORD } else { Extent::DOUBLE_WORD };
            const STRIDE: usize = $stride;

            fn ir_type() -> CtypId {
                types::add($ir)
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8], _: &mut HeapWriter<'_>) {
                let $value = *self;
                bytes.copy_from_slice(&u64::to_le_bytes($encode)[..bytes.len()]);
            }

            #[inline]
            fn as_encoded(values: &[Self]) -> Option<&[u8]> {
                ($as_encoded)(values)
            }

            #[inline]
            fn decode(bytes: Returned<'_>) -> Result<Self, Invalid> {
                match bytes.number() {
                    $bits if $bits.unbounded_shr($width) == 0 => Ok($decode),
                    other => Err(too_wide(other, $width)),
                }
            }
        }

        impl<$($generics)*> Plain for $ty {
            fn constant(&self) -> Val<Self> {
                let $value = *self;
                scalar_constant(Self::ctyp(), $encode)
            }
        }
    )*};
}

scalars! {
    [] bool: 1, Ctyp::Bool, 4, |_| None, |value| value.into(), |bits| bits != 0;
    [] u8: 8, Ctyp::Fbits(8), 1, as_is, |value| value.into(), |bits| bits as u8;
    [] i8: 8, Ctyp::Fbits(8), 1, as_is, |value| value.cast_unsigned().into(), |bits| bits as i8;
    [] u16: 16, Ctyp::Fbits(16), 2, as_is, |value| value.into(), |bits| bits as u16;
    [] i16: 16, Ctyp::Fbits(16), 2, as_is, |value| value.cast_unsigned().into(), |bits| bits as i16;
    [] u32: 32, Ctyp::Fbits(32), 4, as_is, |value| value.into(), |bits| bits as u32;
    [] i32: 32, Ctyp::Fbits(32), 4, as_is, |value| value.cast_unsigned().into(), |bits| bits as i32;
    [] f32: 32, Ctyp::Fbits(32), 4, as_is, |value| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    [] u64: 64, Ctyp::Fbits(64), 8, as_is, |value| value, |bits| bits;
    [] i64: 64, Ctyp::Fint(64), 8, as_is, |value| value.cast_unsigned(), |bits| bits.cast_signed();
    [] f64: 64, Ctyp::Fbits(64), 8, as_is, |value| value.to_bits(), |bits| f64::from_bits(bits);
    [const N: u32] Bits<N>: N, Ctyp::Fbits(N), Self::EXTENT.size, |_| None, |value| value.0, |bits| Self::new(bits);
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            const BITS: u32 = 8 * size_of::<$ty>() as u32;
        }
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, f32, u64, i64, f64);

impl<const N: u32> Number for Bits<N> {
    const BITS: u32 = N;
}

#[inline]
fn as_is<T: bytemuck::NoUninit>(numbers: &[T]) -> Option<&[u8]> {
    cfg!(target_endian = "little").then(|| bytemuck::cast_slice(numbers))
}

fn scalar_constant<T: Plain>(ty: CtypId, bits: u64) -> Val<T> {
    Val::new(build(|b| match b[ty].width() {
        Some(width) => b.bits(width, bits),
        None => b.bool(bits != 0),
    }))
}

#[cold]
fn too_wide(number: u64, width: u32) -> Invalid {
    match width {
        1 => Invalid::new(format_args!("{number} is neither 0 nor 1")),
        _ => Invalid::new(format_args!("{number:#X} has more than {width} bits")),
    }
}

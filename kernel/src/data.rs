//! Rust types that a kernel can hold as values.

use jibe_ir::CtypId;

use crate::trace::{Val, types, words};
use crate::{HeapWriter, Lend};

/// A type without heap data: a number, a `bool`, or an array, a tuple, an `Option` or a
/// [derived](macro@crate::Lend) type of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, so a device cannot take it as it is",
    label = "this has heap data, or no form on a device",
    note = "`#[lend(embed)]` lends a `Vec`, a slice, or a type that holds one",
    note = "`#[lend(embed = \"Proxy\")]` sends another type in its place: `u64` for a `usize`, `Vec<u8>` for a `String`",
    note = "`#[lend(skip)]` leaves a field on the host"
)]
pub trait Plain: Lend + 'static {
    /// How the kernel being built holds it: its [IR type](Lend::ir_type), in core form.
    fn ctyp() -> CtypId {
        types::core_type(Self::ir_type())
    }

    /// It as a constant, in the kernel being built.
    fn constant(&self) -> Val<Self> {
        words::constant(&self.to_bytes())
    }

    /// Its bytes on a device.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; Self::EXTENT.size];
        self.encode(&mut bytes, &mut HeapWriter::default());
        bytes
    }
}

/// Plain data that is also cheap to pass around, as the elements of a [`Buffer`](crate::Buffer) are.
pub trait Data: Plain + Copy + Send + Sync {}

impl<T: Plain + Copy + Send + Sync> Data for T {}

/// Plain data that has parts. See [`Val::parts`] and [`Val::join`].
pub trait Aggregate: Plain {
    /// The same shape, with a [`Val`] for each part.
    type Parts;

    /// Takes a value apart.
    fn split(whole: Val<Self>) -> Self::Parts;

    /// Puts a value together.
    fn join(parts: Self::Parts) -> Val<Self>;
}

/// A plain enum. See [`Val::cases`].
pub trait Choice: Plain {
    /// The same variants, with a [`Val`] for each field.
    type Parts;

    /// Builds the code for each variant, to run if the value is that one.
    fn cases(whole: Val<Self>, each: impl FnMut(Self::Parts));

    /// Puts a value together.
    fn join(parts: Self::Parts) -> Val<Self>;
}

/// A number that a kernel holds as its bits. See [`Val::to_bits`].
pub trait Number: Data {
    /// How many it has.
    const BITS: u32;
}

/// An unsigned integer, whose arithmetic wraps.
pub trait Word: Number {
    /// No bit set.
    const ZERO: Self;
    /// The lowest bit set.
    const ONE: Self;
    /// All bits set.
    const ONES: Self;
}

macro_rules! word {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const ONES: Self = <$ty>::MAX;
        }
    )*};
}

word!(u32, u64);

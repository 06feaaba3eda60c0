//! Types.

use jibe_visit::{Flags, Id, ListId, Node};

use crate::{Context, IdentId, NumberId};

/// A type. Its children are hash-consed, so `==` is structural equality.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Ctyp {
    /// `%i`: an unbounded integer.
    #[node(flags = Ctyp::UNBOUNDED)]
    Lint,
    /// `%i64`: a signed integer of so many bits.
    Fint(u32),
    /// An integer whose value is known.
    Constant(NumberId),
    /// `%bv`: a bit vector that carries its width.
    #[node(flags = Ctyp::UNBOUNDED)]
    Lbits,
    /// `%sbv64`: a bit vector that carries its width, of at most so many bits.
    Sbits(u32),
    /// `%bv32`: a bit vector of exactly so many bits.
    Fbits(u32),
    /// `%bit`, in files up to 2025. It behaves as `%bv1`.
    Bit,
    /// `%unit`.
    Unit,
    /// `%bool`.
    Bool,
    /// `%string`.
    String,
    /// `%real`: an exact rational.
    Real,
    /// `%f32`: an IEEE float of so many bits.
    Float(u32),
    /// `%rounding_mode`.
    RoundingMode,
    /// A tuple.
    Tup(ListId<CtypId>),
    /// An enum. The members are in its definition.
    Enum(IdentId),
    /// A struct, with its type arguments.
    Struct(IdentId, ListId<CtypId>),
    /// A union, with its type arguments.
    Variant(IdentId, ListId<CtypId>),
    /// A vector of so many elements.
    Fvector(u32, CtypId),
    /// A vector that carries its length.
    Vector(CtypId),
    /// A linked list.
    List(CtypId),
    /// A reference to a register, or to a kernel's buffer.
    Ref(CtypId),
    /// A type variable.
    Poly(IdentId),
    /// `%memory_writes`.
    MemoryWrites,
    /// `%json`.
    Json,
    /// `%json_key`.
    JsonKey,
}

/// Names a [`Ctyp`].
pub type CtypId = Id<Ctyp>;

impl Ctyp {
    /// The flag of `%i` and `%bv`.
    pub const UNBOUNDED: Flags = Flags::new::<0>();

    /// No integer or bit vector has more bits than this.
    pub const MAX_SIZE: u32 = 1 << 24;

    /// Whether this is an integer type of any size.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Lint | Self::Fint(_) | Self::Constant(_))
    }

    /// Whether this is a bit-vector type of any width.
    pub fn is_bits(self) -> bool {
        matches!(self, Self::Lbits | Self::Sbits(_) | Self::Fbits(_) | Self::Bit)
    }

    /// The width of a bit-vector type, if the type fixes it.
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Fbits(width) => Some(width),
            Self::Bit => Some(1),
            _ => None,
        }
    }

    /// The `T` of `&(%vec(T))`, the type of a kernel's buffer.
    pub fn buffer_element(self, cx: &Context) -> Option<CtypId> {
        let Self::Ref(target) = self else { return None };
        let Self::Vector(element) = cx[target] else { return None };
        Some(element)
    }
}

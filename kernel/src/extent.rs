//! The rule of std430, by which the host and every device lay values out.

use jibe_ir::{Context, Ctyp, Declarations};

/// The room that a value takes, in bytes. Each part lies at the next multiple of its alignment, and
/// the whole is rounded up to the largest.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Extent {
    /// Also the stride of an array.
    pub size: usize,
    /// 4 or 8.
    pub align: usize,
}

impl Extent {
    /// That of a unit, and of a record before its first part.
    pub const EMPTY: Self = Self { size: 0, align: 4 };
    /// That of a Boolean, a tag, or up to 32 bits.
    pub const WORD: Self = Self { size: 4, align: 4 };
    /// That of up to 64 bits.
    pub const DOUBLE_WORD: Self = Self { size: 8, align: 8 };
    /// That of a `%vec`: the offset of its elements in bytes, and their number.
    pub const SLICE: Self = Self::WORD.times(2);

    /// Adds a part to a record that is not yet [closed](Self::closed), and gives its offset.
    pub const fn append(&mut self, part: Self) -> usize {
        let offset = self.size.next_multiple_of(part.align);
        *self = self.or(Self { size: offset + part.size, ..part });
        offset
    }

    /// With the padding after its last part.
    pub const fn closed(self) -> Self {
        Self { size: self.size.next_multiple_of(self.align), ..self }
    }

    /// That of a struct or a tuple.
    pub const fn record(parts: &[Self]) -> Self {
        Self::open(parts).closed()
    }

    /// The offset of the last of these parts of a record.
    pub const fn last_offset(parts: &[Self]) -> usize {
        match parts {
            [before @ .., last] => Self::open(before).append(*last),
            [] => 0,
        }
    }

    /// That of an array.
    pub const fn times(self, length: usize) -> Self {
        Self { size: self.size * length, ..self }
    }

    /// That of a tag, and then any one of these payloads.
    pub const fn union(mut payloads: &[Self]) -> Self {
        let mut largest = Self::EMPTY;
        while let [first, rest @ ..] = payloads {
            (largest, payloads) = (largest.or(*first), rest);
        }
        Self::record(&[Self::WORD, largest])
    }

    /// Where the payload of a union with this extent starts.
    pub const fn payload_offset(self) -> usize {
        Self::last_offset(&[Self::WORD, Self { size: 0, ..self }])
    }

    const fn open(mut parts: &[Self]) -> Self {
        let mut whole = Self::EMPTY;
        while let [first, rest @ ..] = parts {
            whole.append(*first);
            parts = rest;
        }
        whole
    }

    const fn or(self, other: Self) -> Self {
        Self {
            size: if self.size > other.size { self.size } else { other.size },
            align: if self.align > other.align { self.align } else { other.align },
        }
    }

    /// That of the [IR type](crate::Lend::ir_type) of a Rust type.
    pub(crate) fn of(cx: &Context, declarations: &Declarations, ty: Ctyp) -> Self {
        let of = |&ty| Self::of(cx, declarations, cx[ty]);
        match ty {
            Ctyp::Fbits(33..) | Ctyp::Fint(_) => Self::DOUBLE_WORD,
            Ctyp::Bool | Ctyp::Fbits(_) | Ctyp::Enum(_) => Self::WORD,
            Ctyp::Vector(_) => Self::SLICE,
            Ctyp::Fvector(length, element) => of(&element).times(length as usize),
            Ctyp::Variant(..) => {
                let members = declarations.members(cx, ty).unwrap_or_default();
                Self::union(&Vec::from_iter(members.iter().map(|(_, payload)| of(payload))))
            }
            _ => Self::record(&Vec::from_iter(
                declarations.parts(cx, ty).unwrap_or_default().iter().map(of),
            )),
        }
    }
}

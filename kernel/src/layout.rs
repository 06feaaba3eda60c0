//! Where the parts of a value lie in memory. Every device uses this one function.

use jibe_ir::{Context, Ctyp, Declarations};

use crate::{Error, Extent, Plain, Result, trace};

/// A value has at most this many scalars, and nests at most this deep.
const MAX_LEAVES: u64 = 1 << 16;
const MAX_DEPTH: u64 = 32;

/// The scalars of a type in core form, each where the rule of [`Extent`] puts it. They are
/// little-endian.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Layout {
    /// In bytes; also the stride of a buffer.
    pub size: u32,
    /// In bytes.
    pub align: u32,
    /// The scalars, in the order of the type's parts.
    pub leaves: Vec<Leaf>,
}

/// One scalar of a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Leaf {
    /// In bytes, from the start of the value.
    pub offset: u32,
    /// What is there.
    pub scalar: Scalar,
}

/// A type without parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Scalar {
    /// Four bytes: 0 or 1.
    Bool,
    /// `%bv32`.
    Bits32,
    /// `%bv64`.
    Bits64,
}

impl Scalar {
    /// The size and the alignment, in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::Bits32 => 4,
            Self::Bits64 => 8,
        }
    }
}

impl Layout {
    /// The layout of `ty`, if it has one.
    pub fn of(cx: &Context, declarations: &Declarations, ty: Ctyp) -> Result<Self> {
        Self::nested(cx, declarations, ty, 0)
    }

    fn nested(cx: &Context, declarations: &Declarations, ty: Ctyp, depth: u64) -> Result<Self> {
        Error::check_limit("levels of nesting in a type", depth, MAX_DEPTH)?;
        let parts = match ty {
            Ctyp::Bool => return Ok(Self::scalar(Scalar::Bool)),
            Ctyp::Fbits(32) => return Ok(Self::scalar(Scalar::Bits32)),
            Ctyp::Fbits(64) => return Ok(Self::scalar(Scalar::Bits64)),
            Ctyp::Unit => Some(Vec::new()),
            Ctyp::Fvector(length, _) => {
                Error::check_limit("elements in a fixed vector", length.into(), MAX_LEAVES)?;
                declarations.parts(cx, ty)
            }
            _ => declarations.parts(cx, ty),
        };
        let parts =
            parts.ok_or_else(|| Error::Unsupported(format!("the type {}", cx.display(ty))))?;
        let (mut extent, mut leaves) = (Extent::EMPTY, Vec::new());
        for part in parts {
            let part = Self::nested(cx, declarations, cx[part], depth + 1)?;
            let start = extent.append(part.extent()) as u32;
            leaves.extend(
                part.leaves.iter().map(|leaf| Leaf { offset: start + leaf.offset, ..*leaf }),
            );
            Error::check_limit("scalars in a value", leaves.len() as u64, MAX_LEAVES)?;
        }
        let Extent { size, align } = extent.closed();
        Ok(Self { size: size as u32, align: align as u32, leaves })
    }

    /// That of the type in which a kernel holds a `T`.
    pub fn of_data<T: Plain>() -> Result<Self> {
        let (cx, module, ty) = trace::trace(T::ctyp);
        Self::of(&cx, &Declarations::of(&cx, module), cx[ty])
    }

    /// The room that it takes.
    pub fn extent(&self) -> Extent {
        Extent { size: self.size as usize, align: self.align as usize }
    }

    fn scalar(scalar: Scalar) -> Self {
        Self { size: scalar.size(), align: scalar.size(), leaves: vec![Leaf { offset: 0, scalar }] }
    }

    /// Appends a value, given by its scalars, to `bytes`. Padding is zero.
    pub fn encode(&self, scalars: &[u64], bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.resize(start + self.size as usize, 0);
        for (leaf, scalar) in self.leaves.iter().zip(scalars) {
            let size = leaf.scalar.size() as usize;
            bytes[start + leaf.offset as usize..][..size]
                .copy_from_slice(&scalar.to_le_bytes()[..size]);
        }
    }

    /// The scalars of the value at the start of `bytes`. Missing bytes count as zero.
    pub fn decode(&self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        self.leaves.iter().map(|leaf| {
            let own = bytes.iter().skip(leaf.offset as usize).take(leaf.scalar.size() as usize);
            own.rev().fold(0, |scalar, &byte| scalar << 8 | u64::from(byte))
        })
    }
}

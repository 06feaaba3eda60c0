//! Values of a kernel taken apart and put together, by position or as the words of their layout.

use jibe_ir::{Ctyp, CtypId, Cval, CvalId, Op};
use jibe_visit::Ir;

use super::{Trace, Val, current};
use crate::{Extent, Plain};

/// A value of any type.
pub struct Untyped(CvalId);

impl<T: Plain> From<Val<T>> for Untyped {
    fn from(value: Val<T>) -> Self {
        Self(value.cval())
    }
}

/// A field of a struct, or an element of a tuple or an array.
#[track_caller]
pub fn part<Whole: Plain, T: Plain>(whole: Val<Whole>, index: usize) -> Val<T> {
    let (ty, whole, own) = (Whole::ctyp(), whole.cval(), T::ctyp());
    Val::new(current(|trace| trace.part(whole, ty, index, own))).snapshot()
}

/// The value with these parts.
#[track_caller]
pub fn join<T: Plain>(parts: &[Untyped]) -> Val<T> {
    let ty = T::ctyp();
    Val::new(current(|trace| trace.join(ty, parts.iter().map(|part| part.0).collect()))).snapshot()
}

pub(crate) fn constant<T: Plain>(bytes: &[u8]) -> Val<T> {
    let ty = T::ctyp();
    let value = current(|trace| {
        trace.assemble(ty, 0, &mut |trace, scalar, offset| {
            let size = scalar.width().map_or(4, |width| width as usize / 8);
            let bits = bytes[offset..][..size]
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match scalar.width() {
                Some(width) => trace.builder.bits(width, bits),
                None => trace.builder.bool(bits != 0),
            }
        })
    });
    Val::new(value).snapshot()
}

/// The layout of a value, as words of the kernel being built.
pub struct Words(pub(crate) Vec<Val<u32>>);

impl Words {
    /// Those of a value. Padding is zero.
    pub fn of<T: Plain>(value: Val<T>) -> Self {
        Self(vec![0.into(); T::EXTENT.size / 4]).with(0, value)
    }

    /// Those of a variant of the enum `T`, before its fields are written.
    pub fn tagged<T: Plain>(tag: u32) -> Self {
        Self(vec![0.into(); T::EXTENT.size / 4]).with::<u32>(0, tag.into())
    }

    /// That of an enum.
    pub fn tag(&self) -> Val<u32> {
        self.0[0]
    }

    /// With a value written at an offset in bytes.
    pub fn with<T: Plain>(mut self, offset: usize, value: Val<T>) -> Self {
        let (ty, value, mut scalars) = (T::ctyp(), value.cval(), Vec::new());
        current(|trace| trace.scatter(value, ty, offset, &mut scalars));
        for (scalar, ty, offset) in scalars {
            let words = &mut self.0[offset / 4..];
            match ty {
                Ctyp::Bool => words[0] = Val::<bool>::new(scalar).to_word(),
                Ctyp::Fbits(32) => words[0] = Val::new(scalar).snapshot(),
                _ => {
                    let whole = Val::<u64>::new(scalar);
                    [words[0], words[1]] = [whole.cast(), (whole >> 32).cast()];
                }
            }
        }
        self
    }

    /// The value at an offset in bytes.
    pub fn read<T: Plain>(&self, offset: usize) -> Val<T> {
        let (ty, words) = (T::ctyp(), Vec::from_iter(self.0.iter().map(|word| word.cval())));
        let value = current(|trace| {
            trace.assemble(ty, offset, &mut |Trace { builder: b, .. }, scalar, offset| match scalar
            {
                Ctyp::Fbits(32) => words[offset / 4],
                Ctyp::Bool => {
                    let zero = b.bits(32, 0u32);
                    b.op(Op::Neq, [words[offset / 4], zero])
                }
                _ => {
                    let [low, high] =
                        [0, 1].map(|half| b.op(Op::ZeroExtend(64), [words[offset / 4 + half]]));
                    let distance = b.bits(32, 32u32);
                    let high = b.op(Op::Bvshl, [high, distance]);
                    b.op(Op::Bvor, [low, high])
                }
            })
        });
        Val::new(value).snapshot()
    }
}

/// All these types are in core form, and as shallow as the Rust types that they come from.
impl Trace {
    fn part(&mut self, whole: CvalId, ty: CtypId, index: usize, own: CtypId) -> CvalId {
        let b = &mut self.builder;
        match (b[ty], self.declarations.fields(b, b[ty])) {
            (_, Some(fields)) => {
                let field = fields[index].0;
                b.add(Cval::Field(whole, field, own))
            }
            (Ctyp::Fvector(..), _) => b.op(Op::Index(index as u32), [whole]),
            _ => b.add(Cval::TupleMember(whole, index as u32)),
        }
    }

    fn join(&mut self, ty: CtypId, parts: Vec<CvalId>) -> CvalId {
        let b = &mut self.builder;
        let value = match self.declarations.fields(b, b[ty]).map(<[_]>::to_vec) {
            Some(fields) => Cval::Struct(b.list(fields.iter().map(|field| field.0).zip(parts)), ty),
            None if b[ty] == Ctyp::Unit => return b.unit(),
            None => Cval::Tuple(b.list(parts), ty),
        };
        b.add(value)
    }

    /// The type and the offset of each part; nothing for a scalar.
    fn placed(&self, ty: CtypId, start: usize) -> Option<Vec<(CtypId, usize)>> {
        let (b, mut extent) = (&self.builder, Extent::EMPTY);
        let parts = self.declarations.parts(b, b[ty]).or((b[ty] == Ctyp::Unit).then(Vec::new))?;
        let place =
            |part| (part, start + extent.append(Extent::of(b, &self.declarations, b[part])));
        Some(parts.into_iter().map(place).collect())
    }

    fn assemble(
        &mut self,
        ty: CtypId,
        offset: usize,
        scalar: &mut dyn FnMut(&mut Self, Ctyp, usize) -> CvalId,
    ) -> CvalId {
        let Some(parts) = self.placed(ty, offset) else {
            let ty = self.builder[ty];
            return scalar(self, ty, offset);
        };
        let parts =
            parts.into_iter().map(|(part, offset)| self.assemble(part, offset, scalar)).collect();
        self.join(ty, parts)
    }

    fn scatter(
        &mut self,
        value: CvalId,
        ty: CtypId,
        offset: usize,
        scalars: &mut Vec<(CvalId, Ctyp, usize)>,
    ) {
        let Some(parts) = self.placed(ty, offset) else {
            return scalars.push((value, self.builder[ty], offset));
        };
        for (index, (own, offset)) in parts.into_iter().enumerate() {
            let part = self.part(value, ty, index, own);
            self.scatter(part, own, offset, scalars);
        }
    }
}

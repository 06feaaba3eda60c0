//! Random values and places.

use jibe_visit::Ir;
use num_bigint::BigInt;

use super::{Dialect, Generator};
use crate::*;

/// An operator, the types of its operands, and the type of its result.
pub(super) type Application = (Op, Vec<CtypId>, Ctyp);

impl Generator {
    pub(super) fn find_applications(&mut self) -> Vec<Application> {
        use Op::*;
        let mut ops = vec![
            Not, Or, And, Eq, Neq, Ite, Bvnot, Bvor, Bvand, Bvxor, Bvadd, Bvsub, Concat, Bvmul,
            Bvudiv, Bvurem,
        ];
        ops.extend([
            Bvshl,
            Bvlshr,
            Bvashr,
            Bvult,
            Bvule,
            Bvreverse,
            CountOnes,
            LeadingZeros,
            TrailingZeros,
        ]);
        ops.extend([ZeroExtend(64), SignExtend(64), Slice(32), Index(2)]);
        if self.dialect == Dialect::Everything {
            ops.extend([
                ListHd,
                ListTl,
                ListIsEmpty,
                StringEq,
                Ilt,
                Ilteq,
                Igt,
                Igteq,
                Iadd,
                Isub,
                Imul,
                Idiv,
                Irem,
            ]);
            ops.extend([
                Unsigned(64),
                Signed(64),
                Bvaccess,
                Sslice(64),
                SetSlice,
                Replicate(2),
                ToBits(5),
            ]);
        }
        let [boolean, int] = [Ctyp::Bool, Ctyp::Fint(64)].map(|ty| self.b.add(ty));
        let mut tuples = Vec::new();
        for &a in &self.types {
            tuples.extend([
                vec![a],
                vec![a, int],
                vec![boolean, a, a],
                vec![a, int, int],
                vec![a, int, a],
            ]);
            tuples.extend(self.types.iter().map(|&b| vec![a, b]));
        }
        let mut applications = Vec::new();
        for operands in tuples {
            let types: Vec<_> = operands.iter().map(|&ty| self.b[ty]).collect();
            applications.extend(
                ops.iter().filter_map(|&op| {
                    Some((op, operands.clone(), op.result_type(&self.b, &types)?))
                }),
            );
        }
        applications
    }

    pub(super) fn value(&mut self, ty: CtypId, depth: u32) -> CvalId {
        let found = match self.rng.u8(..8) {
            0 => None,
            1..=4 if depth > 0 => self.application(ty, depth - 1),
            5 if depth > 0 => self.projection(ty, depth - 1),
            _ => self.variable(ty).map(|name| self.b.add(Cval::Id(name, ty))),
        };
        found.unwrap_or_else(|| self.construction(ty, depth.saturating_sub(1)))
    }

    pub(super) fn variable(&mut self, ty: CtypId) -> Option<NameId> {
        let names: Vec<_> = self
            .variables
            .iter()
            .filter(|binding| binding.1 == ty)
            .map(|binding| binding.0)
            .collect();
        self.rng.choice(names)
    }

    fn application(&mut self, ty: CtypId, depth: u32) -> Option<CvalId> {
        let fitting: Vec<_> =
            self.applications.iter().filter(|application| application.2 == self.b[ty]).collect();
        let (op, types, _) = self.rng.choice(fitting)?.clone();
        let mut operands: Vec<_> = types.iter().map(|&ty| self.value(ty, depth)).collect();
        let width = self.b[types[0]].width();
        match (op, width) {
            (Op::Slice(length), Some(width)) => {
                operands[1] = self.b.int(self.rng.i64(0..=(width - length).into()))
            }
            // Or nearly every kernel would fail.
            (Op::Bvudiv | Op::Bvurem, Some(width @ 1..)) if self.rng.u8(..32) > 0 => {
                let one = self.b.bits(width, 1);
                operands[1] = self.b.op(Op::Bvor, [operands[1], one]);
            }
            _ => {}
        }
        Some(self.b.op(op, operands))
    }

    fn projection(&mut self, ty: CtypId, depth: u32) -> Option<CvalId> {
        let whole_type = self.any_type();
        let whole = self.value(whole_type, depth);
        let parts: Vec<_> =
            self.parts(whole, whole_type).into_iter().filter(|part| part.1 == ty).collect();
        Some(self.rng.choice(parts)?.0)
    }

    /// What can be taken from an aggregate, with the types.
    pub(super) fn parts(&mut self, whole: CvalId, ty: CtypId) -> Vec<(CvalId, CtypId)> {
        let ty = self.b[ty];
        if let Ctyp::Variant(_, arguments) = ty {
            let (constructor, payload, boolean) =
                (self.b.ident("Some<b>"), self.b[arguments][0], self.b.add(Ctyp::Bool));
            let test = self.b.add(Cval::CtorKind(whole, constructor, arguments));
            return vec![
                (test, boolean),
                (self.b.add(Cval::CtorUnwrap(whole, constructor, arguments, payload)), payload),
            ];
        }
        let fields = self.definitions.fields(&self.b, ty).unwrap_or_default().to_vec();
        let parts = (0..).zip(self.definitions.parts(&self.b, ty).unwrap_or_default());
        let project = |(index, part_type): (u32, CtypId)| match ty {
            Ctyp::Tup(_) => (self.b.add(Cval::TupleMember(whole, index)), part_type),
            Ctyp::Fvector(..) => (self.b.op(Op::Index(index), [whole]), part_type),
            _ => (self.b.add(Cval::Field(whole, fields[index as usize].0, part_type)), part_type),
        };
        parts.map(project).collect()
    }

    fn construction(&mut self, ty: CtypId, depth: u32) -> CvalId {
        let cval =
            if let Some(fields) = self.definitions.fields(&self.b, self.b[ty]).map(<[_]>::to_vec) {
                let mut fields: Vec<_> =
                    fields.into_iter().map(|(name, ty)| (name, self.value(ty, depth))).collect();
                self.rng.shuffle(&mut fields);
                Cval::Struct(self.b.list(fields), ty)
            } else if let Some(parts) = self.definitions.parts(&self.b, self.b[ty]) {
                let parts: Vec<_> = parts.into_iter().map(|ty| self.value(ty, depth)).collect();
                Cval::Tuple(self.b.list(parts), ty)
            } else {
                match self.literal(ty) {
                    Literal::Enum(member) if self.rng.bool() => Cval::Member(member, ty),
                    literal => Cval::Lit(literal, ty),
                }
            };
        self.b.add(cval)
    }

    pub(super) fn literal(&mut self, ty: CtypId) -> Literal {
        let edges = [
            0,
            1,
            2,
            31,
            32,
            33,
            63,
            64,
            1 << 31,
            1 << 63,
            u64::MAX,
            self.rng.u64(..),
            self.rng.u64(..),
        ];
        let number = edges[self.rng.usize(..edges.len())];
        match self.b[ty] {
            Ctyp::Bool => Literal::Bool(self.rng.bool()),
            Ctyp::Unit => Literal::Unit,
            Ctyp::String => Literal::String(self.text()),
            Ctyp::Real => Literal::Real(self.b.text("-2.5")),
            Ctyp::Constant(value) => Literal::Int(value),
            Ctyp::Lint => Literal::Int(self.b.number(BigInt::from(number as i64) * number)),
            Ctyp::Fint(_) => Literal::Int(self.b.number(number as i64)),
            Ctyp::Enum(_) | Ctyp::RoundingMode => {
                Literal::Enum(self.b.ident(if self.rng.bool() { "Red" } else { "if" }))
            }
            Ctyp::Ref(target) => {
                match self.definitions.globals.iter().find(|(_, ty)| **ty == target) {
                    Some((&register, _)) => Literal::Ref(register),
                    None => Literal::Undefined,
                }
            }
            ty if ty.is_bits() => {
                let width = ty.width().unwrap_or_else(|| self.rng.u32(..=64));
                Literal::Bits {
                    width,
                    value: self.b.number(BigInt::from(number) % (BigInt::from(1) << width)),
                }
            }
            _ => Literal::Undefined,
        }
    }

    /// A variable or a part of one, and its type.
    pub(super) fn place(&mut self) -> Option<(ClexpId, CtypId)> {
        let &(name, mut ty) = self.rng.choice(&self.variables)?;
        let is_rmw = self.dialect == Dialect::Everything && self.rng.u8(..8) == 0;
        let mut place =
            self.b.add(if is_rmw { Clexp::Rmw(name, name, ty) } else { Clexp::Id(name, ty) });
        while self.rng.bool() {
            let index = self.rng.usize(..2);
            let (part, part_type) = match (self.b[ty], self.definitions.fields(&self.b, self.b[ty]))
            {
                (_, Some(fields)) => {
                    (Clexp::Field(place, fields[index].0, fields[index].1), fields[index].1)
                }
                (Ctyp::Tup(elements), _) => {
                    (Clexp::Tuple(place, index as u32), self.b[elements][index])
                }
                (Ctyp::Ref(target), _) => (Clexp::Addr(place), target),
                _ => break,
            };
            (place, ty) = (self.b.add(part), part_type);
        }
        Some((place, ty))
    }
}

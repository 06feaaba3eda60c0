//! The operators that Isla has, and the others in terms of those and of externs.

use jibe_ir::Op::*;
use jibe_ir::*;
use jibe_visit::Ir;

use super::values::{Lowering, Operand};
use super::widen;

const I64: Ctyp = Ctyp::Fint(64);

impl Lowering<'_> {
    /// Whether Isla evaluates it rightly. Literals among the operands are made to suit it.
    pub(super) fn keeps(&mut self, op: Op, operands: &mut [Operand]) -> bool {
        let is_small = |operand: &Operand| operand.ty.width().is_some_and(|width| width <= 64);
        match (op, operands) {
            (Not | Bvnot | Concat | ZeroExtend(_) | ListHd | ListTl, _) | (And | Or, [_, _]) => {
                true
            }
            (Bvor | Bvand | Bvadd | Bvsub, [a, b]) => {
                // Sail may write a literal on the right with 64 bits.
                if let (Some(width @ ..64), Some(64), Some(bits)) =
                    (a.ty.width(), b.ty.width(), self.number(*b))
                {
                    *b = self.bits(width, bits & ((1 << width) - 1));
                }
                true
            }
            (Neq, [a, _]) => a.ty.is_bits() || matches!(a.ty, Ctyp::Enum(_) | Ctyp::List(_)),
            (Eq, [a, b]) if a.ty.is_int() => {
                *b = self.retyped(*b, a.ty);
                *a = self.retyped(*a, b.ty);
                widen(a.ty) == widen(b.ty)
            }
            (Eq, [a, _]) => !matches!(a.ty, Ctyp::String | Ctyp::Unit),
            (Ilt | Ilteq | Igt | Igteq | Iadd | Isub, [a, b]) => [a.ty, b.ty] == [I64; 2],
            (Unsigned(64) | Signed(64), [vector]) => is_small(vector),
            // It would take a symbolic start for a 128-bit one.
            (Slice(_) | SetSlice, [vector, start, ..]) => {
                *start = self.retyped(*start, I64);
                start.ty == I64
                    && (is_small(vector) || (op != SetSlice && self.number(*start).is_some()))
            }
            _ => false,
        }
    }

    /// An operator that Isla does not keep. At most one operand can fail.
    pub(super) fn operator(&mut self, op: Op, operands: &[Operand], ty: Ctyp) -> Option<Operand> {
        let external = match (op, operands) {
            (And | Or, _) => return self.balanced(op, operands),
            (Ite, &[condition, a, b]) => return Some(self.choice(condition, a, b)),
            (Neq, _) => {
                return self.apply(Eq, operands).and_then(|equal| self.apply(Not, &[equal]));
            }
            (Eq, &[a, b]) if a.ty == Ctyp::Unit => {
                [a, b].into_iter().for_each(|unit| _ = self.unfailing(unit));
                return Some(self.leaf(Literal::Bool(true), ty));
            }
            (Eq, [a, _]) if a.ty.is_int() => "eq_int",
            (Eq | StringEq, _) => "eq_string",
            (ListIsEmpty, &[list]) => {
                let empty = self.empty_list(list.ty);
                return self.apply(Eq, &[list, empty]);
            }
            (Index(index), &[vector]) => {
                let (arguments, element) = ([vector, self.int(index.into())], self.cx.add(ty));
                let parameters = [Ctyp::Vector(element), Ctyp::Lint];
                return Some(self.call_extern("vector_access", &arguments, &parameters, [ty; 2]));
            }
            (Ilt | Ilteq | Igt | Igteq, _) => op.spelling().0,
            (Iadd, _) => "add_int",
            (Isub, _) => "sub_int",
            (Imul, _) => "mult_int",
            (Idiv, _) => "tdiv_int",
            (Irem, _) => "tmod_int",
            (Unsigned(_), _) => "sail_unsigned",
            (Signed(_), _) => "sail_signed",
            (Sslice(_), _) => "slice",
            _ => return self.on_bits(op, operands, ty),
        };
        Some(self.library(external, operands, ty))
    }

    fn on_bits(&mut self, op: Op, operands: &[Operand], ty: Ctyp) -> Option<Operand> {
        let (external, arguments) = match (op, operands) {
            (Bvxor, &[a, b]) => {
                let mut operands = [a, b];
                self.keeps(Bvor, &mut operands);
                ("xor_bits", operands.into())
            }
            (SignExtend(size), &[vector]) => ("sign_extend", vec![vector, self.int(size.into())]),
            (Replicate(size), &[vector]) => ("replicate_bits", vec![vector, self.int(size.into())]),
            (Bvaccess, &[vector, _]) if vector.ty != Ctyp::Fbits(0) => {
                return self.apply(Slice(1), operands);
            }
            (Bvaccess | Slice(_), &[vector, start]) => {
                ("slice", vec![vector, start, self.int(ty.width()?.into())])
            }
            (SetSlice, &[vector, start, part]) => {
                let ([vector, width], [part, length]) =
                    (self.with_length(vector), self.with_length(part));
                ("set_slice", vec![width, length, vector, start, part])
            }
            (ToBits(width), &[number]) => {
                ("get_slice_int", vec![self.int(width.into()), number, self.int(0)])
            }
            (Bvmul | Bvudiv | Bvurem, &[a, b]) => {
                let [a, width] = self.with_length(a);
                let numbers = [a, b].map(|vector| self.unsigned(vector));
                let on_integers = match op {
                    Bvmul => Imul,
                    Bvudiv => Idiv,
                    _ => Irem,
                };
                ("get_slice_int", vec![width, self.apply(on_integers, &numbers)?, self.int(0)])
            }
            (Bvshl | Bvlshr | Bvashr, &[vector, amount]) => self.shift(op, vector, amount)?,
            (Bvult | Bvule, &[a, b]) => {
                let keys = [self.ordered(a)?, self.ordered(b)?];
                return self.apply(if op == Bvult { Ilt } else { Ilteq }, &keys);
            }
            (LeadingZeros, _) => {
                let count = self.library("count_leading_zeros", operands, Ctyp::Lint);
                return self.apply(ToBits(32), &[count]);
            }
            // `~v & (v - 1)` has a one for each trailing zero of `v`, and no other.
            (TrailingZeros, &[vector]) => {
                let vector = self.atom(vector);
                let ([_, width], one) = (self.with_length(vector), self.int(1));
                let parts = [
                    self.apply(Bvnot, &[vector])?,
                    self.library("sub_bits_int", &[vector, one], vector.ty),
                ];
                let ones = self.apply(Bvand, &parts)?;
                let rest = self.library("count_leading_zeros", &[ones], Ctyp::Lint);
                let count = self.library("sub_int", &[width, rest], Ctyp::Lint);
                return self.apply(ToBits(32), &[count]);
            }
            (CountOnes | Bvreverse, &[vector]) => return self.bit_by_bit(op, vector, ty),
            _ => return None,
        };
        Some(self.library(external, &arguments, ty))
    }

    fn apply(&mut self, op: Op, operands: &[Operand]) -> Option<Operand> {
        let (types, mut operands) =
            (Vec::from_iter(operands.iter().map(|it| it.ty)), operands.to_vec());
        let ty = op.result_type(self.cx, &types)?;
        if !self.keeps(op, &mut operands) {
            return self.operator(op, &operands, ty);
        }
        let depth = 1 + operands.iter().map(|operand| operand.depth).max()?;
        Some(Operand { value: self.cx.op(op, operands.iter().map(|it| it.value)), ty, depth })
    }

    /// Joins any number of operands, two at a time.
    pub(super) fn balanced(&mut self, op: Op, operands: &[Operand]) -> Option<Operand> {
        let [_, _, ..] = operands else { return operands.first().copied() };
        let (left, right) = operands.split_at(operands.len() / 2);
        let halves = [self.balanced(op, left)?, self.balanced(op, right)?];
        self.apply(op, &halves)
    }

    fn choice(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        let [a, b] = [a, b].map(|operand| self.unfailing(operand));
        let (result, place) = self.declare(a.ty);
        let [then, otherwise] = [a, b].map(|arm| {
            let arm = self.retyped(arm, result.ty);
            self.body([InstrKind::Copy(place, arm.value)])
        });
        self.emit(InstrKind::If(condition.value, then, otherwise));
        result
    }

    /// Isla shifts by a bit vector only logically, and only if the widths are equal.
    fn shift(
        &mut self,
        op: Op,
        vector: Operand,
        amount: Operand,
    ) -> Option<(&'static str, Vec<Operand>)> {
        let (by_integer, by_bits) = match op {
            Bvshl => ("shiftl", Some("shift_bits_left")),
            Bvlshr => ("shiftr", Some("shift_bits_right")),
            _ => ("arith_shiftr", None),
        };
        Some(match (by_bits, vector.ty.width(), amount.ty.width(), self.number(amount)) {
            (Some(name), Some(width @ ..=64), Some(own), None) if own <= width => {
                let amount =
                    if own == width { amount } else { self.apply(ZeroExtend(width), &[amount])? };
                (name, vec![vector, amount])
            }
            _ => (by_integer, vec![vector, self.unsigned(amount)]),
        })
    }

    /// An integer that compares as the bit vector does.
    fn ordered(&mut self, vector: Operand) -> Option<Operand> {
        match (vector.ty.width(), self.number(vector)) {
            (Some(..64), Some(bits)) => Some(self.int(bits as i64)),
            (Some(..64), None) => self.apply(Unsigned(64), &[vector]),
            (Some(64), Some(bits)) => Some(self.int((bits ^ 1 << 63) as i64)),
            (Some(64), None) => {
                let top = self.bits(64, 1 << 63);
                self.apply(Bvadd, &[vector, top])
                    .and_then(|flipped| self.apply(Signed(64), &[flipped]))
            }
            _ => Some(self.unsigned(vector)),
        }
    }

    fn unsigned(&mut self, vector: Operand) -> Operand {
        match self.number(vector).and_then(|bits| i64::try_from(bits).ok()) {
            Some(bits) => {
                let bits = self.int(bits);
                self.retyped(bits, Ctyp::Lint)
            }
            None => self.library("sail_unsigned", &[vector], Ctyp::Lint),
        }
    }

    /// The vector, in a form that can be used again, and its width.
    fn with_length(&mut self, vector: Operand) -> [Operand; 2] {
        if let Some(width) = vector.ty.width() {
            return [vector, self.int(width.into())];
        }
        let vector = self.atom(vector);
        [vector, self.library("length", &[vector], Ctyp::Lint)]
    }

    /// A loop whose number of rounds is never symbolic.
    fn bit_by_bit(&mut self, op: Op, vector: Operand, ty: Ctyp) -> Option<Operand> {
        let vector = self.atom(vector);
        let ([_, width], zero, one) = (self.with_length(vector), self.int(0), self.int(1));
        let [(up, up_place), (down, down_place), (result, place)] =
            [I64, I64, ty].map(|ty| self.declare(ty));
        let first = if op == CountOnes { self.bits(32, 0) } else { vector };
        let first = self.retyped(first, ty);
        for (place, value) in [(up_place, zero), (down_place, width), (place, first)] {
            self.emit(InstrKind::Copy(place, value.value));
        }
        let start = self.out.len();
        let (is_done, leave) = (self.apply(Eq, &[down, zero])?, self.body([InstrKind::Break]));
        let [lower, higher] = [self.apply(Isub, &[down, one])?, self.apply(Iadd, &[up, one])?];
        self.out.extend([
            InstrKind::If(is_done.value, leave, self.cx.list([])),
            InstrKind::Copy(down_place, lower.value),
        ]);
        let bit = self.apply(Bvaccess, &[vector, up])?;
        let next = if op == CountOnes {
            self.apply(ZeroExtend(32), &[bit]).and_then(|bit| self.apply(Bvadd, &[result, bit]))?
        } else {
            self.apply(SetSlice, &[result, down, bit])?
        };
        self.out
            .extend([InstrKind::Copy(place, next.value), InstrKind::Copy(up_place, higher.value)]);
        let round = self.out.split_off(start);
        let round = self.body(round);
        self.emit(InstrKind::Loop(round));
        Some(result)
    }

    /// The value of a literal that is not negative.
    fn number(&self, operand: Operand) -> Option<u64> {
        let Cval::Lit(Literal::Bits { value, .. } | Literal::Int(value), _) =
            self.cx[operand.value]
        else {
            return None;
        };
        u64::try_from(&self.cx[value].0).ok()
    }

    fn body(&mut self, kinds: impl IntoIterator<Item = InstrKind>) -> BodyId {
        let location = self.location;
        let instrs =
            Vec::from_iter(kinds.into_iter().map(|kind| self.cx.add(Instr { kind, location })));
        self.cx.list(instrs)
    }
}

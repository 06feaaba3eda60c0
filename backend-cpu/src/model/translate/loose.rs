//! Bit vectors of at most 64 bits whose width is a value. Anything unusual takes the slow path.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use jibe_ir::Op;

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::select::{Select, ones};

/// Two words. The bits above the width are zero.
#[derive(Clone, Copy)]
pub(super) struct Loose {
    pub(super) bits: Value,
    pub(super) width: Value,
}

impl Translator<'_> {
    pub(super) fn loose(&mut self, vector: &Words) -> Option<Loose> {
        let width = match *self.kind(vector.layout) {
            Kind::Bits(width @ ..=64) => self.word(width.into()),
            Kind::AnyBits => {
                self.slow_if(vector.counted[0]);
                vector.plain[1]
            }
            _ => return None,
        };
        Some(Loose { bits: vector.plain[0], width })
    }

    pub(super) fn tighten(
        &mut self,
        Loose { bits, width }: Loose,
        layout: LayoutId,
    ) -> Option<Words> {
        match *self.kind(layout) {
            Kind::Bits(wanted @ ..=64) => {
                if self.constant(width) != Some(wanted.into()) {
                    let differs = self.compare(IntCC::NotEqual, width, wanted.into());
                    self.slow_if(differs);
                }
                Some(Words::plain(layout, [bits]))
            }
            Kind::AnyBits => {
                let null = self.word(0);
                Some(self.words(layout, &mut [bits, width, null].into_iter()))
            }
            _ => None,
        }
    }

    pub(super) fn on_loose(
        &mut self,
        op: Op,
        operands: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        let a = self.loose(operands.first()?)?;
        let vector = match (op, &operands[1..]) {
            (Op::Unsigned(_), []) => return self.unsigned(a, result),
            (Op::Signed(_), []) => {
                let value = self.sign_extended(a);
                return self.integer(value, result);
            }
            (Op::Bvnot, []) => {
                let bits = self.builder.ins().bnot(a.bits);
                self.wrapped(bits, a.width)
            }
            (Op::ZeroExtend(width) | Op::SignExtend(width), []) => {
                let width = self.word(width.into());
                self.extended(a, width, matches!(op, Op::SignExtend(_)))
            }
            (Op::Slice(_) | Op::Bvaccess, [start]) => {
                let length = self.word(if let Op::Slice(length) = op { length.into() } else { 1 });
                self.small(start).map(|start| self.slice(a, start, length))?
            }
            (Op::SetSlice, [start, part]) => {
                let (start, part) = (self.small(start)?, self.loose(part)?);
                self.set_slice(a, start, part)
            }
            (_, [b]) => return self.loose(b).and_then(|b| self.on_two_loose(op, a, b, result)),
            _ => return None,
        };
        self.tighten(vector, result)
    }

    pub(super) fn on_two_loose(
        &mut self,
        op: Op,
        a: Loose,
        b: Loose,
        result: LayoutId,
    ) -> Option<Words> {
        let (opcode, mut value, mut width) = match op {
            Op::Eq | Op::Neq => {
                let (bits, widths) = (
                    self.builder.ins().bxor(a.bits, b.bits),
                    self.builder.ins().bxor(a.width, b.width),
                );
                let either = self.builder.ins().bor(bits, widths);
                let flag = self.compare(
                    if op == Op::Eq { IntCC::Equal } else { IntCC::NotEqual },
                    either,
                    0,
                );
                return Some(self.truth(flag));
            }
            Op::Bvand => (Opcode::Band, a.bits, a.width),
            Op::Bvor | Op::Concat => (Opcode::Bor, a.bits, a.width),
            Op::Bvxor => (Opcode::Bxor, a.bits, a.width),
            Op::Bvadd => (Opcode::Iadd, a.bits, a.width),
            Op::Bvsub => (Opcode::Isub, a.bits, a.width),
            Op::Bvmul => (Opcode::Imul, a.bits, a.width),
            Op::Bvshl => (Opcode::Ishl, a.bits, a.width),
            Op::Bvlshr => (Opcode::Ushr, a.bits, a.width),
            Op::Bvashr => (Opcode::Sshr, self.sign_extended(a), a.width),
            _ => return None,
        };
        if op == Op::Concat {
            // A shift by 64 is none, and then the upper part has no bits.
            (value, width) =
                (self.builder.ins().ishl(value, b.width), self.builder.ins().iadd(width, b.width));
            self.slow_above(width, 64);
        } else if matches!(op, Op::Bvshl | Op::Bvlshr | Op::Bvashr) {
            self.slow_above(b.bits, 63);
        }
        let value = self.binary(opcode, value, b.bits);
        let vector = self.wrapped(value, width);
        self.tighten(vector, result)
    }

    pub(super) fn unsigned(&mut self, vector: Loose, result: LayoutId) -> Option<Words> {
        if self.constant(vector.width).is_none_or(|width| width == 64) {
            self.slow_above(vector.bits, i64::MAX.cast_unsigned());
        }
        self.integer(vector.bits, result)
    }

    pub(super) fn sign_extended(&mut self, Loose { bits, width }: Loose) -> Value {
        // Shifts are modulo 64.
        let spare = self.builder.ins().ineg(width);
        let raised = self.builder.ins().ishl(bits, spare);
        self.builder.ins().sshr(raised, spare)
    }

    pub(super) fn extended(&mut self, vector: Loose, width: Value, is_signed: bool) -> Loose {
        self.slow_above(width, 64);
        let value = if is_signed { self.sign_extended(vector) } else { vector.bits };
        self.wrapped(value, width)
    }

    pub(super) fn slice(&mut self, vector: Loose, start: Value, length: Value) -> Loose {
        self.slow_outside(vector, start, length);
        let shifted = self.builder.ins().ushr(vector.bits, start);
        self.wrapped(shifted, length)
    }

    pub(super) fn set_slice(&mut self, vector: Loose, start: Value, part: Loose) -> Loose {
        self.slow_outside(vector, start, part.width);
        let [hole, part] =
            [self.mask(part.width), part.bits].map(|it| self.builder.ins().ishl(it, start));
        let kept = self.builder.ins().band_not(vector.bits, hole);
        Loose { bits: self.builder.ins().bor(kept, part), width: vector.width }
    }

    fn slow_outside(&mut self, vector: Loose, start: Value, length: Value) {
        self.slow_above(start, 63);
        self.slow_above(length, 64);
        let end = self.builder.ins().iadd(start, length);
        let is_past = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, end, vector.width);
        self.slow_if(is_past);
    }

    /// The low bits of a word. The width must be at most 64.
    pub(super) fn wrapped(&mut self, value: Value, width: Value) -> Loose {
        let mask = self.mask(width);
        Loose { bits: self.builder.ins().band(value, mask), width }
    }

    fn mask(&mut self, width: Value) -> Value {
        if let Some(width) = self.constant(width) {
            return self.word(ones(width.min(64) as u32) as u64);
        }
        let (all, spare) = (self.word(u64::MAX), self.builder.ins().ineg(width));
        let some = self.builder.ins().ushr(all, spare);
        self.builder.ins().select(width, some, width)
    }
}

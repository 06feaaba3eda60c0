//! Bit vectors of a fixed width above 128, a word at a time. Products take the slow path.

use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use jibe_ir::Op;

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::select::{Bits, Select};

impl Translator<'_> {
    pub(super) fn on_limbs(
        &mut self,
        op: Op,
        operands: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        if let (Op::Eq | Op::Neq, [a, b]) = (op, operands) {
            return self.equality(op, a, b);
        }
        let (a, width) = (&operands[0].plain, self.width(result)?);
        Some(match (op, &operands[1..]) {
            (Op::Bvnot, []) => {
                self.limbs_of(result, |this, index| this.builder.ins().bnot(a[index]))
            }
            (Op::ZeroExtend(_), []) => self.moved(a, 0, result),
            (Op::Bvand | Op::Bvor | Op::Bvxor, [b]) => {
                let opcode = match op {
                    Op::Bvand => Opcode::Band,
                    Op::Bvor => Opcode::Bor,
                    _ => Opcode::Bxor,
                };
                self.limbs_of(result, |this, index| this.binary(opcode, a[index], b.plain[index]))
            }
            (Op::Concat, [low]) => {
                let high = self.moved(a, -i64::from(self.width(low.layout)?), result);
                let low = self.moved(&low.plain, 0, result);
                self.on_limbs(Op::Bvor, &[high, low], result)?
            }
            (Op::Bvadd | Op::Bvsub, [b]) => {
                let mut carry = self.number(I8, 0);
                let step = if op == Op::Bvadd { Self::add_limb } else { Self::subtract_limb };
                self.limbs_of(result, |this, index| {
                    let borrowed = this.resize(carry, I64);
                    let (partial, first) = step(this, a[index], b.plain[index]);
                    let (limb, second) = step(this, partial, borrowed);
                    carry = this.builder.ins().bor(first, second);
                    limb
                })
            }
            (Op::Bvshl | Op::Bvlshr, [amount]) if amount.plain.len() == 1 => {
                let amount = match self.constant(amount.plain[0]) {
                    Some(known) => self.word(known.min(width.into())),
                    None => {
                        let most = self.word(width.into());
                        self.builder.ins().umin(amount.plain[0], most)
                    }
                };
                let start = if op == Op::Bvshl { self.negated(amount) } else { amount };
                self.window(a, start, result)
            }
            (Op::Slice(_) | Op::Bvaccess, [start]) => {
                let start = self.checked_start(&operands[0], start, width)?;
                self.window(a, start, result)
            }
            (Op::SetSlice, [start, part]) => {
                let start = self.checked_start(&operands[0], start, self.width(part.layout)?)?;
                let start = self.negated(start);
                let all = self.limbs_of(part.layout, |this, _| this.word(u64::MAX));
                let [hole, part] = [&all, part].map(|it| self.window(&it.plain, start, result));
                self.limbs_of(result, |this, index| {
                    let kept = this.builder.ins().band_not(a[index], hole.plain[index]);
                    this.builder.ins().bor(kept, part.plain[index])
                })
            }
            _ => return None,
        })
    }

    /// A bit vector of this layout, from the low bits of these words.
    pub(super) fn limbs_of(
        &mut self,
        layout: LayoutId,
        mut limb: impl FnMut(&mut Self, usize) -> Value,
    ) -> Words {
        let width = self.width(layout).unwrap_or(0);
        let limbs = (0..self.size(layout).words()).map(|index| {
            let word = limb(self, index);
            self.low_bits(word, width - 64 * index as u32)
        });
        Words::plain(layout, limbs)
    }

    /// The bits from a position on, with zeros before the first and after the last.
    fn moved(&mut self, limbs: &[Value], start: i64, result: LayoutId) -> Words {
        let (first, shift) = (start.div_euclid(64), start.rem_euclid(64) as u32);
        let limb = |index: i64| limbs.get(usize::try_from(index).ok()?).copied();
        self.limbs_of(result, |this, index| {
            let low = limb(first + index as i64).map(|it| this.shift_by(Opcode::Ushr, it, shift));
            let high = limb(first + index as i64 + 1).filter(|_| shift > 0);
            match (low, high.map(|it| this.shift_by(Opcode::Ishl, it, 64 - shift))) {
                (Some(low), Some(high)) => this.builder.ins().bor(low, high),
                (low, high) => low.or(high).unwrap_or_else(|| this.word(0)),
            }
        })
    }

    /// The same for a position that is a value, and leaves no gap between the limbs and the result.
    pub(super) fn window(&mut self, limbs: &[Value], start: Value, result: LayoutId) -> Words {
        if let Some(start) = self.constant(start) {
            return self.moved(limbs, start.cast_signed(), result);
        }
        let zeros = vec![self.word(0); self.size(result).words() + 1];
        let memory = self.spill(&[&zeros, limbs, &zeros].concat(), 0);
        let first = self.shift_by(Opcode::Sshr, start, 6);
        let first = self.shift_by(Opcode::Ishl, first, 3);
        let (address, rest) =
            (self.builder.ins().iadd(memory, first), self.builder.ins().bnot(start));
        self.limbs_of(result, |this, index| {
            let [low, high] =
                [0, 8].map(|next| this.load_word(address, 8 * (zeros.len() + index) as i32 + next));
            // Shifts are modulo 64, so this one takes two steps.
            let high = this.shift_by(Opcode::Ishl, high, 1);
            let (low, high) =
                (this.builder.ins().ushr(low, start), this.builder.ins().ishl(high, rest));
            this.builder.ins().bor(low, high)
        })
    }

    fn add_limb(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.builder.ins().uadd_overflow(a, b)
    }

    fn subtract_limb(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.builder.ins().usub_overflow(a, b)
    }

    fn negated(&mut self, word: Value) -> Value {
        match self.constant(word) {
            Some(known) => self.word(known.wrapping_neg()),
            None => self.builder.ins().ineg(word),
        }
    }

    fn checked_start(&mut self, whole: &Words, start: &Words, length: u32) -> Option<Value> {
        let start = Bits { value: self.small(start)?, width: 64 };
        Some(self.start_within(self.width(whole.layout)?, start, length))
    }

    pub(super) fn width(&self, layout: LayoutId) -> Option<u32> {
        if let Kind::Bits(width) = *self.kind(layout) { Some(width) } else { None }
    }
}

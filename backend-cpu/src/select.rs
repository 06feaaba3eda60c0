//! The instructions for operators on bit vectors of up to 128 bits, in models and kernels alike.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, I128};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};
use cranelift_frontend::FunctionBuilder;
use jibe_ir::Op;
use jibe_kernel::Failure;

/// A bit vector in the [register](holder) for its width, with zeros above that. An index is one of
/// 64 bits, so a negative one is out of range.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub(crate) value: Value,
    pub(crate) width: u32,
}

/// The type of register that holds so many bits.
pub(crate) fn holder(width: u32) -> Type {
    match width {
        ..=32 => I32,
        33..=64 => I64,
        _ => I128,
    }
}

pub(crate) fn ones(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

/// Instruction selection. It folds what is plainly constant, which saves Cranelift's time.
pub(crate) trait Select<'f> {
    fn builder(&mut self) -> &mut FunctionBuilder<'f>;

    /// Leaves the usual path if `condition` holds, and goes on in a new block.
    fn fail_if(&mut self, condition: Value, failure: Failure);

    /// An operator whose result has `width` bits, or is a comparison's flag. Nothing, and no
    /// instruction, if it is not on bit vectors.
    fn on_bits(&mut self, op: Op, operands: &[Bits], width: u32) -> Option<Value> {
        let ty = holder(width);
        Some(match (op, operands) {
            (Op::Bvnot, &[a]) => {
                let mask = self.number(ty, ones(width));
                self.builder().ins().bxor(a.value, mask)
            }
            (Op::ZeroExtend(_), &[a]) => self.resize(a.value, ty),
            (Op::SignExtend(_), &[a]) => {
                let signed = self.signed(a, ty);
                self.low_bits(signed, width)
            }
            (Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros, &[a]) => self.count(op, a),
            (Op::Bvreverse, &[a]) => {
                let reversed = self.builder().ins().bitrev(a.value);
                self.shift_by(Opcode::Ushr, reversed, ty.bits() - width)
            }
            (Op::Replicate(copies), &[a]) => {
                let feet = if a.width == 0 { 0 } else { ones(a.width * copies) / ones(a.width) };
                let (a, feet) = (self.resize(a.value, ty), self.number(ty, feet));
                self.builder().ins().imul(a, feet)
            }
            (Op::Concat, &[high, low]) => {
                let (upper, lower) = (self.resize(high.value, ty), self.resize(low.value, ty));
                let upper = self.shift_by(Opcode::Ishl, upper, low.width);
                self.builder().ins().bor(upper, lower)
            }
            (Op::Bvaccess | Op::Slice(_), &[a, start]) => {
                let start = self.start_within(a.width, start, width);
                let shifted = self.shift(Opcode::Ushr, a.value, start);
                let narrow = self.resize(shifted, ty);
                self.low_bits(narrow, width)
            }
            (Op::SetSlice, &[a, start, part]) => {
                let start = self.start_within(width, start, part.width);
                let [hole, part] = [self.number(ty, ones(part.width)), self.resize(part.value, ty)]
                    .map(|value| self.shift(Opcode::Ishl, value, start));
                let kept = self.builder().ins().band_not(a.value, hole);
                self.builder().ins().bor(kept, part)
            }
            (Op::Bvshl | Op::Bvlshr | Op::Bvashr, &[a, amount]) => self.shifted(op, a, amount),
            (Op::Bvudiv | Op::Bvurem, &[a, b]) if ty != I128 => {
                if self.constant(b.value).is_none_or(|divisor| divisor == 0) {
                    let is_zero = self.compare(IntCC::Equal, b.value, 0);
                    self.fail_if(is_zero, Failure::DivisionByZero);
                }
                let opcode = if op == Op::Bvudiv { Opcode::Udiv } else { Opcode::Urem };
                self.binary(opcode, a.value, b.value)
            }
            (Op::Bvand, &[a, b]) => self.builder().ins().band(a.value, b.value),
            (Op::Bvor, &[a, b]) => self.builder().ins().bor(a.value, b.value),
            (Op::Bvxor, &[a, b]) => self.builder().ins().bxor(a.value, b.value),
            (Op::Bvadd, &[a, b]) => self.wrapping(Opcode::Iadd, a, b),
            (Op::Bvsub, &[a, b]) => self.wrapping(Opcode::Isub, a, b),
            (Op::Bvmul, &[a, b]) => self.wrapping(Opcode::Imul, a, b),
            (Op::Eq | Op::Neq | Op::Bvult | Op::Bvule, &[a, b]) => {
                let condition = match op {
                    Op::Eq => IntCC::Equal,
                    Op::Neq => IntCC::NotEqual,
                    Op::Bvult => IntCC::UnsignedLessThan,
                    _ => IntCC::UnsignedLessThanOrEqual,
                };
                self.builder().ins().icmp(condition, a.value, b.value)
            }
            _ => return None,
        })
    }

    fn wrapping(&mut self, opcode: Opcode, a: Bits, b: Bits) -> Value {
        let result = self.binary(opcode, a.value, b.value);
        self.low_bits(result, a.width)
    }

    fn count(&mut self, op: Op, Bits { value, width }: Bits) -> Value {
        let ty = holder(width);
        let count = match op {
            Op::CountOnes => self.builder().ins().popcnt(value),
            Op::LeadingZeros => {
                let zeros = self.builder().ins().clz(value);
                let spare = self.number(ty, (ty.bits() - width).into());
                self.builder().ins().isub(zeros, spare)
            }
            _ => {
                let above = self.number(ty, !ones(width));
                let stopped = self.builder().ins().bor(value, above);
                self.builder().ins().ctz(stopped)
            }
        };
        self.resize(count, I32)
    }

    /// Cranelift takes an amount modulo the size of the register, and Jib shifts everything out.
    fn shifted(&mut self, op: Op, a: Bits, amount: Bits) -> Value {
        let ty = holder(a.width);
        let (opcode, value) = match op {
            Op::Bvshl => (Opcode::Ishl, a.value),
            Op::Bvlshr => (Opcode::Ushr, a.value),
            _ => (Opcode::Sshr, self.signed(a, ty)),
        };
        let shifted = if let Some(amount) = self.constant(amount.value) {
            self.shift_by(opcode, value, amount.try_into().unwrap_or(u32::MAX))
        } else if ones(amount.width) < ty.bits().into() {
            self.shift(opcode, value, amount.value)
        } else {
            let is_small = self.compare(IntCC::UnsignedLessThan, amount.value, ty.bits().into());
            let (usual, all_out) =
                (self.shift(opcode, value, amount.value), self.shift_by(opcode, value, u32::MAX));
            self.builder().ins().select(is_small, usual, all_out)
        };
        if op == Op::Bvlshr { shifted } else { self.low_bits(shifted, a.width) }
    }

    /// The start of so many bits, which must lie within a width.
    fn start_within(&mut self, width: u32, start: Bits, length: u32) -> Value {
        let last = width.checked_sub(length).map(u64::from);
        if self.constant(start.value).zip(last).is_none_or(|(start, last)| start > last) {
            let end = last.map_or(0, |last| last + 1);
            let is_past = self.compare(IntCC::UnsignedGreaterThanOrEqual, start.value, end);
            self.fail_if(is_past, Failure::IndexOutOfRange);
        }
        start.value
    }

    /// As two's complement in a register that is no narrower.
    fn signed(&mut self, Bits { value, width }: Bits, ty: Type) -> Value {
        match Type::int(width as u16).filter(|own| own.bits() < ty.bits()) {
            Some(own) => {
                let narrow = self.resize(value, own);
                self.builder().ins().sextend(ty, narrow)
            }
            None => {
                let wide = self.resize(value, ty);
                let raised = self.shift_by(Opcode::Ishl, wide, ty.bits() - width);
                self.shift_by(Opcode::Sshr, raised, ty.bits() - width)
            }
        }
    }

    fn low_bits(&mut self, value: Value, width: u32) -> Value {
        let ty = self.type_of(value);
        if width >= ty.bits() {
            return value;
        }
        let mask = self.number(ty, ones(width));
        self.builder().ins().band(value, mask)
    }

    /// A shift by an amount below the size of the register.
    fn shift(&mut self, opcode: Opcode, value: Value, amount: Value) -> Value {
        if self.constant(amount) == Some(0) {
            return value;
        }
        let amount = if self.type_of(amount) == I128 { self.resize(amount, I64) } else { amount };
        self.binary(opcode, value, amount)
    }

    /// A shift by any amount.
    fn shift_by(&mut self, opcode: Opcode, value: Value, amount: u32) -> Value {
        let ty = self.type_of(value);
        if amount >= ty.bits() && opcode != Opcode::Sshr {
            return self.number(ty, 0);
        }
        let amount = self.number(I32, amount.min(ty.bits() - 1).into());
        self.shift(opcode, value, amount)
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let (instruction, graph) = self.builder().ins().Binary(opcode, ty, a, b);
        graph.first_result(instruction)
    }

    fn compare(&mut self, condition: IntCC, value: Value, with: u64) -> Value {
        let ty = self.type_of(value);
        let with = self.number(ty, with.into());
        self.builder().ins().icmp(condition, value, with)
    }

    /// Drops the high bits, or adds zeros.
    fn resize(&mut self, value: Value, ty: Type) -> Value {
        let own = self.type_of(value);
        if own == ty {
            return value;
        }
        match self.definition(value) {
            _ if let Some(number) = self.constant(value) => self.number(ty, number.into()),
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => self.resize(arg, ty),
            _ if own.bits() < ty.bits() => self.builder().ins().uextend(ty, value),
            _ => self.builder().ins().ireduce(ty, value),
        }
    }

    /// The low bits of a number.
    fn number(&mut self, ty: Type, number: u128) -> Value {
        if ty != I128 {
            return self.builder().ins().iconst(ty, (number & ones(ty.bits())) as i64);
        }
        let [low, high] = [number, number >> 64].map(|half| self.number(I64, half));
        self.builder().ins().iconcat(low, high)
    }

    fn constant(&mut self, value: Value) -> Option<u64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => {
                Some(imm.bits().cast_unsigned())
            }
            _ => None,
        }
    }

    fn definition(&mut self, value: Value) -> Option<InstructionData> {
        let graph = &self.builder().func.dfg;
        graph.value_def(value).inst().map(|instruction| graph.insts[instruction])
    }

    fn type_of(&mut self, value: Value) -> Type {
        self.builder().func.dfg.value_type(value)
    }
}

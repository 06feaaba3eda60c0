//! Instruction selection for operators.

use jibe_ir::{Ctyp, Op};
use jibe_kernel::Scalar::{Bits32, Bits64, Bool};
use jibe_kernel::{Failure, Result, Scalar};
use rspirv::spirv::{GlslStd450Op, Op as Spv, Word};

use super::Translator;
use super::assembler::Type;
use super::values::Value;

impl Translator<'_> {
    /// The scalars of the result of an operator, which has the type `ty`.
    pub(super) fn apply(&mut self, op: Op, ty: Ctyp, operands: &[Value]) -> Result<Vec<Word>> {
        let results = self.scalars_of(ty)?;
        let inputs = self.scalars_of(operands.first().map_or(Ctyp::Unit, |first| first.ty))?;
        let result = match (op, operands, &inputs[..], &results[..]) {
            (Op::Ite, [condition, a, b], ..) => {
                let choices = results.iter().zip(a.scalars.iter().zip(&b.scalars));
                let select = |(&scalar, (&a, &b))| {
                    self.asm.op(Spv::Select, scalar, [condition.scalars[0], a, b])
                };
                return Ok(choices.map(select).collect());
            }
            (Op::Eq | Op::Neq, [a, b], ..) => Some(self.compare(op == Op::Eq, &inputs, a, b)),
            (Op::And | Op::Or, ..) => {
                let connective = if op == Op::And { Spv::LogicalAnd } else { Spv::LogicalOr };
                operands
                    .iter()
                    .map(|operand| operand.scalars[0])
                    .reduce(|a, b| self.asm.op(connective, Bool, [a, b]))
            }
            (_, [a], &[input], &[result]) => self.unary(op, input, result, a.scalars[0]),
            (_, [a, b], &[input], &[result]) => self.binary(op, input, result, a.scalars[0], b),
            _ => None,
        };
        result
            .map(|result| vec![result])
            .ok_or_else(|| self.unsupported(format!("this use of `@{}`", op.spelling().0)))
    }

    fn compare(&mut self, wants_equal: bool, scalars: &[Scalar], a: &Value, b: &Value) -> Word {
        let (on_bools, on_bits, connective) = match wants_equal {
            true => (Spv::LogicalEqual, Spv::IEqual, Spv::LogicalAnd),
            false => (Spv::LogicalNotEqual, Spv::INotEqual, Spv::LogicalOr),
        };
        let tests: Vec<_> = (scalars.iter().zip(a.scalars.iter().zip(&b.scalars)))
            .map(|(&scalar, (&a, &b))| {
                self.asm.op(if scalar == Bool { on_bools } else { on_bits }, Bool, [a, b])
            })
            .collect();
        let all = tests.into_iter().reduce(|a, b| self.asm.op(connective, Bool, [a, b]));
        all.unwrap_or_else(|| self.asm.constant(Bool, wants_equal.into()))
    }

    fn unary(&mut self, op: Op, input: Scalar, result: Scalar, a: Word) -> Option<Word> {
        Some(match op {
            Op::Not => self.asm.op(Spv::LogicalNot, Bool, [a]),
            Op::Bvnot => self.asm.op(Spv::Not, result, [a]),
            Op::ZeroExtend(_) | Op::SignExtend(_) if input == result => a,
            Op::ZeroExtend(_) => self.asm.op(Spv::UConvert, result, [a]),
            Op::SignExtend(_) => self.asm.op(Spv::SConvert, result, [a]),
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros | Op::Bvreverse => match input {
                Bits64 => self.by_halves(op, a),
                _ => self.on_32_bits(op, a),
            },
            _ => return None,
        })
    }

    fn on_32_bits(&mut self, op: Op, a: Word) -> Word {
        let asm = &mut self.asm;
        match op {
            Op::CountOnes => asm.op(Spv::BitCount, Bits32, [a]),
            // NVIDIA 580 got a reversal wrong whose bytes were then swapped, so none is left in view.
            Op::Bvreverse => {
                let operands = [asm.op(Spv::BitReverse, Bits32, [a]), self.hidden_zero()];
                self.asm.op(Spv::BitwiseXor, Bits32, operands)
            }
            // Of zero, both searches give -1.
            Op::LeadingZeros => {
                let operands = [asm.word(31), asm.glsl(GlslStd450Op::FindUMsb, a)];
                asm.op(Spv::ISub, Bits32, operands)
            }
            _ => {
                let (lowest, width) = (asm.glsl(GlslStd450Op::FindILsb, a), asm.word(32));
                let is_found = asm.op(Spv::ULessThan, Bool, [lowest, width]);
                asm.op(Spv::Select, Bits32, [is_found, lowest, width])
            }
        }
    }

    /// Vulkan counts and reverses the bits of 32-bit operands only.
    fn by_halves(&mut self, op: Op, a: Word) -> Word {
        let [low, high] = self.halves(a).map(|half| self.on_32_bits(op, half));
        if op == Op::Bvreverse {
            return self.join_halves([high, low]);
        }
        let asm = &mut self.asm;
        let sum = asm.op(Spv::IAdd, Bits32, [low, high]);
        if op == Op::CountOnes {
            return sum;
        }
        let (near, width) = (if op == Op::LeadingZeros { high } else { low }, asm.word(32));
        let is_empty = asm.op(Spv::IEqual, Bool, [near, width]);
        asm.op(Spv::Select, Bits32, [is_empty, sum, near])
    }

    fn binary(
        &mut self,
        op: Op,
        input: Scalar,
        result: Scalar,
        a: Word,
        other: &Value,
    ) -> Option<Word> {
        if let Op::Slice(width) = op {
            let start = other
                .known
                .filter(|start| start.saturating_add(width.into()) <= (input.size() * 8).into())?;
            let start = self.asm.word(start as u32);
            let shifted = self.asm.op(Spv::ShiftRightLogical, input, [a, start]);
            return Some(if input == result {
                shifted
            } else {
                self.asm.op(Spv::UConvert, result, [shifted])
            });
        }
        let is_shift = matches!(op, Op::Bvshl | Op::Bvlshr | Op::Bvashr);
        let &b = other
            .scalars
            .first()
            .filter(|_| is_shift || other.ty.width() == Some(input.size() * 8))?;
        let selected = match op {
            Op::Bvand => Spv::BitwiseAnd,
            Op::Bvor => Spv::BitwiseOr,
            Op::Bvxor => Spv::BitwiseXor,
            Op::Bvadd => Spv::IAdd,
            Op::Bvsub => Spv::ISub,
            Op::Bvmul => Spv::IMul,
            Op::Bvult => Spv::ULessThan,
            Op::Bvule => Spv::ULessThanEqual,
            Op::Bvudiv => return Some(self.divide(Spv::UDiv, input, a, other)),
            Op::Bvurem => return Some(self.divide(Spv::UMod, input, a, other)),
            Op::Bvshl => return Some(self.shift(Spv::ShiftLeftLogical, input, a, other)),
            Op::Bvlshr => return Some(self.shift(Spv::ShiftRightLogical, input, a, other)),
            Op::Bvashr => return Some(self.shift(Spv::ShiftRightArithmetic, input, a, other)),
            Op::Concat => return Some(self.join_halves([b, a])),
            _ => return None,
        };
        Some(self.asm.op(selected, result, [a, b]))
    }

    /// In SPIR-V a division by zero is undefined behaviour, so it must not even run.
    fn divide(&mut self, op: Spv, scalar: Scalar, a: Word, divisor: &Value) -> Word {
        let mut b = divisor.scalars[0];
        if divisor.known.is_none_or(|known| known == 0) {
            let [zero, one] = [0, 1].map(|bits| self.asm.constant(scalar, bits));
            let is_defined = self.asm.op(Spv::INotEqual, Bool, [b, zero]);
            self.check(is_defined, Failure::DivisionByZero);
            b = self.asm.op(Spv::Select, scalar, [is_defined, b, one]);
        }
        self.asm.op(op, scalar, [a, b])
    }

    /// In SPIR-V a shift by the width or more has an undefined result.
    fn shift(&mut self, op: Spv, scalar: Scalar, a: Word, amount: &Value) -> Word {
        let (asm, width) = (&mut self.asm, scalar.size() * 8);
        let shifted = asm.op(op, scalar, [a, amount.scalars[0]]);
        if amount.known.is_some_and(|known| known < width.into()) {
            return shifted;
        }
        let limit =
            asm.constant(if amount.ty.width() == Some(64) { Bits64 } else { Bits32 }, width.into());
        let is_defined = asm.op(Spv::ULessThan, Bool, [amount.scalars[0], limit]);
        let emptied = match op {
            Spv::ShiftRightArithmetic => {
                let sign = asm.word(width - 1);
                asm.op(op, scalar, [a, sign])
            }
            _ => asm.constant(scalar, 0),
        };
        asm.op(Spv::Select, scalar, [is_defined, shifted, emptied])
    }

    /// The low and the high half.
    pub(super) fn halves(&mut self, wide: Word) -> [Word; 2] {
        let pair = self.asm.op(Spv::Bitcast, Type::Vector(Bits32, 2), [wide]);
        [0, 1].map(|index| self.asm.component(Bits32, pair, index))
    }

    pub(super) fn join_halves(&mut self, halves: [Word; 2]) -> Word {
        let pair = self.asm.op(Spv::CompositeConstruct, Type::Vector(Bits32, 2), halves);
        self.asm.op(Spv::Bitcast, Bits64, [pair])
    }
}

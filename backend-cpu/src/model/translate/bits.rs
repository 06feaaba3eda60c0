//! Operators on bit vectors. Those of at most 128 bits are in registers, wider ones are
//! [`limbs`](super::limbs), and those whose width is a value are [`loose`](super::loose).

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::{I64, I128};
use jibe_ir::Op;

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::select::{Bits, Select, holder};

impl Translator<'_> {
    pub(super) fn on_bit_vectors(
        &mut self,
        op: Op,
        operands: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        let layouts = || operands.iter().map(|operand| operand.layout).chain([result]);
        if layouts().any(|layout| *self.kind(layout) == Kind::AnyBits) {
            return self.on_loose(op, operands, result);
        }
        if layouts().any(|layout| matches!(self.kind(layout), Kind::Bits(129..))) {
            return self.on_limbs(op, operands, result);
        }
        let bits = operands.iter().map(|operand| self.bits(operand)).collect::<Option<Vec<_>>>()?;
        match (op, &bits[..], self.kind(result).clone()) {
            (Op::Unsigned(_), &[a], _) if a.width < 128 => {
                let value = self.resize(a.value, if a.width < 64 { I64 } else { I128 });
                self.integer(value, result)
            }
            (Op::Signed(_), &[a], _) => {
                let value = self.signed(a, if a.width <= 64 { I64 } else { I128 });
                self.integer(value, result)
            }
            (.., Kind::Bool) => self.on_bits(op, &bits, 1).map(|flag| self.truth(flag)),
            (.., Kind::Bits(width)) => {
                let value = self.on_bits(op, &bits, width)?;
                Some(if width > 64 {
                    Words::plain(result, self.halves(value))
                } else {
                    Words::plain(result, [self.resize(value, I64)])
                })
            }
            _ => None,
        }
    }

    /// A bit vector in its register, or an integer as an index.
    fn bits(&mut self, operand: &Words) -> Option<Bits> {
        let Kind::Bits(width) = *self.kind(operand.layout) else {
            return Some(Bits { value: self.small(operand)?, width: 64 });
        };
        let value = match operand.plain[..] {
            [low, high] => self.builder.ins().iconcat(low, high),
            _ => self.resize(operand.plain[0], holder(width)),
        };
        Some(Bits { value, width })
    }
}

//! Calls of primitives.

use jibe_ir::{Atomic, Call, Callee, Ctyp, Cval, CvalId, Destination, Literal, Primitive};
use jibe_kernel::Scalar::{Bits32, Bool};
use jibe_kernel::{Failure, Result};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, GroupOperation, MemorySemantics, Op, Scope, Word};

use super::memory::Buffer;
use super::values::Value;
use super::{Header, Translator};

impl Translator<'_> {
    pub(super) fn call(&mut self, call: Call) -> Result<()> {
        let cx = self.cx;
        let (Callee::Primitive(primitive), Destination::One(place)) =
            (call.callee, call.destination)
        else {
            return Err(self.unsupported("a call that cannot be inlined"));
        };
        let ty = self.type_of_place(place)?;
        if let (Primitive::WorkgroupMemory(length), Some(element)) =
            (primitive, ty.buffer_element(cx))
        {
            let known_length = self.asm.word(length);
            return self.add_buffer(
                cx.written_variable(place),
                cx[element],
                known_length,
                Some(length),
            );
        }
        let scalars = self.primitive(primitive, &cx[call.arguments])?;
        self.store(place, &Value::new(ty, scalars))
    }

    fn primitive(&mut self, primitive: Primitive, arguments: &[CvalId]) -> Result<Vec<Word>> {
        Ok(match (primitive, arguments) {
            (Primitive::GroupId, []) => {
                let terms = [
                    self.asm.built_in(BuiltIn::WorkgroupId),
                    self.asm.push_constant(Header::FirstGroup as u32),
                ];
                vec![self.asm.op(Op::IAdd, Bits32, terms)]
            }
            (Primitive::LocalId, []) => vec![self.asm.built_in(BuiltIn::LocalInvocationId)],
            (Primitive::Length, &[buffer]) => vec![self.buffer(buffer, false)?.length],
            (
                Primitive::Load | Primitive::Store | Primitive::Atomic(_),
                &[buffer, index, ref rest @ ..],
            ) => {
                let (buffer, index) =
                    (self.buffer(buffer, primitive.writes_buffer())?, self.scalar(index)?);
                let operand = rest.first().map(|&operand| self.value(operand)).transpose()?;
                let index = self.checked_index(&buffer, index);
                match (primitive, operand) {
                    (Primitive::Atomic(op), Some(operand)) => {
                        vec![self.atomic(op, &buffer, index, operand.scalars[0])]
                    }
                    (_, Some(value)) => {
                        self.store_element(&buffer, index, &value.scalars);
                        Vec::new()
                    }
                    (_, None) => self.load(&buffer, index),
                }
            }
            (Primitive::Barrier, []) => {
                let scope = Operand::IdScope(self.asm.word(Scope::Workgroup as u32));
                let semantics =
                    MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
                let semantics = Operand::IdMemorySemantics(self.asm.word(semantics.bits()));
                self.asm.effect(Op::ControlBarrier, vec![scope.clone(), scope, semantics]);
                Vec::new()
            }
            (Primitive::SubgroupElect, []) => {
                let scope = self.subgroup(Capability::GroupNonUniform);
                vec![self.asm.op_with(Op::GroupNonUniformElect, Bool, vec![scope])]
            }
            (Primitive::SubgroupAny, &[condition]) => {
                let operands = vec![
                    self.subgroup(Capability::GroupNonUniformVote),
                    Operand::IdRef(self.scalar(condition)?),
                ];
                vec![self.asm.op_with(Op::GroupNonUniformAny, Bool, operands)]
            }
            (Primitive::SubgroupSum, &[value]) => {
                let scope = self.subgroup(Capability::GroupNonUniformArithmetic);
                let operands =
                    vec![scope, GroupOperation::Reduce.into(), Operand::IdRef(self.scalar(value)?)];
                vec![self.asm.op_with(Op::GroupNonUniformIAdd, Bits32, operands)]
            }
            (Primitive::Assert, &[condition, message])
                if let Cval::Lit(Literal::String(text), _) = self.cx[message] =>
            {
                let holds = self.scalar(condition)?;
                self.check(holds, Failure::Assertion(self.cx[text].0.to_string()));
                Vec::new()
            }
            _ => return Err(self.unsupported(format!("this use of `${}`", primitive.spelling().0))),
        })
    }

    pub(super) fn atomic(
        &mut self,
        op: Atomic,
        buffer: &Buffer,
        index: Word,
        operand: Word,
    ) -> Word {
        debug_assert_eq!(buffer.element, Ctyp::Fbits(32));
        let op = match op {
            Atomic::Add => Op::AtomicIAdd,
            Atomic::Or => Op::AtomicOr,
            Atomic::Min => Op::AtomicUMin,
            Atomic::Max => Op::AtomicUMax,
            Atomic::Claim => Op::AtomicCompareExchange,
        };
        let scope = if buffer.is_workgroup_memory() { Scope::Workgroup } else { Scope::Device };
        let mut operands = vec![
            Operand::IdRef(self.pointers(buffer, index)[0]),
            Operand::IdScope(self.asm.word(scope as u32)),
            Operand::IdMemorySemantics(self.asm.word(MemorySemantics::RELAXED.bits())),
            Operand::IdRef(operand),
        ];
        if op == Op::AtomicCompareExchange {
            // It has semantics for either outcome, and then the value to compare with.
            operands.insert(2, operands[2].clone());
            operands.push(Operand::IdRef(self.asm.word(0)));
        }
        self.asm.op_with(op, Bits32, operands)
    }

    /// SPIR-V has no variables that point to buffers, so an argument must name one directly.
    fn buffer(&mut self, argument: CvalId, writes: bool) -> Result<Buffer> {
        let named = |buffer: &Buffer| matches!(self.cx[argument], Cval::Id(name, _) if buffer.name == Some(name));
        let index = self
            .buffers
            .iter()
            .rposition(named)
            .ok_or_else(|| self.unsupported("a buffer in a variable"))?;
        self.buffers[index].is_written |= writes;
        Ok(self.buffers[index].clone())
    }

    fn subgroup(&mut self, capability: Capability) -> Operand {
        self.asm.require(capability);
        Operand::IdScope(self.asm.word(Scope::Subgroup as u32))
    }
}

//! Parameters, buffers, and calls of primitives.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value};
use jibe_ir::{Atomic, Binding, ByteSet, Call, Callee, Ctyp, Cval, CvalId, Literal, Primitive};
use jibe_kernel::{Failure, Leaf, Result, Scalar};
use smallvec::smallvec;

use super::values::{Scalars, Typed, register};
use super::{Slot, Translator};
use crate::select::Select;

/// Of an access whose index has been checked.
pub(super) const CHECKED: MemFlagsData = MemFlagsData::new().with_notrap();

/// Of a load of an argument, which Cranelift may drop, or move to where it is needed.
const ARGUMENT: MemFlagsData = CHECKED.with_readonly().with_can_move();

impl Translator<'_> {
    pub(super) fn parameters(&mut self, parameters: &[Binding], block: Value) -> Result<()> {
        let (cx, mut offset) = (self.cx, 0);
        for &(name, ty) in parameters {
            let start = self.b.ins().iadd_imm_u(block, offset);
            let (slot, size, scalars) = match cx[ty].buffer_element(cx) {
                Some(element) => {
                    let load =
                        |(register, at): (_, i32)| self.b.ins().load(register, ARGUMENT, start, at);
                    let scalars = [(I64, 0), (I32, 8)].into_iter().map(load).collect();
                    (Slot::Buffer { stride: self.stride(cx[element])? }, 12, scalars)
                }
                None => {
                    let size = self.layouts.of(cx[ty])?.size;
                    (Slot::Value { size }, size, self.load(cx[ty], start, ARGUMENT)?)
                }
            };
            self.convention.slots.push(slot);
            self.declare(name, scalars)?;
            offset += i64::from(size);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, call: Call) -> Result<()> {
        let cx = self.cx;
        let (arguments, places) = (&cx[call.arguments], call.destination.places(cx));
        let (Callee::Primitive(primitive), Some(&first)) = (call.callee, places.first()) else {
            return Err(self.unsupported("a call that cannot be inlined"));
        };
        let ty = self.type_of_place(first)?;
        let scalars = self.primitive(primitive, arguments, ty)?;
        let each = scalars.len() / places.len();
        places.iter().enumerate().try_for_each(|(index, &place)| {
            self.store(place, Typed { ty, scalars: scalars[index * each..][..each].into() })
        })
    }

    /// The scalars of all results, each of which is a `ty`.
    fn primitive(
        &mut self,
        primitive: Primitive,
        arguments: &[CvalId],
        ty: Ctyp,
    ) -> Result<Scalars> {
        let cx = self.cx;
        Ok(match (primitive, arguments) {
            (Primitive::GroupId, []) => smallvec![self.group.id],
            (Primitive::LocalId, []) => smallvec![self.group.local],
            (Primitive::Length, &[buffer]) => smallvec![self.value(buffer)?.scalars[1]],
            (Primitive::Load, &[buffer, index]) => {
                let address = self.element(buffer, index)?;
                self.load(ty, address, CHECKED)?
            }
            (Primitive::Store, &[buffer, index, value]) => {
                let (value, address) = (self.value(value)?, self.element(buffer, index)?);
                self.store_element(address, value)?;
                Scalars::new()
            }
            (Primitive::Atomic(op), &[buffer, index, operand]) => {
                let (operand, address) = (self.scalar(operand)?, self.element(buffer, index)?);
                smallvec![self.atomic(op, address, operand)]
            }
            (Primitive::Classify, &[buffer, index, ref sets @ ..])
                if let Some(sets) = (sets.iter().map(|&set| ByteSet::from_cval(cx, set)))
                    .collect::<Option<Vec<_>>>()
                    && let Some(width) = ty.width() =>
            {
                let address = self.element(buffer, index)?;
                self.classify(address, width, &sets)
            }
            (Primitive::WorkgroupMemory(length), [])
                if let Some(element) = ty.buffer_element(cx) =>
            {
                let bytes = u64::from(length) * u64::from(self.stride(cx[element])?);
                smallvec![self.workgroup_memory(bytes)?, self.number(I32, length.into())]
            }
            (Primitive::Barrier, []) => {
                self.barrier();
                Scalars::new()
            }
            // A subgroup is one invocation.
            (Primitive::SubgroupAny | Primitive::SubgroupSum, &[own]) => self.value(own)?.scalars,
            (Primitive::SubgroupElect, []) => smallvec![self.number(I8, 1)],
            (Primitive::Assert, &[condition, message])
                if let Cval::Lit(Literal::String(text), _) = cx[message] =>
            {
                let holds = self.scalar(condition)?;
                let fails = self.compare(IntCC::Equal, holds, 0);
                self.fail_if(fails, Failure::Assertion(cx[text].0.to_string()));
                Scalars::new()
            }
            _ => return Err(self.unsupported(format!("this use of `${}`", primitive.spelling().0))),
        })
    }

    fn atomic(&mut self, op: Atomic, address: Value, operand: Value) -> Value {
        let op = match op {
            Atomic::Add => AtomicRmwOp::Add,
            Atomic::Or => AtomicRmwOp::Or,
            Atomic::Min => AtomicRmwOp::Umin,
            Atomic::Max => AtomicRmwOp::Umax,
            Atomic::Claim => {
                let zero = self.number(I32, 0);
                return self.b.ins().atomic_cas(MemFlagsData::trusted(), address, zero, operand);
            }
        };
        self.b.ins().atomic_rmw(I32, MemFlagsData::trusted(), op, address, operand)
    }

    /// The address of an element, after the check of its index.
    fn element(&mut self, buffer: CvalId, index: CvalId) -> Result<Value> {
        let (buffer, index) = (self.value(buffer)?, self.scalar(index)?);
        let (Some(element), &[address, length]) =
            (buffer.ty.buffer_element(self.cx), &buffer.scalars[..])
        else {
            return Err(self.unsupported("this buffer"));
        };
        let is_past = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.fail_if(is_past, Failure::IndexOutOfRange);
        let (index, stride) = (self.resize(index, I64), self.stride(self.cx[element])?);
        let offset = self.b.ins().imul_imm_u(index, i64::from(stride));
        Ok(self.b.ins().iadd(address, offset))
    }

    fn stride(&mut self, element: Ctyp) -> Result<u32> {
        match self.layouts.of(element)?.size {
            0 => Err(self.unsupported("a buffer of empty elements")),
            size => Ok(size),
        }
    }

    fn load(&mut self, ty: Ctyp, address: Value, flags: MemFlagsData) -> Result<Scalars> {
        let b = &mut self.b;
        let load = |&Leaf { offset, scalar }| match scalar {
            Scalar::Bool => {
                let word = b.ins().load(I32, flags, address, offset as i32);
                b.ins().icmp_imm_u(IntCC::NotEqual, word, 0)
            }
            _ => b.ins().load(register(scalar), flags, address, offset as i32),
        };
        Ok(self.layouts.of(ty)?.leaves.iter().map(load).collect())
    }

    /// Padding becomes zero, as on every device.
    fn store_element(&mut self, address: Value, value: Typed) -> Result<()> {
        let (b, layout) = (&mut self.b, self.layouts.of(value.ty)?);
        let ends = layout.leaves.iter().skip(1).map(|next| next.offset).chain([layout.size]);
        for ((&Leaf { offset, scalar }, end), own) in
            layout.leaves.iter().zip(ends).zip(value.scalars)
        {
            let word = if scalar == Scalar::Bool { b.ins().uextend(I32, own) } else { own };
            b.ins().store(CHECKED, word, address, offset as i32);
            for padding in (offset + scalar.size()..end).step_by(4) {
                let zero = b.ins().iconst(I32, 0);
                b.ins().store(CHECKED, zero, address, padding as i32);
            }
        }
        Ok(())
    }
}

//! Memory as the typed elements of a buffer.

use std::sync::Arc;

use jibe_ir::{Atomic, ByteSet, Context, Ctyp, Declarations};
use jibe_kernel::{Failure, Layout, Memory, Result};

use super::memory::{Access, Epoch, HostMemory, Invocation};
use crate::Value;

/// How the values of one type go to and from bytes.
pub(super) struct Codec<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    ty: Ctyp,
    pub(super) layout: Layout,
}

impl<'a> Codec<'a> {
    pub(super) fn new(cx: &'a Context, declarations: &'a Declarations, ty: Ctyp) -> Result<Self> {
        Ok(Self { cx, declarations, ty, layout: Layout::of(cx, declarations, ty)? })
    }

    pub(super) fn decode(&self, bytes: &[u8]) -> Value {
        self.assemble(self.ty, &mut self.layout.decode(bytes))
    }

    fn encode(&self, value: &Value) -> Vec<u8> {
        let (mut scalars, mut bytes) = (Vec::new(), Vec::new());
        push_scalars(value, &mut scalars);
        self.layout.encode(&scalars, &mut bytes);
        bytes
    }

    // A type that has a layout is shallow, so this and `push_scalars` can recurse.
    fn assemble(&self, ty: Ctyp, scalars: &mut impl Iterator<Item = u64>) -> Value {
        match (ty, self.declarations.parts(self.cx, ty)) {
            (_, Some(parts)) => {
                Value::parts(parts.into_iter().map(|part| self.assemble(self.cx[part], scalars)))
            }
            (Ctyp::Bool, _) => Value::Bool(scalars.next() != Some(0)),
            (Ctyp::Fbits(width), _) => Value::Bits(width, scalars.next().unwrap_or(0)),
            _ => Value::Unit,
        }
    }
}

fn push_scalars(value: &Value, scalars: &mut Vec<u64>) {
    match value {
        Value::Bool(value) => scalars.push((*value).into()),
        Value::Bits(_, bits) => scalars.push(*bits),
        Value::Parts(parts) => parts.iter().for_each(|part| push_scalars(part, scalars)),
        _ => {}
    }
}

/// A buffer of a launch.
pub(super) struct View<'a> {
    pub(super) memory: Arc<HostMemory>,
    pub(super) codec: Codec<'a>,
    pub(super) length: u32,
    pub(super) epoch: Epoch,
}

impl View<'_> {
    pub(super) fn of_memory(memory: &Arc<dyn Memory>) -> Option<Arc<HostMemory>> {
        (memory.clone() as Arc<dyn std::any::Any + Send + Sync>).downcast().ok()
    }

    pub(super) fn load(&self, index: u64, who: Invocation) -> Result<Value, Failure> {
        Ok(self.codec.decode(&self.read(index, who)?))
    }

    pub(super) fn classify(
        &self,
        index: u64,
        sets: &[ByteSet],
        who: Invocation,
    ) -> Result<Value, Failure> {
        let bytes = self.read(index, who)?;
        Ok(Value::parts(sets.iter().map(|set| {
            let mask =
                bytes.iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(set.contains(byte)));
            Value::Bits(bytes.len() as u32, mask)
        })))
    }

    pub(super) fn store(&self, index: u64, value: &Value, who: Invocation) -> Result<(), Failure> {
        let (bytes, mut cells) = (self.codec.encode(value), self.memory.cells());
        for (word, bytes) in self.words(index)?.zip(bytes.as_chunks().0) {
            *cells.access(word, Access::Write, who, self.epoch)? = Some(u32::from_le_bytes(*bytes));
        }
        Ok(())
    }

    pub(super) fn atomic(
        &self,
        op: Atomic,
        index: u64,
        operand: u32,
        who: Invocation,
    ) -> Result<u32, Failure> {
        let mut cells = self.memory.cells();
        let word = cells.access(self.words(index)?.start, Access::Atomic, who, self.epoch)?;
        let old = word.ok_or(Failure::Undefined)?;
        *word = Some(match op {
            Atomic::Add => old.wrapping_add(operand),
            Atomic::Or => old | operand,
            Atomic::Min => old.min(operand),
            Atomic::Max => old.max(operand),
            Atomic::Claim if old == 0 => operand,
            Atomic::Claim => old,
        });
        Ok(old)
    }

    fn read(&self, index: u64, who: Invocation) -> Result<Vec<u8>, Failure> {
        let (mut bytes, mut cells) = (Vec::new(), self.memory.cells());
        for word in self.words(index)? {
            bytes.extend(
                cells
                    .access(word, Access::Read, who, self.epoch)?
                    .ok_or(Failure::Undefined)?
                    .to_le_bytes(),
            );
        }
        Ok(bytes)
    }

    fn words(&self, index: u64) -> Result<std::ops::Range<usize>, Failure> {
        if index >= self.length.into() {
            return Err(Failure::IndexOutOfRange);
        }
        let stride = self.codec.layout.size as usize / 4;
        Ok(index as usize * stride..(index as usize + 1) * stride)
    }
}

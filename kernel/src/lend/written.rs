//! Lending a slice to a kernel that was written in Jib.

use std::marker::PhantomData;
use std::sync::Arc;

use jibe_ir::{Callee, Ctyp, Declarations, InstrKind};

use super::decode_all;
use crate::*;

/// A kernel whose one parameter is a buffer, with a Rust type that matches its elements. The
/// kernel's own type decides the layout, so the fields may be in another order.
pub struct JibKernel<T> {
    device: DeviceRef,
    program: Arc<dyn Program>,
    /// For each scalar: its offset in a `T`, its offset in an element, and its size.
    moves: Vec<[usize; 3]>,
    stride: usize,
    may_write: bool,
    element: PhantomData<fn(T) -> T>,
}

impl<T: Plain> JibKernel<T> {
    /// Compiles it, if the types match.
    pub fn new(device: &DeviceRef, source: Source) -> Result<Self> {
        let (cx, declarations) = (&source.cx, Declarations::of(&source.cx, source.module));
        let element = match source.entry_point(&declarations)?.1[..] {
            [(_, ty)] => cx[ty].buffer_element(cx),
            _ => None,
        };
        let element: Ctyp =
            cx[element.ok_or(Error::Arguments("the kernel must take one buffer"))?];
        let (pairing, layout) = (
            IrType::of::<T>().pair(cx, &declarations, element)?,
            Layout::of(cx, &declarations, element)?,
        );

        let (mut pending, mut moves) = (vec![&pairing], Vec::new());
        while let Some(pairing) = pending.pop() {
            match *pairing {
                Pairing::Scalar(offset, extent) => {
                    moves.push([offset, layout.leaves[moves.len()].offset as usize, extent.size])
                }
                Pairing::Parts(ref parts) => pending.extend(parts.iter().rev()),
                // A type that has a layout has none.
                Pairing::Cases(..) => {}
            }
        }
        let may_write = cx.all_instructions(source.module).any(|instr| match cx[instr].kind {
            InstrKind::Funcall(call) if let Callee::Primitive(primitive) = call.callee => {
                let target = cx[call.arguments].first().and_then(|&buffer| cx.type_of(buffer).ok());
                primitive.writes_buffer()
                    && target
                        .and_then(|ty| ty.buffer_element(cx))
                        .is_some_and(|ty| cx[ty] == element)
            }
            _ => false,
        });
        let (stride, program) = (layout.size as usize, device.compile(source)?);
        Ok(Self { device: device.clone(), program, moves, stride, may_write, element: PhantomData })
    }

    /// Runs so many workgroups on a copy of the values. It refuses a kernel that stores to a buffer
    /// of their type.
    pub fn lend(&self, groups: u32, values: &[T]) -> Result<()> {
        if self.may_write {
            return Err(Error::Arguments("the kernel writes what is lent to it only to read"));
        }
        self.launch(groups, values)?.read(0..0).map(drop)
    }

    /// The same, and takes on what the kernel has made of them: of all, or of none.
    pub fn lend_mut(&self, groups: u32, values: &mut [T]) -> Result<()> {
        let (returned, size) =
            (self.launch(groups, values)?.read(0..values.len() * self.stride)?, T::EXTENT.size);
        let mut own = vec![0; values.len() * size];
        for (own, theirs) in own.chunks_mut(size.max(1)).zip(returned.chunks(self.stride.max(1))) {
            self.moves.iter().for_each(|&[to, from, size]| {
                own[to..][..size].copy_from_slice(&theirs[from..][..size])
            });
        }
        let new = decode_all(values.len(), size, Returned::all(&own))?;
        values.iter_mut().zip(new).for_each(|(value, new)| *value = new);
        Ok(())
    }

    fn launch(&self, groups: u32, values: &[T]) -> Result<Arc<dyn Memory>> {
        let size = values.len().max(1).saturating_mul(self.stride).max(4);
        Error::check_limit(
            "bytes in one buffer",
            size as u64,
            self.device.shape().max_buffer_bytes as u64,
        )?;
        let write = |bytes: &mut [u8]| {
            bytes.fill(0);
            let mut own = vec![0; T::EXTENT.size];
            for (value, theirs) in values.iter().zip(bytes.chunks_mut(self.stride.max(1))) {
                value.encode(&mut own, &mut HeapWriter::default());
                self.moves.iter().for_each(|&[from, to, size]| {
                    theirs[to..][..size].copy_from_slice(&own[from..][..size])
                });
            }
        };
        let memory = self.device.allocate(size, Contents::Written(&write))?;
        self.program.launch(groups, &[Argument::Buffer(memory.clone(), values.len() as u32)])?;
        Ok(memory)
    }
}

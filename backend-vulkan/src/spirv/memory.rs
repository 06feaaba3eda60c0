//! Parameters and buffers: values to and from their bytes.

use jibe_ir::{Binding, Ctyp, NameId};
use jibe_kernel::Scalar::{Bits32, Bits64, Bool};
use jibe_kernel::{Error, Failure, Layout, Result, Scalar};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::assembler::Type;
use super::values::Value;
use super::{Header, PROBE_ROUNDS, Slot, Translator};

/// An array in memory. An element is moved as a few *units*, which are as wide as its size allows,
/// since a driver does not merge narrow accesses by itself.
#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) name: Option<NameId>,
    pub(super) element: Ctyp,
    pub(super) length: Word,
    pub(super) is_written: bool,
    layout: Layout,
    variable: Word,
    /// The number of elements, for workgroup memory.
    workgroup_length: Option<u32>,
    /// A unit is a vector of so many such components.
    component: Scalar,
    components: u32,
}

impl Buffer {
    pub(super) fn workgroup_bytes(&self) -> u64 {
        u64::from(self.workgroup_length.unwrap_or(0)) * u64::from(self.layout.size)
    }

    pub(super) fn is_workgroup_memory(&self) -> bool {
        self.workgroup_length.is_some()
    }

    fn unit(&self) -> Type {
        Type::Vector(self.component, self.components)
    }

    fn units(&self) -> u32 {
        self.layout.size / (self.component.size() * self.components)
    }
}

/// A parameter of the kernel.
pub(super) enum Parameter {
    Value { size: u32 },
    Buffer { index: usize },
}

impl Parameter {
    pub(super) fn slot(self, buffers: &[Buffer]) -> Slot {
        match self {
            Self::Value { size } => Slot::Value { size },
            Self::Buffer { index } => Slot::Buffer {
                stride: buffers[index].layout.size,
                is_written: buffers[index].is_written,
            },
        }
    }
}

impl Translator<'_> {
    /// A zero that the driver's compiler cannot see.
    pub(super) fn hidden_zero(&mut self) -> Word {
        let operands =
            [self.asm.push_constant(Header::ProbeRounds as u32), self.asm.word(PROBE_ROUNDS)];
        self.asm.op(Op::ISub, Bits32, operands)
    }

    pub(super) fn prologue(&mut self, parameters: &[Binding]) -> Result<Vec<Parameter>> {
        let cx = self.cx;
        for _ in Header::words(0, 0) {
            self.asm.next_push_constant();
        }
        // Or the driver's compiler would drop the exits that test it.
        let (no_site, zero) = (self.hidden_zero(), self.asm.word(0));
        self.asm.store(self.failed_site, no_site);
        self.add_buffer(None, Ctyp::Fbits(32), zero, None)?;

        let declare = |&(name, ty): &Binding| {
            if let Some(element) = cx[ty].buffer_element(cx) {
                let length = self.asm.next_push_constant();
                self.add_buffer(Some(name), cx[element], length, None)?;
                return Ok(Parameter::Buffer { index: self.buffers.len() - 1 });
            }
            let layout = self.layouts.of(cx[ty])?.clone();
            let words: Vec<_> =
                (0..layout.size / 4).map(|_| self.asm.next_push_constant()).collect();
            let value = Value::new(cx[ty], self.decode(&layout, Bits32, &words));
            self.declare(name, cx[ty], Some(value))?;
            Ok(Parameter::Value { size: layout.size })
        };
        parameters.iter().map(declare).collect()
    }

    /// Tells the driver which buffers are only read, so that it can use its read-only cache.
    pub(super) fn mark_unwritten_buffers(&mut self) {
        for buffer in
            self.buffers.iter().filter(|buffer| !buffer.is_written && !buffer.is_workgroup_memory())
        {
            self.asm.decorate(buffer.variable, Decoration::NonWritable, []);
        }
    }

    pub(super) fn add_buffer(
        &mut self,
        name: Option<NameId>,
        element: Ctyp,
        length: Word,
        workgroup_length: Option<u32>,
    ) -> Result<()> {
        let layout = self.layouts.of(element)?.clone();
        if layout.size == 0 {
            return Err(self.unsupported("a buffer of empty elements"));
        }
        let component =
            if layout.leaves.iter().all(|leaf| leaf.scalar == Bits64) { Bits64 } else { Bits32 };
        let unit_size = (1 << layout.size.trailing_zeros()).min(4 * component.size());
        let components = unit_size / component.size();
        let unit = Type::Vector(component, components);
        let variable = match workgroup_length {
            None => self.asm.storage_buffer(self.buffers.len() as u32, unit, unit_size),
            Some(length) => {
                let units = u64::from(length.max(1)) * u64::from(layout.size / unit_size);
                Error::check_limit("units of workgroup memory", units, u32::MAX.into())?;
                self.asm.workgroup_array(unit, units as u32)
            }
        };
        let is_written = false;
        self.buffers.push(Buffer {
            name,
            element,
            length,
            is_written,
            layout,
            variable,
            workgroup_length,
            component,
            components,
        });
        Ok(())
    }

    /// The index itself if it is in range, and otherwise 0, with the failure noted.
    pub(super) fn checked_index(&mut self, buffer: &Buffer, index: Word) -> Word {
        let (is_inside, zero) =
            (self.asm.op(Op::ULessThan, Bool, [index, buffer.length]), self.asm.word(0));
        self.check(is_inside, Failure::IndexOutOfRange);
        self.asm.op(Op::Select, Bits32, [is_inside, index, zero])
    }

    /// A pointer to each unit of an element.
    pub(super) fn pointers(&mut self, buffer: &Buffer, index: Word) -> Vec<Word> {
        let asm = &mut self.asm;
        let units = asm.word(buffer.units());
        let first = asm.op(Op::IMul, Bits32, [index, units]);
        let pointer = |unit| {
            let (member, unit) = (asm.word(0), asm.word(unit));
            let position = asm.op(Op::IAdd, Bits32, [first, unit]);
            match buffer.workgroup_length {
                None => asm.pointer(
                    StorageClass::StorageBuffer,
                    buffer.unit(),
                    &[buffer.variable, member, position],
                ),
                Some(_) => asm.pointer(
                    StorageClass::Workgroup,
                    buffer.unit(),
                    &[buffer.variable, position],
                ),
            }
        };
        (0..buffer.units()).map(pointer).collect()
    }

    pub(super) fn load(&mut self, buffer: &Buffer, index: Word) -> Vec<Word> {
        let mut components = Vec::new();
        for pointer in self.pointers(buffer, index) {
            let unit = self.asm.op(Op::Load, buffer.unit(), [pointer]);
            match buffer.components {
                1 => components.push(unit),
                count => components.extend(
                    (0..count).map(|index| self.asm.component(buffer.component, unit, index)),
                ),
            }
        }
        self.decode(&buffer.layout, buffer.component, &components)
    }

    pub(super) fn store_element(&mut self, buffer: &Buffer, index: Word, scalars: &[Word]) {
        let components = self.encode(&buffer.layout, buffer.component, scalars);
        let units = components.chunks(buffer.components as usize);
        for (pointer, unit) in self.pointers(buffer, index).into_iter().zip(units) {
            let unit = match *unit {
                [only] => only,
                _ => self.asm.op(Op::CompositeConstruct, buffer.unit(), unit.iter().copied()),
            };
            self.asm.store(pointer, unit);
        }
    }

    fn decode(&mut self, layout: &Layout, component: Scalar, components: &[Word]) -> Vec<Word> {
        let scalars = layout.leaves.iter().map(|leaf| {
            let at = (leaf.offset / component.size()) as usize;
            match leaf.scalar {
                scalar if scalar == component => components[at],
                Bits64 => self.join_halves([components[at], components[at + 1]]),
                _ => {
                    let zero = self.asm.word(0);
                    self.asm.op(Op::INotEqual, Bool, [components[at], zero])
                }
            }
        });
        scalars.collect()
    }

    fn encode(&mut self, layout: &Layout, component: Scalar, scalars: &[Word]) -> Vec<Word> {
        let [zero, one] = [0, 1].map(|bits| self.asm.constant(component, bits));
        let mut components = vec![zero; (layout.size / component.size()) as usize];
        for (leaf, &scalar) in layout.leaves.iter().zip(scalars) {
            let at = (leaf.offset / component.size()) as usize;
            match leaf.scalar {
                own if own == component => components[at] = scalar,
                Bits64 => components[at..at + 2].copy_from_slice(&self.halves(scalar)),
                _ => components[at] = self.asm.op(Op::Select, Bits32, [scalar, one, zero]),
            }
        }
        components
    }
}

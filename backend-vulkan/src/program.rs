//! Launching a compiled kernel.

use std::any::Any;
use std::sync::Arc;

use jibe_kernel::{Argument, Error, Program, Result};
use vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::pipeline::{ComputePipeline, Pipeline};

use crate::device::Shared;
use crate::memory::DeviceMemory;
use crate::queue::{Command, PUSH_CONSTANT_WORDS};
use crate::spirv::{Header, Slot};
use crate::stream::Entry;
use crate::{Shader, failed};

pub(crate) struct Compiled {
    shared: Arc<Shared>,
    shader: Arc<Shader>,
    pipeline: Arc<ComputePipeline>,
    descriptor_sets: Arc<StandardDescriptorSetAllocator>,
}

impl Compiled {
    pub(crate) fn new(shared: Arc<Shared>, shader: Shader) -> Result<Self> {
        let limits = shared.device.physical_device().properties();
        for (what, needed, limit) in [
            ("words of parameters", shader.constant_count, PUSH_CONSTANT_WORDS as u32),
            ("buffers", shader.binding_count(), limits.max_per_stage_descriptor_storage_buffers),
        ] {
            Error::check_limit(what, needed.into(), limit.into())?;
        }
        let most_shared = limits.max_compute_shared_memory_size.into();
        Error::check_limit("bytes of workgroup memory", shader.workgroup_bytes, most_shared)?;

        let pipeline = shared.pipelines.get(&shader)?;
        let descriptor_sets =
            StandardDescriptorSetAllocator::new(shared.device.clone(), Default::default());
        Ok(Self {
            shared,
            shader: Arc::new(shader),
            pipeline,
            descriptor_sets: Arc::new(descriptor_sets),
        })
    }

    fn own_memory<'a>(&self, memory: &'a dyn Any, bytes: u64) -> Result<&'a DeviceMemory> {
        let memory = memory
            .downcast_ref::<DeviceMemory>()
            .filter(|own| Arc::ptr_eq(&own.shared, &self.shared));
        let memory = memory.ok_or(Error::Arguments("a buffer is from another device"))?;
        if bytes > memory.buffer.size() {
            return Err(Error::Arguments("a buffer is shorter than its length says"));
        }
        memory.progress.check().map(|()| memory)
    }
}

impl Program for Compiled {
    fn launch(&self, groups: u32, arguments: &[Argument]) -> Result<()> {
        let Shared { device, stream, .. } = &*self.shared;
        if arguments.len() != self.shader.slots.len() {
            return Err(Error::Arguments("their number is wrong"));
        }
        let (mut buffers, mut uses, mut parameters) =
            (vec![stream.status_buffer()], Vec::new(), Vec::new());
        for (slot, argument) in self.shader.slots.iter().zip(arguments) {
            match (*slot, argument) {
                (Slot::Value { size }, Argument::Value(bytes)) if bytes.len() == size as usize => {
                    parameters
                        .extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
                }
                (Slot::Buffer { stride, is_written }, &Argument::Buffer(ref memory, length)) => {
                    // An index out of range is clamped to 0, so that element must exist.
                    let memory =
                        self.own_memory(&**memory, u64::from(length.max(1)) * u64::from(stride))?;
                    buffers.push(memory.buffer.clone());
                    uses.push((memory.progress.clone(), is_written));
                    parameters.push(length);
                }
                _ => return Err(Error::Arguments("a buffer and a value are mixed up")),
            }
        }

        let bindings =
            (0..).zip(buffers).map(|(binding, buffer)| WriteDescriptorSet::buffer(binding, buffer));
        let layout = self.pipeline.layout().set_layouts()[0].clone();
        let buffers = DescriptorSet::new(self.descriptor_sets.clone(), layout, bindings, [])
            .map_err(failed("bind a kernel's buffers"))?;

        let most_groups = device.physical_device().properties().max_compute_work_group_count[0];
        for first_group in (0..groups).step_by(most_groups as usize) {
            stream.push(|status_index| {
                let mut words = Header::words(first_group, status_index)
                    .into_iter()
                    .chain(parameters.iter().copied());
                let command = Command::Dispatch {
                    pipeline: self.pipeline.clone(),
                    buffers: buffers.clone(),
                    constants: Box::new(std::array::from_fn(|_| words.next().unwrap_or(0))),
                    groups: most_groups.min(groups - first_group),
                };
                Entry { command, shader: Some(self.shader.clone()), uses: uses.clone() }
            })?;
        }
        Ok(())
    }
}

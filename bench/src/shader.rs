//! Running a peer's SPIR-V directly, with none of Jibe in the way.

use std::sync::Arc;

use anyhow::{Context, Result};
use vulkano::VulkanLibrary;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBufferUsage, CopyBufferInfo, PrimaryAutoCommandBuffer,
    PrimaryCommandBufferAbstract,
};
use vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::device::{
    Device, DeviceCreateInfo, DeviceFeatures, Queue, QueueCreateInfo, QueueFlags,
};
use vulkano::instance::Instance;
use vulkano::memory::allocator::{AllocationCreateInfo, MemoryTypeFilter, StandardMemoryAllocator};
use vulkano::pipeline::compute::ComputePipelineCreateInfo;
use vulkano::pipeline::layout::PipelineDescriptorSetLayoutCreateInfo;
use vulkano::pipeline::{
    ComputePipeline, PipelineBindPoint, PipelineLayout, PipelineShaderStageCreateInfo,
};
use vulkano::shader::{ShaderModule, ShaderModuleCreateInfo};
use vulkano::sync::GpuFuture;

use crate::measure::Work;

type Commands = AutoCommandBufferBuilder<PrimaryAutoCommandBuffer>;

pub struct Harness {
    queue: Arc<Queue>,
    memory: Arc<StandardMemoryAllocator>,
}

impl Harness {
    /// Opens the device that has this name.
    pub fn new(name: &str) -> Result<Self> {
        let instance = Instance::new(VulkanLibrary::new()?, Default::default())?;
        let mut devices = instance.enumerate_physical_devices()?;
        let physical = devices
            .find(|device| device.properties().device_name == name)
            .context("no such device")?;
        let mut families = physical.queue_family_properties().iter();
        let family = families
            .position(|family| family.queue_flags.contains(QueueFlags::COMPUTE))
            .context("no queue")?;
        let wanted =
            DeviceFeatures { shader_int64: true, shader_float64: true, ..DeviceFeatures::empty() };
        let info = DeviceCreateInfo {
            queue_create_infos: vec![QueueCreateInfo {
                queue_family_index: family as u32,
                ..Default::default()
            }],
            enabled_features: wanted.intersection(physical.supported_features()),
            ..Default::default()
        };
        let (device, mut queues) = Device::new(physical, info)?;
        Ok(Self {
            queue: queues.next().context("no queue")?,
            memory: Arc::new(StandardMemoryAllocator::new_default(device)),
        })
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Subbuffer<[u8]>> {
        self.copy(self.write_new(bytes)?, MemoryTypeFilter::PREFER_DEVICE)
    }

    /// A buffer that the host can map, with these bytes.
    pub fn write_new(&self, bytes: &[u8]) -> Result<Subbuffer<[u8]>> {
        let buffer = self.buffer(bytes.len(), MemoryTypeFilter::HOST_RANDOM_ACCESS)?;
        buffer.write()?.copy_from_slice(bytes);
        Ok(buffer)
    }

    pub fn download(&self, buffer: &Subbuffer<[u8]>) -> Result<Vec<u8>> {
        Ok(self.copy(buffer.clone(), MemoryTypeFilter::HOST_RANDOM_ACCESS)?.read()?.to_vec())
    }

    /// One dispatch, recorded ahead of time, with the buffers at bindings 0 and 1.
    pub fn dispatch(
        &self,
        spirv: &[u32],
        buffers: [&Subbuffer<[u8]>; 2],
        groups: [u32; 3],
    ) -> Result<Work<'_>> {
        let device = self.queue.device();
        // SAFETY: the module comes from glslang or from vyre's emitter.
        let module =
            unsafe { ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(spirv)) }?;
        let stage = PipelineShaderStageCreateInfo::new(
            module.single_entry_point().context("no entry point")?,
        );
        let layout = PipelineDescriptorSetLayoutCreateInfo::from_stages([&stage])
            .into_pipeline_layout_create_info(device.clone())?;
        let layout = PipelineLayout::new(device.clone(), layout)?;
        let pipeline = ComputePipeline::new(
            device.clone(),
            None,
            ComputePipelineCreateInfo::stage_layout(stage, layout.clone()),
        )?;
        let bindings = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| WriteDescriptorSet::buffer(binding, buffer.clone()));
        let sets =
            Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default()));
        let set = DescriptorSet::new(sets, layout.set_layouts()[0].clone(), bindings, [])?;

        let mut commands = self.commands()?;
        commands.bind_pipeline_compute(pipeline)?.bind_descriptor_sets(
            PipelineBindPoint::Compute,
            layout,
            0,
            set,
        )?;
        // SAFETY: each caller sizes the dispatch to its buffers.
        unsafe { commands.dispatch(groups) }?;
        let commands = commands.build()?;
        Ok(Box::new(move || self.run(commands.clone())))
    }

    fn buffer(&self, size: usize, memory_type_filter: MemoryTypeFilter) -> Result<Subbuffer<[u8]>> {
        let usage =
            BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
        let allocation = AllocationCreateInfo { memory_type_filter, ..Default::default() };
        Ok(Buffer::new_slice(
            self.memory.clone(),
            BufferCreateInfo { usage, ..Default::default() },
            allocation,
            size as u64,
        )?)
    }

    fn copy(&self, from: Subbuffer<[u8]>, placement: MemoryTypeFilter) -> Result<Subbuffer<[u8]>> {
        let (to, mut commands) = (self.buffer(from.size() as usize, placement)?, self.commands()?);
        commands.copy_buffer(CopyBufferInfo::buffers(from, to.clone()))?;
        self.run(commands.build()?).map(|()| to)
    }

    fn commands(&self) -> Result<Commands> {
        let allocator = Arc::new(StandardCommandBufferAllocator::new(
            self.queue.device().clone(),
            Default::default(),
        ));
        Ok(Commands::primary(
            allocator,
            self.queue.queue_family_index(),
            CommandBufferUsage::MultipleSubmit,
        )?)
    }

    fn run(&self, commands: Arc<PrimaryAutoCommandBuffer>) -> Result<()> {
        Ok(commands.execute(self.queue.clone())?.then_signal_fence_and_flush()?.wait(None)?)
    }
}

//! Recording commands, submitting them, and waiting for them.
#![allow(unsafe_code, reason = "vulkano's own tracking costs more than a small kernel")]

use std::sync::Arc;

use jibe_kernel::Result;
use vulkano::buffer::Subbuffer;
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{
    CommandBufferBeginInfo, CommandBufferLevel, CommandBufferUsage, CopyBufferInfo,
    RecordingCommandBuffer,
};
use vulkano::descriptor_set::DescriptorSet;
use vulkano::pipeline::{ComputePipeline, Pipeline, PipelineBindPoint};
use vulkano::sync::fence::Fence;
use vulkano::sync::{AccessFlags, DependencyInfo, MemoryBarrier, PipelineStages};
use vulkano::{ValidationError, VulkanError, VulkanObject};

use crate::failed;

/// Every kernel gets the 128 bytes that every device has, so one that runs here runs anywhere.
pub(crate) const PUSH_CONSTANT_WORDS: usize = 32;

/// One piece of work. It owns all that it uses, so nothing is freed under the device.
pub(crate) enum Command {
    Zero(Subbuffer<[u32]>),
    Copy {
        from: Subbuffer<[u8]>,
        to: Subbuffer<[u8]>,
    },
    Dispatch {
        pipeline: Arc<ComputePipeline>,
        buffers: Arc<DescriptorSet>,
        constants: Box<[u32; PUSH_CONSTANT_WORDS]>,
        groups: u32,
    },
}

#[derive(Clone)]
pub(crate) struct Queue {
    queue: Arc<vulkano::device::Queue>,
    allocator: Arc<StandardCommandBufferAllocator>,
}

impl Queue {
    pub(crate) fn new(queue: Arc<vulkano::device::Queue>) -> Self {
        let allocator =
            StandardCommandBufferAllocator::new(queue.device().clone(), Default::default());
        Self { queue, allocator: Arc::new(allocator) }
    }

    /// Runs the commands one after the other, and returns once the host can see their results.
    pub(crate) fn run<'a>(&self, commands: impl IntoIterator<Item = &'a Command>) -> Result<()> {
        let device = self.queue.device();
        let mut recording = RecordingCommandBuffer::new(
            self.allocator.clone(),
            self.queue.queue_family_index(),
            CommandBufferLevel::Primary,
            CommandBufferBeginInfo {
                usage: CommandBufferUsage::OneTimeSubmit,
                ..Default::default()
            },
        )
        .map_err(failed("start a command buffer"))?;
        for command in commands {
            record(&mut recording, command).map_err(failed("record a command"))?;
        }
        // SAFETY: no query, render pass or label is open.
        let recorded = unsafe { recording.end() }.map_err(failed("end a command buffer"))?;

        let fence = Fence::from_pool(device.clone()).map_err(failed("make a fence"))?;
        let handles = [recorded.handle()];
        let submission = ash::vk::SubmitInfo::default().command_buffers(&handles);
        // SAFETY: `with` locks the queue. The command buffer is complete, from this queue's family
        // and submitted once, and the fence is unsignalled. Both, and the commands' resources,
        // outlive the wait below.
        let submitted = self.queue.with(|_lock| unsafe {
            (device.fns().v1_0.queue_submit)(self.queue.handle(), 1, &submission, fence.handle())
        });
        submitted.result().map_err(VulkanError::from).map_err(failed("submit work"))?;
        fence.wait(None).map_err(failed("finish its work"))
    }
}

fn record(
    recording: &mut RecordingCommandBuffer,
    command: &Command,
) -> Result<(), Box<ValidationError>> {
    let after_each = DependencyInfo {
        memory_barriers: [MemoryBarrier {
            src_stages: PipelineStages::ALL_COMMANDS,
            src_access: AccessFlags::MEMORY_WRITE,
            dst_stages: PipelineStages::ALL_COMMANDS | PipelineStages::HOST,
            dst_access: AccessFlags::MEMORY_READ
                | AccessFlags::MEMORY_WRITE
                | AccessFlags::HOST_READ,
            ..Default::default()
        }]
        .into_iter()
        .collect(),
        ..Default::default()
    };
    // SAFETY: the barrier after each command orders it before all later ones, and the command
    // keeps its resources alive. A dispatch has its pipeline, its one descriptor set and all its
    // push constants bound just before, and its shader clamps every index to its buffer.
    unsafe {
        match command {
            Command::Zero(buffer) => recording.fill_buffer(buffer, 0)?,
            Command::Copy { from, to } => {
                recording.copy_buffer(&CopyBufferInfo::buffers(from.clone(), to.clone()))?
            }
            Command::Dispatch { pipeline, buffers, constants, groups } => {
                let layout = pipeline.layout();
                recording.bind_pipeline_compute(pipeline)?;
                recording.bind_descriptor_sets(
                    PipelineBindPoint::Compute,
                    layout,
                    0,
                    &[buffers.as_raw()],
                    &[],
                )?;
                recording.push_constants(layout, 0, &**constants)?;
                recording.dispatch([*groups, 1, 1])?
            }
        };
        recording.pipeline_barrier(&after_each)?;
    }
    Ok(())
}

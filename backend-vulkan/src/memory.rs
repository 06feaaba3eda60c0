//! Device memory, and copies between it and the host.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use jibe_kernel::{Contents, Error, Memory, Result};
use parking_lot::Mutex;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::device::Device;
use vulkano::memory::allocator::{
    AllocationCreateInfo, GenericMemoryAllocatorCreateInfo, MemoryTypeFilter,
    StandardMemoryAllocator,
};
use vulkano::memory::{MemoryProperties, MemoryPropertyFlags, MemoryType};
use vulkano::sync::Sharing;

use crate::device::Shared;
use crate::failed;
use crate::queue::Command;
use crate::stream::{Entry, Progress};

/// A read of at most this many bytes rides along with the kernels, which saves a submission.
const SMALL_READ: usize = 64 << 10;

/// So many freed buffers, each of at most so many bytes, are kept for use again. Making one costs
/// more than filling it.
const SPARE_BUFFERS: usize = 16;
const SPARE_BYTES: u64 = 64 << 10;

pub(crate) struct Allocator {
    allocator: Arc<StandardMemoryAllocator>,
    queue_families: Vec<u32>,
    /// Whether kernels work directly on memory that the host can map.
    is_unified: bool,
    /// The oldest first.
    spare: Mutex<VecDeque<Subbuffer<[u8]>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Placement {
    Device,
    HostWrites,
    HostReads,
}

impl Allocator {
    pub(crate) fn new(device: &Arc<Device>, queue_families: Vec<u32>, is_unified: bool) -> Self {
        let MemoryProperties { memory_types, memory_heaps, .. } =
            device.physical_device().memory_properties();
        // A buffer of over half a block is allocated from the driver each time, which is slow.
        let block_size = |ty: &MemoryType| {
            let most = if ty.property_flags.contains(MemoryPropertyFlags::HOST_VISIBLE) {
                256 << 20
            } else {
                1 << 30
            };
            (memory_heaps[ty.heap_index as usize].size / 8).min(most)
        };
        // These need features that are not enabled, or cannot hold a buffer.
        let unusable = MemoryPropertyFlags::LAZILY_ALLOCATED
            | MemoryPropertyFlags::PROTECTED
            | MemoryPropertyFlags::DEVICE_COHERENT
            | MemoryPropertyFlags::RDMA_CAPABLE;
        let usable =
            (0..).zip(memory_types).filter(|(_, ty)| !ty.property_flags.intersects(unusable));
        let info = GenericMemoryAllocatorCreateInfo {
            block_sizes: &memory_types.iter().map(block_size).collect::<Vec<_>>(),
            memory_type_bits: usable.map(|(index, _)| 1 << index).sum(),
            ..Default::default()
        };
        let allocator = Arc::new(StandardMemoryAllocator::new(device.clone(), info));
        Self { allocator, queue_families, is_unified, spare: Mutex::default() }
    }

    fn reuse(&self, size: usize) -> Option<Subbuffer<[u8]>> {
        let mut spare = self.spare.lock();
        let index = spare.iter().rposition(|buffer| buffer.size() == size as u64);
        spare.remove(index?)
    }

    /// A command that still waits has a reference of its own, and then the buffer is not kept.
    fn keep(&self, buffer: &Subbuffer<[u8]>) {
        if buffer.size() <= SPARE_BYTES && Arc::strong_count(buffer.buffer()) == 1 {
            let mut spare = self.spare.lock();
            if spare.len() == SPARE_BUFFERS {
                spare.pop_front();
            }
            spare.push_back(buffer.clone());
        }
    }

    pub(crate) fn buffer(&self, size: usize, placement: Placement) -> Result<Subbuffer<[u8]>> {
        // vulkano's filter for reading demands cached memory, which Vulkan does not promise.
        let readable = MemoryTypeFilter {
            required_flags: MemoryPropertyFlags::HOST_VISIBLE,
            preferred_flags: MemoryPropertyFlags::HOST_CACHED,
            not_preferred_flags: MemoryPropertyFlags::DEVICE_LOCAL,
        };
        let memory_type_filter = match placement {
            Placement::Device if !self.is_unified => MemoryTypeFilter::PREFER_DEVICE,
            Placement::HostWrites => {
                MemoryTypeFilter::PREFER_HOST | MemoryTypeFilter::HOST_SEQUENTIAL_WRITE
            }
            Placement::Device | Placement::HostReads => readable,
        };
        let sharing = match self.queue_families[..] {
            [_] => Sharing::Exclusive,
            _ => Sharing::Concurrent(self.queue_families.iter().copied().collect()),
        };
        let usage =
            BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
        let words = Buffer::new_slice::<u32>(
            self.allocator.clone(),
            BufferCreateInfo { usage, sharing, ..Default::default() },
            AllocationCreateInfo { memory_type_filter, ..Default::default() },
            size.div_ceil(4).max(1) as u64,
        );
        Ok(words.map_err(failed("allocate a buffer"))?.into_bytes())
    }
}

pub(crate) struct DeviceMemory {
    pub(crate) shared: Arc<Shared>,
    pub(crate) buffer: Subbuffer<[u8]>,
    pub(crate) progress: Arc<Progress>,
}

impl DeviceMemory {
    pub(crate) fn new(shared: Arc<Shared>, size: usize, contents: Contents<'_>) -> Result<Self> {
        let spare = shared.allocator.reuse(size);
        let buffer = spare.map_or_else(|| shared.allocator.buffer(size, Placement::Device), Ok)?;
        let progress = Arc::<Progress>::default();
        match contents {
            Contents::Undefined => {}
            _ if shared.allocator.is_unified => fill(&buffer, contents)?,
            Contents::Zeros => {
                let (command, uses) =
                    (Command::Zero(buffer.clone().reinterpret()), vec![(progress.clone(), true)]);
                shared.stream.push(|_| Entry { command, shader: None, uses })?;
            }
            Contents::Bytes(_) | Contents::Written(_) => {
                let staging = shared.allocator.buffer(size, Placement::HostWrites)?;
                fill(&staging, contents)?;
                shared.transfers.run([&Command::Copy { from: staging, to: buffer.clone() }])?;
            }
        }
        Ok(Self { shared, buffer, progress })
    }

    /// A copy of `part` in memory that the host can read.
    fn stage(&self, part: Subbuffer<[u8]>) -> Result<Subbuffer<[u8]>> {
        let Shared { allocator, stream, transfers, .. } = &*self.shared;
        let size = part.size();
        let staging = allocator.buffer(size as usize, Placement::HostReads)?.slice(..size);
        let command = Command::Copy { from: part, to: staging.clone() };
        if size as usize <= SMALL_READ {
            let copied = Arc::<Progress>::default();
            stream.push(|_| Entry { command, shader: None, uses: vec![(copied.clone(), true)] })?;
            stream.settle(&copied)?;
        } else {
            stream.settle(&self.progress)?;
            transfers.run([&command])?;
        }
        Ok(staging)
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.shared.allocator.keep(&self.buffer);
    }
}

impl Memory for DeviceMemory {
    fn read(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let length = self.buffer.size() as usize;
        if bytes.end > length {
            return Err(Error::OutOfRange { end: bytes.end, length });
        }
        if bytes.is_empty() {
            return self.shared.stream.settle(&self.progress).map(|()| Vec::new());
        }
        let part = self.buffer.clone().slice(bytes.start as u64..bytes.end as u64);
        let readable = if self.shared.allocator.is_unified { part } else { self.stage(part)? };
        self.shared.stream.settle(&self.progress)?;
        Ok(readable.read().map_err(failed("map memory"))?.to_vec())
    }
}

fn fill(buffer: &Subbuffer<[u8]>, contents: Contents<'_>) -> Result<()> {
    contents.write(&mut buffer.write().map_err(failed("map memory"))?)
}

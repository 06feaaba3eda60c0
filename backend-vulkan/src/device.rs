//! A Vulkan device as a [`Device`].

use std::path::PathBuf;
use std::sync::Arc;

use jibe_kernel::{
    Contents, Device, DeviceRef, Error, MaskWidth, Memory, Program, Result, Shape, Source,
};
use vulkano::device::{DeviceCreateInfo, DeviceFeatures, QueueCreateInfo};

use crate::adapter::{Adapter, AdapterKind, adapters, compute_family, transfer_family};
use crate::cache::Pipelines;
use crate::memory::{Allocator, DeviceMemory};
use crate::program::Compiled;
use crate::queue::Queue;
use crate::stream::Stream;
use crate::{Shader, failed};

/// How to open a device. The default is the best one, with no cache on disk.
#[derive(Clone, Default, Debug)]
pub struct Options {
    /// The device, from [`adapters`].
    pub adapter: Option<Adapter>,
    /// A folder in which to keep compiled pipelines from run to run.
    pub cache_folder: Option<PathBuf>,
    /// A shape in place of the one that suits the device, for tuning and for tests.
    pub shape: Option<Shape>,
    /// Copies through staging buffers as on a discrete GPU, even if the memory is the host's.
    pub always_stage: bool,
}

/// Opens a device.
pub fn open(options: &Options) -> Result<DeviceRef> {
    let adapter = match &options.adapter {
        Some(adapter) => adapter.clone(),
        None => (adapters()?.into_iter().next())
            .ok_or_else(|| Error::Device("the Vulkan driver offers no device".to_owned()))?,
    };
    let physical = &adapter.physical;
    let (None, Some(compute)) = (adapter.unusable, compute_family(physical)) else {
        let reason = adapter.unusable.unwrap_or_default();
        return Err(Error::Device(format!("{} cannot run kernels: {reason}", adapter.name)));
    };

    let families: Vec<_> = [compute].into_iter().chain(transfer_family(physical)).collect();
    let queue_info =
        |&queue_family_index| QueueCreateInfo { queue_family_index, ..Default::default() };
    let info = DeviceCreateInfo {
        queue_create_infos: families.iter().map(queue_info).collect(),
        enabled_features: DeviceFeatures {
            shader_int64: physical.supported_features().shader_int64,
            ..DeviceFeatures::empty()
        },
        ..Default::default()
    };
    let (device, queues) =
        vulkano::device::Device::new(physical.clone(), info).map_err(failed("open the device"))?;
    let queues: Vec<_> = queues.map(Queue::new).collect();

    let shares_memory = adapter.kind == AdapterKind::Software;
    let allocator = Allocator::new(&device, families, shares_memory && !options.always_stage);
    let shared = Shared {
        stream: Stream::new(queues[0].clone(), &allocator)?,
        transfers: queues[queues.len() - 1].clone(),
        pipelines: Pipelines::new(&device, options.cache_folder.as_deref())?,
        allocator,
        device,
    };
    let shape = fit_to_limits(options.shape.unwrap_or_else(|| preferred_shape(&adapter)), &adapter);
    Ok(Arc::new(Vulkan { adapter, shape, shared: Arc::new(shared) }))
}

fn preferred_shape(adapter: &Adapter) -> Shape {
    match adapter.kind {
        // lavapipe runs a subgroup in the lanes of a vector register, and spreads groups over threads.
        AdapterKind::Software => {
            let lanes = adapter.physical.properties().subgroup_size.unwrap_or(8);
            Shape { group_size: 4 * lanes, ..Shape::CPU }
        }
        _ => Shape::GPU,
    }
}

fn fit_to_limits(shape: Shape, adapter: &Adapter) -> Shape {
    let limits = adapter.physical.properties();
    let largest_group =
        limits.max_compute_work_group_size[0].min(limits.max_compute_work_group_invocations);
    let largest_buffer = limits
        .max_memory_allocation_size
        .unwrap_or(u64::MAX)
        .min(limits.max_storage_buffer_range.into());
    let has_int64 = adapter.physical.supported_features().shader_int64;
    Shape {
        group_size: shape.group_size.clamp(1, largest_group),
        mask_width: if has_int64 { shape.mask_width } else { MaskWidth::Bits32 },
        max_buffer_bytes: shape.max_buffer_bytes.min(largest_buffer as usize),
        ..shape
    }
}

/// What the device, its programs and its memory all need.
pub(crate) struct Shared {
    pub(crate) device: Arc<vulkano::device::Device>,
    pub(crate) allocator: Allocator,
    pub(crate) pipelines: Pipelines,
    pub(crate) stream: Stream,
    pub(crate) transfers: Queue,
}

struct Vulkan {
    adapter: Adapter,
    shape: Shape,
    shared: Arc<Shared>,
}

impl Device for Vulkan {
    fn name(&self) -> &str {
        &self.adapter.name
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn compile(&self, source: Source) -> Result<Arc<dyn Program>> {
        let shader = Shader::translate(&jibe_passes::to_core_form(source)?)?;
        Ok(Arc::new(Compiled::new(self.shared.clone(), shader)?))
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        Error::check_limit("bytes in one buffer", size as u64, self.shape.max_buffer_bytes as u64)?;
        Ok(Arc::new(DeviceMemory::new(self.shared.clone(), size, contents)?))
    }

    fn finish(&self) -> Result<()> {
        self.shared.stream.flush()
    }
}

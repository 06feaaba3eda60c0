//! Pipelines: made once for each shader in a run, and kept on disk between runs.
#![allow(unsafe_code, reason = "Vulkan takes shaders and cache data on trust")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use jibe_kernel::{Error, Result};
use parking_lot::Mutex;
use vulkano::descriptor_set::layout::{
    DescriptorSetLayout, DescriptorSetLayoutBinding, DescriptorSetLayoutCreateInfo, DescriptorType,
};
use vulkano::device::{Device, DeviceOwned};
use vulkano::pipeline::cache::{PipelineCache, PipelineCacheCreateInfo};
use vulkano::pipeline::compute::ComputePipelineCreateInfo;
use vulkano::pipeline::layout::{PipelineLayoutCreateInfo, PushConstantRange};
use vulkano::pipeline::{ComputePipeline, PipelineLayout, PipelineShaderStageCreateInfo};
use vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, ShaderStages};

use crate::queue::PUSH_CONSTANT_WORDS;
use crate::{Shader, failed};

pub(crate) struct Pipelines {
    made: Mutex<HashMap<Vec<u32>, Arc<ComputePipeline>>>,
    driver_cache: Arc<PipelineCache>,
    /// The file holds a CRC-32 and then the driver's data. It is named for the driver's cache UUID.
    file: Option<PathBuf>,
    loaded_checksum: u32,
}

impl Pipelines {
    pub(crate) fn new(device: &Arc<Device>, folder: Option<&Path>) -> Result<Self> {
        let uuid = u128::from_be_bytes(device.physical_device().properties().pipeline_cache_uuid);
        let file = folder.map(|folder| folder.join(format!("pipelines-{uuid:032x}.bin")));
        let initial_data = file.as_deref().and_then(load).unwrap_or_default();
        let loaded_checksum = crc32fast::hash(&initial_data);
        let info = PipelineCacheCreateInfo { initial_data, ..Default::default() };
        // SAFETY: the data is empty, or by its checksum is what a driver with this UUID gave us.
        let driver_cache =
            unsafe { PipelineCache::new(device.clone(), info) }.map_err(failed("make a cache"))?;
        Ok(Self { made: Mutex::default(), driver_cache, file, loaded_checksum })
    }

    pub(crate) fn get(&self, shader: &Shader) -> Result<Arc<ComputePipeline>> {
        if let Some(pipeline) = self.made.lock().get(shader.words()) {
            return Ok(pipeline.clone());
        }
        let pipeline = self.make(shader)?;
        self.made.lock().insert(shader.words().to_vec(), pipeline.clone());
        Ok(pipeline)
    }

    fn make(&self, shader: &Shader) -> Result<Arc<ComputePipeline>> {
        let (device, stages) = (self.driver_cache.device(), ShaderStages::COMPUTE);
        let storage = DescriptorSetLayoutBinding {
            stages,
            ..DescriptorSetLayoutBinding::descriptor_type(DescriptorType::StorageBuffer)
        };
        let bindings =
            (0..shader.binding_count()).map(|binding| (binding, storage.clone())).collect();
        let set = DescriptorSetLayout::new(
            device.clone(),
            DescriptorSetLayoutCreateInfo { bindings, ..Default::default() },
        );
        let layout = PipelineLayoutCreateInfo {
            set_layouts: vec![set.map_err(failed("lay out a kernel's buffers"))?],
            push_constant_ranges: vec![PushConstantRange {
                stages,
                offset: 0,
                size: PUSH_CONSTANT_WORDS as u32 * 4,
            }],
            ..Default::default()
        };
        let layout =
            PipelineLayout::new(device.clone(), layout).map_err(failed("lay out a kernel"))?;

        // SAFETY: only `Shader::translate` makes a `Shader`, and the tests validate what it makes.
        let module = unsafe {
            ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(shader.words()))
        };
        let entry = module.map_err(failed("load a kernel"))?.single_entry_point();
        let entry =
            entry.ok_or_else(|| Error::Device("the kernel has no entry point".to_owned()))?;
        let info = ComputePipelineCreateInfo::stage_layout(
            PipelineShaderStageCreateInfo::new(entry),
            layout,
        );
        ComputePipeline::new(device.clone(), Some(self.driver_cache.clone()), info)
            .map_err(failed("compile a kernel"))
    }

    /// Replaces the file as a whole, so that no other process can read half of it.
    fn save(&self) -> Option<()> {
        let (file, data) = (self.file.as_ref()?, self.driver_cache.get_data().ok()?);
        let checksum =
            Some(crc32fast::hash(&data)).filter(|&checksum| checksum != self.loaded_checksum)?;
        std::fs::create_dir_all(file.parent()?).ok()?;
        let mut draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
        draft.write_all(&[&checksum.to_le_bytes(), &data[..]].concat()).ok()?;
        draft.persist(file).ok().map(drop)
    }
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        // A cache that cannot be written costs only time.
        self.save();
    }
}

fn load(file: &Path) -> Option<Vec<u8>> {
    let contents = std::fs::read(file).ok()?;
    let (checksum, data) = contents.split_first_chunk()?;
    (u32::from_le_bytes(*checksum) == crc32fast::hash(data)).then(|| data.to_vec())
}

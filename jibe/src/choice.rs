//! Choosing a device.

use std::path::PathBuf;

use jibe_interp::Interpreter;
use jibe_kernel::{DeviceRef, Result};

/// [`DeviceKind::Auto`] interprets up to this much input, which takes as long as starting Vulkan.
pub const SMALL_JOB_BYTES: u64 = 128 << 10;

/// A kind of device.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum DeviceKind {
    /// The fastest for the size of the job, start-up included. It needs no Vulkan driver.
    #[default]
    Auto,
    /// The best Vulkan device: a GPU if there is one.
    Vulkan,
    /// Machine code for this processor, on all its cores.
    Cpu,
    /// The reference interpreter.
    Interp,
}

/// Which device to open, and what for.
#[derive(Clone, Debug, Default)]
pub struct DeviceRequest {
    /// A named kind is used, or opening fails.
    pub kind: DeviceKind,
    /// How much input there is, if that is known.
    pub job_bytes: Option<u64>,
    /// A folder in which to keep compiled kernels from run to run.
    pub cache_folder: Option<PathBuf>,
}

impl DeviceRequest {
    /// The same request, for so many bytes of input.
    pub fn for_job_of(self, bytes: u64) -> Self {
        Self { job_bytes: Some(bytes), ..self }
    }

    /// Opens the device.
    pub fn open(&self) -> Result<DeviceRef> {
        self.open_or_explain(|_| {})
    }

    /// As [`Self::open`]. If `Auto` must settle for the interpreter, `explain` is told why.
    pub fn open_or_explain(&self, explain: impl FnOnce(jibe_kernel::Error)) -> Result<DeviceRef> {
        let interpreter = || Ok(Interpreter::default().into_device());
        match self.kind {
            DeviceKind::Interp => interpreter(),
            DeviceKind::Vulkan => self.vulkan(),
            DeviceKind::Cpu => cpu(),
            DeviceKind::Auto if self.job_bytes.is_some_and(|bytes| bytes <= SMALL_JOB_BYTES) => {
                interpreter()
            }
            DeviceKind::Auto => self.vulkan().map_err(explain).or_else(|()| interpreter()),
        }
    }

    #[cfg(feature = "vulkan")]
    fn vulkan(&self) -> Result<DeviceRef> {
        let cache_folder = self.cache_folder.clone();
        jibe_backend_vulkan::open(&jibe_backend_vulkan::Options {
            cache_folder,
            ..Default::default()
        })
    }

    #[cfg(not(feature = "vulkan"))]
    fn vulkan(&self) -> Result<DeviceRef> {
        Err(jibe_kernel::Error::Device("Jibe was built without its `vulkan` feature".to_owned()))
    }
}

#[cfg(feature = "cpu")]
fn cpu() -> Result<DeviceRef> {
    jibe_backend_cpu::Processor::default().open()
}

#[cfg(not(feature = "cpu"))]
fn cpu() -> Result<DeviceRef> {
    Err(jibe_kernel::Error::Device("Jibe was built without its `cpu` feature".to_owned()))
}

//! Choosing a device.

use std::path::PathBuf;

use jibe_interp::Interpreter;
use jibe_kernel::{DeviceRef, Result};

/// [`DeviceKind::Auto`] interprets up to this much input, in the time that compiling would take.
pub const SMALL_JOB_BYTES: u64 = 128 << 10;

/// The comment mask from host to host, as measured for `docs/performance.md`.
const CORE_BYTES_PER_SECOND: f64 = 1.3e9;
/// The same on an H100.
const GPU_BYTES_PER_SECOND: f64 = 1.7e9;
/// What starting Vulkan takes there.
const GPU_START_SECONDS: f64 = 0.7;

/// A core decodes about so many words in that time.
const SMALL_SWEEP: u64 = 1 << 28;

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

    /// Opens the device for a sweep of so many inputs. Only a large one is worth a GPU.
    pub fn open_for_sweep(&self, inputs: u64) -> Result<DeviceRef> {
        match self.kind {
            DeviceKind::Auto
                if inputs > SMALL_SWEEP
                    && let Ok(gpu) = self.vulkan(false) =>
            {
                Ok(gpu)
            }
            _ => Self { job_bytes: None, ..self.clone() }.open(),
        }
    }

    /// As [`Self::open`]. If `Auto` must settle for the interpreter, `explain` is told why.
    pub fn open_or_explain(&self, explain: impl FnOnce(jibe_kernel::Error)) -> Result<DeviceRef> {
        let interpreter = || Ok(Interpreter::default().into_device());
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        match (self.kind, self.job_bytes) {
            (DeviceKind::Interp, _) | (DeviceKind::Auto, Some(..=SMALL_JOB_BYTES)) => interpreter(),
            (DeviceKind::Vulkan, _) => self.vulkan(true),
            (DeviceKind::Cpu, _) => cpu(),
            (DeviceKind::Auto, Some(bytes))
                if repays_gpu(bytes, cores())
                    && let Ok(gpu) = self.vulkan(false) =>
            {
                Ok(gpu)
            }
            (DeviceKind::Auto, _) => cpu()
                .or_else(|why| self.vulkan(true).map_err(|_| explain(why)))
                .or_else(|()| interpreter()),
        }
    }

    #[cfg(feature = "vulkan")]
    fn vulkan(&self, takes_software: bool) -> Result<DeviceRef> {
        use jibe_backend_vulkan::{AdapterKind, Options, adapters, open};
        let adapter = adapters()?.into_iter().next();
        if !takes_software
            && adapter.as_ref().is_some_and(|best| best.kind == AdapterKind::Software)
        {
            return Err(jibe_kernel::Error::Device("there is no GPU".to_owned()));
        }
        open(&Options { adapter, cache_folder: self.cache_folder.clone(), ..Options::default() })
    }

    #[cfg(not(feature = "vulkan"))]
    fn vulkan(&self, _takes_software: bool) -> Result<DeviceRef> {
        Err(jibe_kernel::Error::Device("Jibe was built without its `vulkan` feature".to_owned()))
    }
}

/// Whether a GPU would be done before so many cores, so that it is worth looking for one.
fn repays_gpu(bytes: u64, cores: usize) -> bool {
    let bytes = bytes as f64;
    GPU_START_SECONDS + bytes / GPU_BYTES_PER_SECOND
        < bytes / (CORE_BYTES_PER_SECOND * cores as f64)
}

#[cfg(feature = "cpu")]
fn cpu() -> Result<DeviceRef> {
    jibe_backend_cpu::Processor::default().open()
}

#[cfg(not(feature = "cpu"))]
fn cpu() -> Result<DeviceRef> {
    Err(jibe_kernel::Error::Device("Jibe was built without its `cpu` feature".to_owned()))
}

//! This machine's processor as a [`Device`].

mod memory;
mod program;
mod threads;
mod translate;

use std::num::NonZero;
use std::sync::Arc;

use jibe_kernel::{Contents, Device, DeviceRef, Error, Memory, Program, Result, Shape, Source};
use jibe_passes::Target;

use self::memory::Allocator;
use self::program::Compiled;
use self::threads::Threads;
use crate::JitError;
use crate::jit::Jit;

/// How to run kernels on the processor. The default uses every core.
///
/// ```
/// use jibe_kernel::{Buffer, Scan};
///
/// let device = jibe_backend_cpu::Processor::default().open()?;
/// assert_eq!(Scan::sum(&device).reduce(&Buffer::from_slice(&device, &[1, 2, 3])?)?, 6);
/// # Ok::<(), jibe_kernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Processor {
    /// What it tells compositions. A subgroup is always one invocation.
    pub shape: Shape,
    /// At most so many threads work on a launch, the caller's included.
    pub threads: NonZero<usize>,
}

impl Default for Processor {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        // A batch that fits the caches is copied, lexed and printed without leaving them.
        let batch_bytes = (threads.get() << 19).clamp(1 << 20, Shape::CPU.batch_bytes);
        Self { shape: Shape { batch_bytes, ..Shape::CPU }, threads }
    }
}

impl Processor {
    /// Fails only if Cranelift has no back end for this machine. No thread starts until a launch
    /// turns out to be long.
    pub fn open(self) -> Result<DeviceRef> {
        let plural = if self.threads.get() == 1 { "" } else { "s" };
        Ok(Arc::new(Cpu {
            name: format!("{} code on {} thread{plural}", Jit::new()?.isa().name(), self.threads),
            shape: self.shape,
            threads: Arc::new(Threads::new(self.threads)),
            allocator: Arc::default(),
        }))
    }
}

struct Cpu {
    name: String,
    shape: Shape,
    threads: Arc<Threads>,
    allocator: Arc<Allocator>,
}

impl Device for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn keeps_classify(&self) -> bool {
        true
    }

    fn compile(&self, source: Source) -> Result<Arc<dyn Program>> {
        let kernel = jibe_passes::to_core_form_for(source, Target::Processor)?;
        Ok(Arc::new(Compiled::new(&kernel, self.threads.clone())?))
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        Error::check_limit("bytes in one buffer", size as u64, self.shape.max_buffer_bytes as u64)?;
        Ok(Arc::new(self.allocator.allocate(size, contents)?))
    }

    /// A launch returns when it is done.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl From<JitError> for Error {
    fn from(error: JitError) -> Self {
        Self::Device(error.to_string())
    }
}

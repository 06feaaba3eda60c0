//! Seeing the kernels that a composition builds.

use std::sync::Arc;

use jibe_kernel::{Contents, Device, DeviceRef, Memory, Program, Result, Shape, Source};

/// The same device, except that `observer` sees each kernel before it is compiled, and can refuse it.
pub fn observe_kernels(
    device: DeviceRef,
    observer: impl Fn(&Source) -> Result<()> + Send + Sync + 'static,
) -> DeviceRef {
    Arc::new(Observed { device, observer })
}

struct Observed<F> {
    device: DeviceRef,
    observer: F,
}

impl<F: Fn(&Source) -> Result<()> + Send + Sync> Device for Observed<F> {
    fn name(&self) -> &str {
        self.device.name()
    }

    fn shape(&self) -> Shape {
        self.device.shape()
    }

    fn keeps_classify(&self) -> bool {
        self.device.keeps_classify()
    }

    fn compile(&self, source: Source) -> Result<Arc<dyn Program>> {
        (self.observer)(&source)?;
        self.device.compile(source)
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        self.device.allocate(size, contents)
    }

    fn finish(&self) -> Result<()> {
        self.device.finish()
    }
}

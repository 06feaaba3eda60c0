//! Choosing a device for a sweep.

use crate::{DeviceKind, DeviceRequest};

/// A processor tries about so many inputs in the time that a GPU takes to start.
const SMALL_SWEEP: u64 = 1 << 28;

impl DeviceRequest {
    /// The same request, for a sweep of so many inputs. Only a large one is worth a GPU.
    pub fn for_inputs(self, count: u64) -> Self {
        let wants_cpu = || cfg!(feature = "cpu") && (count <= SMALL_SWEEP || !has_gpu());
        match self.kind {
            DeviceKind::Auto if wants_cpu() => Self { kind: DeviceKind::Cpu, ..self },
            _ => self,
        }
    }
}

#[cfg(feature = "vulkan")]
fn has_gpu() -> bool {
    use jibe_backend_vulkan::{AdapterKind, adapters};
    let best = adapters().ok().and_then(|adapters| adapters.into_iter().next());
    best.is_some_and(|best| best.kind != AdapterKind::Software && best.unusable.is_none())
}

#[cfg(not(feature = "vulkan"))]
fn has_gpu() -> bool {
    false
}

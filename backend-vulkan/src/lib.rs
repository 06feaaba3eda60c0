//! Runs kernels on Vulkan 1.1 or later. The driver is loaded at run time, so building needs none.
//!
//! ```no_run
//! let device = jibe_backend_vulkan::open(&Default::default())?;
//! println!("running on {}", device.name());
//! # Ok::<(), jibe_kernel::Error>(())
//! ```

mod adapter;
mod cache;
mod device;
mod memory;
mod program;
mod queue;
mod spirv;
mod stream;

pub use adapter::{Adapter, AdapterKind, adapters, validated_adapters};
pub use device::{Options, open};
pub use spirv::Shader;

/// Turns a driver's error into ours, saying what was being done.
fn failed<E: std::error::Error>(doing: &'static str) -> impl Fn(E) -> jibe_kernel::Error {
    move |error| {
        // vulkano's wrappers only say that "a non-validation error occurred".
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        jibe_kernel::Error::Device(format!("Vulkan could not {doing}: {cause}"))
    }
}

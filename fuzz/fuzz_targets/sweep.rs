//! Random functions of fixed widths on Vulkan and the processor, against the interpreter.
#![no_main]

use std::sync::LazyLock;

use jibe::kernel::DeviceRef;
use jibe::{DeviceKind, DeviceRequest};

#[path = "../../jibe/tests/suite/sweep/differential.rs"]
mod differential;

static DEVICES: LazyLock<[DeviceRef; 3]> = LazyLock::new(|| {
    [DeviceKind::Vulkan, DeviceKind::Cpu, DeviceKind::Interp]
        .map(|kind| DeviceRequest { kind, ..DeviceRequest::default() }.open().unwrap())
});

libfuzzer_sys::fuzz_target!(|seed: u64| {
    differential::check_random_function(seed, &*DEVICES);
});

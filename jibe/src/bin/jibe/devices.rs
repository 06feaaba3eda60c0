//! Opening the device that the user asked for, and `jibe devices`.

use std::io::Write;

use jibe::cpu::Processor;
use jibe::kernel::{DeviceRef, Result, Source};
use jibe::passes::{Target, to_core_form_for};
use jibe::vulkan::{AdapterKind, Shader, adapters};
use jibe::{DeviceKind, DeviceRequest};

use crate::Stop;
use crate::arguments::{Device, Form, Input};
use crate::terminal::{Diagnostics, HEADING};

impl From<Device> for DeviceKind {
    fn from(device: Device) -> Self {
        match device {
            Device::Auto => Self::Auto,
            Device::Vulkan => Self::Vulkan,
            Device::Cpu => Self::Cpu,
            Device::Interp => Self::Interp,
        }
    }
}

pub fn open(input: &Input, job_bytes: Option<u64>, diagnostics: &Diagnostics) -> Result<DeviceRef> {
    let kind = input.device.into();
    let cache_folder = cache_folder();
    let device = DeviceRequest { kind, job_bytes, cache_folder }.open_or_explain(|why| {
        diagnostics.warning(format_args!("using the interpreter, which is slow: {why}"))
    })?;
    let forms = input.show_kernels.clone();
    Ok(if forms.is_empty() {
        device
    } else {
        let target = if device.keeps_classify() { Target::Processor } else { Target::Spirv };
        jibe::observe_kernels(device, move |kernel| show(kernel, target, &forms))
    })
}

pub fn cache_folder() -> Option<std::path::PathBuf> {
    dirs::cache_dir().map(|folder| folder.join("jibe"))
}

fn show(kernel: &Source, target: Target, forms: &[Form]) -> Result<()> {
    let core_form = |target| to_core_form_for(kernel.clone(), target);
    for form in forms {
        let (title, text) = match form {
            Form::Jib => ("Jib before the passes", kernel.cx.display(kernel.module).to_string()),
            Form::Optimised => {
                let optimised = core_form(target)?;
                ("Jib after the passes", optimised.cx.display(optimised.module).to_string())
            }
            Form::Spirv => {
                ("SPIR-V", Shader::translate(&core_form(Target::Spirv)?)?.disassemble() + "\n")
            }
        };
        _ = writeln!(
            anstream::stderr(),
            "{HEADING}// {}: {title}{HEADING:#}\n{text}",
            kernel.name()
        );
    }
    Ok(())
}

pub fn list() -> Result<(), Stop> {
    let mut out = anstream::stdout();
    let mut row = |device: &str, text: &str| writeln!(out, "{HEADING}{device:7}{HEADING:#} {text}");
    match adapters() {
        Err(error) => row("vulkan", &format!("unavailable: {error}"))?,
        Ok(adapters) if adapters.is_empty() => {
            row("vulkan", "unavailable: the driver offers no device")?
        }
        Ok(adapters) => {
            for (rank, adapter) in adapters.iter().enumerate() {
                let kind = match adapter.kind {
                    AdapterKind::Discrete => "discrete GPU",
                    AdapterKind::Integrated => "integrated GPU",
                    AdapterKind::Virtual => "virtual GPU",
                    AdapterKind::Software => "software",
                };
                let standing = match adapter.unusable {
                    Some(reason) => format!("unavailable: {reason}"),
                    None if rank == 0 => "used by --device vulkan".to_owned(),
                    None => "passed over".to_owned(),
                };
                row(
                    "vulkan",
                    &format!("{}; {kind}; {}; {standing}", adapter.name, adapter.driver),
                )?;
            }
        }
    }
    match Processor::default().open() {
        Ok(device) => row("cpu", device.name())?,
        Err(error) => row("cpu", &format!("unavailable: {error}"))?,
    }
    Ok(row("interp", "the reference interpreter; always available")?)
}

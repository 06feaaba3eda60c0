//! The devices to test on, and skipping what this machine cannot run.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use jibe::cpu::Processor;
use jibe::interp::Interpreter;
use jibe::kernel::{DeviceRef, MaskWidth, Result, Shape, Source};
use jibe::vulkan::{self, Adapter, Options, Shader};

/// Tiles of one word and batches of a few tiles: short inputs then cross every kind of edge.
pub const TINY: Shape = Shape {
    group_size: 4,
    run_length: 2,
    mask_width: MaskWidth::Bits32,
    tile_words: 1,
    batch_bytes: 160,
    ..Shape::CPU
};

/// As [`TINY`], with wide masks, words inside a tile, and scans of several levels.
pub const SMALL: Shape =
    Shape { mask_width: MaskWidth::Bits64, tile_words: 3, batch_bytes: 8 << 10, ..TINY };

/// Says that something is not tested, and why. With `JIBE_NO_SKIP` set, that is a failure.
pub fn skip(what: &str, why: impl std::fmt::Display) {
    assert!(std::env::var_os("JIBE_NO_SKIP").is_none(), "{what} would be skipped: {why}");
    // Straight to the stream, which the test harness does not capture.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    _ = writeln!(std::io::stderr(), "{test}: SKIPPED {what}: {why}");
}

/// Whether a program can be run; if not, `what` is skipped.
pub fn has_tool(what: &str, program: &str) -> bool {
    let found = Command::new(program).arg("--version").output();
    found.map_err(|error| skip(what, format!("cannot run {program}: {error}"))).is_ok()
}

/// The folder of the published models; without it, they are skipped.
pub fn corpus() -> Option<PathBuf> {
    let folder = std::env::var_os("JIBE_CORPUS").map(PathBuf::from);
    folder.ok_or_else(|| skip("the public models", "JIBE_CORPUS does not name their folder")).ok()
}

pub fn interpreter(shape: Shape, subgroup_size: u32) -> DeviceRef {
    Interpreter { shape, subgroup_size, seed: 7 }.into_device()
}

/// The interpreter at workgroup/subgroup sizes 1/1, 64/8 and 256/32, the last with a GPU's tiles.
pub fn interpreters() -> [DeviceRef; 3] {
    [
        interpreter(Shape::CPU, 1),
        interpreter(Shape { group_size: 64, ..SMALL }, 8),
        interpreter(Shape::GPU, 32),
    ]
}

/// Machine code, on more threads than a small machine has cores.
pub fn cpu(shape: Shape) -> DeviceRef {
    Processor { shape, threads: 3.try_into().unwrap() }.open().unwrap()
}

static VALIDATION_MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Runs `test` on Vulkan. `spirv-val` must accept each kernel, and the validation layer be silent.
pub fn on_vulkan(options: Options, test: impl FnOnce(&DeviceRef)) {
    let Some(adapter) = adapter() else { return };
    let device = vulkan::open(&Options { adapter: Some(adapter), ..options }).unwrap();
    test(&if has_tool("the check of SPIR-V", "spirv-val") {
        jibe::observe_kernels(device, validate)
    } else {
        device
    });
    let messages = VALIDATION_MESSAGES.lock().unwrap().clone();
    assert_eq!(messages, [""; 0]);
}

/// Runs `test` on the interpreters, and on the processor and on Vulkan, also as if each were a GPU.
pub fn on_every_device(test: impl Fn(&DeviceRef)) {
    interpreters().iter().for_each(&test);
    [Shape::CPU, Shape::GPU].map(cpu).iter().for_each(&test);
    on_vulkan(Options::default(), &test);
    on_vulkan(Options { shape: Some(Shape::GPU), always_stage: true, ..Options::default() }, &test);
}

pub fn has_vulkan() -> bool {
    adapter().is_some()
}

fn adapter() -> Option<Adapter> {
    static PLAIN: LazyLock<Result<Vec<Adapter>>> = LazyLock::new(vulkan::adapters);
    static VALIDATED: LazyLock<Result<Vec<Adapter>>> = LazyLock::new(|| {
        vulkan::validated_adapters(|message| {
            // vulkano asks for all that a driver knows, which an older layer may not.
            if !message.contains("VUID-VkPhysicalDeviceProperties2-pNext-pNext") {
                VALIDATION_MESSAGES.lock().unwrap().push(message.to_owned());
            }
        })
    });
    let plain = PLAIN.as_ref().map_err(|error| skip("Vulkan", error)).ok()?;
    let missing_layer =
        |_| skip("Vulkan's validation", "the layer VK_LAYER_KHRONOS_validation is not installed");
    let adapter = VALIDATED.as_ref().map_err(missing_layer).unwrap_or(plain).first().cloned();
    adapter.ok_or_else(|| skip("Vulkan", "the driver offers no device")).ok()
}

fn validate(kernel: &Source) -> Result<()> {
    static ACCEPTED: LazyLock<Mutex<HashSet<Vec<u32>>>> = LazyLock::new(Mutex::default);
    let shader = Shader::translate(&jibe::passes::to_core_form(kernel.clone())?)?;
    if ACCEPTED.lock().unwrap().insert(shader.words().to_vec()) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(
            &shader.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
        )
        .unwrap();
        let verdict = Command::new("spirv-val")
            .args(["--target-env", "vulkan1.1"])
            .arg(file.path())
            .output()
            .unwrap();
        assert!(
            verdict.status.success(),
            "{}: {}",
            kernel.name(),
            String::from_utf8_lossy(&verdict.stderr)
        );
    }
    Ok(())
}

//! The speed of light for a kernel: a shader that only copies. The fastest of many shapes counts.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::measure::{Work, best_times};
use crate::shader::Harness;

#[derive(Clone, Copy)]
struct Variant {
    element: (&'static str, usize),
    group_size: usize,
    /// How many elements an invocation copies.
    count: usize,
    /// Whether neighbouring invocations copy neighbouring elements, or each a run of its own.
    is_interleaved: bool,
}

/// The fastest copy of `bytes`, a whole number of MiB, and its description.
pub fn fastest<'a>(harness: &'a Harness, bytes: &[u8]) -> Result<(Work<'a>, String)> {
    let input = harness.upload(bytes)?;
    let output = harness.upload(&vec![0; bytes.len()])?;
    let dispatch = |variant: Variant, output| {
        let groups =
            (bytes.len() / (variant.element.1 * variant.group_size * variant.count)) as u32;
        let rows = (bytes.len() >> 20) as u32;
        harness.dispatch(&variant.compile()?, [&input, output], [groups / rows, rows, 1])
    };
    let variants = variants();
    let mut works =
        variants.iter().map(|&variant| dispatch(variant, &output)).collect::<Result<Vec<_>>>()?;
    let timed: Vec<_> = best_times(&mut works)?.into_iter().zip(variants).collect();
    let &(_, best) = timed.iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("no variant")?;

    let fresh = harness.upload(&vec![0; bytes.len()])?;
    let mut work = dispatch(best, &fresh)?;
    work()?;
    ensure!(harness.download(&fresh)? == bytes, "the copy shader did not copy");
    let order = if best.is_interleaved { "interleaved" } else { "in runs" };
    Ok((
        work,
        format!(
            "{} x {} {order}, groups of {}; best of {}",
            best.count,
            best.element.0,
            best.group_size,
            timed.len()
        ),
    ))
}

fn variants() -> Vec<Variant> {
    let mut variants = Vec::new();
    for element in [("uvec4", 16), ("uint64_t", 8), ("u64vec2", 16), ("u64vec4", 32)] {
        for group_size in [8, 256] {
            for (count, is_interleaved) in [(1, true), (8, true), (128, true), (128, false)] {
                variants.push(Variant { element, group_size, count, is_interleaved });
            }
        }
    }
    variants
}

impl Variant {
    fn compile(self) -> Result<Vec<u32>> {
        let Self { element: (element, _), group_size, count, is_interleaved } = self;
        let (lane_stride, step) = if is_interleaved { (1, group_size) } else { (count, 1) };
        let glsl = format!(
            "#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
            layout(local_size_x = {group_size}) in;
            layout(std430, binding = 0) readonly buffer Input {{ {element} source[]; }};
            layout(std430, binding = 1) writeonly buffer Output {{ {element} target[]; }};
            void main() {{
                uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
                uint at = group * {group_size}u * {count}u + gl_LocalInvocationID.x * {lane_stride}u;
                uint copied = 0u;
                do {{ target[at] = source[at]; at += {step}u; }} while (++copied < {count}u);
            }}"
        );
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("copy.comp"), glsl)?;
        let compiler = Command::new("glslangValidator")
            .args(["-V", "copy.comp"])
            .current_dir(&folder)
            .output();
        let compiler =
            compiler.context("the copy shader needs glslangValidator (Debian's glslang-tools)")?;
        ensure!(compiler.status.success(), "{}", String::from_utf8_lossy(&compiler.stdout));
        Ok(bytemuck::allocation::pod_collect_to_vec(&std::fs::read(
            folder.path().join("comp.spv"),
        )?))
    }
}

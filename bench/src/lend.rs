//! Lending Rust values: the way to a device, beside a raw write, encase and `memcpy`.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Context, Result, ensure};
use jibe::kernel::{HeapWriter, Lend, Map, Mut, Val};
use jibe::{DeviceKind, DeviceRequest};

use crate::measure::{Work, best_times, heading, speed_row};
use crate::shader::Harness;

/// 16 bytes of fields in 24. Encase has no `bool` and no 64-bit integer, so its padding comes of vectors,
/// which align as a `u64` does.
#[derive(Lend, Clone, Copy)]
#[lend(crate = "jibe::kernel")]
struct Padded {
    tag: u32,
    wide: u64,
    weight: u32,
}

struct Pair([u32; 2]);
encase::impl_vector!(2, Pair, u32; using AsRef AsMut From);

#[derive(encase::ShaderType)]
struct PaddedForEncase {
    tag: u32,
    wide: Pair,
    weight: u32,
}

impl AsRef<[u32; 2]> for Pair {
    fn as_ref(&self) -> &[u32; 2] {
        &self.0
    }
}

impl AsMut<[u32; 2]> for Pair {
    fn as_mut(&mut self) -> &mut [u32; 2] {
        &mut self.0
    }
}

impl From<[u32; 2]> for Pair {
    fn from(pair: [u32; 2]) -> Self {
        Self(pair)
    }
}

/// Short work is repeated, so that the clock can see it.
fn repeated<'a>(count: usize, mut work: impl FnMut() -> Result<()> + 'a) -> Work<'a> {
    Box::new(move || (0..(1_000_000 / count).max(1)).try_for_each(|_| work()))
}

pub fn speeds() -> Result<()> {
    let device = jibe::vulkan::open(&Default::default())?;
    let harness = Harness::new(device.name())?;
    heading(&format!("Lending, on {}", device.name()));
    for count in [1_000, 4_000_000] {
        let row = |work: &str, size: usize, own: f64, peer: &str, peers: f64| {
            let bytes = (size * count.max(1_000_000)) as f64;
            speed_row(&format!("{count} {work}"), bytes / own, peer, bytes / peers);
        };
        let words = Vec::from_iter(0..count as u32);
        let times = best_times(&mut [
            repeated(count, || Ok(words.as_slice().move_to(&device).map(drop)?)),
            repeated(count, || harness.write_new(bytemuck::cast_slice(&words)).map(drop)),
        ])?;
        row("`u32`s into a new buffer", 4, times[0], "vulkano", times[1]);

        let own = Vec::from_iter(words.iter().map(|&n| Padded {
            tag: n,
            wide: u64::from(n) << 32 | 1,
            weight: !n,
        }));
        let theirs = Vec::from_iter(words.iter().map(|&n| PaddedForEncase {
            tag: n,
            wide: Pair([1, n]),
            weight: !n,
        }));
        let size = Padded::EXTENT.size;
        let [mut encoded, mut encased, mut copied, source] =
            [(); 4].map(|()| vec![1; size * count]);
        let times = best_times(&mut [
            repeated(count, || {
                let elements =
                    black_box(&own).iter().zip(encoded.chunks_exact_mut(Padded::EXTENT.size));
                elements.for_each(|(value, bytes)| value.encode(bytes, &mut HeapWriter::default()));
                Ok(())
            }),
            repeated(count, || {
                Ok(encase::StorageBuffer::new(&mut encased[..]).write(black_box(&theirs))?)
            }),
            repeated(count, || {
                black_box(&mut copied).copy_from_slice(black_box(&source));
                Ok(())
            }),
            repeated(count, || Ok(own.as_slice().move_to(&device).map(drop)?)),
            repeated(count, || harness.write_new(&source).map(drop)),
        ])?;
        // Encase skips padding, and Jibe writes zeros there.
        let fields = |bytes: &[u8]| {
            Vec::from_iter(bytes.chunks(size).map(|it| [&it[..4], &it[8..20]].concat()))
        };
        ensure!(fields(&encoded) == fields(&encased), "the two encodings differ");
        row("padded structs, encoded", size, times[0], "encase", times[1]);
        row("padded structs, encoded", size, times[0], "`memcpy`", times[2]);
        row("padded structs into a new buffer", size, times[3], "vulkano, as bytes", times[4]);
    }
    many_lends()
}

/// A tenth of them fail, and a tenth panic.
fn many_lends() -> Result<()> {
    println!(
        "\n| device | lends of 4 KiB | each | memory after 10,000 | at the end |\n|---|---|---|---|---|"
    );
    for kind in [DeviceKind::Vulkan, DeviceKind::Cpu, DeviceKind::Interp] {
        let device = DeviceRequest { kind, ..Default::default() }.open()?;
        let set = Map::new(&device, "set", |_, (all, index): (Mut<Vec<u32>>, Val<u32>)| {
            all.at(index).update(|n| n + 1)
        });
        let (mut values, mut early, start) =
            (vec![0; 1024], String::new(), std::time::Instant::now());
        for round in 0..100_000 {
            let lend = AssertUnwindSafe(|| {
                values.lend_mut(&device, |loan| {
                    let launched = set.run(1, (loan, if round % 10 == 1 { 1024 } else { 0 }));
                    if round % 10 == 2 { resume_unwind(Box::new(())) } else { launched }
                })
            });
            _ = catch_unwind(lend);
            if round == 10_000 {
                early = resident_memory()?;
            }
        }
        ensure!(values[0] == 80_000, "{} lends took effect", values[0]);
        println!(
            "| {kind:?} | 100,000 | {:.1?} | {early} | {} |",
            start.elapsed() / 100_000,
            resident_memory()?
        );
    }
    Ok(())
}

fn resident_memory() -> Result<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    Ok(status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .context("no VmRSS")?
        .trim()
        .to_owned())
}

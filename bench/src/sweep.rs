//! The RISC-V decoders on all 2^32 words. Each result is checked.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jibe::explore::sweep::{
    BigUint, Comparison, Detail, Effort, Evaluator, Options, Subject, Sweep,
};
use jibe::interp::{Engine, Model, Setup, Value};
use jibe::kernel::DeviceRef;
use jibe::{DeviceKind, DeviceRequest};

use crate::text::parsed;

/// Words a second of the C that Sail makes of the RV64 decoder, on one core. Building it takes
/// OCaml, so this figure is a recorded one.
const SAILS_C: f64 = 0.64e6;
const ALL_WORDS: f64 = (1u64 << 32) as f64;

/// Each file, its decoder, and how many words that finds illegal with all registers zero.
const DECODERS: [(&str, &str, u64); 4] = [
    ("isla-riscv32-2020.ir", "decode", 4_076_423_673),
    ("isla-riscv32-2021.ir", "decode", 4_076_423_673),
    ("isla-riscv64-2023.ir", "decode", 4_052_048_890),
    ("pyd-rv64-2023.ir", "ext_decode", 4_049_244_154),
];

/// What the ISA fixes.
const SHARES: [(&str, u64); 6] = [
    ("UTYPE", 1 << 26),
    ("RISCV_JAL", 1 << 25),
    ("RISCV_JALR", 1 << 22),
    ("BTYPE", 6 << 22),
    ("ITYPE", 6 << 22),
    ("RTYPE", 10 << 15),
];

pub fn decoders(corpus: &Path) -> Result<()> {
    let devices = devices()?;
    println!(
        "\n## All 2^32 words\n\n\
         | work | device | lowering | launches | all | million words a second | times Sail's C |\n\
         |---|---|---|---|---|---|---|"
    );
    for (file, function, illegal) in DECODERS {
        let start = Instant::now();
        let sweep = Sweep::new(
            Decoder::read(corpus, file, function)?.subject(Effort::Full)?,
            Detail::Constructor,
        )?;
        let lowering = start.elapsed();
        for device in &devices {
            let start = Instant::now();
            let tally = sweep.run(device, &unlimited())?;
            for (name, words) in SHARES.into_iter().chain([("ILLEGAL", illegal)]) {
                let row = tally.rows.iter().find(|row| sweep.subject().show(&row.result) == name);
                let found = row.map(|row| row.count);
                ensure!(found == Some(words), "{file}: {name} has {found:?} words, not {words}");
            }
            row(
                &format!("`sweep` of {file}"),
                device,
                [lowering, tally.device_time, start.elapsed()],
            );
        }
    }
    two_years(corpus)
}

fn devices() -> Result<[DeviceRef; 2]> {
    let open = |kind| DeviceRequest { kind, ..DeviceRequest::default() }.open();
    Ok([open(DeviceKind::Cpu)?, open(DeviceKind::Vulkan)?])
}

fn unlimited() -> Options<'static> {
    Options { time_limit: Duration::MAX, ..Options::default() }
}

fn row(work: &str, device: &DeviceRef, times: [Duration; 3]) {
    let [lowering, launches, run] = times.map(|time| time.as_secs_f64());
    let (speed, all) = (ALL_WORDS / launches, lowering + run);
    println!(
        "| {work} | {} | {lowering:.2} s | {launches:.3} s | {all:.2} s | {:.0} | {:.0} |",
        device.name(),
        speed / 1e6,
        speed / SAILS_C
    );
}

/// The older decoder is lowered without decision trees, which is slow, so only the best device runs.
fn two_years(corpus: &Path) -> Result<()> {
    let start = Instant::now();
    let [old, new] = [0, 1].map(|index| Decoder::read(corpus, DECODERS[index].0, "decode"));
    let comparison =
        Comparison::new([old?.subject(Effort::WithoutTrees)?, new?.subject(Effort::Full)?])?;
    let lowering = start.elapsed();
    let device = &DeviceRequest::default().open_for_sweep(1 << 32)?;
    let start = Instant::now();
    let tally = comparison.run(device, &unlimited())?;
    ensure!(tally.inputs == 1 << 32 && tally.rows.is_empty(), "they differ at {:?}", tally.first());
    row("`equiv` of 2020 and 2021", device, [lowering, tally.device_time, start.elapsed()]);
    Ok(())
}

/// Whole results, against the interpreter on the model as it is.
pub fn payloads(corpus: &Path) -> Result<()> {
    let (devices, mut rng) = (devices()?, fastrand::Rng::with_seed(1));
    let words = Vec::from_iter((0..1_000_000).map(|_| rng.u32(..)));
    let inputs = Vec::from_iter(words.iter().copied().map(BigUint::from));
    println!();
    for (file, function, _) in [DECODERS[1], DECODERS[3]] {
        let decoder = Decoder::read(corpus, file, function)?;
        let (evaluator, mut model) =
            (Evaluator::new(decoder.subject(Effort::Full)?)?, decoder.model()?);
        decoder.setup.apply(&mut model)?;
        let start = Instant::now();
        let result = model.context()[model.signature(function)?.result];
        let decode = |&word: &u32| {
            let value = model.call(function, &[Value::Bits(32, word.into())])?;
            Ok(model.show(&value, result))
        };
        let expected = words.iter().map(decode).collect::<Result<Vec<_>>>()?;
        let seconds = start.elapsed().as_secs_f64();
        for device in &devices {
            let outcomes = evaluator.run(device, &inputs)?;
            let found = Vec::from_iter(outcomes.iter().map(|it| evaluator.subject().show(it)));
            ensure!(found == expected, "{file} differs on {}", device.name());
        }
        println!(
            "{file}: a million random words have the payloads that the interpreter takes {seconds:.0} s for."
        );
    }
    Ok(())
}

struct Decoder {
    text: String,
    function: &'static str,
    setup: Setup,
}

impl Decoder {
    fn read(corpus: &Path, file: &str, function: &'static str) -> Result<Self> {
        let text = std::fs::read_to_string(corpus.join(file))?;
        let stub =
            text.contains("sys_enable_zfinx").then(|| ("sys_enable_zfinx".into(), "false".into()));
        Ok(Self {
            text,
            function,
            setup: Setup { stubs: Vec::from_iter(stub), ..Setup::default() },
        })
    }

    fn model(&self) -> Result<Model> {
        let (cx, module) = parsed(&self.text)?;
        Ok(Model::new(cx, module)?)
    }

    fn subject(&self, effort: Effort) -> Result<Subject> {
        Ok(Subject::new(self.model()?, &self.setup, self.function, effort)?)
    }
}

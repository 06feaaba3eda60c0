//! Whole programs on the RISC-V models. Each must succeed.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command::{jibe, yardstick};
use crate::measure::{best_times, timed};

/// What sail-riscv's C emulator of July 2023, built with `-O3 -flto`, takes for `bench-rv64.elf`.
const C_EMULATOR_YARDSTICKS: f64 = 95.0;

const MODELS: [(&str, &str); 4] = [
    ("isla-riscv32-2020.ir", "bench-rv32.elf"),
    ("isla-riscv32-2021.ir", "bench-rv32.elf"),
    ("isla-riscv64-2023.ir", "bench-rv64.elf"),
    ("pyd-rv64-2023.ir", "bench-rv64.elf"),
];

pub fn guests(corpus: &Path) -> Result<()> {
    let (jibe, guests) = (jibe()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("guest"));
    println!(
        "\n## `jibe run --elf`; the C emulator takes {C_EMULATOR_YARDSTICKS} yardsticks on RV64\n\n\
         | model | program | result | whole command | yardsticks |\n|---|---|---|---|---|"
    );
    for (model, program) in MODELS {
        let mut command = Command::new(&jibe);
        command.arg("run").arg(corpus.join(model)).arg("--elf").arg(guests.join(program));
        let mut report = String::new();
        let seconds = timed(|| {
            let output = command.output()?;
            report = String::from_utf8(output.stderr)?;
            ensure!(output.status.success(), "{program} failed on {model}: {report}");
            Ok(())
        })()?;
        let result = report.trim().strip_prefix("note: ").context("the command gave no report")?;
        let yardsticks = seconds / best_times(&mut [yardstick(corpus)])?[0];
        println!("| {model} | {program} | {result} | {seconds:.1} s | {yardsticks:.0} |");
    }
    Ok(())
}

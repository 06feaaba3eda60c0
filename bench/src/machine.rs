//! Whole programs on the RISC-V models. Each must succeed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command::{jibe, yardstick};
use crate::measure::{best_of, best_times, timed};

/// What sail-riscv's C emulator of July 2023, built with `-O3 -flto`, takes for `bench-rv64.elf`,
/// and the steps of that program.
const C_EMULATOR_YARDSTICKS: f64 = 95.0;
const C_EMULATOR_STEPS: f64 = 4_524_760.0;

pub fn guests(corpus: &Path) -> Result<()> {
    let (jibe, guests) = (jibe()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("guest"));
    let folder = tempfile::tempdir()?;
    let [rv32, rv64] = ["bench-rv32.elf", "bench-rv64.elf"].map(|name| guests.join(name));
    let long = long_guest(&guests, folder.path())?;
    let unit = best_times(&mut [yardstick(corpus)])?[0];
    let peers_rate = C_EMULATOR_STEPS / (C_EMULATOR_YARDSTICKS * unit);
    println!(
        "\n## `jibe run --elf`; a yardstick is {:.0} ms, so the C emulator does {:.2} MIPS\n\n\
         | model | program | device | steps | MIPS | whole command | steps a second, of the C emulator's: \
         running | whole command |\n|---|---|---|---|---|---|---|---|",
        unit * 1e3,
        peers_rate / 1e6
    );
    for (model, program, device, rounds) in [
        ("isla-riscv32-2020.ir", &rv32, "auto", 5),
        ("isla-riscv32-2021.ir", &rv32, "auto", 5),
        ("isla-riscv64-2023.ir", &rv64, "auto", 5),
        ("pyd-rv64-2023.ir", &rv64, "auto", 5),
        ("pyd-rv64-2023.ir", &long, "auto", 2),
        ("pyd-rv64-2023.ir", &rv64, "interp --optimise always", 1),
    ] {
        let mut command = Command::new(&jibe);
        command.arg("run").arg(corpus.join(model)).arg("--elf").arg(program);
        command.arg("--device").args(device.split(' '));
        let (mut steps, mut mips) = (0.0, 0.0f64);
        let run = || {
            let output = command.output()?;
            let report = String::from_utf8(output.stderr)?;
            ensure!(output.status.success(), "{} failed on {model}: {report}", program.display());
            let before = |word| Some(report.split_once(word)?.0.rsplit(' ').next()?.parse::<f64>());
            steps = before(" steps").context("the report has no steps")??;
            mips = mips.max(before(" MIPS").context("the report has no rate")??);
            Ok(())
        };
        let seconds = best_of(rounds, &mut [timed(run)])?[0];
        println!(
            "| {model} | {} | {device} | {steps} | {mips:.1} | {seconds:.2} s | {:.1} | {:.1} |",
            program.file_name().unwrap_or_default().display(),
            mips * 1e6 / peers_rate,
            steps / seconds / peers_rate
        );
    }
    Ok(())
}

/// `bench.c` with twenty times the rounds. Built for the host, it prints what the guest must get.
fn long_guest(guests: &Path, folder: &Path) -> Result<PathBuf> {
    let (host, guest) = (folder.join("host"), folder.join("long-rv64.elf"));
    let compile = |compiler: &str, options: &str, output: &Path| {
        let mut command = Command::new(compiler);
        command.current_dir(guests).args(["-O2", "-DROUNDS=800", "bench.c"]);
        let status = command.args(options.split_whitespace()).arg("-o").arg(output).status();
        ensure!(
            status.with_context(|| format!("cannot run {compiler}"))?.success(),
            "{compiler} failed"
        );
        Ok(())
    };
    compile("cc", "", &host)?;
    let expected = String::from_utf8(Command::new(host).output()?.stdout)?;
    let target = "-march=rv64imc -mabi=lp64 -mcmodel=medany -ffreestanding -nostdlib -T link.ld";
    compile("riscv64-unknown-elf-gcc", &format!("{target} -DEXPECTED={expected}"), &guest)?;
    Ok(guest)
}

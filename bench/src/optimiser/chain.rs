//! Folding a chain of integer operations, beside MLIR's canonicaliser.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use jibe::passes::Optimiser;

use super::{ROUNDS, passes_alone};
use crate::command::process;
use crate::measure::{best_of, heading, time_row, timed};
use crate::text::parsed;

const LENGTH: usize = 100_000;

/// Each as Jib, as MLIR and as Rust has it. The other operand is always [`STEP`].
const OPERATIONS: [(&str, &str, fn(u64, u64) -> u64); 3] = [
    ("+", "addi", u64::wrapping_add),
    ("*", "muli", u64::wrapping_mul),
    ("^", "xori", |a, b| a ^ b),
];
const STEP: u64 = 12_345;

const PASSES: &str = "fold,dead-code";
const MLIR: &str = "mlir-opt-19";
const MLIR_OPTIONS: &[&str] = &["-canonicalize", "-mlir-disable-threading", "-verify-each=false"];

pub fn beside_mlir(jibe: &Path, optimiser: Optimiser<'_>) -> Result<()> {
    let (jib, mlir, value) = chains()?;
    let folder = tempfile::tempdir()?;
    let [jib_file, mlir_file] = ["chain.jib", "chain.mlir"].map(|name| folder.path().join(name));
    fs::write(&jib_file, &jib).and_then(|()| fs::write(&mlir_file, mlir))?;

    let options = ["opt", "-p", PASSES];
    let own = output(jibe, &options, &jib_file)?.0;
    let peers = output(Path::new(MLIR), MLIR_OPTIONS, &mlir_file)?.0;
    let is_folded = |text: &str, value: String| text.lines().count() < 20 && text.contains(&value);
    ensure!(is_folded(&own, format!("{value:#018X}")), "Jibe left the chain");
    ensure!(is_folded(&peers, value.cast_signed().to_string()), "MLIR left the chain");

    let (cx, module) = parsed(&jib)?;
    let seconds = best_of(
        ROUNDS,
        &mut [
            passes_alone(&cx, module, optimiser.catalog().parse(PASSES)?),
            Box::new(|| canonicaliser_seconds(&mlir_file)),
            timed(process(jibe, &options, &jib_file)),
            timed(process(Path::new(MLIR), MLIR_OPTIONS, &mlir_file)),
        ],
    )?;
    heading(&format!("`-p {PASSES}` on {LENGTH} chained operations"));
    time_row("the passes", seconds[0], "`-canonicalize`, by its timing report", seconds[1]);
    time_row("the whole command", seconds[2], &format!("`{MLIR} -canonicalize`"), seconds[3]);
    Ok(())
}

/// The same function in both languages, and what it returns.
fn chains() -> Result<(String, String, u64)> {
    let mut value = STEP;
    let mut jib = format!("jib 1\nval f: () -> %bv64\nfn f() {{\nvar v0: %bv64 = {STEP:#018x};\n");
    let mut mlir = format!("func.func @f() -> i64 {{\n%v0 = arith.constant {STEP} : i64\n");
    for (last, (symbol, name, apply)) in OPERATIONS.iter().cycle().take(LENGTH).enumerate() {
        writeln!(jib, "var v{}: %bv64 = v{last} {symbol} v0;", last + 1)?;
        writeln!(mlir, "%v{} = arith.{name} %v{last}, %v0 : i64", last + 1)?;
        value = apply(value, STEP);
    }
    writeln!(jib, "return v{LENGTH};\n}}")?;
    writeln!(mlir, "return %v{LENGTH} : i64\n}}")?;
    Ok((jib, mlir, value))
}

fn canonicaliser_seconds(file: &Path) -> Result<f64> {
    let (_, report) = output(Path::new(MLIR), &[MLIR_OPTIONS, &["-mlir-timing"]].concat(), file)?;
    let row = report.lines().find(|line| line.ends_with("Canonicalizer"));
    Ok(row.and_then(|row| row.split_whitespace().next()).context("no timing report")?.parse()?)
}

/// Standard output and standard error.
fn output(program: &Path, options: &[&str], file: &Path) -> Result<(String, String)> {
    let output = Command::new(program).args(options).arg(file).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let stderr = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{} failed: {stderr}", program.display());
    Ok((String::from_utf8(output.stdout)?, stderr))
}

//! Random programs on the 64-bit models, against QEMU.

use std::process::Command;

use jibe::Runner;

use super::assembler::Opcode::*;
use super::assembler::*;
use super::models::{COMPILED, INTERPRETED, ModelFile, models};
use super::random::RandomProgram;
use crate::command::folder;
use crate::support::has_tool;

const QEMU: &str = "qemu-system-riscv64";

/// `JIBE_QEMU_SEEDS` asks for more.
fn seeds() -> u64 {
    std::env::var("JIBE_QEMU_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// QEMU 7 writes no signature, so the program goes on to print its own.
fn signature_on_qemu(mut code: Assembler) -> Vec<u64> {
    let [at, end, byte, console] = [1, 2, 3, 4].map(Reg);
    code.load_address(at, SIGNATURE);
    code.load_address(end, SIGNATURE + code.logged_bytes);
    code.load_address(POINTER, TOHOST);
    code.load_number(console, 0x0101 << 48);
    code.load_address(SCRATCH, code.here() + 8);
    code.i_type(Load, 4, byte, at, 0);
    code.r_type(Register, [0, 0], [byte, byte, console]);
    code.s_type(Store, DOUBLEWORD, [POINTER, byte], 0);
    code.addi(at, at, 1);
    code.s_type(Branch, 0, [at, end], 8);
    code.i_type(Jalr, 0, ZERO, SCRATCH, 0);
    code.exit(0);

    let folder = folder(&[("program.elf", &code.elf().bytes())]);
    let options = "-M spike -bios none -kernel program.elf -net none -display none -monitor none";
    let mut qemu = Command::new("timeout");
    qemu.args(["60", QEMU, "-serial", "file:console"]).args(options.split(' '));
    let output = qemu.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    doublewords(&std::fs::read(folder.path().join("console")).unwrap())
}

pub fn doublewords(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect()
}

fn compare(model: &ModelFile, seed: u64, runner: Runner) {
    let RandomProgram { mut code, origins, .. } = RandomProgram::new(seed, 3000);
    let expected = signature_on_qemu(code.clone());
    code.exit(0);
    let found = model.signature(&code, runner);
    assert_eq!([found.len(), expected.len()], [origins.len(); 2]);
    for ((found, expected), origin) in found.into_iter().zip(expected).zip(origins) {
        let word = code.word_at(origin);
        assert!(
            found == expected,
            "{}, seed {seed}: {word:08x} at {origin:x} gives {found:016x}, and {expected:016x} on QEMU",
            model.name
        );
    }
}

#[test]
fn random_programs_give_what_they_do_on_qemu() {
    if !has_tool("the comparison with QEMU", QEMU) {
        return;
    }
    for model in models().filter(|model| model.xlen == 64) {
        for seed in 0..seeds() {
            compare(&model, seed, if seed == 0 { INTERPRETED } else { COMPILED });
        }
    }
}

//! What the platform gives the published RISC-V models.

use std::io;
use std::path::{Path, PathBuf};

use jibe::interp::Setup;
use jibe::ir::{Context, parse};
use jibe::machine::{Ending, ExitCode, Limits, Program, RiscV};
use jibe::{DeviceKind, Emulation, Optimise, Runner, Streams};

use super::assembler::Opcode::*;
use super::assembler::*;
use super::qemu::doublewords;
use crate::command::{folder, jibe, run};
use crate::support::corpus;

const GREETING: &str = "Hello from a program that outlasts a few ticks of the clock\n";

const MISA_F: u64 = 1 << 5;

pub struct ModelFile {
    pub name: &'static str,
    pub xlen: u32,
    path: PathBuf,
}

pub fn models() -> impl Iterator<Item = ModelFile> {
    let files = [
        ("isla-riscv32-2020.ir", 32),
        ("isla-riscv32-2021.ir", 32),
        ("isla-riscv64-2023.ir", 64),
        ("pyd-rv64-2023.ir", 64),
    ];
    corpus().into_iter().flat_map(move |folder| {
        files.map(|(name, xlen)| ModelFile { name, xlen, path: folder.join(name) })
    })
}

pub const INTERPRETED: Runner = Runner { device: DeviceKind::Interp, optimise: Optimise::Never };
pub const COMPILED: Runner = Runner { device: DeviceKind::Cpu, optimise: Optimise::Always };

impl ModelFile {
    /// Of a program that must succeed.
    pub fn signature(&self, code: &Assembler, runner: Runner) -> Vec<u64> {
        self.signature_after(&Setup::default(), code, runner)
    }

    fn signature_after(&self, setup: &Setup, code: &Assembler, runner: Runner) -> Vec<u64> {
        let mut cx = Context::default();
        let module = parse(&mut cx, &std::fs::read_to_string(&self.path).unwrap()).unwrap().module;
        let program = &Program::parse(&code.elf().bytes()).unwrap();
        let platform = &RiscV::find(&cx, module, program, Default::default()).unwrap();
        let limits = Limits { steps: Some(100_000), interrupted: None };
        let emulation = Emulation { platform, program, setup, limits, runner };
        let mut finished = emulation.run(cx, module, Streams::new(io::sink(), io::sink())).unwrap();
        assert_eq!(finished.outcome.ending, Ending::Exited(ExitCode::SUCCESS), "{}", self.name);
        let state = finished.machine.engine().state();
        doublewords(&state.read_memory(SIGNATURE, code.logged_bytes as usize))
    }

    fn command(&self, folder: &Path, options: &str) -> (String, String, i32) {
        run(jibe(folder, &format!("run {options}")).arg(&self.path), b"")
    }
}

/// Traps go to the code that follows what `emit` writes, which is at most 256 bytes.
fn until_trap(code: &mut Assembler, emit: impl FnOnce(&mut Assembler)) {
    let handler = code.here().next_multiple_of(4) + 256;
    code.load_address(SCRATCH, handler);
    code.swap_csr(ZERO, Csr::Mtvec, SCRATCH);
    emit(code);
    while code.here() < handler {
        code.half(0);
    }
    code.log_csr(Csr::Mcause);
}

/// Enters supervisor mode, with the superpage at `alias` and that at [`CODE`] both mapped to the
/// latter.
fn start_paging(code: &mut Assembler, xlen: u32, alias: u64) {
    let (entry_bytes, superpage_bits) = (xlen as usize / 8, if xlen == 64 { 30 } else { 22 });
    let accessed_dirty_and_open = 0xCF;
    code.data = vec![0; 4096];
    for address in [alias, CODE] {
        let entry = (CODE >> 12 << 10 | accessed_dirty_and_open).to_le_bytes();
        let at = (address >> superpage_bits) as usize * entry_bytes;
        code.data[at..][..entry_bytes].copy_from_slice(&entry[..entry_bytes]);
    }
    code.write_csr(Csr::Satp, 1 << (xlen - 1) | DATA >> 12);
    code.write_csr(Csr::Mstatus, 1 << 11);
    code.load_address(SCRATCH, code.here() + 16);
    code.swap_csr(ZERO, Csr::Mepc, SCRATCH);
    code.word(MRET);
}

#[test]
fn reservations_floats_traps_and_paging_work_on_every_model() {
    let [a, b, base] = [5, 6, 7].map(Reg);
    for model in models() {
        let mut code = Assembler::new(model.xlen);
        code.load_address(base, DATA + 0x1000);
        code.r_type(Atomic, [WORD, LOAD_RESERVED], [a, base, ZERO]);
        for value in [77, 88] {
            code.load_number(b, value);
            code.r_type(Atomic, [WORD, STORE_CONDITIONAL], [a, base, b]);
            code.log(a);
        }

        // The square root of 2, as a single.
        code.enable_floats();
        code.load_number(a, 2);
        code.r_type(Float, [0, 0b1101000], [a, a, ZERO]);
        code.r_type(Float, [0, 0b0101100], [a, a, ZERO]);
        code.r_type(Float, [0, 0b1110000], [a, a, ZERO]);
        code.log(a);
        code.log_csr(Csr::Fflags);

        until_trap(&mut code, |code| code.half(0));

        let alias = 0x4000_0000;
        code.load_number(base, alias + DATA + 0x1000 - CODE);
        until_trap(&mut code, |code| {
            start_paging(code, model.xlen, alias);
            code.i_type(Load, WORD, a, base, 0);
            code.log(a);
            code.i_type(Load, WORD, a, ZERO, 0);
        });
        code.exit(0);

        let (illegal_instruction, load_page_fault) = (2, 13);
        let expected = [0, 1, 0x3FB5_04F3, 1, illegal_instruction, 77, load_page_fault];
        for runner in [INTERPRETED, COMPILED] {
            assert_eq!(model.signature(&code, runner), expected, "{}", model.name);
        }
    }
}

#[test]
fn a_setting_of_the_platform_can_be_set_or_stubbed() {
    for model in models().filter(|model| model.xlen == 64) {
        let mut code = Assembler::new(64);
        code.log_csr(Csr::Misa);
        code.exit(0);
        let off = |name: &str| vec![(name.to_owned(), "false".to_owned())];
        let setup = match model.name.starts_with("isla") {
            true => Setup { settings: off("rv_enable_fdext"), ..Setup::default() },
            false => Setup { stubs: off("sys_enable_fdext"), ..Setup::default() },
        };
        assert_eq!(model.signature(&code, INTERPRETED)[0] & MISA_F, MISA_F);
        assert_eq!(model.signature_after(&setup, &code, COMPILED)[0] & MISA_F, 0);
    }
}

#[test]
fn every_model_has_a_console_a_trace_and_an_exit_code() {
    for model in models() {
        let mut code = Assembler::new(model.xlen);
        code.print(GREETING);
        code.exit(42);
        let mut low = code.elf();
        low.segments[0].0 = 0x10000;
        let folder = folder(&[("a.elf", &code.elf().bytes()), ("low.elf", &low.bytes())]);

        let (stdout, stderr, status) = model.command(folder.path(), "--elf a.elf --trace");
        assert_eq!((&*stdout, status), (GREETING, 1), "{}", model.name);
        let lines = Vec::from_iter(stderr.lines());
        assert!(lines[0].starts_with("[0] [M]: 0x") && lines[0].contains("auipc t6"), "{stderr}");
        assert!(lines[lines.len() - 1].starts_with("error: FAILURE: 42 "), "{stderr}");

        let (_, stderr, _) = model.command(folder.path(), "--elf low.elf");
        assert!(stderr.contains("starts at 0x00010000, outside"), "{stderr}");
    }
}

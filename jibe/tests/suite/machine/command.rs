//! `jibe run --elf`, on a tiny model that has the interface of today's sail-riscv.

use std::io::Read;
use std::process::Command;

use expect_test::{Expect, expect};
use jibe::machine::Program;

use super::assembler::*;
use super::elf::Elf;
use crate::command::{folder, jibe, run};

const TINY: &str = include_str!("../../../../examples/tiny-riscv.jib");

/// All that the command prints, but for its times.
fn transcript(model: &str, program: &[u8], options: &str) -> String {
    let folder = folder(&[("model", model.as_bytes()), ("a.elf", program)]);
    let arguments = format!("run model --elf a.elf {options}");
    let (stdout, stderr, status) = run(&mut jibe(folder.path(), arguments.trim_end()), b"");
    let stderr = stderr
        .rsplit_once(" (")
        .filter(|(_, times)| times.ends_with(" MIPS)\n"))
        .map_or(&*stderr, |(rest, _)| rest);
    format!("{stdout}{}, status {status}", stderr.trim_end())
}

/// It must not matter what runs the model, or whether it is optimised.
fn check(model: &str, code: &Assembler, options: &str, expected: Expect) {
    let on =
        |engine| transcript(model, &code.elf().bytes(), &format!("--device {engine} {options}"));
    let never = on("interp --optimise never");
    for engine in ["auto", "cpu", "cpu --optimise never", "interp --optimise always"] {
        assert_eq!(on(engine), never, "on {engine}");
    }
    expected.assert_eq(&never);
}

fn assemble(emit: impl FnOnce(&mut Assembler)) -> Assembler {
    let mut code = Assembler::new(64);
    emit(&mut code);
    code
}

fn greeting() -> Assembler {
    assemble(|code| {
        code.print("hi\n");
        code.exit(0);
    })
}

#[test]
fn a_program_prints_and_ends_with_its_code() {
    check(
        TINY,
        &greeting(),
        "",
        expect![[r#"
        hi
        note: SUCCESS after 68 steps, status 0"#]],
    );
    check(
        TINY,
        &assemble(|code| code.exit(3)),
        "",
        expect!["error: FAILURE: 3 is the program's exit code, after 8 steps, status 1"],
    );
}

#[test]
fn a_long_program_prints_once() {
    let code = assemble(|code| {
        code.print("before\n");
        (0..10_000).for_each(|_| code.addi(ZERO, ZERO, 0));
        code.print("after\n");
        code.exit(0);
    });
    check(
        TINY,
        &code,
        "",
        expect![[r#"
        before
        after
        note: SUCCESS after 10268 steps, status 0"#]],
    );
}

#[test]
fn the_host_interface_is_switched_on_without_enable_htif() {
    check(
        &TINY.replace("enable_htif", "dropped"),
        &greeting(),
        "",
        expect![[r#"
        hi
        note: SUCCESS after 68 steps, status 0"#]],
    );
}

#[test]
fn float_results_reach_the_test_signature() {
    let code = assemble(|code| {
        let [a, b] = [5, 6].map(Reg);
        code.load_number(a, 1f32.to_bits().into());
        code.load_number(b, 1e-10f32.to_bits().into());
        code.r_type(Opcode::Float, [3, 0], [a, a, b]);
        code.log(a);
        code.exit(0);
    });
    check(
        TINY,
        &code,
        "--test-signature -",
        expect![[r#"
        3f800001
        00000001
        note: SUCCESS after 29 steps, status 0"#]],
    );
}

#[test]
fn the_set_up_comes_after_the_reset() {
    let code = assemble(|code| {
        code.spin();
        code.log(Reg(5));
        code.print("hidden");
        code.exit(0);
    });
    let options = "--set PC=0x8000000C --init wX(5,0xABC) --init wX(31,0x80200000) \
                   --stub plat_term_write=() --test-signature -";
    check(
        TINY,
        &code,
        options,
        expect![[r#"
        00000abc
        00000000
        note: SUCCESS after 128 steps, status 0"#]],
    );
    check(
        TINY,
        &code,
        "--stub rX=0 --max-steps 20000",
        expect!["error: the step limit was reached at PC 0x80000008, after 20000 steps, status 1"],
    );
}

#[test]
fn a_loop_ends_at_the_step_limit_with_its_trace() {
    check(
        TINY,
        &assemble(Assembler::spin),
        "--trace --max-steps 4",
        expect![[r#"
        0x00200F97
        0x000F8F93
        0x0000006F
        0x0000006F
        error: the step limit was reached at PC 0x80000008, after 4 steps, status 1"#]],
    );
}

#[test]
fn a_loop_ends_at_an_interrupt() {
    let code = assemble(|code| {
        code.print("!");
        code.spin();
    });
    let folder = folder(&[("model", TINY.as_bytes()), ("a.elf", &code.elf().bytes())]);
    let mut child = jibe(folder.path(), "run model --elf a.elf").spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let expected = format!("error: interrupted at PC 0x{:X}, after ", code.here() - 4);
    assert!(output.stderr.starts_with(expected.as_bytes()), "{output:?}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_failure_of_the_model_shows_the_pc_after_the_output() {
    check(
        TINY,
        &assemble(|code| code.print("so far\n")),
        "",
        expect![[r#"
        so far
        error: the model failed at PC 0x80000238, after 142 steps: no pattern matched
          in `try_step` at an unknown location, status 1"#]],
    );
}

#[test]
fn what_a_model_lacks_is_listed() {
    let today = include_str!("../../../../examples/today.ir");
    check(
        today,
        &greeting(),
        "--trace",
        expect![[r#"
        error: model: the platform needs these, which the model lacks:
          register htif_done: %bool
          register htif_exit_code: %bv64
          fn step(%i) -> %bool, or try_step(%i, %bool) -> %bool
          for a trace, fn get_config_print_instr(%unit) -> %bool, status 1"#]],
    );
}

#[test]
fn each_bad_program_has_its_message() {
    let good = greeting().elf();
    let (bytes, symbols) = (good.bytes(), &good.symbols);
    let backwards = vec![symbols[0], ("begin_signature", DATA + 8), ("end_signature", DATA)];
    let files = [
        Vec::new(),
        b"#!/bin/sh\n".to_vec(),
        bytes[..40].to_vec(),
        bytes[..200].to_vec(),
        bytes[..bytes.len() - 1].to_vec(),
        Elf { word: 4, ..good.clone() }.bytes(),
        Elf { machine: 62, ..good.clone() }.bytes(),
        Elf { symbols: symbols[1..].to_vec(), ..good.clone() }.bytes(),
        Elf { symbols: symbols[..1].to_vec(), ..good.clone() }.bytes(),
        Elf { symbols: backwards, ..good.clone() }.bytes(),
    ];
    let messages = files.map(|file| transcript(TINY, &file, "--test-signature -") + "\n");
    expect![[r#"
        error: a.elf: this is not an ELF file, status 1
        error: a.elf: this is not an ELF file, status 1
        error: a.elf: the ELF file is truncated or damaged: Invalid ELF header size or alignment, status 1
        error: a.elf: the ELF file is truncated or damaged: a segment runs past the end of the file, status 1
        error: a.elf: the ELF file is truncated or damaged: Invalid ELF section header offset/size/alignment, status 1
        error: a.elf: the ELF file has the wrong class: it is for 32-bit RISCV, and the model is 64-bit RISCV, status 1
        error: a.elf: the ELF file has the wrong machine: it is for 64-bit X86_64, and the model is 64-bit RISCV, status 1
        error: a.elf: the program has no symbol `tohost`; it must define one, and not be stripped, status 1
        error: a.elf: the program has no symbol `begin_signature`; it must define one, and not be stripped, status 1
        error: a.elf: the signature from 0x80101008 to 0x80101000 is backwards, or larger than RAM, status 1
    "#]].assert_eq(&messages.concat());
}

#[test]
fn every_truncation_is_an_error_and_no_damage_is_a_panic() {
    let (bytes, mut rng) = (greeting().elf().bytes(), fastrand::Rng::with_seed(1));
    assert!((0..bytes.len()).all(|length| Program::parse(&bytes[..length]).is_err()));
    let accepted = (0..20_000).filter(|_| {
        let mut damaged = bytes.clone();
        (0..4).for_each(|_| damaged[rng.usize(..bytes.len())] = rng.u8(..));
        Program::parse(&damaged).is_ok()
    });
    assert!((1..20_000).contains(&accepted.count()));
}

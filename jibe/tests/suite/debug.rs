//! `jibe locate`, and `jibe dap` under Microsoft's test client.

use std::path::Path;
use std::process::Command;

use expect_test::{Expect, expect};

use crate::command::{folder, jibe, run};
use crate::support::{corpus, skip};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");

fn transcript(folder: &Path, arguments: &str) -> String {
    let (stdout, stderr, status) = run(&mut jibe(folder, arguments), b"");
    format!("{stdout}{}status {status}\n", stderr.split_inclusive('\n').next().unwrap_or_default())
}

#[test]
fn where_a_breakpoint_lands() {
    let places = [
        "work_cpu.sail:60",
        "elsewhere/work_cpu.sail:42:21",
        "work_cpu.sail:18",
        "work_cpu.ir:1300",
        "work_cpu.sail:1",
        "kit.sail:16",
        "work_cpu.sail:0",
    ];
    let locate = |place| transcript(PROGRAMS.as_ref(), &format!("locate work_cpu.ir {place}"));
    expect![[r#"
        work_cpu.sail:61:3 in `main`, at instruction 56: var `$37`: %list(%union insn);
        status 0
        work_cpu.sail:42:22 in `exec`, at instruction 20: var `$66`: %bv32;
        status 0
        work_cpu.sail:18:38 in `sense_forwards`, at instruction 1: var `$3`: %bool;
        work_cpu.sail:18:38 in `sense_backwards`, at instruction 12: `$0` = true;
        work_cpu.sail:18:47 in `sense_backwards_matches`, at instruction 1: var `$5`: %bv1;
        status 0
        work_cpu.ir:1300:3 in `exec`, at instruction 174: var `$22`: %i64;
        status 0
        error: work_cpu.sail: no function of the model has code at or around line 1
        status 1
        error: kit.sail: the model has no code from a file named "kit.sail"
        status 1
        error: invalid value 'work_cpu.sail:0' for '<SOURCE:LINE[:COL]>': expected SOURCE:LINE or SOURCE:LINE:COL, with numbers from 1
        status 2
    "#]].assert_eq(&places.map(locate).concat());
}

#[test]
fn a_published_model_needs_no_sources() {
    let Some(corpus) = corpus() else { return };
    let found = transcript(&corpus, "locate pyd-rv64-2023.ir riscv_step.sail:87");
    assert!(found.starts_with("model/riscv_step.sail:88:3 in `step`, at instruction "), "{found}");
}

#[test]
fn an_optimised_assertion_names_the_same_line() {
    let original = std::fs::read(Path::new(PROGRAMS).join("fail_assert.ir")).unwrap();
    let folder = folder(&[("a.ir", &original)]);
    let failure_of = |file| {
        let (_, stderr, _) = run(&mut jibe(folder.path(), &format!("run {file}")), b"");
        let place = stderr.split_once("tank overflows\n").unwrap().1.split_once(" at ").unwrap().1;
        place.split([',', '\n']).next().unwrap().to_owned()
    };
    assert_eq!(failure_of("a.ir"), "fail_assert.sail:7:34");
    for format in ["readable", "jib"] {
        let optimise = format!("opt a.ir -O --format {format} -o optimised");
        assert!(transcript(folder.path(), &optimise).ends_with("status 0\n"));
        assert_eq!(failure_of("optimised"), failure_of("a.ir"), "as {format}");
        let landing = transcript(folder.path(), "locate optimised fail_assert.sail:10");
        assert!(landing.starts_with("fail_assert.sail:10:3 in "), "{landing}");
    }
}

fn drive(scenario: &str, operands: &[&str]) -> Option<String> {
    let missing = || skip("Microsoft's client", "JIBE_DAP_CLIENT does not name its package");
    let package = std::env::var_os("JIBE_DAP_CLIENT").ok_or_else(missing).ok()?;
    let mut node = Command::new("node");
    node.current_dir(REPOSITORY).arg("tools/debug_client.mjs").arg(package);
    let output = node.args([env!("CARGO_BIN_EXE_jibe"), scenario]).args(operands).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

fn check(scenario: &str, operands: &[&str], expected: Expect) {
    drive(scenario, operands).inspect(|transcript| expected.assert_eq(transcript));
}

#[test]
fn a_client_hits_a_moved_breakpoint_steps_and_reads() {
    check(
        "steps",
        &[PROGRAMS],
        expect![[r#"
        breakpoint in main at work_cpu.sail:61
        step in place at work_cpu.sail:55
        Locals: at = 0
        step in main at work_cpu.sail:73
        breakpoint in exec at work_cpu.sail:51
        Locals: i = AddImm(0x5, 0x0, 0x0080)
        Registers: PC = 0x00000002
        Locals: next = 0x00000003
    "#]],
    );
}

#[test]
fn a_client_stops_on_a_throw() {
    check(
        "throw",
        &[PROGRAMS],
        expect![[r#"
        exception in layered at exn_nested.sail:19: Low(7)
    "#]],
    );
}

#[test]
fn a_client_stops_on_a_write_by_a_guest() {
    let Some(corpus) = corpus() else { return };
    for (model, guest, expected) in [
        (
            "pyd-rv64-2023.ir",
            "bench/guest/bench-rv64.elf",
            expect![[r#"
            entry in step at riscv_step.sail:86
            Registers: x2 = 0x0000000000000000
            data breakpoint in wX at riscv_regs.sail:172: x2 is 0x0000000080007000, and was 0x0000000000000000
            Registers: x2 = 0x0000000080007000
        "#]],
        ),
        (
            "isla-riscv32-2021.ir",
            "bench/guest/bench-rv32.elf",
            expect![[r#"
            entry in step at riscv_step.sail:8
            Registers: x2 = 0x00000000
            data breakpoint in wX at riscv_regs.sail:100: x2 is 0x80007000, and was 0x00000000
            Registers: x2 = 0x80007000
        "#]],
        ),
    ] {
        check("write", &[corpus.join(model).to_str().unwrap(), guest, "x2"], expected);
    }
}

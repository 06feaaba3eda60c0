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
    expect![[r#""#]].assert_eq(&places.map(locate).concat());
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
    check("steps", &[PROGRAMS], expect![[r#""#]]);
}

#[test]
fn a_client_stops_on_a_throw() {
    check("throw", &[PROGRAMS], expect![[r#""#]]);
}

#[test]
fn a_client_stops_on_a_write_by_a_guest() {
    let Some(corpus) = corpus() else { return };
    for (model, guest, expected) in [
        ("pyd-rv64-2023.ir", "bench/guest/bench-rv64.elf", expect![[r#""#]]),
        ("isla-riscv32-2021.ir", "bench/guest/bench-rv32.elf", expect![[r#""#]]),
    ] {
        check("write", &[corpus.join(model).to_str().unwrap(), guest, "x2"], expected);
    }
}

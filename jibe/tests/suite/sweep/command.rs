//! `jibe compile`, `jibe sweep` and `jibe equiv`.

use std::process::Command;

use expect_test::{Expect, expect};
use serde_json::{Value, json};

use crate::command::{folder, jibe, run};
use crate::support::{has_tool, has_vulkan};

const FILES: &[(&str, &[u8])] = &[
    ("codec.jib", include_bytes!("../../../../examples/codec.jib")),
    ("round-trip.jib", include_bytes!("../../../../examples/round-trip.jib")),
    ("wrong.jib", b"jib 1\nval p: (%bv16) -> %bool\nfn p(w) { return w; }"),
    (
        "wide.jib",
        b"jib 1
        val low: (%bv64) -> %bv1
        fn low(x) { return @slice::<1>(x, 0); }
        val same: (%bv32) -> %bv32
        fn same(x) { return x; }
        val name: (%bool) -> %string
        fn name(x) { return @ite(x, \"\\x1b[2J\", \"plain\"); }",
    ),
];

fn output(arguments: &str) -> (String, String, i32) {
    run(&mut jibe(folder(FILES).path(), arguments), b"")
}

/// Without the time and the device.
fn check(arguments: &str, expected: Expect) {
    let (stdout, stderr, status) = output(arguments);
    let lines = stdout.lines().flat_map(|line| line.split(", in 0.").take(1).chain(["\n"]));
    expected.assert_eq(&format!("{}{stderr}status {status}\n", String::from_iter(lines)));
}

#[test]
fn the_table_stands_under_the_registers() {
    check("sweep codec.jib --fn decode", expect![]);
    check("sweep codec.jib --fn decode --by fields --set has_subtraction=true --pattern 0010????_0??????? --range 0x2100..", expect![]);
    check("sweep wide.jib --fn name", expect![]);
}

#[test]
fn json_has_the_same_counts_on_each_device() {
    for device in ["auto", "interp", "cpu"].into_iter().chain(has_vulkan().then_some("vulkan")) {
        let (stdout, ..) = output(&format!("sweep codec.jib --fn decode --range 4096..0x2100 --format json --device {device}"));
        let all: Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(all["counts"], json!({"Load": 4096, "Illegal": 192, "Compute": 64}));
        assert_eq!(
            all["rows"][0],
            json!({"result": "Load", "count": 4096, "first": "0x1000", "mask": "0xF000", "match": "0x1000", "exact": true})
        );
        assert_eq!((&all["registers"], &all["complete"]), (&json!({"has_subtraction": "false"}), &json!(true)));
    }
}

#[test]
fn a_property_is_swept_beside_its_model_and_a_row_is_listed() {
    check("sweep codec.jib --with round-trip.jib --fn round_trip", expect![]);
    check("sweep codec.jib --with round-trip.jib --fn round_trip --pattern 0x0300/0x0F0E --list false", expect![]);
    check("sweep codec.jib --with wrong.jib --fn p", expect![]);
}

#[test]
fn each_side_of_a_comparison_has_its_own_setup() {
    check("equiv codec.jib:decode codec.jib:decode --set has_subtraction=true --without-trees left", expect![]);
    let differing = "equiv codec.jib:decode codec.jib:decode --right-set has_subtraction=true";
    check(differing, expect![]);
    let all: Value = serde_json::from_str(&output(&format!("{differing} --format json")).0).unwrap();
    assert_eq!((&all["counts"], &all["counterexample"]["input"]), (&json!({"Illegal / Compute": 512}), &json!("0x2010")));
}

#[test]
fn compile_writes_valid_spirv_and_describes_it() {
    check("compile codec.jib --fn decode -o decode.spv", expect![]);
    if has_tool("the check of SPIR-V", "spirv-val") {
        let folder = folder(FILES);
        assert_eq!(run(&mut jibe(folder.path(), "compile codec.jib --fn encode -o out.spv"), b"").2, 0);
        let mut check = Command::new("spirv-val");
        assert!(check.args(["--target-env", "vulkan1.1"]).arg(folder.path().join("out.spv")).status().unwrap().success());
    }
}

#[test]
fn bad_input_is_named() {
    let errors = [
        "sweep codec.jib --fn decod",
        "sweep codec.jib --fn decode --range 0..65537",
        "sweep codec.jib --fn decode --range 9..3",
        "sweep codec.jib --fn decode --pattern 01??",
        "sweep codec.jib --fn decode --pattern 3/1",
        "sweep codec.jib --fn decode --list Store",
        "sweep wide.jib --fn same",
        "equiv codec.jib:decode wide.jib:same",
        "equiv codec.jib codec.jib:decode",
        "compile codec.jib --fn decode -o -",
    ];
    let errors = errors.map(|arguments| {
        let (stdout, stderr, status) = output(arguments);
        format!("{status} {stdout}{}\n", stderr.lines().next().unwrap_or_default())
    });
    expect![].assert_eq(&errors.concat());
}

#[test]
fn a_space_that_would_take_too_long_is_refused_with_a_range_that_would_do() {
    let (_, stderr, status) = output("sweep wide.jib --fn low --max-time 0.5 --device cpu");
    assert!(status == 1 && stderr.contains("18446744073709551616 inputs would take about"), "{stderr}");
    let range = stderr.split('`').nth(1).unwrap();
    assert_eq!(output(&format!("sweep wide.jib --fn low --device cpu {range}")).2, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_prints_what_is_done_and_how_to_go_on() {
    let folder = folder(FILES);
    let arguments = "sweep wide.jib --fn low --max-time 1e15 --format json";
    let child = jibe(folder.path(), &format!("{arguments} --device cpu")).spawn().unwrap();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t")).unwrap();
        u64::from_str_radix(caught, 16).unwrap() & 2 != 0
    };
    while !catches_interrupts() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let all: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &all["complete"]), (Some(1), &json!(false)));
    let rest = format!("--range {:#X}..0x10000000000000000", all["inputs"].as_u64().unwrap());
    assert_eq!(output.stderr, format!("error: interrupted; `{rest}` does the rest\n").as_bytes());
}

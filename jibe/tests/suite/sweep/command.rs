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
    check(
        "sweep codec.jib --fn decode",
        expect![[r#"
        `decode(%bv16)` on 65,536 inputs
        with has_subtraction = false

        result    count    share  log scale         first   mask    match   exact
        Illegal  60,416   92.19%  ████████████████  0x0000  0x0000  0x0000  no
        Load      4,096    6.25%  ████████████▍     0x1000  0xF000  0x1000  yes
        Compute   1,024    1.56%  ██████████▌       0x2000  0xF050  0x2000  yes
        status 0
    "#]],
    );
    check(
        "sweep codec.jib --fn decode --by fields --set has_subtraction=true --pattern 0010????_0??????? --range 0x2100..",
        expect![[r#"
        `decode(%bv16)` on 1,920 inputs in 0x2100..0x10000 that match 0010????0???????
        with has_subtraction = true

        result              count    share  log scale         first   mask    match   exact
        Illegal             1,200   62.50%  ████████████████  0x2130  0xF080  0x2000  no
        Compute(Add, _, _)    240   12.50%  ████████████▊     0x2100  0xF0F0  0x2000  no
        Compute(Sub, _, _)    240   12.50%  ████████████▊     0x2110  0xF0F0  0x2010  no
        Compute(And, _, _)    240   12.50%  ████████████▊     0x2120  0xF0F0  0x2020  no
        status 0
    "#]],
    );
    check(
        "sweep wide.jib --fn name",
        expect![[r#"
        `name(%bool)` on 2 inputs

        result       count    share  log scale         first  mask   match  exact
        "plain"          1   50.00%  ████████████████  0x0    0x1    0x0    yes
        "\u{1b}[2J"      1   50.00%  ████████████████  0x1    0x1    0x1    yes
        status 0
    "#]],
    );
}

#[test]
fn json_has_the_same_counts_on_each_device() {
    for device in ["auto", "interp", "cpu"].into_iter().chain(has_vulkan().then_some("vulkan")) {
        let (stdout, ..) = output(&format!(
            "sweep codec.jib --fn decode --range 4096..0x2100 --format json --device {device}"
        ));
        let all: Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(all["counts"], json!({"Load": 4096, "Illegal": 192, "Compute": 64}));
        assert_eq!(
            all["rows"][0],
            json!({"result": "Load", "count": 4096, "first": "0x1000", "mask": "0xF000", "match": "0x1000", "exact": true})
        );
        assert_eq!(
            (&all["registers"], &all["complete"]),
            (&json!({"has_subtraction": "false"}), &json!(true))
        );
    }
}

#[test]
fn a_property_is_swept_beside_its_model_and_a_row_is_listed() {
    check(
        "sweep codec.jib --with round-trip.jib --fn round_trip",
        expect![[r#"
            `round_trip(%bv16)` on 65,536 inputs
            with has_subtraction = false

            result   count    share  log scale         first   mask    match   exact
            true    65,024   99.22%  ████████████████  0x0000  0x0000  0x0000  no
            false      512    0.78%  █████████▌        0x2080  0xF0D0  0x2080  yes
            status 0
        "#]],
    );
    check(
        "sweep codec.jib --with round-trip.jib --fn round_trip --pattern 0x0300/0x0F0E --list false",
        expect![[r#"
            0x2380
            0x2381
            0x23A0
            0x23A1
            status 0
        "#]],
    );
    check(
        "sweep codec.jib --with wrong.jib --fn p",
        expect![[r#"
        error: wrong.jib:3:11: expected %bool, found %bv16
          |
        3 | fn p(w) { return w; } 
          |           ^^^^^^^^^^^
          |
          = note: in `p`

        status 1
    "#]],
    );
}

#[test]
fn each_side_of_a_comparison_has_its_own_setup() {
    check(
        "equiv codec.jib:decode codec.jib:decode --set has_subtraction=true --without-trees left",
        expect![[r#"
        codec.jib:decode and codec.jib:decode are equal on 65,536 inputs
        left with has_subtraction = true
        right with has_subtraction = true
        status 0
    "#]],
    );
    let differing = "equiv codec.jib:decode codec.jib:decode --right-set has_subtraction=true";
    check(
        differing,
        expect![[r#"
        codec.jib:decode and codec.jib:decode differ on 512 of 65,536 inputs
        left with has_subtraction = false
        right with has_subtraction = true

        the lowest is 0x2010
          left:  Illegal(0x2010)
          right: Compute(Sub, 0x0, 0x0)

        left / right       count    share  log scale         first   mask    match   exact
        Illegal / Compute    512    0.78%  ████████████████  0x2010  0xF070  0x2010  yes
        error: the functions differ
        status 1
    "#]],
    );
    let all: Value =
        serde_json::from_str(&output(&format!("{differing} --format json")).0).unwrap();
    assert_eq!(
        (&all["counts"], &all["counterexample"]["input"]),
        (&json!({"Illegal / Compute": 512}), &json!("0x2010"))
    );
}

#[test]
fn compile_writes_valid_spirv_and_describes_it() {
    check(
        "compile codec.jib --fn decode -o decode.spv",
        expect![[r#"
            decode.spv: `decode(%bv16)` as a compute shader
            entry point `main`, with 256 invocations in a workgroup and one input for each
            with has_subtraction = false
            storage buffers, in set 0:
              binding 0: words that a failure makes other than 0
              binding 1: the inputs of 16 bits, each in 4 bytes, little-endian
              binding 2: the results, each in 20 bytes
            push constants, a word each:
              byte 0: the number of the first workgroup
              byte 4: which word of binding 0 to use
              byte 8: always 4
              byte 12: how many inputs there are
              byte 16: the length of binding 1, in units of 4 bytes
              byte 20: the length of binding 2, in units of 4 bytes
            a result:
              word 0: the symbol of one of these
                returns (0)
                  word 1: the symbol of one of these
                    Illegal (5)
                      word 3: 16 bits
                    Load (6)
                      word 3: 4 bits
                      word 4: 8 bits
                    Compute (8)
                      word 2: the symbol of an enum member
                      word 3: 4 bits
                      word 4: 4 bits
            symbols:
              0: "returns"
              1: "throws"
              2: "fails"
              3: "gives up"
              4: "is no input"
              5: "Illegal"
              6: "Load"
              7: "Add"
              8: "Compute"
              9: "And"
              10: ""
            status 0
        "#]],
    );
    if has_tool("the check of SPIR-V", "spirv-val") {
        let folder = folder(FILES);
        assert_eq!(
            run(&mut jibe(folder.path(), "compile codec.jib --fn encode -o out.spv"), b"").2,
            0
        );
        let mut check = Command::new("spirv-val");
        assert!(
            check
                .args(["--target-env", "vulkan1.1"])
                .arg(folder.path().join("out.spv"))
                .status()
                .unwrap()
                .success()
        );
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
    expect![[r#"
        1 error: there is no function "decod"; did you mean `decode`?
        1 error: the range goes past 0x10000, where the inputs of 16 bits end
        2 error: invalid value '9..3' for '--range <A..B>': the range ends before it starts
        1 error: the pattern has 4 bits, and an input has 16
        2 error: invalid value '3/1' for '--pattern <PATTERN>': the value before the / has bits outside the mask after it
        1 error: no input gives "Store"
        1 error: there are more than 65,536 distinct results
        1 error: the functions do not take the same inputs: `decode(%bv16)` and `same(%bv32)`
        2 error: invalid value 'codec.jib' for '<FILE:NAME>': expected FILE:NAME
        1 error: SPIR-V is binary, so -o needs a file
    "#]].assert_eq(&errors.concat());
}

#[test]
fn a_space_that_would_take_too_long_is_refused_with_a_range_that_would_do() {
    let (_, stderr, status) = output("sweep wide.jib --fn low --max-time 0.5 --device cpu");
    assert!(
        status == 1 && stderr.contains("18446744073709551616 inputs would take about"),
        "{stderr}"
    );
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
    assert!(
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    let all: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &all["complete"]), (Some(1), &json!(false)));
    let rest = format!("--range {:#X}..0x10000000000000000", all["inputs"].as_u64().unwrap());
    assert_eq!(output.stderr, format!("error: interrupted; `{rest}` does the rest\n").as_bytes());
}

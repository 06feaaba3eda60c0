//! `jibe reduce`.

use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::process::Command;

use expect_test::expect;
use jibe::explore::Reducer;
use jibe::ir::{Context, Form, parse, random, verify, write_sail};

use crate::command::{check, folder, jibe, run};
use crate::support::corpus;

const JIBE: &str = env!("CARGO_BIN_EXE_jibe");

const DIVIDES: &[u8] = br#"jib 1
register r: %bv8
val inner: (%bv8) -> %bv8
fn inner(x) { var y: %bv8 = x - 0x04; if y == 0x00 { r = r / y; } return r; }
val main: () -> %unit
fn main() {
  var i: %bv8;
  loop { r = inner(i); i = i + 0x01; if i == 0x09 { break; } }
  exit "another failure";
}"#;

fn reduce(folder: &Path, options: &str, command: &[&str]) -> Command {
    let mut reduce = jibe(folder, &format!("reduce {options} --"));
    reduce.args(command).env("TMPDIR", folder);
    reduce
}

#[test]
fn a_fault_deep_in_a_decoder_shrinks_to_a_few_instructions() {
    let Some(corpus) = corpus() else { return };
    let mut cx = Context::default();
    let text = fs::read_to_string(corpus.join("isla-riscv32-2021.ir")).unwrap();
    let module = parse(&mut cx, &text).unwrap().module;
    let mut text = cx.display(module).to_string();
    let decoder = text.find("\nfn encdec_backwards(").unwrap();
    let multiply = decoder + text[decoder..].find(" = MUL(").unwrap();
    let fault = "var u: %unit; u = sail_assert(`rd_l#1848` != 0b00010, \"planted\");";
    text.insert_str(text[..multiply].rfind('\n').unwrap(), fault);
    let module = parse(&mut cx, &text).unwrap().module;

    let folder = folder(&[("m.ir", write_sail(&cx, module).unwrap().as_bytes())]);
    let decode = [JIBE, "run", "{}", "--fn", "decode", "0x02208133"];
    let (small, stderr, status) = run(&mut reduce(folder.path(), "m.ir", &decode), b"");
    assert_eq!(status, 0, "{stderr}");
    let parsed = parse(&mut cx, &small).unwrap();
    assert_eq!(parsed.form, Form::Sail);
    assert!(cx.all_instructions(parsed.module).count() <= 30 && small.len() < 1000, "{small}");
    let (_, stderr, _) =
        run(&mut jibe(folder.path(), "run - --fn decode 0x02208133"), small.as_bytes());
    assert!(stderr.starts_with("error: assertion failed: planted"));
}

#[test]
fn the_first_error_stays_and_nothing_else_is_left_behind() {
    let folder = folder(&[("m", DIVIDES)]);
    let (small, stderr, status) = run(&mut reduce(folder.path(), "m", &[JIBE, "run"]), b"");
    expect![[r#"
        note: the failure to keep is exit status: 1, with the message "error: division by zero"
        jib 1

        register r: %bv8

        val main: () -> %unit

        fn main() {
          r = 0x00 / 0x00;
          arbitrary %unit;
        }
        0"#]]
    .assert_eq(&format!("{}\n{small}{status}", stderr.lines().next().unwrap()));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_text_to_match_keeps_a_wrong_result() {
    let text = b"jib 1 val f: () -> %bv8 fn f() { var a: %bv8 = 0x02; var b: %bv8 = 0x09; return a * 0x03; }";
    let folder = folder(&[("m", text)]);
    run(&mut reduce(folder.path(), "m --match 0x06 -o m", &[JIBE, "run", "{}", "--fn", "f"]), b"");
    expect![[r#"
        jib 1

        val f: () -> %bv8

        fn f() {
          return 0x02 * 0x03;
        }
    "#]]
    .assert_eq(&fs::read_to_string(folder.path().join("m")).unwrap());
}

#[test]
fn a_module_that_does_not_verify_shrinks_too() {
    let text = String::from_utf8_lossy(DIVIDES).replace("r / y", "r / true");
    let mut command = reduce(&std::env::temp_dir(), "-", &[JIBE, "check"]);
    expect![[r#"
        jib 1

        register r: %bv8

        val inner: (%bv8) -> %bv8

        fn inner(x) {
          r = 0x00 / true;
        }
    "#]]
    .assert_eq(&run(&mut command, text.as_bytes()).0);
}

#[cfg(unix)]
#[test]
fn a_hang_is_a_failure_and_the_path_is_one_argument() {
    let folder = folder(&[("a;b$(c)", b"jib 1 register hangs: %i register other: %i")]);
    let script = ["sh", "-c", r#"! grep -q hangs "${0#--file=}" || sleep 600"#, "--file={}"];
    let (small, stderr, _) = run(&mut reduce(folder.path(), "a;b$(c) --timeout 1", &script), b"");
    assert!(stderr.contains("running out of time"));
    assert_eq!(small, "jib 1\n\nregister hangs: %i\n");
}

#[cfg(unix)]
#[test]
fn a_signal_loses_nothing() {
    for (signal, output) in [("INT", "-"), ("KILL", "out")] {
        let folder = folder(&[("m", b"jib 1 register a: %i register b: %i register c: %i")]);
        // The parent of the script is the reducer. It gets the signal in the run after a success.
        let script = format!(
            r#"[ -e shrunk ] && kill -{signal} $PPID; grep -q 'a: ' "$0" || exit 0
            grep -q 'c: ' "$0" || touch shrunk; exit 1"#
        );
        let mut command = reduce(folder.path(), &format!("m -o {output}"), &["sh", "-c", &script]);
        let stdout = command.output().unwrap().stdout;
        let kept = fs::read(folder.path().join(output)).unwrap_or(stdout);
        assert_eq!(kept, b"jib 1\n\nregister a: %i\n", "{signal}");
    }
}

#[test]
fn a_command_that_shows_nothing_is_an_error() {
    let files = [("m", DIVIDES)];
    check(
        &files,
        "reduce m -- true",
        expect![[r#"
        error: the command succeeds on the input, so there is no failure to keep; for a wrong result, give its text to `--match`
        status 1
    "#]],
    );
    check(
        &files,
        "reduce m --match absent -- false",
        expect![[r#"
        error: the command does not print "absent" on the input
        status 1
    "#]],
    );
    check(
        &files,
        "reduce m -- ./absent",
        expect![[r#"
        error: cannot run "./absent": No such file or directory (os error 2)
        status 1
    "#]],
    );
    assert_eq!(run(&mut jibe(folder(&files).path(), "reduce m"), b"").2, 2);
}

#[test]
fn every_candidate_of_a_random_module_verifies() {
    for seed in 0..12 {
        let (cx, module) = if seed % 2 == 0 { random::module(seed) } else { random::program(seed) };
        let sail = write_sail(&cx, module).ok().filter(|_| seed % 4 == 1);
        let form = if sail.is_some() { Form::Sail } else { Form::Readable };
        let mut reducer = Reducer::new(&sail.unwrap_or(cx.display(module).to_string())).unwrap();
        let (mut rng, size) = (fastrand::Rng::with_seed(seed), reducer.text().len());
        let mut latest = size;
        // Only small steps are taken, so that every edit meets a large module.
        let accepts = |text: &str| {
            let mut cx = Context::default();
            let parsed = parse(&mut cx, text).unwrap();
            assert_eq!((verify(&cx, parsed.module), parsed.form), (Ok(()), form), "{seed}");
            let is_accepted = text.len() * 10 > latest * 9 && rng.u8(..8) == 0;
            latest = if is_accepted { text.len() } else { latest };
            Ok::<_, Infallible>(is_accepted)
        };
        let Ok(()) = reducer.run(accepts, |_| Ok(()));
        assert!(reducer.text().len() < size, "{seed}");
    }
}

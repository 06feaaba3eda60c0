//! Reading, checking, printing and running Jib files.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use expect_test::expect;
use jibe::interp::{Engine, Model, Value};
use jibe::ir::{Context, ModuleId, check, parse, verify, write_sail};
use jibe::visit::Ir;

use crate::command::{check as check_command, folder, jibe, run};
use crate::support::corpus;

const TODAY: &str = include_str!("../../../examples/today.ir");

fn ir_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "ir")).collect();
    paths.sort();
    paths
}

fn programs() -> Vec<PathBuf> {
    ir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"))
}

fn all_texts() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = programs()
        .into_iter()
        .chain(corpus().iter().flat_map(|folder| ir_files(folder)).collect::<Vec<_>>());
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .chain([("today.ir".into(), TODAY.to_owned())])
}

fn parsed(text: &str) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    (cx, module)
}

/// Standard output, standard error and the status of `jibe run` on a text.
fn run_text(text: &str, options: &str) -> (String, String, i32) {
    run(&mut jibe(Path::new("."), format!("run - {options}").trim_end()), text.as_bytes())
}

#[test]
fn every_file_checks_and_prints_back_in_both_forms() {
    for (path, text) in all_texts() {
        let (mut cx, module) = parsed(&text);
        assert_eq!(check(&cx, module), [], "{path:?}");

        let readable = cx.display(module).with_locations().to_string();
        let again = parse(&mut cx, &readable).unwrap().module;
        assert!(cx.equal(module, again), "{path:?}");

        let written = write_sail(&cx, module).unwrap();
        let lines = |text: &str| {
            text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect::<Vec<_>>()
        };
        let is_dialect_c = text.contains(" `1;");
        assert!(!is_dialect_c || lines(&written) == lines(&text), "{path:?}");
        let (cx, module) = parsed(&written);
        assert_eq!(verify(&cx, module), Ok(()), "{path:?}");
        assert_eq!(write_sail(&cx, module).unwrap(), written, "{path:?}");
    }
}

#[test]
fn every_program_gives_what_sails_c_back_end_does() {
    assert!(programs().len() > 30);
    for path in programs() {
        let read = |extension| fs::read_to_string(path.with_extension(extension)).unwrap();
        let found @ (stdout, stderr, status) = &run_text(&read("ir"), "--device cpu");
        let expected = (&read("expect"), &read("status").trim().parse().unwrap());
        assert_eq!((stdout, status), expected, "{path:?}: {stderr}");
        for device in ["auto", "interp", "cpu --optimise never"] {
            assert_eq!(&run_text(&read("ir"), &format!("--device {device}")), found, "{path:?}");
        }
    }
}

#[test]
fn older_dialects_run_the_same_once_written_as_c() {
    let Some(corpus) = corpus() else { return };
    let both = |name: &str| {
        let text = fs::read_to_string(corpus.join(name)).unwrap();
        let (cx, module) = parsed(&text);
        [write_sail(&cx, module).unwrap(), text]
    };
    let lines = "i = 1/i = 2/i = 3/i = 3/i = 2/i = 1/j = 1/j = 2/j = 3/k = 0x01/k = 0x02/k = 0x03/Caught/Looping/\
        Caught inner exception/Caught outer exception/Outer handler/Outer handler/Once/Once/ok/ok/R = 3/";
    for text in both("pyd-exc-2022.ir") {
        assert_eq!(run_text(&text, ""), (lines.replace('/', "\n"), String::new(), 0));
    }
    let [as_c, original] =
        both("pyd-mips-2022.ir").map(|text| run_text(&text, "--fn decode 0x24420005"));
    assert!(
        as_c == original && original.0.contains("ADDIU(0b00010, 0b00010, 0x0005)"),
        "{original:?}"
    );

    for text in ["isla-riscv32-2020.ir", "isla-riscv32-2021.ir"].into_iter().flat_map(both) {
        let (cx, module) = parsed(&text);
        let mut model = Model::new(cx, module).unwrap();
        let settings = ["rv_enable_rvc", "rv_enable_writable_misa"]
            .map(|name| (name.to_owned(), "true".to_owned()));
        jibe::interp::Setup { settings: settings.into(), ..Default::default() }
            .apply(&mut model)
            .unwrap();
        model.call("init_model", &[]).unwrap();
        assert_eq!(model.register("misa"), Ok(Value::parts([Value::Bits(32, 0x4014_1105)])));
        for (call, expected) in [
            ("decode(0x00500093)", "ITYPE(0x005, 0b00000, 0b00001, RISCV_ADDI)"),
            ("decode(0x123450B7)", "UTYPE(0x12345, 0b00001, RISCV_LUI)"),
            ("decode(0x00208133)", "RTYPE(0b00010, 0b00001, 0b00010, RISCV_ADD)"),
            ("decode(0x0000A103)", "LOAD(0x000, 0b00001, 0b00010, false, WORD, false, false)"),
            ("decode(0xFE000EE3)", "BTYPE(0b1111111111100, 0b00000, 0b00000, RISCV_BEQ)"),
            ("decode(0x02208133)", "MUL(0b00010, 0b00001, 0b00010, false, true, true)"),
            ("decode(0x30200073)", "MRET(())"),
            ("decode(0x00208053)", "ILLEGAL(0x00208053)"),
            ("decodeCompressed(0x4505)", "C_LI(0b000001, 0b01010)"),
            ("decodeCompressed(0x8082)", "C_JR(0b00001)"),
        ] {
            let (function, arguments) = model.parse_call(call).unwrap();
            let (result, ty) = (
                model.call(function, &arguments).unwrap(),
                model.context()[model.signature(function).unwrap().result],
            );
            assert_eq!(
                (model.show(&result, ty), model.parse(expected, ty)),
                (expected.to_owned(), Ok(result))
            );
        }
    }
}

#[test]
fn a_model_with_todays_shapes_runs_and_is_set_up() {
    let config = "[registers.defaults]\nmisa = \"{ bits = 0x40000020 }\"\n[const_primops]\nriscv_f32Add = \"(0b00000, 0x40400000)\"\n";
    let files: &[(&str, &[u8])] = &[("m.ir", TODAY.as_bytes()), ("isla.toml", config.as_bytes())];
    let folder = folder(files);
    let mut transcript = String::new();
    for arguments in [
        "check m.ir",
        "run m.ir",
        "run m.ir --fn decode 0x02208133",
        "run m.ir --init init_model(\"\") --fn decode 0x02208133",
        "run m.ir --set misa.bits=0x1000 --fn decode 0x02208133",
        "run m.ir --set misa=4096 --fn decode 0x02208133",
        "run m.ir --stub has_bit=true --fn decode 0x00000FD3",
        "run m.ir --config isla.toml --fn decode 0x00208253",
        "run m.ir --config isla.toml --fn fadd 1 2",
        "run m.ir --fn fadd 1 2",
        "run m.ir --fn decode 0x7F",
        "run m.ir --fn init_model other",
        "run m.ir --fn decdoe 1",
        "run m.ir --fn decode 0x100000000",
        "run m.ir --set mias=1",
        "print m.ir --fn has_bit",
        "print m.ir --list --fn riscv_f32Add",
    ] {
        let (stdout, stderr, status) = run(&mut jibe(folder.path(), arguments), b"");
        transcript += &format!("$ {arguments}\n{stdout}{stderr}status {status}\n");
    }
    expect![[r#"
        $ check m.ir
        m.ir: ok
        status 0
        $ run m.ir
        fadd 0b00100
        mul 0b00010
        status 0
        $ run m.ir --fn decode 0x02208133
        ILLEGAL(0x02208133)
        status 0
        $ run m.ir --init init_model("") --fn decode 0x02208133
        MUL(0b00010)
        status 0
        $ run m.ir --set misa.bits=0x1000 --fn decode 0x02208133
        MUL(0b00010)
        status 0
        $ run m.ir --set misa=4096 --fn decode 0x02208133
        MUL(0b00010)
        status 0
        $ run m.ir --stub has_bit=true --fn decode 0x00000FD3
        ILLEGAL(0x00000FD3)
        status 0
        $ run m.ir --config isla.toml --fn decode 0x00208253
        FADD(0b00100)
        status 0
        $ run m.ir --config isla.toml --fn fadd 1 2
        0x40400000
        status 0
        $ run m.ir --fn fadd 1 2
        error: nothing implements the extern "riscv_f32Add"; give it a result with `--stub riscv_f32Add=VALUE`
          in `fadd` at today.sail:38:21
        status 1
        $ run m.ir --fn decode 0x7F
        error: uncaught exception Error_reserved(0x0000007F), thrown at today.sail:27.17-27.41
        status 1
        $ run m.ir --fn init_model other
        error: assertion failed: the configuration is fixed
          in `init_model` at today.sail:33:3
        status 1
        $ run m.ir --fn decdoe 1
        error: there is no function "decdoe"; did you mean `decode`?
        note: isla-sail drops what `main` does not reach, unless it is given `--isla-preserve NAME`
        status 1
        $ run m.ir --fn decode 0x100000000
        error: "0x100000000" is no %bv32
        status 1
        $ run m.ir --set mias=1
        error: there is no register, `let` or field "mias"; did you mean `misa`?
        status 1
        $ print m.ir --fn has_bit
        jib 1

        val has_bit: (%i64) -> %bool

        fn has_bit(`3.0`) {
          var `$0`: %i;
          `$0` = `%i64->%i`(`3.0`);
          var `$1`: %bv;
          `$1` = misa.bits;
          var `$2`: %bv1 at "today.sail":8:22-8:34;
          `$2` = bit_at(`$1`, `$0`) at 8:22-8:34;
          @return = `$2` == 0b1 at 8:22-8:41;
          end @return;
        }
        status 0
        $ print m.ir --list --fn riscv_f32Add
        extern riscv_f32Add: (%bv3, %bv32, %bv32) -> %struct `tuple#%bv5_%bv32`
        status 0
    "#]].assert_eq(&transcript);
}

#[test]
fn a_type_may_hold_another_exponentially_often_but_not_at_any_depth() {
    let run_chain = |length: usize| {
        let link = |n| format!("struct S{} {{a: %struct S{n}, b: %struct S{n}}}\n", n + 1);
        let links = String::from_iter((0..length).map(link));
        let rest =
            format!("register r: %struct S{length} val f: () -> %bool fn f() {{ return r == r; }}");
        run_text(&format!("jib 1 struct S0 {{a: %bool}}\n{links}{rest}"), "--fn f")
    };
    assert_eq!(run_chain(199).0, "true\n");
    assert!(run_chain(200).1.contains("-:201:1: type definitions nest deeper"));
}

#[test]
fn the_way_that_a_file_was_saved_changes_nothing() {
    let (cx, module) = parsed(TODAY);
    for text in [TODAY.to_owned(), cx.display(module).with_locations().to_string()] {
        let saved =
            format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(saved.as_bytes()).unwrap();
        let (saved_cx, saved) = parsed(&jibe::read_jib(&gzip.finish().unwrap()[..]).unwrap());
        assert_eq!(write_sail(&saved_cx, saved), write_sail(&cx, module));
    }
}

#[test]
fn errors_have_a_place_a_snippet_and_a_suggestion() {
    let broken = TODAY
        .replace("zhas_bit(12)", "zhas_bti(12)")
        .replace("zmisa.zbits = 0x40001120", "zmisa.zbits = true")
        .replace("goto 27", "goto 99");
    let loose = TODAY.replace("zfield(z3zE0, 6, 0)", "zfield(z3zE0, 6 : %i128, 0)");
    let files: &[(&str, &[u8])] = &[
        ("broken.ir", broken.as_bytes()),
        ("loose.ir", loose.as_bytes()),
        ("cut.ir", &TODAY.as_bytes()[..1500]),
        ("model.sail", b"default Order dec\n$include <prelude.sail>\n"),
        ("binary.ir", b"\x7FELF\xFF"),
        ("empty.ir", b""),
        ("later.jib", b"jib 2\n"),
    ];
    check_command(
        files,
        "check broken.ir loose.ir cut.ir model.sail binary.ir empty.ir later.jib",
        expect![[r#"
            loose.ir: ok
            error: broken.ir:90:12: unknown function `has_bti`; did you mean `has_bit`?
               |
            90 |   return = zhas_bti(12) `0 12:11-12:22; 
               |            ^^^^^^^^
               |
               = note: in `currentlyEnabled` at today.sail:12:12

            error: broken.ir:152:3: unknown jump target `L99`
                |
            152 |   goto 99; 
                |   ^^^^^^^
                |
                = note: in `decode`

            error: broken.ir:164:3: expected %bv32, found %bool
                |
            164 |   zmisa.zbits = true `0 34:2-34:24; 
                |   ^^^^^^^^^^^^^^^^^^
                |
                = note: in `init_model` at today.sail:34:3

            warning: loose.ir:129:3: a %i is passed as a %i64, and is converted
                |
            129 |   zz40 = zfield(z3zE0, 6 : %i128, 0) `0 22:15-22:27; 
                |   ----------------------------------
                |
                = note: in `decode` at today.sail:22:16

            error: cut.ir:72:20: this `{` is never closed; the file may be cut short
               |
            72 | fn zhas_bit(z3zE0) { 
               |                    ^
               |

            error: model.sail:1:1: this is Sail source, not Jib; compile it with isla-sail first (expected a Jib definition, such as `val` or `fn`, found `default`)
              |
            1 | default Order dec 
              | ^^^^^^^
              |

            error: binary.ir: this is not Jib, which is ASCII or UTF-8 text; see byte 4
            error: empty.ir: this file is empty, so it is not Jib
            error: later.jib:1:5: this is version 2 of readable Jib; this Jibe reads version 1
              |
            1 | jib 2 
              |     ^
              |

            status 1
        "#]],
    );
}

#[test]
fn no_prefix_of_a_file_and_no_deep_nest_causes_a_panic() {
    let (cx, module) = parsed(TODAY);
    for text in [TODAY.to_owned(), cx.display(module).with_locations().to_string()] {
        let accepted = (0..text.len()).filter(|&length| {
            let mut cx = Context::default();
            parse(&mut cx, &text[..length]).is_ok_and(|parsed| verify(&cx, parsed.module).is_ok())
        });
        assert!(accepted.count() < text.len() / 10);
    }
    for (head, unit) in [
        ("register r : ", "%list("),
        ("fn f(x) { x = ", "@not("),
        ("jib 1 fn f() { x = ", "(!"),
        ("jib 1 fn f() ", "{"),
    ] {
        let text =
            [head, &unit.repeat(100_000), &"}".repeat(if unit == "{" { 100_000 } else { 1 })]
                .concat();
        assert!(
            parse(&mut Context::default(), &text).unwrap_err().message.contains("limit"),
            "{head}"
        );
    }
}

#[test]
fn endless_recursion_is_an_error() {
    let (_, stderr, status) =
        run_text("jib 1 val main: () -> %unit fn main() { main(); return (); }", "");
    assert!(
        status == 1
            && stderr.contains("the recursion may be endless")
            && stderr.lines().count() < 40,
        "{stderr}"
    );
}

#[test]
fn structured_code_runs_the_same_once_it_is_written_as_jumps() {
    let text = r#"jib 1
        union exception {Odd: %i64}
        val half: (%i64) -> (%i, %bool)
        fn half(n) {
          var rest: %i64 = n;
          var count: %i = 0;
          loop {
            // A comment is an instruction too.
            switch rest {
              case 0 { break; }
              case 1 {
                var error: %union exception;
                error = Odd(n);
                throw error;
              }
            }
            rest = rest - 2;
            count = count + (1: %i);
          }
          return (count, true);
        }
        val safe_half: (%i64) -> %i
        fn safe_half(n) {
          var result: (%i, %bool);
          try { result = half(n); }
          if @have_exception { result = (-1, false); }
          @have_exception = false;
          return result.0;
        }"#;
    let (cx, module) = parsed(text);
    for text in [text, &write_sail(&cx, module).unwrap()] {
        assert_eq!(
            ["10", "11"].map(|n| run_text(text, &format!("--fn safe_half {n}")).0),
            ["5\n", "-1\n"]
        );
        assert!(run_text(text, "--fn half 3").1.contains("uncaught exception Odd(3)"));
    }
    let (cx, module) = parsed("jib 1 val f: (%bv8) -> %bv8 fn f(x) { return x * x; }");
    assert_eq!(write_sail(&cx, module).unwrap_err().construct, "the operator `@bvmul`");
}

/// Breaks a static rule in one line of Sail's text, if that line is of the right kind.
fn mutate(line: &str, kind: usize) -> Option<String> {
    let (code, location) = line
        .strip_prefix("  ")?
        .strip_suffix(';')
        .map(|line| line.split_at(line.find(" `").unwrap_or(line.len())))?;
    let store = code.split_once(" = ").filter(|(place, _)| !place.contains(' '));
    let call = store.and_then(|(place, value)| {
        let call = value.strip_prefix('z')?.split_once('(');
        Some((place, call.filter(|(name, _)| !name.contains([' ', '.']))?))
    });
    let code = match kind {
        0 => format!("{} goto 999999", code.rsplit_once(" goto ")?.0),
        1 => format!("jump 0b1 goto {}", code.rsplit_once(" goto ")?.1),
        2 => format!("znowhere = {}", store?.1),
        3 => format!("{} = znever_declared", store?.0),
        4 => call.map(|(place, (name, arguments))| format!("{place} = zno_{name}({arguments}"))?,
        5 => call.map(|(place, (name, arguments))| format!("{place} = z{name}((), {arguments}"))?,
        6 => format!("{} = undefined : %f16", store?.0),
        _ => format!(
            "{} : %struct zno_such_type",
            code.split_once(" : ").filter(|_| !code.contains('='))?.0
        ),
    };
    Some(format!("  {code}{location};"))
}

#[test]
fn a_thousand_seeded_faults_are_each_found_at_their_line() {
    let texts: Vec<_> = all_texts().map(|(_, text)| text).collect();
    let mut rng = fastrand::Rng::with_seed(1000);
    for round in 0..1000 {
        let mut lines: Vec<_> = texts[round % texts.len()].lines().collect();
        let attempts = std::iter::repeat_with(|| (rng.usize(..lines.len()), rng.usize(..8)));
        let (index, mutant) = attempts
            .filter_map(|(index, kind)| Some((index, mutate(lines[index], kind)?)))
            .next()
            .unwrap();
        lines[index] = &mutant;
        let (text, mut cx) = (lines.join("\n"), Context::default());
        let parsed = parse(&mut cx, &text).expect(&mutant);
        let violations = verify(&cx, parsed.module).expect_err(&mutant).0;
        assert_eq!(
            text[..parsed.offsets.of(&violations[0])].matches('\n').count(),
            index,
            "{mutant}"
        );
    }
}

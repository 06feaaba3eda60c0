//! `jibe opt`: its options and its files, and the limits that it puts on a host.

use std::fs;
use std::path::Path;

use expect_test::expect;
use jibe::interp::{Assumptions, Engine, Error, Model, Refusal, Value};
use jibe::ir::{Context, ModuleId, parse, write_sail};
use jibe::passes::{Globals, Interface, InterfaceNames, Pass, pipeline};
use jibe::visit::Ir;

use crate::command::{check, folder, jibe, run};

const MODEL: &str = r#"jib 1
register count: %i
register `odd \\ é`: %bool
let (limit: %i) { limit = 3; }
val add: (%i, %i) -> %i = "add_int"
val say: (%string) -> %unit = "print_endline"
val tick: () -> %i = "host_tick"
val helper: () -> %bv8
fn helper() { var unused: %bv8 = 0x07; return 0x01 + 0x02; }
val main: () -> %bv8
fn main() { var x: %bv8; x = helper(); x = x + (0x01 + 0x01); return x; }"#;

const FILES: &[(&str, &[u8])] = &[("m", MODEL.as_bytes())];

fn recorded(text: &str, names: &InterfaceNames) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    let module = names.resolve(&mut cx, module).unwrap().record(&mut cx, module);
    (cx, module)
}

fn strings<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).to_vec()
}

#[test]
fn dumps_show_chosen_passes_on_one_function_up_to_a_limit() {
    let dumps = "--fn helper --dump-before=sweep-tree --dump-changes -o out";
    check(
        FILES,
        &format!("opt m -p fold-tree,sweep-tree {dumps}"),
        expect![[r#"
        === changed by fold-tree
        @@ -1,5 +1,5 @@
         val helper: () -> %bv8
         fn helper() {
           var unused: %bv8 = 0x07;
        -  return 0x01 + 0x02;
        +  return 0x03;
         }
        === before sweep-tree
        val helper: () -> %bv8
        fn helper() {
          var unused: %bv8 = 0x07;
          return 0x03;
        }
        === changed by sweep-tree
        @@ -1,5 +1,4 @@
         val helper: () -> %bv8
         fn helper() {
        -  var unused: %bv8 = 0x07;
           return 0x03;
         }
        status 0
    "#]],
    );
    check(
        FILES,
        &format!("opt m -p sweep-tree,fold-tree --limit 1 {dumps}"),
        expect![[r#"
        === before sweep-tree
        val helper: () -> %bv8
        fn helper() {
          var unused: %bv8 = 0x07;
          return 0x01 + 0x02;
        }
        === changed by sweep-tree
        @@ -1,5 +1,4 @@
         val helper: () -> %bv8
         fn helper() {
        -  var unused: %bv8 = 0x07;
           return 0x01 + 0x02;
         }
        status 0
    "#]],
    );
}

#[test]
fn statistics_count_unbounded_locals() {
    let text = b"jib 1 val f: () -> %i fn f() { var a: %i; var b: %bv; var c: %i; return c; }";
    let (_, stderr, _) = run(&mut jibe(Path::new("."), "opt - -p sweep-tree --stats"), text);
    let (passes, sizes) = stderr.split_once("\n\n").unwrap();
    assert!(passes.ends_with("  sweep-tree"));
    expect![[r#"
        sizes:
            before      after   change
                 4          2   -50.0%  instructions
                 2          1   -50.0%  %i locals
                 1          0  -100.0%  %bv locals
                 3          1   -66.7%  %i and %bv locals
    "#]]
    .assert_eq(&format!("sizes:\n{sizes}"));
}

#[test]
fn every_listed_pass_runs() {
    let (list, ..) = run(&mut jibe(Path::new("."), "opt --list-passes"), b"");
    assert!(list.contains("\nsweep-tree  "));
    let text = MODEL.replace("`odd \\\\ é`", "odd");
    for (pass, _) in list.lines().map(|line| line.split_once("  ").unwrap()) {
        let arguments = format!("opt - -p {pass} --verify-each");
        let (optimised, stderr, _) = run(&mut jibe(Path::new("."), &arguments), text.as_bytes());
        let result = run(&mut jibe(Path::new("."), "run - --fn main"), optimised.as_bytes());
        assert_eq!((&stderr[..], &result.0[..]), ("", "0x05\n"), "{pass}");
    }
}

#[test]
fn opt_lowers_for_isla_what_print_cannot_spell() {
    let text = b"jib 1 val f: (%bv8) -> %bv8 fn f(x) { return x * x; }";
    let piped = |arguments, input: &[u8]| run(&mut jibe(Path::new("."), arguments), input);
    assert!(piped("print - --format jib", text).1.contains("cannot spell"));
    let (lowered, ..) = piped("opt - -O --limit 0 --format jib", text);
    assert!(lowered.contains("fn zf("));
    assert_eq!(piped("run - --fn f 0x05", lowered.as_bytes()).0, "0x19\n");
}

#[test]
fn mistakes_get_the_nearest_names() {
    let mistakes = [
        ("-p sweep-tre", 2, "the nearest are sweep-tree"),
        ("-O --dump-after=fold-tee", 2, "the nearest are fold-tree"),
        ("-p fixpoint(fold-tree", 2, "expected `,` or `)`"),
        ("-O -p fold-tree", 2, "cannot be used with"),
        ("-O --html page", 2, "--fn <NAME>"),
        ("-O -- true", 2, "--bisect"),
        ("-O --keep mian", 1, "did you mean `main`?"),
        ("-O --override helpr", 1, "did you mean `helper`?"),
        ("-O --fn helpr", 1, "did you mean `helper`?"),
        ("-O --fixed limits", 1, "did you mean `limit`?"),
        ("-O --touches tick=cont", 1, "did you mean `count`?"),
        ("-O --touches tick=count --fixed count", 1, "\"count\" is fixed"),
        ("-O --touches helper=count", 1, "`--override`"),
        ("-O -o nowhere/out", 1, "cannot write nowhere/out"),
    ];
    for (options, status, message) in mistakes {
        let found = run(&mut jibe(folder(FILES).path(), &format!("opt m {options}")), b"");
        assert!(found.0.is_empty() && found.1.contains(message), "{options}: {found:?}");
        assert_eq!(found.2, status, "{options}");
    }
    check(
        &[("m", b"jib 1 val f: () -> %i fn f() { return y; }")],
        "opt m -O",
        expect![[r#"
        error: m:1:39: unknown variable `y`
          |
        1 | jib 1 val f: () -> %i fn f() { return y; } 
          |                                       ^
          |
          = note: in `f`

        status 1
    "#]],
    );
}

#[cfg(unix)]
#[test]
fn the_output_is_replaced_whole_through_links_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = folder(FILES);
    let (path, read) = (|name| folder.path().join(name), |path| fs::read_to_string(path).unwrap());
    let opt = |options: &str| jibe(folder.path(), &format!("opt m -p sweep-tree {options}"));
    let (expected, ..) = run(&mut opt("-o -"), b"");
    assert!(expected.contains("fn helper") && !expected.contains("unused"));

    // Sail's text cannot spell the name of a register.
    assert_eq!(run(&mut opt("--format jib -o m"), b"").2, 1);
    assert_eq!(read(path("m")), MODEL);

    fs::set_permissions(path("m"), fs::Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "m"), ("dangling", "new")] {
        symlink(target, path(link)).unwrap();
        assert_eq!(run(&mut opt(&format!("-o {link}")), b"").2, 0);
        assert!(path(link).is_symlink());
        assert_eq!(read(path(target)), expected);
    }
    assert_eq!(path("m").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);

    assert_eq!(run(&mut opt("-o /dev/stdout"), b"").0, expected);
    let appending = fs::File::options().append(true).open(path("new")).unwrap();
    run(opt("-o /dev/stdout").stdout(appending), b"");
    assert_eq!(read(path("new")), expected.repeat(2));

    run(&mut opt("-o m.gz"), b"");
    assert_eq!(fs::read(path("m.gz")).unwrap()[..2], [0x1F, 0x8B]);
    assert_eq!(jibe::read_jib(fs::File::open(path("m.gz")).unwrap()).unwrap(), expected);
}

#[test]
fn bisection_names_the_rewrite_that_changes_a_status_or_an_output() {
    let bisect = "opt m -p fold-tree,sweep-tree --bisect";
    check(
        FILES,
        &format!("{bisect} -- grep -q unused"),
        expect![[r#"
        rewrite 2, by sweep-tree: compare `--limit 1` with `--limit 2`
        status 0
    "#]],
    );
    check(
        FILES,
        &format!("{bisect} -- grep -c 0x0[12] {{}}"),
        expect![[r#"
        rewrite 1, by fold-tree: compare `--limit 0` with `--limit 1`
        status 0
    "#]],
    );
    check(
        FILES,
        &format!("{bisect} -- true"),
        expect![[r#"
        error: the command has the same status and output before and after the passes
        status 1
    "#]],
    );
    check(
        FILES,
        bisect,
        expect![[r#"
        error: no rewrite fails; to test the result, give a command after `--`
        status 1
    "#]],
    );
}

#[test]
fn bisection_counts_a_failing_pass_as_a_change() {
    let (mut cx, module) = recorded(MODEL, &InterfaceNames::default());
    let passes = [
        Pass::new("sweep", jibe::passes::remove_dead_code),
        Pass::new("double", |cx: &mut Context, module| cx.list(cx[module].repeat(2))),
    ];
    let mut command = jibe::explore::TestCommand::new(&["true".into()], "m".as_ref()).unwrap();
    let text_of = |cx: &mut Context, module| Ok(cx.display(module).to_string());
    let found =
        jibe::explore::bisect(&mut pipeline(passes, true), &mut cx, module, &mut command, text_of);
    assert_eq!(found.unwrap().to_string(), "rewrite 2, by double");
}

#[test]
fn assumptions_survive_both_forms_and_only_accumulate() {
    let names = InterfaceNames {
        roots: strings(["main", "helper"]),
        overridden: strings(["helper", "add_int"]),
        all_left_alone: Some(Globals::All),
        touches: vec![("host_tick".into(), strings(["count"]))],
        ..InterfaceNames::default()
    };
    let (mut cx, module) = recorded(MODEL, &names);
    let pragmas = cx.list(cx[module][..4].to_vec());
    let text = write_sail(&cx, pragmas).unwrap();
    expect![[r#"
        #jibe overrides add helper
        #jibe keeps helper main
        #jibe fixed limit odd\x20\x5c\x20\xc3\xa9
        #jibe touches tick count
        files
    "#]]
    .assert_eq(&text.replace("\n\n", "\n"));
    for text in [text, cx.display(module).to_string()] {
        let again = parse(&mut cx, &text).unwrap().module;
        assert_eq!(Assumptions::of(&cx, again), Assumptions::of(&cx, module));
    }
    let inherited = InterfaceNames::default().resolve(&mut cx, module).unwrap();
    assert_eq!(inherited.record(&mut cx, module), module);

    let stricter = Interface::default().record(&mut cx, module);
    let overridden = Default::default();
    let expected = Assumptions { overridden, ..Assumptions::of(&cx, module).unwrap() };
    assert_eq!(Assumptions::of(&cx, stricter), Some(expected));
    assert_eq!(cx[stricter].len(), cx[module].len());
    assert_eq!(
        names.resolve(&mut cx, stricter).unwrap_err(),
        Refusal::Override("helper".into()).into()
    );
}

#[test]
fn a_host_is_refused_what_the_optimiser_assumed_it_would_not_do() {
    let names = InterfaceNames {
        roots: strings(["main"]),
        overridden: strings(["helper"]),
        all_left_alone: Some(Globals::Lets),
        ..InterfaceNames::default()
    };
    let (cx, module) = recorded(MODEL, &names);
    let text = cx.display(module).to_string();
    let files = [("m", text.as_bytes()), ("isla.toml", b"registers.defaults.limit = 1")];
    let allowed = "--stub helper=0x10 --stub host_tick=1 --stub print_endline=() --set count=1";
    check(
        &files,
        &format!("run m {allowed} --fn main"),
        expect![[r#"
        0x12
        status 0
    "#]],
    );
    check(
        &files,
        "run m --stub add_int=1",
        expect![[r#"
        error: "add_int" cannot be overridden: this module is optimised, so its calls may be inlined or folded; optimise the original with `--override add_int`
        status 1
    "#]],
    );
    check(
        &files,
        "run m --config isla.toml",
        expect![[r#"
        error: "limit" cannot be read or set: this module is optimised with it fixed, so it may be folded; optimise the original without `--fixed limit`, or with `--except limit`
        status 1
    "#]],
    );
    check(
        &files,
        "run m --fn helper",
        expect![[r#"
        error: "helper" cannot be called: this module is optimised for other functions, so it may be gone or fit only its callers; optimise the original with `--keep helper`
        status 1
    "#]],
    );

    let mut model = Model::new(cx, module).unwrap();
    let fixed = Err(Error::Refused(Refusal::Access("limit".into())));
    assert_eq!(model.set_register("limit", Value::Int(1)), fixed);
    assert_eq!(model.register("limit").map(drop), fixed);
    assert_eq!(model.find_register("limit").map(drop), fixed);
    let replaced = model.define("main", |_, _| Ok(Value::Unit));
    assert_eq!(replaced, Err(Refusal::Override("main".into()).into()));
    let removed = model.define("inlined_and_gone", |_, _| Ok(Value::Unit));
    assert_eq!(removed, Err(Refusal::Override("inlined_and_gone".into()).into()));
}

#[test]
fn a_stub_is_refused_wherever_optimising_could_hide_or_widen_its_effect() {
    let text = r#"jib 1
        val add: (%i, %i) -> %i = "add_int"
        val read: (&(%i)) -> %i = "reg_deref"
        register r: %i
        val three: () -> %i
        fn three() { return 3; }
        val main: () -> %i
        fn main() { var n: %i; n = read((&r: &(%i))); n = add(n, n); var m: %i; m = three(); return (n + r) + m; }"#;
    for (options, stub) in [
        ("-O", "--stub reg_deref=5"),
        ("-O --override add --format jib", "--stub add=5"),
        ("-O --keep main", "--config isla.toml"),
    ] {
        let optimised =
            run(&mut jibe(Path::new("."), &format!("opt - {options}")), text.as_bytes()).0;
        let folder =
            folder(&[("m", optimised.as_bytes()), ("isla.toml", b"const_primops.three = 4")]);
        let (_, stderr, status) =
            run(&mut jibe(folder.path(), &format!("run m {stub} --fn main")), b"");
        assert!(status == 1 && stderr.contains("cannot be overridden"), "{options}: {stderr}");
    }
}

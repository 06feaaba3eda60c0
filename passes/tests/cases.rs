//! Runs the files in `cases/`. `UPDATE_EXPECT=1` rewrites their expected texts.
//!
//! A case is `=== title`, a module in the readable form without its first line, and then any number
//! of runs on that module. A run is `$ PASS, ...` or `$ -O`, and then the functions of the result,
//! or `unchanged`. With `$$` it shows every definition.
//!
//! Each result must verify, and must do what the module did if that has a `main`. A second run of a
//! single pass, or of `-O`, must change nothing.

use std::fmt::Write;
use std::path::Path;

use jibe_interp::{Engine, Error, Model};
use jibe_ir::{CdefKind, Context, ModuleId, parse, verify};
use jibe_passes::{Interface, Optimiser, pipeline};

#[test]
fn every_case_gives_its_expected_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = format!("\n{}", std::fs::read_to_string(&path).unwrap());
        let mut cases = text.split("\n=== ");
        let mut actual = cases.next().unwrap().to_owned();
        cases.for_each(|case| write!(actual, "\n=== {}", run_case(case)).unwrap());
        expect_test::expect_file![path].assert_eq(&actual[1..]);
    }
}

/// The case, with the results that its runs have now.
fn run_case(case: &str) -> String {
    let mut parts = case.split("\n$");
    let input = parts.next().unwrap();
    let (title, source) = input.split_once('\n').unwrap();
    println!("=== {title}");
    let mut cx = Context::default();
    let module = parse(&mut cx, &format!("jib 1\n{source}")).unwrap().module;
    verify(&cx, module).unwrap();

    let mut actual = format!("{}\n", input.trim_end());
    for run in parts {
        let command = run.lines().next().unwrap();
        let passes = command.trim_start_matches('$').trim();
        let result = run_passes(&mut cx, module, passes);
        assert_eq!(outcome(&cx, result), outcome(&cx, module), "{}", cx.display(result));
        if !passes.contains(',') {
            let again = run_passes(&mut cx, result, passes);
            assert!(again == result, "{}\nbecame\n{}", cx.display(result), cx.display(again));
        }
        writeln!(actual, "${command}").unwrap();
        if result == module {
            actual.push_str("unchanged\n");
            continue;
        }
        for &cdef in cx[result].iter() {
            if command.starts_with('$') || matches!(cx[cdef].kind, CdefKind::Fundef(_)) {
                write!(actual, "{}", cx.display(cdef)).unwrap();
            }
        }
    }
    assert!(actual.contains("\n$"), "the case has no run");
    actual
}

fn run_passes(cx: &mut Context, module: ModuleId, list: &str) -> ModuleId {
    let interface = Interface::default();
    let optimiser = Optimiser::new(&interface);
    let passes =
        if list == "-O" { optimiser.passes() } else { optimiser.catalog().parse(list).unwrap() };
    pipeline(passes, true).run(cx, module).unwrap_or_else(|failure| panic!("{failure}")).0
}

/// The result of `main`, or its failure without the backtrace.
fn outcome(cx: &Context, module: ModuleId) -> Option<String> {
    let mut model = Model::new(cx.clone(), module).unwrap();
    model.signature("main").ok()?;
    Some(match model.start().and_then(|()| model.call("main", &[])) {
        Ok(value) => format!("{value:?}"),
        Err(Error::Trap(trap)) => trap.failure.to_string(),
        Err(error) => panic!("{error}"),
    })
}

//! No pass changes what a program does.
//!
//! Two variables turn the quick run into a hunt. `JIBE_SEEDS` is a range of random programs, and
//! `JIBE_PASSES` is `-O` or a list as `jibe opt -p` takes; several go between semicolons.
//!
//! ```sh
//! JIBE_SEEDS=0..5000 JIBE_PASSES='-O; fold-tree, structure' \
//!     cargo test -p jibe-passes --test optimise random_programs -- --nocapture
//! ```
//!
//! Each seed is printed as it starts, for the sake of a program that no longer ends. A failure
//! leaves the module and what the passes made of it in `target/tmp`.

mod differential;
mod host;
mod interface;
mod isla;
mod models;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use jibe_ir::{Context, ModuleId, parse, random, write_sail};

use self::differential::{Mismatch, OPTIMISE, Subject, every_pass, some_sequence};
use self::host::{Freedom, Host};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("JIBE_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("JIBE_SEEDS is a range, such as 0..100");
    start.parse().unwrap()..end.parse().unwrap()
}

fn chosen_or(usual: impl IntoIterator<Item = String>) -> Vec<String> {
    match std::env::var("JIBE_PASSES") {
        Ok(lists) => lists.split(';').map(|list| list.trim().to_owned()).collect(),
        Err(_) => usual.into_iter().collect(),
    }
}

/// Fails with a line for each mismatch, and the first of them in full.
fn report(mismatches: impl Iterator<Item = Mismatch>) {
    let mismatches = Vec::from_iter(mismatches.take(20));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    for Mismatch { subject, before, after, .. } in mismatches.iter().rev() {
        for (text, ending) in [(before, "before"), (after, "after")] {
            std::fs::write(folder.join(format!("{subject}.{ending}.jib")), text).unwrap();
        }
    }
    let Some(first) = mismatches.first() else { return };
    let lines = String::from_iter(mismatches.iter().map(|mismatch| format!("{mismatch}\n")));
    let is_short = first.before.len() < 200_000;
    panic!("{}\n{lines}", if is_short { &first.before } else { "" });
}

#[test]
fn random_programs_do_the_same_after_any_passes() {
    report(seeds(0..60).filter_map(|seed| {
        println!("seed {seed}");
        let lists = chosen_or(differential::usual_lists(seed));
        differential::check_random_program(seed, &lists).err()
    }));
}

#[test]
fn most_random_mains_end_well_and_the_rest_fail_in_many_ways() {
    let (mut failures, mut lines, count) = (Vec::new(), 0, 300);
    for seed in 0..count {
        let (cx, module) = random::program(seed as u64);
        let seen = Host::of_main(&cx, module).observe(&cx, module).unwrap();
        lines += seen.lines().count();
        let failure = seen.lines().find_map(|line| line.split_once(" fails: "));
        failures.extend(failure.map(|(_, why)| why.chars().take(14).collect::<String>()));
    }
    let kinds = BTreeSet::from_iter(&failures);
    println!("{} of {count} fail, after {} lines each: {kinds:?}", failures.len(), lines / count);
    assert!((count / 10..count * 3 / 10).contains(&failures.len()));
    assert!(kinds.len() >= 6 && lines > 40 * count);
}

#[test]
fn sails_programs_do_the_same_after_any_passes() {
    let programs = support::programs().filter(|program| !program.0.starts_with("work_"));
    report(programs.zip(0..).filter_map(|((name, cx, module), seed)| {
        let lists = chosen_or(differential::usual_lists(seed));
        Subject { name: &name, cx: &cx, module }.check_hosts(seed, Freedom::Careful, &lists).err()
    }));
}

/// They run long, so what Sail's C back end printed stands in for a run of the original.
#[test]
fn sails_workloads_print_the_same_when_optimised() {
    for (name, cx, module) in support::programs().filter(|program| program.0.starts_with("work_")) {
        let (subject, host) =
            (Subject { name: &name, cx: &cx, module }, Host::of_main(&cx, module));
        let (cx, module) =
            subject.transform(&host.interface, OPTIMISE).unwrap_or_else(|it| panic!("{it}"));
        let path = support::program_folder().join(format!("{name}.expect"));
        let expected = std::fs::read_to_string(path).unwrap() + "main gives ()";
        let seen = host.observe(&cx, module).unwrap();
        assert!(seen.contains(&expected), "{name}: {seen}");
    }
}

fn verify_after(
    name: &str,
    cx: &Context,
    module: ModuleId,
    lists: Vec<String>,
) -> Option<Mismatch> {
    let (subject, interface) = (Subject { name, cx, module }, Default::default());
    lists.iter().find_map(|list| subject.transform(&interface, list).err())
}

#[test]
fn any_module_verifies_after_any_passes() {
    report(seeds(0..150).filter_map(|seed| {
        let (cx, module) = random::module(seed);
        let lists = chosen_or(every_pass().chain([some_sequence(seed), OPTIMISE.to_owned()]));
        verify_after(&format!("module-{seed}"), &cx, module, lists)
    }));
}

#[test]
fn the_public_models_verify_after_any_pass() {
    let lists = || every_pass().chain([OPTIMISE.to_owned()]);
    report(
        support::corpus()
            .filter_map(|(name, cx, module)| verify_after(&name, &cx, module, chosen_or(lists()))),
    );
}

#[test]
fn the_public_models_are_written_within_islas_subset() {
    for (name, cx, module) in support::corpus() {
        let (subject, interface) = (Subject { name: &name, cx: &cx, module }, Default::default());
        let (cx, module) =
            subject.transform(&interface, OPTIMISE).unwrap_or_else(|it| panic!("{it}"));
        let written = Subject { cx: &cx, module, ..subject }.written_for_isla(&interface);
        assert_eq!(written.err(), None, "{name}");
    }
}

#[test]
fn what_is_outside_islas_subset_is_found() {
    let bodies = [
        "b = b ^ b;",
        "c = c && c && c;",
        "n = n + n;",
        "c = n != n;",
        "b = @slice::<8>(b, -9223372036854775808);",
        "b = @sign_extend::<8>(b);",
        "b = @slice::<8>(b, n);",
        "c = \"a\" == \"b\";",
        "jump c goto L0; var x: %bool; L0: x = c;",
    ];
    for body in bodies {
        let heading = "jib 1 val f: (%bv8, %bool, %i) -> %unit fn f(b, c, n)";
        let mut cx = Context::default();
        let module = parse(&mut cx, &format!("{heading} {{ {body} return (); }}")).unwrap().module;
        let text = write_sail(&cx, module).unwrap();
        let written = parse(&mut cx, &text).unwrap().module;
        let verdict =
            isla::scan_text(&text).and(isla::scan_module(&cx, written, &Default::default()));
        assert!(verdict.is_err(), "{body}");
        let subject = Subject { name: body, cx: &cx, module };
        assert_eq!(subject.written_for_isla(&Default::default()).err(), None);
    }
}

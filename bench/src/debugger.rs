//! The debugger on a RISC-V model: its index, its queries, and what it costs a run.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use jibe::DiskFiles;
use jibe::debug::{self, JibText, Search, SourceId, SourceMap};
use jibe::interp::{Model, Setup};
use jibe::ir::{Context, parse};
use jibe::machine::{Limits, Machine, Platform, Program, RiscV};
use serde_json::{Value as Json, json};

use crate::command::jibe;
use crate::measure::{ROUNDS, Timed, best_of, heading, time_row, timed};

const STEPS: u64 = 20_000;
const BREAKPOINTS: usize = 100;

/// A line of a Sail source.
type Line = (String, u32);

pub fn all(corpus: &Path, without_hooks: Option<&Path>) -> Result<()> {
    let model = corpus.join("pyd-rv64-2023.ir");
    let guest = Path::new(env!("CARGO_MANIFEST_DIR")).join("guest/bench-rv64.elf");
    let lines = index_and_queries(&model)?;
    idle_breakpoints(&model, &guest, lines)?;
    without_hooks.map_or(Ok(()), |older| hooks(&model, &guest, older))
}

/// Gives the lines of Sail that have a statement.
fn index_and_queries(path: &Path) -> Result<Vec<Line>> {
    let (text, mut cx) = (std::fs::read_to_string(path)?, Context::default());
    let parsed = parse(&mut cx, &text)?;
    let model = Model::new(cx, parsed.module)?;
    let index = || {
        let jib = JibText { path: path.into(), text: text.clone(), offsets: &parsed.offsets };
        SourceMap::new(&model, jib, Search::among(Arc::new(DiskFiles)))
    };
    let with_text = timed(|| Ok(_ = index().finder(SourceId::JIB)));
    let times = best_of(ROUNDS, &mut [timed(|| Ok(_ = index())), with_text])?;
    println!("\n## The source map\n\n| work | time |\n|---|---|");
    println!(
        "| the index | {:.1} ms |\n| with that of the Jib text | {:.1} ms |",
        times[0] * 1e3,
        times[1] * 1e3
    );

    let (map, rng) = (index(), &mut fastrand::Rng::with_seed(1));
    let lines_of = |source: SourceId| {
        let has_statement = |&line: &u32| map.finder(source).starting_on(line).next().is_some();
        let last = (1..=text.lines().count() as u32).rfind(has_statement).unwrap_or(0);
        (1..=last).map(move |line| (source, line))
    };
    let [jib, sail] = [true, false].map(|is_jib| {
        let sources = map.sources().ids().filter(|&it| (it == SourceId::JIB) == is_jib);
        let mut lines = Vec::from_iter(sources.flat_map(lines_of));
        rng.shuffle(&mut lines);
        lines
    });
    for (work, lines, has_column) in [
        ("a line of Sail", &sail, false),
        ("a line and a column", &sail, true),
        ("a line of the Jib text", &jib, false),
    ] {
        let queries =
            Vec::from_iter(lines.iter().map(|&it| (it, has_column.then(|| rng.u32(..80)))));
        let time = |queries: &[((SourceId, u32), Option<u32>)]| {
            let ask = timed(|| {
                for &((source, line), column) in queries {
                    _ = std::hint::black_box(map.locate(source, line, column));
                }
                Ok(())
            });
            anyhow::Ok(best_of(ROUNDS, &mut [ask])?[0] / queries.len() as f64)
        };
        let mean = time(&queries)?;
        let slowest =
            queries.chunks(1).try_fold(0.0, |most, it| time(it).map(|it| it.max(most)))?;
        println!(
            "| {work}, of {} | {:.2} µs; the slowest {:.2} µs |",
            queries.len(),
            mean * 1e6,
            slowest * 1e6
        );
    }
    let exact = sail
        .iter()
        .filter(|&&(source, line)| map.finder(source).starting_on(line).next().is_some());
    Ok(exact.map(|&(source, line)| (map.sources().name(source).to_owned(), line)).collect())
}

fn idle_breakpoints(model: &Path, guest: &Path, mut lines: Vec<Line>) -> Result<()> {
    let first_hits = |(path, line): &Line| json!({"line": line, "hitCondition": "1", "logMessage": format!("<{path}:{line}>")});
    let (_, log) = debugged(model, guest, &lines, first_hits)?;
    lines.retain(|(path, line)| !log.contains(&format!("<{path}:{line}>")));
    let idle = lines.get(..BREAKPOINTS).context("too few lines are never reached")?;

    let with_breakpoints: Timed<'_> =
        Box::new(|| Ok(debugged(model, guest, idle, |(_, line)| json!({"line": line}))?.0));
    let times = best_of(10, &mut [with_breakpoints, Box::new(|| plain(model, guest))])?;
    heading(&format!("{STEPS} steps of a guest, from the model's start-up"));
    time_row(
        &format!("{BREAKPOINTS} breakpoints that are not hit"),
        times[0],
        "no debugger",
        times[1],
    );
    Ok(())
}

fn plain(model: &Path, guest: &Path) -> Result<f64> {
    let (mut cx, program) = (Context::default(), Program::parse(&std::fs::read(guest)?)?);
    let module = parse(&mut cx, &std::fs::read_to_string(model)?)?.module;
    let platform = RiscV::find(&cx, module, &program, Default::default())?;
    let module = platform.needs().adapt(&mut cx, module)?;
    let (engine, start) = (Box::new(Model::new(cx, module)?), Instant::now());
    let mut machine = Machine::boot(engine, &platform, &program, &Setup::default())?;
    machine.run(Limits { steps: Some(STEPS), interrupted: None })?;
    Ok(start.elapsed().as_secs_f64())
}

/// The seconds and the output of a run that an editor has set up as it does by default.
fn debugged(
    model: &Path,
    guest: &Path,
    lines: &[Line],
    breakpoint: impl Fn(&Line) -> Json,
) -> Result<(f64, String)> {
    let mut requests = vec![
        ("launch", json!({"program": model, "elf": guest, "maxSteps": STEPS})),
        ("setExceptionBreakpoints", json!({"filters": ["uncaught", "assert", "match", "error"]})),
    ];
    let mut lines = Vec::from_iter(lines);
    lines.sort();
    for file in lines.chunk_by(|a, b| a.0 == b.0) {
        let breakpoints = Vec::from_iter(file.iter().copied().map(&breakpoint));
        requests.push((
            "setBreakpoints",
            json!({"source": {"path": file[0].0}, "breakpoints": breakpoints}),
        ));
    }
    requests.push(("configurationDone", json!({})));

    let ((input, mut to_adapter), (from_adapter, output)) = (io::pipe()?, io::pipe()?);
    let adapter = std::thread::spawn(|| debug::serve(input, output, Arc::new(DiskFiles)));
    let mut messages = BufReader::new(from_adapter);
    for (command, arguments) in requests {
        let body = json!({"type": "request", "seq": 1, "command": command, "arguments": arguments})
            .to_string();
        write!(to_adapter, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        let response = read(&mut messages)?;
        let mut breakpoints = response["body"]["breakpoints"].as_array().into_iter().flatten();
        ensure!(
            response["success"] == true && breakpoints.all(|it| it["verified"] == true),
            "{response}"
        );
    }
    let (start, mut log) = (Instant::now(), String::new());
    while !log.contains("error: the step limit") {
        let event = read(&mut messages)?;
        let text = event["body"]["output"].as_str();
        log += text.with_context(|| format!("the run did not reach its step limit: {event}"))?;
    }
    let seconds = start.elapsed().as_secs_f64();
    drop(to_adapter);
    adapter.join().ok().context("the adapter panicked")??;
    Ok((seconds, log))
}

fn read(messages: &mut impl BufRead) -> Result<Json> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        ensure!(messages.read_line(&mut header)? > 0, "the adapter has gone");
    }
    let length = header.trim().trim_start_matches("Content-Length: ").parse()?;
    Ok(serde_json::from_reader(messages.take(length))?)
}

/// A clock cannot tell 2% on a shared processor, so Valgrind counts instructions.
fn hooks(model: &Path, guest: &Path, older: &Path) -> Result<()> {
    let (folder, own) = (tempfile::tempdir()?, jibe()?);
    println!(
        "\n## Instructions for {STEPS} steps with no debugger\n\n| model | Jibe | without hooks | ratio |\n|---|---|---|---|"
    );
    for optimise in ["never", "always"] {
        let count = |jibe: &Path, steps: u64| {
            let mut valgrind = Command::new("valgrind");
            valgrind.args(["--tool=cachegrind", "--cache-sim=no"]);
            valgrind.arg(format!("--cachegrind-out-file={}/out", folder.path().display()));
            valgrind.arg(jibe).arg("run").arg(model).arg("--elf").arg(guest).stdout(Stdio::null());
            valgrind.args([
                "--device",
                "interp",
                "--optimise",
                optimise,
                "--max-steps",
                &steps.to_string(),
            ]);
            let report =
                String::from_utf8(valgrind.output().context("cannot run valgrind")?.stderr)?;
            let total =
                report.split_once("refs:").and_then(|(_, rest)| rest.split_whitespace().next());
            anyhow::Ok(total.context("Valgrind gave no count")?.replace(',', "").parse::<f64>()?)
        };
        let [own, older] =
            [&own, older].map(|jibe| anyhow::Ok(count(jibe, STEPS + 1)? - count(jibe, 1)?));
        let (own, older) = (own?, older?);
        println!(
            "| `--optimise {optimise}` | {:.1} million | {:.1} million | {:.3} |",
            own / 1e6,
            older / 1e6,
            own / older
        );
    }
    Ok(())
}

//! The `jibe` command as a whole process.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use jibe::lexers::{Language, oracle};

use crate::inputs;
use crate::measure::{Work, best_times, heading, time_row};

/// Builds the command, and returns its path.
pub fn jibe() -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--quiet", "--release", "--bin", "jibe", "--target-dir", "target"])
        .current_dir(&root);
    ensure!(build.status()?.success(), "cannot build jibe");
    Ok(root.join("target/release/jibe"))
}

/// Its output goes through a pipe, since `grep` stops early when it writes to `/dev/null`.
pub fn process<'a>(program: &'a Path, arguments: &'a [&'a str], path: &'a Path) -> Work<'a> {
    Box::new(move || {
        let mut child =
            Command::new(program).args(arguments).arg(path).stdout(Stdio::piped()).spawn()?;
        std::io::copy(&mut child.stdout.take().context("no pipe")?, &mut std::io::sink())?;
        ensure!(child.wait()?.success(), "{} failed", program.display());
        Ok(())
    })
}

/// The work by whose time a figure is carried from one computer to another.
pub fn yardstick<'a>(corpus: &Path) -> Work<'a> {
    let file = corpus.join("isla-riscv32-2021.ir");
    Box::new(move || process(Path::new("gzip"), &["-6", "-c"], &file)())
}

pub fn real_files(headers: &Path) -> Result<()> {
    let (jibe, paths) = (jibe()?, inputs::shuffled_paths(headers)?);
    let bytes = paths.iter().map(|path| Ok(path.metadata()?.len())).sum::<Result<u64>>()?;
    let small = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/tricky.cpp");
    heading(&format!(
        "Whole commands; {} has {} files, {} MB",
        headers.display(),
        paths.len(),
        bytes / 1_000_000
    ));
    let runs: [(&[&str], &Path, &str); 6] = [
        (&["mask"], headers, "the folder"),
        (&["mask", "--format", "ranges"], headers, "the folder"),
        (&["strip"], headers, "the folder"),
        (&["mask"], &small, "one small file"),
        (&["mask", "--device", "cpu"], &small, "one small file"),
        (&["mask", "--device", "vulkan"], &small, "one small file"),
    ];
    for (arguments, path, what) in runs {
        let grep = process(Path::new("grep"), &["-rnE", r"//|/\*"], path);
        let seconds = best_times(&mut [process(&jibe, arguments, path), grep])?;
        time_row(
            &format!("`jibe {}` on {what}", arguments.join(" ")),
            seconds[0],
            "`grep` for openers",
            seconds[1],
        );
    }
    Ok(())
}

pub fn hostile_files() -> Result<()> {
    let jibe = jibe()?;
    let around = |head: &'static str, unit: &'static str, tail: &'static str| {
        move |n: usize| [head, &unit.repeat(n), tail].concat()
    };
    let code = "int f(int x) { return x / 2; } /* it's \"half\" */ char *s = \"//\"; // rounded down, as C does\n\n\n\n";
    let code = format!("{code:128}");
    let distinct = |n: usize| {
        let line = |i| {
            if i % 2 == 0 {
                format!("R\"{i}(// no){i}\";\n")
            } else {
                format!("/* R\"{i}( */ x;\n")
            }
        };
        (0..n).map(line).collect()
    };
    let cases: [(&str, usize, &dyn Fn(usize) -> String); 8] = [
        ("1 GiB of code", 8 << 20, &|n| code.repeat(n)),
        ("one comment of 256 MiB", 256 << 20, &around("a /*", "x", "*/ b // c")),
        ("10 million backslashes", 10_000_000, &around("\"", "\\", "\" // a")),
        ("10 million splices inside `/*`", 10_000_000, &around("/", "\\\n", "* a */ b // c")),
        ("a million distinct raw strings, half in comments", 1_000_000, &distinct),
        ("a million raw openers that never close", 1_000_000, &|n| {
            (0..n).map(|i| format!("/**/ R\"{i}( ")).collect()
        }),
        ("a million raw openers with one closer", 1_000_000, &around("", "R\"(", ")\" // a")),
        ("10 million raw closers", 10_000_000, &around("R\"a(", ")\"", ")a\" // a")),
    ];
    println!("\n## `jibe mask --format ranges`, checked against the oracle\n");
    println!(
        "| input | time | time for a tenth of it | ratio | peak memory |\n|---|---|---|---|---|"
    );
    for (name, size, source) in cases {
        let [tenth, whole] =
            [size / 10, size].map(|size| checked_run(&jibe, source(size).as_bytes()));
        let ((tenth, _), (seconds, kib)) = (tenth?, whole?);
        println!(
            "| {name} | {seconds:.2} s | {tenth:.2} s | {:.1} | {} MiB |",
            seconds / tenth,
            kib >> 10
        );
    }
    Ok(())
}

/// The seconds and the peak KiB of one run.
fn checked_run(jibe: &Path, source: &[u8]) -> Result<(f64, u64)> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("a.cpp"), source)?;
    let mut command = Command::new("time");
    command.args(["-f", "%e %M"]).arg(jibe).args(["mask", "--format", "ranges", "a.cpp"]);
    let output =
        command.current_dir(&folder).stdout(File::create(folder.path().join("ranges"))?).output();
    let output = output.context("this group needs GNU time (Debian's package time)")?;
    let report = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{report}");

    let found =
        BufReader::new(File::open(folder.path().join("ranges"))?).lines().map_while(Result::ok);
    let expected = oracle::comments(Language::Cpp, source)
        .into_iter()
        .map(|range| format!("a.cpp:{}-{}", range.start, range.end));
    ensure!(found.eq(expected), "the ranges are wrong");
    let (seconds, kib) = report.trim().split_once(' ').context("no figures")?;
    Ok((seconds.parse()?, kib.parse()?))
}

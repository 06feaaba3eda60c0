//! `jibe opt`.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use jibe::explore::{self, PassPage};
use jibe::ir::{Context, IdentId, ModuleId, verify, write_sail};
use jibe::passes::analysis::Census;
use jibe::passes::{Interface, Optimiser, Pipeline, Watcher, pipeline};
use jibe::visit::{Dump, Report, When};

use crate::jib_file::JibFile;
use crate::opt_arguments::{JibFormat, Opt};
use crate::reduce::test_command;
use crate::terminal::{Diagnostics, HEADING};
use crate::{Stop, output};

pub fn opt(options: &Opt, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let Some(path) = options.file.as_ref().filter(|_| !options.list_passes) else {
        return Ok(list_passes()?);
    };
    let file = JibFile::load(path, diagnostics)?;
    file.verify(diagnostics)?;
    let function = options.watch.function.as_deref().map(|name| file.function(name)).transpose()?;
    let JibFile { mut cx, module, .. } = file;
    let interface = options.host.names().resolve(&mut cx, module).map_err(Stop::because)?;
    if options.bisect {
        let pipeline = chosen_passes(options, Optimiser::new(&interface))?;
        return bisect(pipeline, &mut cx, module, path, options);
    }
    let (result, report) = run_watched(&mut cx, module, &interface, function, options)?;
    report.cycles.iter().for_each(|cycle| diagnostics.warning(cycle));
    if options.watch.stats {
        _ = show_statistics(report, Census::of(&cx, module), Census::of(&cx, result));
    }
    output::write(
        options.output.as_deref(),
        &text_of(&mut cx, result, options).map_err(Stop::Message)?,
    )
}

/// The page is written even if a pass fails, which is when it is needed most.
fn run_watched(
    cx: &mut Context,
    module: ModuleId,
    interface: &Interface,
    function: Option<IdentId>,
    options: &Opt,
) -> Result<(ModuleId, Report), Stop> {
    let watched = function.filter(|_| options.watch.html.is_some());
    let page = watched.map(|function| PassPage::new(cx, module, function));
    let observe =
        |cx: &Context, step, cdef| page.iter().for_each(|it| it.after_step(cx, step, cdef));
    let watcher = watched.map(|function| Watcher { function, observe: &observe });
    let pipeline = chosen_passes(options, Optimiser { interface, watcher })?
        .observer(|cx, pass, module| page.iter().for_each(|it| it.after_pass(cx, pass, module)));
    let result = with_dumps(pipeline, options, function).run(cx, module);
    if let Some(page) = &page {
        output::write(options.watch.html.as_deref(), &page.html())?;
    }
    result.map_err(Stop::because)
}

fn bisect(
    mut pipeline: Pipeline<'_>,
    cx: &mut Context,
    module: ModuleId,
    input: &Path,
    options: &Opt,
) -> Result<(), Stop> {
    let text_of = |cx: &mut Context, module| text_of(cx, module, options);
    let rewrite = if options.probe.command.is_empty() {
        let found = pipeline.bisect(cx, module, |cx, version| text_of(cx, version).is_ok());
        found.ok_or(Stop::because(
            "no rewrite fails; to test the result, give a command after `--`",
        ))?
    } else {
        let mut command = test_command(&options.probe, input)?;
        explore::bisect(&mut pipeline, cx, module, &mut command, text_of).map_err(Stop::because)?
    };
    let (good, bad) = (rewrite.number - 1, rewrite.number);
    output::write(None, &format!("{rewrite}: compare `--limit {good}` with `--limit {bad}`\n"))
}

fn list_passes() -> io::Result<()> {
    let entries = Vec::from_iter(Optimiser::new(&Interface::default()).catalog().entries());
    let width = entries.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let mut out = anstream::stdout();
    (entries.iter())
        .try_for_each(|(name, line)| writeln!(out, "{HEADING}{name:width$}{HEADING:#}  {line}"))
}

fn chosen_passes<'a>(options: &Opt, optimiser: Optimiser<'a>) -> Result<Pipeline<'a>, Stop> {
    let passes = match &options.passes {
        Some(list) => optimiser.catalog().parse(list).map_err(Stop::because)?,
        None => optimiser.passes(),
    };
    Ok(pipeline(passes, options.watch.verify_each).limit(options.watch.limit.unwrap_or(u64::MAX)))
}

fn with_dumps<'a>(
    mut pipeline: Pipeline<'a>,
    options: &Opt,
    function: Option<IdentId>,
) -> Pipeline<'a> {
    let watch = &options.watch;
    let dumps = [
        (When::Before, &watch.dump_before),
        (When::After, &watch.dump_after),
        (When::Changed, &watch.dump_changes),
    ];
    for (when, passes) in dumps {
        if let Some(passes) = passes {
            pipeline = pipeline.dump(Dump::new(when, io::stderr()).only(passes));
        }
    }
    let Some(function) = function else { return pipeline };
    pipeline.printer(move |cx, module| {
        cx.definitions_of(module, function).map(|cdef| cx.display(cdef).to_string()).collect()
    })
}

fn show_statistics(report: Report, before: Census, after: Census) -> io::Result<()> {
    let mut out = io::stderr().lock();
    // The cycles are out already, as warnings.
    writeln!(out, "{}", Report { cycles: Vec::new(), ..report })?;
    writeln!(out, "{:>10} {:>10} {:>8}", "before", "after", "change")?;
    let rows = [
        (before.instructions, after.instructions, "instructions"),
        (before.unbounded_integers, after.unbounded_integers, "%i locals"),
        (before.unbounded_bits, after.unbounded_bits, "%bv locals"),
        (before.unbounded_locals(), after.unbounded_locals(), "%i and %bv locals"),
    ];
    rows.into_iter().try_for_each(|(before, after, what)| {
        let change = match before {
            0 => String::new(),
            _ => format!("{:+.1}%", 100.0 * (after as f64 / before as f64 - 1.0)),
        };
        writeln!(out, "{before:>10} {after:>10} {change:>8}  {what}")
    })
}

/// Nothing is written that does not verify.
fn text_of(cx: &mut Context, module: ModuleId, options: &Opt) -> Result<String, String> {
    verify(cx, module).map_err(|violations| {
        format!("a pass has made the module invalid, and `--verify-each` says which: {violations}")
    })?;
    match options.format {
        JibFormat::Readable => {
            Ok(output::readable(cx, module, &options.layout, options.output.as_deref()))
        }
        JibFormat::Jib => text_for_isla(cx, module).map_err(|error| error.to_string()),
    }
}

/// A run of its own, which `--limit` does not cut short.
fn text_for_isla(cx: &mut Context, module: ModuleId) -> Result<String, Box<dyn Error>> {
    let interface = Interface::recorded(cx, module);
    let to_isla = Optimiser::new(&interface).catalog().get("to-isla")?;
    let (lowered, _) = pipeline([to_isla], false).run(cx, module)?;
    if lowered != module {
        verify(cx, lowered)?;
    }
    Ok(write_sail(cx, lowered)?)
}

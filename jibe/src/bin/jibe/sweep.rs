//! `jibe compile`, `jibe sweep` and `jibe equiv`.

use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jibe::DeviceRequest;
use jibe::explore::sweep::{
    self, BigUint, Comparison, Effort, Error, Evaluator, Lowered, Options, Outcome, Row, Subject,
};
use jibe::kernel::{DeviceRef, Error as DeviceError, Failure, Shape};
use jibe::vulkan::Shader;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag::{register, register_conditional_shutdown};

use crate::arguments::SetupOptions;
use crate::jib_file::JibFile;
use crate::sweep_arguments::{Compile, Equiv, Function, Search, Side, Sweep};
use crate::tally::{Counterexample, Heading, hex};
use crate::terminal::{self, Diagnostics, shown};
use crate::{Stop, devices, jib, output, tally};

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        let advice = match &error {
            Error::TooLong { range, .. } => {
                format!("\nnote: `{}` would do; --max-time raises the limit", range_option(range))
            }
            Error::TooManyRows => {
                "\nnote: narrow --range or --pattern, or count by less with --by".to_owned()
            }
            Error::Device(DeviceError::Failed { failure: Failure::LoopCutShort, .. }) => {
                let advice = "`--device cpu` runs loops of any length that a sweep allows";
                return Self::Message(format!("{}\nnote: {advice}", Failure::LoopCutShort));
            }
            _ => String::new(),
        };
        Self::Message(format!("{error}{advice}"))
    }
}

fn range_option(range: &Range<BigUint>) -> String {
    format!("--range {:#X}..{:#X}", range.start, range.end)
}

pub fn compile(options: &Compile, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let path = output::file(Some(&options.output))
        .ok_or_else(|| Stop::because("SPIR-V is binary, so -o needs a file"))?;
    let evaluator =
        Evaluator::new(only_subject(&options.function, diagnostics)?).map_err(Error::from)?;
    let shader = Shader::translate(&jibe::passes::to_core_form(evaluator.source(Shape::GPU))?)?;
    let bytes = Vec::from_iter(shader.words().iter().flat_map(|word| word.to_le_bytes()));
    jibe::replace_file(path, &bytes)
        .map_err(|error| Stop::Message(output::cannot_write(path, &error)))?;

    let (mut out, lowered) = (terminal::stdout(), evaluator.lowered());
    warn_of_omissions(lowered, diagnostics);
    let (taken, given) = (lowered.input_words(), lowered.result_widths.len());
    writeln!(out, "{}: {} as a compute shader", shown(path), evaluator.subject().heading())?;
    writeln!(
        out,
        "entry point `main`, with {} invocations in a workgroup and one input for each",
        Shape::GPU.group_size
    )?;
    tally::registers(&mut out, "with", evaluator.subject())?;
    let parameters = [
        "how many inputs there are".to_owned(),
        format!(
            "the inputs of {} bits, each in {} bytes, little-endian",
            lowered.input_bits,
            4 * taken
        ),
        format!("the results, each in {} bytes", 4 * given),
    ];
    write!(
        out,
        "{}a result:\n{}",
        shader.describe_bindings(&parameters),
        lowered.describe_result()
    )?;
    Ok(out.flush()?)
}

pub fn sweep(options: &Sweep, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let subject = only_subject(&options.function, diagnostics)?;
    let sweep = sweep::Sweep::new(subject, options.by.into()).map_err(Error::from)?;
    let (subject, bits) = (sweep.subject(), sweep.lowered().input_bits);
    let job = Job::new(&options.search, sweep.lowered(), diagnostics)?;
    let tally = job.run(|device, options| sweep.run(device, options))?;

    let mut out = terminal::stdout();
    let rest = match &options.list {
        Some(_) if tally.rest.is_some() => Some(tally.range.start..job.end()),
        Some(result) => {
            let row = row_named(result, subject, &tally.rows)?;
            let mut written = Ok(());
            let print = |input| {
                written = writeln!(out, "{}", hex(&input, bits));
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let rest = job.run(|device, options| {
                sweep.list(row, device, &Options { progress: None, ..options.clone() }, print)
            })?;
            written.map(|()| rest)?
        }
        None => {
            tally::sweep(&mut out, &job.heading(), subject, &tally)?;
            tally.rest
        }
    };
    out.flush()?;
    unless_interrupted(rest)
}

fn row_named<'a>(
    name: &str,
    subject: &Subject,
    rows: &'a [Row<Outcome>],
) -> Result<&'a Row<Outcome>, Stop> {
    rows.iter().find(|row| subject.show(&row.result) == name).ok_or_else(|| {
        let near = rows.iter().map(|row| subject.show(&row.result)).find(|it| it.contains(name));
        let note = near.map(|near| format!("\nnote: there is a row {near:?}")).unwrap_or_default();
        Stop::Message(format!("no input gives {name:?}{note}"))
    })
}

pub fn equiv(options: &Equiv, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let mut side = |side, (file, name): &(std::path::PathBuf, String)| {
        let effort =
            if options.without_trees.contains(&side) { Effort::WithoutTrees } else { Effort::Full };
        let setup = options.sides.setup(side, &options.model.setup);
        subject(file, name, options.model.with.as_deref(), &setup, effort, diagnostics)
    };
    let subjects = [side(Side::Left, &options.left)?, side(Side::Right, &options.right)?];
    let mut comparison = Comparison::new(subjects).map_err(Error::from)?;
    let job = Job::new(&options.search, comparison.lowered(), diagnostics)?;
    let tally = job.run(|device, options| comparison.run(device, options))?;

    let mut lowest = None;
    if let Some(input) = tally.first() {
        lowest = comparison
            .difference_at(input)?
            .map(|outcomes| Counterexample { input: input.clone(), outcomes });
    }
    let names = [&options.left, &options.right]
        .map(|(file, name)| format!("{}:{}", shown(file), name.escape_debug()));
    let mut out = terminal::stdout();
    tally::equiv(&mut out, &job.heading(), &names, comparison.subjects(), &tally, lowest.as_ref())?;
    out.flush()?;
    unless_interrupted(tally.rest)?;
    if !tally.rows.is_empty() {
        diagnostics.error("the functions differ");
    }
    Ok(())
}

fn warn_of_omissions(lowered: &Lowered, diagnostics: &Diagnostics) {
    if let Some(why) = &lowered.unchecked {
        diagnostics.warning(format_args!("an unused value is taken not to fail, since {why}"));
    }
    if let Some(why) = &lowered.lost_message {
        diagnostics.warning(format_args!("the message of an exception is left out, since {why}"));
    }
}

fn unless_interrupted(rest: Option<Range<BigUint>>) -> Result<(), Stop> {
    rest.map_or(Ok(()), |rest| {
        Err(Stop::Message(format!("interrupted; `{}` does the rest", range_option(&rest))))
    })
}

fn only_subject(function: &Function, diagnostics: &mut Diagnostics) -> Result<Subject, Stop> {
    let Function { file, name, model } = function;
    subject(file, name, model.with.as_deref(), &model.setup, Effort::Full, diagnostics)
}

fn subject(
    file: &Path,
    function: &str,
    beside: Option<&Path>,
    setup: &SetupOptions,
    effort: Effort,
    diagnostics: &mut Diagnostics,
) -> Result<Subject, Stop> {
    let mut file = JibFile::load(file, diagnostics)?;
    if let Some(path) = beside {
        file = file.with(path, diagnostics)?;
    }
    let (mut model, _) = file.into_model(diagnostics)?;
    let setup = jib::setup(setup, |setup| Ok(setup.remove_unknown(&model)), diagnostics)?;
    // What the set-up prints is no result.
    model.world().redirect(std::io::stderr(), std::io::stderr());
    Ok(Subject::new(model, &setup, function, effort)?)
}

/// The inputs of a command, with their device, progress bar and signals.
struct Job<'a> {
    search: &'a Search,
    bits: u32,
    device: DeviceRef,
    interrupted: Arc<AtomicBool>,
    diagnostics: &'a Diagnostics,
}

impl<'a> Job<'a> {
    fn new(
        search: &'a Search,
        lowered: &Lowered,
        diagnostics: &'a Diagnostics,
    ) -> Result<Self, Stop> {
        warn_of_omissions(lowered, diagnostics);
        let bits = lowered.input_bits;
        let count = u64::try_from(search.inputs().count(bits)?).unwrap_or(u64::MAX);
        let request = DeviceRequest {
            kind: search.device.into(),
            cache_folder: devices::cache_folder(),
            ..Default::default()
        };
        let device = request.open_for_sweep(count)?;
        let interrupted = Arc::<AtomicBool>::default();
        for &signal in TERM_SIGNALS {
            // The second does not wait for a launch to end.
            register_conditional_shutdown(signal, 1, interrupted.clone()).map_err(Stop::because)?;
            register(signal, interrupted.clone()).map_err(Stop::because)?;
        }
        diagnostics.expect_inputs(count);
        Ok(Self { search, bits, device, interrupted, diagnostics })
    }

    fn run<T>(
        &self,
        work: impl FnOnce(&DeviceRef, &Options<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let options = Options {
            inputs: self.search.inputs(),
            time_limit: self.search.time_limit(),
            interrupted: Some(&self.interrupted),
            progress: Some(&|count| self.diagnostics.advance_inputs(count)),
        };
        let result = work(&self.device, &options);
        self.diagnostics.clear_progress();
        result
    }

    fn end(&self) -> BigUint {
        self.search.inputs().end.unwrap_or(BigUint::from(1u8) << self.bits)
    }

    fn heading(&self) -> Heading<'_> {
        let Search { format, ref pattern, .. } = *self.search;
        Heading { format, bits: self.bits, pattern: pattern.as_ref(), device: self.device.name() }
    }
}

//! Loading what is to be debugged, and running it as `jibe run` does.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jibe_interp::{Engine, Error, Model, Setup, Value};
use jibe_ir::{Context, ModuleId, Parsed};
use jibe_machine::{
    Ending, ExitCode, Limits, Machine, Outcome, Platform, Program, RiscV, RiscVOptions,
};
use serde_derive::Deserialize;
use serde_json::{Map, Value as Json};

use crate::source_map::{JibText, Search, SourceMap};
use crate::{Files, Text};

/// The arguments of `launch`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Launch {
    program: PathBuf,
    #[serde(alias = "fn")]
    function: Option<String>,
    #[serde(default, alias = "arguments")]
    args: Vec<Json>,
    elf: Option<PathBuf>,
    max_steps: Option<u64>,
    #[serde(default)]
    init: Vec<String>,
    #[serde(default)]
    set: Map<String, Json>,
    #[serde(default)]
    stub: Map<String, Json>,
    config: Option<PathBuf>,
    #[serde(default)]
    cwd: PathBuf,
    #[serde(default)]
    source_map: Map<String, Json>,
    #[serde(default)]
    pub(crate) stop_on_entry: bool,
    #[serde(default)]
    pub(crate) show_jib: bool,
    #[serde(default)]
    pub(crate) no_debug: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LaunchError {
    #[error("{}: {message}", path.display())]
    File { path: PathBuf, message: String },
    #[error("{}:{line}:{column}: {message}", path.display())]
    Syntax { path: PathBuf, line: u32, column: u32, message: String },
    #[error("a launch has a `function` or an `elf`, and not both")]
    TwoJobs,
    #[error(transparent)]
    Model(#[from] Error),
}

/// A model that has not started, and what to do with it.
pub(crate) struct Debuggee {
    pub(crate) model: Model,
    setup: Setup,
    job: Job,
}

enum Job {
    Main,
    Call(String, Vec<Value>),
    Guest { platform: Box<RiscV>, program: Program, max_steps: Option<u64> },
}

pub(crate) struct Loaded {
    pub(crate) debuggee: Debuggee,
    pub(crate) map: SourceMap,
    pub(crate) warnings: Vec<String>,
}

/// How a run ended.
pub(crate) enum End {
    Done,
    /// The function's result.
    Result(String),
    Failed(String),
}

impl Launch {
    pub(crate) fn load(&self, files: &Arc<dyn Files>) -> Result<Loaded, LaunchError> {
        let (path, mut cx) = (self.resolve(&self.program), Context::default());
        let text = files.jib(&path).map_err(in_file(&path))?;
        let Parsed { module, offsets, .. } = jibe_ir::parse(&mut cx, &text).map_err(|error| {
            let text = Text::new(&*text);
            let position = text.position(error.span.start);
            let (line, column) = (position.line, text.units_before(position) + 1);
            LaunchError::Syntax { path: path.clone(), line, column, message: error.message }
        })?;
        let (model, job) = match (&self.elf, &self.function) {
            (Some(_), Some(_)) => return Err(LaunchError::TwoJobs),
            (Some(elf), None) => self.guest(cx, module, &self.resolve(elf), &**files)?,
            (None, _) => self.call(Model::new(cx, module).map_err(in_file(&path))?)?,
        };
        let (setup, warnings) = self.setup(&model, &**files)?;
        let remap =
            |(from, to): (&String, &Json)| (from.clone(), self.resolve(notation(to).as_ref()));
        let search = Search {
            files: files.clone(),
            folders: vec![self.resolve(".".as_ref())],
            remappings: self.source_map.iter().map(remap).collect(),
        };
        let map = SourceMap::new(&model, JibText { path, text, offsets: &offsets }, search);
        Ok(Loaded { debuggee: Debuggee { model, setup, job }, map, warnings })
    }

    fn call(&self, model: Model) -> Result<(Model, Job), LaunchError> {
        let function = self.function.as_deref().unwrap_or("main");
        let arguments =
            model.parse_arguments(function, &Vec::from_iter(self.args.iter().map(notation)))?;
        model.arguments_for(model.find_function(function)?, &arguments)?;
        let is_plain = self.function.is_none() && arguments.is_empty();
        Ok((model, if is_plain { Job::Main } else { Job::Call(function.to_owned(), arguments) }))
    }

    fn guest(
        &self,
        mut cx: Context,
        module: ModuleId,
        elf: &Path,
        files: &dyn Files,
    ) -> Result<(Model, Job), LaunchError> {
        let path = self.resolve(&self.program);
        let program =
            Program::parse(&files.bytes(elf).map_err(in_file(elf))?).map_err(in_file(elf))?;
        jibe_ir::verify(&cx, module).map_err(in_file(&path))?;
        let platform =
            RiscV::find(&cx, module, &program, RiscVOptions::default()).map_err(|error| {
                let culprit =
                    if matches!(error, jibe_machine::Error::Program(_)) { elf } else { &path };
                in_file(culprit)(error)
            })?;
        let module = platform.needs().adapt(&mut cx, module)?;
        let job = Job::Guest { platform: platform.into(), program, max_steps: self.max_steps };
        Ok((Model::new(cx, module)?, job))
    }

    /// What the launch gives comes after what the file does, and so wins.
    fn setup(&self, model: &Model, files: &dyn Files) -> Result<(Setup, Vec<String>), LaunchError> {
        let path = self.config.as_ref().map(|path| self.resolve(path));
        let read = path.map(|path| files.setup(&path).map_err(in_file(&path)));
        let mut setup = read.transpose()?.unwrap_or_default();
        let ignored =
            |name| format!("the model has no {name:?}, so the configuration's is ignored");
        let warnings = setup.remove_unknown(model).into_iter().map(ignored).collect();
        let pair = |(name, value): (&String, &Json)| (name.clone(), notation(value));
        setup.stubs.extend(self.stub.iter().map(pair));
        setup.settings.extend(self.set.iter().map(pair));
        Ok((Setup { calls: self.init.clone(), ..setup }, warnings))
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let path = self.cwd.join(path);
        std::path::absolute(&path).unwrap_or(path)
    }
}

impl Debuggee {
    /// `begin` is called between the set-up and the program.
    pub(crate) fn run(self, begin: impl FnOnce()) -> End {
        let Self { mut model, setup, job } = self;
        let (function, arguments) = match &job {
            Job::Main => ("main", &[][..]),
            Job::Call(function, arguments) => (&**function, &arguments[..]),
            Job::Guest { platform, program, max_steps } => {
                let machine = Machine::boot(Box::new(model), &**platform, program, &setup)
                    .inspect(|_| begin());
                let outcome = machine
                    .and_then(|mut it| it.run(Limits { steps: *max_steps, interrupted: None }));
                return outcome.map_or_else(|error| End::Failed(error.to_string()), end_of_guest);
            }
        };
        let result = setup
            .apply(&mut model)
            .inspect(|()| begin())
            .and_then(|()| model.call(function, arguments));
        match (result, model.signature(function)) {
            (Ok(_), _) if matches!(job, Job::Main) => End::Done,
            (Ok(value), Ok(signature)) => {
                End::Result(model.show(&value, model.context()[signature.result]))
            }
            (Err(Error::Trap(trap)), _) if trap.is_explicit_exit() => End::Done,
            (Err(error), _) | (_, Err(error)) => End::Failed(error.to_string()),
        }
    }
}

fn end_of_guest(Outcome { ending, steps, pc }: Outcome) -> End {
    match ending {
        Ending::Exited(ExitCode::SUCCESS) => End::Done,
        Ending::Exited(ExitCode(code)) => {
            End::Failed(format!("the program's exit code is {code}, after {steps} steps"))
        }
        Ending::StepLimit | Ending::Interrupted => {
            End::Failed(format!("the step limit was reached at PC {pc}"))
        }
    }
}

/// A string holds a value as the command line takes it. JSON's own numbers and arrays are such text.
fn notation(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> LaunchError {
    move |error| LaunchError::File { path: path.to_owned(), message: error.to_string() }
}

//! Choosing the engine for a model.
//!
//! Nobody knows beforehand how long a program runs. So it gets a short trial on the interpreter,
//! with its output held back. If it has not ended by then, it starts again, optimised and as machine
//! code, where the same steps take far less time. A model has no input, so nobody can tell.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

#[cfg(feature = "cpu")]
use jibe_backend_cpu::Compiler;
use jibe_interp::{Engine, Model, Origins, Setup, split_call};
use jibe_ir::{Channel, Context, ModuleId};
use jibe_machine::Needs;
use jibe_passes::{Globals, InterfaceNames, Optimiser, pipeline, sail};

use crate::held::Held;
use crate::{DeviceKind, Streams};

/// A trial lasts a small part of the time that it takes to optimise and compile the module.
const TRIAL_TIME: Duration = Duration::from_millis(1);
const TRIAL_TIME_PER_INSTRUCTION: Duration = Duration::from_nanos(500);

/// How to run a model. The output, the results and the errors are the same for every choice.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Runner {
    /// Vulkan runs only kernels.
    pub device: DeviceKind,
    /// When to run `-O` first.
    pub optimise: Optimise,
}

/// When to optimise a model.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Optimise {
    /// If the program outlasts its trial, and always on [`DeviceKind::Cpu`], which has none.
    #[default]
    Auto,
    /// Before the first step.
    Always,
    /// Not at all.
    Never,
}

/// Why a run has no result.
#[derive(Debug, thiserror::Error)]
pub enum RunError<E> {
    /// The job failed.
    #[error(transparent)]
    Job(E),
    /// The device is missing, or runs no models.
    #[error("{0}")]
    Device(String),
    /// A pass failed.
    #[error("cannot optimise the model: {0}")]
    Optimiser(String),
    /// What was printed could not be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Runner {
    /// Does a job on a model that has not started, and to which `host` is all that the job does. It
    /// may be cut short and begun again on a new engine, so it must leave no other trace.
    pub fn run<T, E: From<jibe_interp::Error>>(
        self,
        mut model: Model,
        host: &InterfaceNames,
        streams: Streams,
        job: impl Fn(Box<dyn Engine>) -> Result<T, E>,
    ) -> Result<T, RunError<E>> {
        let renewed =
            |cx, module| Model::new(cx, module).map_err(|error| RunError::Job(error.into()));
        let (module, _, cx) = model.module();
        if self.has_trial() {
            let (spare, held) = (cx.clone(), Held::new());
            let size = cx.all_instructions(module).count().try_into().unwrap_or(u32::MAX);
            let deadline =
                Arc::new(Instant::now() + TRIAL_TIME + TRIAL_TIME_PER_INSTRUCTION * size);
            model.set_deadline(&deadline);
            model
                .world()
                .redirect(held.for_channel(Channel::Stdout), held.for_channel(Channel::Stderr));
            let result = job(Box::new(model));
            if result.is_ok() || Instant::now() <= *deadline {
                held.release(streams)?;
                return result.map_err(RunError::Job);
            }
            model = renewed(spare, module)?;
        }
        if self.optimise != Optimise::Never {
            let mut cx = std::mem::take(model.module().2);
            let (module, origins) =
                optimised(&mut cx, module, host).map_err(RunError::Optimiser)?;
            model = renewed(cx, module)?.with_origins(origins);
        }
        model.world().redirect(streams.stdout, streams.stderr);
        job(self.engine(model).map_err(RunError::Device)?).map_err(RunError::Job)
    }

    /// Sets a model up, calls a function, and shows its result. The arguments are as
    /// [`Model::parse`] reads them.
    pub fn call(
        self,
        model: Model,
        setup: &Setup,
        (function, arguments): (&str, &[String]),
        streams: Streams,
    ) -> Result<String, RunError<jibe_interp::Error>> {
        model.parse_arguments(function, arguments).map_err(RunError::Job)?;
        let needs = Needs { roots: vec![function.to_owned()], ..Needs::default() };
        let host = interface(&needs, setup, arguments);
        let (result, flushed) = self.run(model, &host, streams, |mut engine| {
            let arguments = engine.model().parse_arguments(function, arguments)?;
            let ty = engine.model().signature(function)?.result;
            let set_up = engine.begin_setup(setup).and_then(|()| engine.finish_setup(setup));
            let result = set_up.and_then(|()| engine.call(function, &arguments));
            let flushed = engine.state().stream(Channel::Stdout).flush();
            Ok((engine.model().show(&result?, engine.model().context()[ty]), flushed))
        })?;
        Ok(flushed.map(|()| result)?)
    }

    fn has_trial(self) -> bool {
        self.optimise == Optimise::Auto
            && matches!(self.device, DeviceKind::Auto | DeviceKind::Interp)
    }

    fn engine(self, model: Model) -> Result<Box<dyn Engine>, String> {
        match self.device {
            DeviceKind::Vulkan => {
                Err("Vulkan runs only kernels; a model runs on `cpu` or `interp`".to_owned())
            }
            #[cfg(feature = "cpu")]
            DeviceKind::Cpu => {
                Ok(Box::new(Compiler::new().map_err(|why| why.to_string())?.take_over(model)))
            }
            #[cfg(feature = "cpu")]
            DeviceKind::Auto
                if self.optimise != Optimise::Never
                    && let Ok(compiler) = Compiler::new() =>
            {
                Ok(Box::new(compiler.take_over(model)))
            }
            #[cfg(not(feature = "cpu"))]
            DeviceKind::Cpu => Err("Jibe was built without its `cpu` feature".to_owned()),
            DeviceKind::Auto | DeviceKind::Interp => Ok(Box::new(model)),
        }
    }
}

/// All that a host with these needs and this set-up does, if it also passes these values.
pub(crate) fn interface(needs: &Needs, setup: &Setup, values: &[String]) -> InterfaceNames {
    let Setup { stubs, calls, settings } = needs.setup_from(setup);
    let texts = stubs.iter().chain(&settings).map(|(_, value)| value).chain(&calls).chain(values);
    // A value such as `&PC` may name any register.
    let fixed =
        if texts.into_iter().any(|text| text.contains('&')) { Globals::Lets } else { Globals::All };
    let called = calls.iter().map(|call| split_call(call).0.to_owned());
    let set = settings.iter().filter_map(|(path, _)| path.split('.').next()).map(str::to_owned);
    let implemented = needs.implemented.iter().map(|it| it.function.clone());
    let touches = needs.implemented.iter().map(|it| (it.function.clone(), it.touches.clone()));
    let stubbed = stubs.into_iter().map(|(name, _)| name);
    InterfaceNames {
        roots: needs.roots.iter().cloned().chain(called).collect(),
        overridden: implemented.chain(stubbed.clone()).collect(),
        left_alone: Vec::new(),
        all_left_alone: Some(fixed),
        exceptions: needs.registers.iter().cloned().chain(set).collect(),
        touches: touches.chain(stubbed.map(|name| (name, Vec::new()))).collect(),
    }
}

fn optimised(
    cx: &mut Context,
    module: ModuleId,
    host: &InterfaceNames,
) -> Result<(ModuleId, Origins), String> {
    let interface = host.resolve(cx, module);
    let explicit = sail::fix_exception(cx, module);
    let (marked, origins) = Origins::mark(cx, explicit);
    // The job will meet the name that is wrong, and say so as it does on any engine.
    let Ok(interface) = interface else { return Ok((marked, origins)) };
    let result = pipeline(Optimiser::new(&interface).passes(), false).run(cx, marked);
    Ok((result.map_err(|error| error.to_string())?.0, origins))
}

//! A kernel on its way from a closure to a launch.

use std::sync::{Arc, OnceLock};

use jibe_ir::{Builder, Context, Ctyp, InstrKind, ModuleId};
use jibe_visit::Ir;

use crate::{Argument, DeviceRef, Parameter, Program, Result, Source, trace};

/// A function that each invocation of a launch runs. It is built and compiled on first use.
///
/// Its invocations come in whole workgroups of the device's size. See [`crate::Map`] for the
/// common case of one invocation for each item.
pub struct Kernel<P> {
    device: DeviceRef,
    name: String,
    body: Box<dyn Fn(P) + Send + Sync>,
    beside: Option<(Arc<Context>, ModuleId)>,
    program: OnceLock<Result<Arc<dyn Program>>>,
}

impl<P: Parameter> Kernel<P> {
    /// A kernel whose code is what `body` does to its parameters.
    pub fn new(device: &DeviceRef, name: &str, body: impl Fn(P) + Send + Sync + 'static) -> Self {
        let (device, name) = (device.clone(), name.to_owned());
        Self { device, name, body: Box::new(body), beside: None, program: OnceLock::new() }
    }

    /// The same kernel in a module of Jib, whose functions it may [call](crate::call_on_words).
    pub fn beside(self, cx: Arc<Context>, module: ModuleId) -> Self {
        Self { beside: Some((cx, module)), ..self }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &DeviceRef {
        &self.device
    }

    /// The kernel as Jib, before any pass.
    pub fn source(&self) -> Source {
        let beside = self.beside.as_ref();
        let builder =
            beside.map(|(cx, module)| Builder::extending(Context::clone(cx), Some(*module)));
        let (cx, module, entry) = trace::trace_with(builder.unwrap_or_default(), || {
            let mut parameters = Vec::new();
            let declared = P::declare(&mut parameters);
            let body = trace::body(|| {
                (self.body)(declared);
                trace::build(|b| {
                    let unit = b.unit();
                    b.push(InstrKind::Return(unit));
                });
            });
            trace::build(|b| {
                let unit = b.add(Ctyp::Unit);
                b.define_function(&self.name, &parameters, unit, body)
            })
        });
        Source { cx, module, entry, group_size: self.device.shape().group_size }
    }

    /// Runs `groups` workgroups.
    pub fn launch(&self, groups: u32, arguments: P::Argument<'_>) -> Result<()> {
        let mut bound = Vec::new();
        P::bind(&arguments, &mut bound)?;
        self.launch_bound(groups, &bound)
    }

    pub(crate) fn launch_bound(&self, groups: u32, arguments: &[Argument]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let program = self.program.get_or_init(|| self.device.compile(self.source()));
        program.clone()?.launch(groups, arguments)
    }
}

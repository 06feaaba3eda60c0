//! The interpreter as a device: slow, but it takes any shape and notices what hardware forgives.

mod launch;
mod memory;
mod view;

use std::sync::Arc;

use jibe_ir::{Binding, Declarations, verify, verify_uniformity};
use jibe_kernel::{Argument, Contents, Device, DeviceRef, Memory, Program, Result, Shape, Source};

use self::memory::{Cells, HostMemory};
use crate::code::{Code, RoutineId};
use crate::lower::lower;

/// The reference device. It runs kernels as they were built, with no pass in between, and fails a
/// launch on a data race or a read of undefined memory.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter {
    /// What it tells compositions; [`Shape::GPU`] tests a GPU's kernels without a GPU.
    pub shape: Shape,
    /// The invocations in a subgroup.
    pub subgroup_size: u32,
    /// Decides the order of workgroups, and of invocations between barriers.
    pub seed: u64,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { shape: Shape::CPU, subgroup_size: 1, seed: 0 }
    }
}

impl Interpreter {
    /// A shared handle to it.
    pub fn into_device(self) -> DeviceRef {
        Arc::new(self)
    }
}

impl Device for Interpreter {
    fn name(&self) -> &str {
        "the reference interpreter"
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn compile(&self, source: Source) -> Result<Arc<dyn Program>> {
        verify(&source.cx, source.module)?;
        let declarations = Declarations::of(&source.cx, source.module);
        let (function, parameters) = source.entry_point(&declarations)?;
        verify_uniformity(&source.cx, function)?;
        let code = lower(&source.cx, &declarations)?;
        let entry = RoutineId(declarations.functions.get_index_of(&source.entry).unwrap_or(0));
        Ok(Arc::new(Lowered { interpreter: *self, source, declarations, parameters, code, entry }))
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(HostMemory(Cells::new(size, contents).into())))
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

struct Lowered {
    interpreter: Interpreter,
    source: Source,
    declarations: Declarations,
    parameters: Vec<Binding>,
    code: Code,
    entry: RoutineId,
}

impl Program for Lowered {
    fn launch(&self, groups: u32, arguments: &[Argument]) -> Result<()> {
        launch::run(self, groups, arguments)
    }
}

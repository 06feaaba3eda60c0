//! The interpreter as a device: slow, but it takes any shape and notices what hardware forgives.

mod launch;
mod memory;
mod view;

use std::sync::Arc;

use jibe_ir::{Binding, CdefKind, Declarations, verify, verify_uniformity};
use jibe_kernel::{
    Argument, Contents, Device, DeviceRef, Error, Memory, Program, Result, Shape, Source,
};

use self::memory::{Cells, HostMemory};
use crate::code::{Code, RoutineId};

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
        verify_uniformity(&source.cx, source.module, source.entry)?;
        let (_, parameters) = source.entry_point(&Declarations::of(&source.cx, source.module))?;
        let (name, Source { cx, module, entry, group_size }) = (source.name().to_owned(), source);
        let code = Code::new(cx, module);
        let is_entry =
            |&(_, kind): &_| matches!(kind, CdefKind::Fundef(function) if function.name == entry);
        let (entry, _) =
            code.definitions().find(is_entry).ok_or(Error::Arguments("the kernel has no body"))?;
        Ok(Arc::new(Lowered { interpreter: *self, name, group_size, parameters, code, entry }))
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(HostMemory(Cells::new(size, contents)?.into())))
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

struct Lowered {
    interpreter: Interpreter,
    name: String,
    group_size: u32,
    parameters: Vec<Binding>,
    code: Code,
    entry: RoutineId,
}

impl Program for Lowered {
    fn launch(&self, groups: u32, arguments: &[Argument]) -> Result<()> {
        launch::run(self, groups, arguments)
    }
}

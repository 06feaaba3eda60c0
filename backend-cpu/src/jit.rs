//! From Cranelift's IR to code that this process can call.

use std::mem::ManuallyDrop;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, ir};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, ModuleError, default_libcall_names};

/// Why there is no machine code.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum JitError {
    /// Cranelift has no back end for this processor.
    #[error("Cranelift cannot compile for this processor: {0}")]
    Processor(String),
    /// A function is past one of Cranelift's limits, or the system gives no executable memory.
    #[error("cannot make machine code: {0}")]
    Code(String),
    /// The system gives no address space for the stack of a model.
    #[error("cannot reserve a stack for compiled code: {0}")]
    Stack(std::io::ErrorKind),
}

impl From<ModuleError> for JitError {
    fn from(error: ModuleError) -> Self {
        Self::Code(format!("{error:?}"))
    }
}

/// The owner of some machine code, which is freed with it.
pub(crate) struct Jit {
    module: ManuallyDrop<JITModule>,
    context: Context,
    defined: usize,
}

impl Jit {
    /// For this processor, with all the instructions that it has.
    pub(crate) fn new() -> Result<Self, JitError> {
        let refused = |why: &dyn ToString| JitError::Processor(why.to_string());
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "speed"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("enable_multi_ret_implicit_sret", "true"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            // Tail calls need it.
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).map_err(|why| refused(&why))?;
        }
        let isa = cranelift_native::builder().map_err(|why| refused(&why))?;
        let isa = isa.finish(settings::Flags::new(flags)).map_err(|why| refused(&why))?;
        let module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        Ok(Self { module: ManuallyDrop::new(module), context: Context::new(), defined: 0 })
    }

    pub(crate) fn isa(&self) -> &dyn TargetIsa {
        self.module.isa()
    }

    /// The bytes of stack that the function defined last takes.
    pub(crate) fn frame_bytes(&self) -> u32 {
        let layout = self.context.compiled_code().and_then(|code| code.buffer.frame_layout());
        layout.map_or(0, |layout| layout.frame_to_fp_offset)
    }

    /// The address of a function's code. The name is for `perf`.
    pub(crate) fn define(&mut self, name: &str, function: ir::Function) -> Result<usize, JitError> {
        self.defined += 1;
        let name = format!("{name}#{}", self.defined);
        let id = self.module.declare_function(&name, Linkage::Local, &function.signature)?;
        self.context.clear();
        self.context.func = function;
        self.module.define_function(id, &mut self.context)?;
        self.module.finalize_definitions()?;
        Ok(self.module.get_finalized_function(id).expose_provenance())
    }
}

impl Drop for Jit {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        // SAFETY: whoever calls an address keeps its `Jit` for the length of the call, and the
        // module is not used again.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}

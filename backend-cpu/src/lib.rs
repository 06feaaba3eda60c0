//! Jib as machine code, through Cranelift.

mod device;
mod jit;
mod model;
mod select;

pub use self::device::Processor;
pub use self::jit::JitError;
pub use self::model::{CompiledModel, Compiler};

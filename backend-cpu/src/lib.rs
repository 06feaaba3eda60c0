//! Jib as machine code, through Cranelift.

mod jit;
mod select;

pub use self::jit::JitError;

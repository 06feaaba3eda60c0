//! What Jib means: its values, its operators, and an interpreter, which is also the reference
//! [`Device`](jibe_kernel::Device).

mod code;
mod device;
mod lower;
mod machine;
mod ops;
mod value;
mod whole;

pub use device::Interpreter;
pub use ops::apply;
pub use value::Value;

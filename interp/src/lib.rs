//! What Jib means: its values, operators and externs, and an interpreter, which is also the
//! reference [`Device`](jibe_kernel::Device).
//!
//! ```
//! use jibe_interp::{Engine, Model, Value};
//! use jibe_ir::{Context, parse};
//!
//! let text = r#"jib 1
//!     register count: %i
//!     val step_size: (%unit) -> %i = "step_size"
//!     val tick: () -> %i
//!     fn tick() {
//!       var step: %i;
//!       step = step_size(());
//!       count = count + step;
//!       return count;
//!     }"#;
//! let mut cx = Context::default();
//! let module = parse(&mut cx, text)?.module;
//!
//! let mut model = Model::new(cx, module)?;
//! model.define("step_size", |_, _| Ok(Value::Int(4)))?;
//! model.start()?;
//! model.set_register("count", Value::Int(10))?;
//! assert_eq!(model.call("tick", &[])?, Value::Int(14));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assumptions;
mod code;
mod collections;
mod compiler;
mod convert;
mod deadline;
mod defaults;
mod device;
mod engine;
mod error;
mod externs;
mod lower;
mod machine;
mod model;
mod notation;
mod observe;
mod ops;
mod origins;
mod refusal;
mod setup;
mod slots;
mod value;
mod whole;
mod world;

pub use assumptions::Assumptions;
pub use code::RoutineId;
pub use collections::{List, Parts};
pub use compiler::Meaning;
pub use convert::Conversion;
pub use device::Interpreter;
pub use engine::{Engine, Entry, HostFunction, State};
pub use error::{Error, Frame, Trap};
pub use externs::{Library, Reach};
pub use jibe_kernel::Failure;
pub use machine::{MAX_CALL_DEPTH, calls_too_deep, wrong_constructor};
pub use model::{Model, START_UP_FUNCTION};
pub use notation::split_call;
pub use observe::{Depth, Event, Inspector, Local, LocalId, Observer, Site};
pub use ops::apply;
pub use origins::Origins;
pub use refusal::Refusal;
pub use setup::Setup;
pub use value::{Real, Value};
pub use world::{PAGE_BYTES, Part, Register, World};

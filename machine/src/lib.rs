//! An ISA model as a computer. A [`Platform`] says what it [`Needs`] of the model, and a
//! [`Machine`] then runs a [`Program`] on any [`Engine`](jibe_interp::Engine).
//!
//! ```no_run
//! use jibe_interp::{Model, Setup};
//! use jibe_machine::{Limits, Machine, Platform, Program, RiscV};
//!
//! let mut cx = jibe_ir::Context::default();
//! let module = jibe_ir::parse(&mut cx, &std::fs::read_to_string("riscv64.ir")?)?.module;
//! let program = Program::parse(&std::fs::read("program.elf")?)?;
//!
//! let platform = RiscV::find(&cx, module, &program, Default::default())?;
//! let module = platform.needs().adapt(&mut cx, module)?;
//! let engine = Box::new(Model::new(cx, module)?);
//! let mut machine = Machine::boot(engine, &platform, &program, &Setup::default())?;
//! println!("{:?}", machine.run(Limits::default())?.ending);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod machine;
mod needs;
mod platform;
mod program;
mod riscv;
mod softfloat;

pub use object::{Endianness, elf};

pub use self::error::Error;
pub use self::machine::{Ending, Limits, Machine, Outcome};
pub use self::needs::{Constant, Implemented, Needs};
pub use self::platform::{Address, ExitCode, Platform, Processor};
pub use self::program::{Program, ProgramError, Segment, Target};
pub use self::riscv::{RiscV, RiscVOptions, TestSignature};

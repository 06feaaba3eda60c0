//! Kernels: Jib functions that run once for each invocation of a launch, on any [`Device`].
//!
//! A kernel is written as a Rust closure over [`Val`]s. The closure runs once, when the kernel is
//! first launched, and each operation on a `Val` appends an instruction to the kernel's Jib. So
//! Rust's own control flow and generics act at build time, and [`when`] or [`repeat`] at run time.
//!
//! ```
//! use jibe_kernel::{Buffer, In, Map, Out, Scan};
//!
//! let device = jibe_interp::Interpreter::default().into_device();
//! let squares = Map::new(&device, "square", |i, (input, output): (In<u32>, Out<u32>)| {
//!     let x = input.load(i);
//!     output.store(i, x * x);
//! });
//!
//! let input = Buffer::from_slice(&device, &[1, 2, 3])?;
//! let mut output = Buffer::zeroed(&device, 3)?;
//! squares.run(3, (&input, &mut output))?;
//! assert_eq!(Scan::sum(&device).run(&output)?.to_vec()?, [0, 1, 5, 14]);
//! # Ok::<(), jibe_kernel::Error>(())
//! ```

mod buffer;
mod compose;
mod data;
mod device;
mod error;
mod extent;
mod kernel;
mod layout;
mod layouts;
mod lend;
mod parameter;
mod trace;

pub use buffer::Buffer;
pub use compose::{Compact, Compacted, Map, PackedBytes, Scan, Sink, Sort};
pub use data::{Aggregate, Choice, Data, Number, Plain, Word};
pub use device::{
    Argument, Contents, Device, DeviceRef, MaskWidth, Memory, Program, Shape, Source,
};
pub use error::{Error, Failure, Result};
pub use extent::Extent;
pub use jibe_ir::{Binding, ByteSet};
pub use jibe_kernel_derive::Lend;
pub use kernel::Kernel;
pub use layout::{Layout, Leaf, Scalar};
pub use layouts::Layouts;
pub use lend::{
    Access, Bits, Elements, Fields, HeapWriter, Invalid, IrType, JibKernel, Lend, Loan, LoanMut,
    Mismatch, Mut, Pairing, Place, Proxy, ReadOnly, Ref, Resident, Returned, Variants, Writable,
};
pub use parameter::{In, Out, Parameter};
pub use trace::*;

/// What the derive expands to.
#[doc(hidden)]
pub mod __private {
    pub use jibe_ir::CtypId;

    pub use crate::lend::{decode_by, place_at, put, replace, restore_by, restored_by};
    pub use crate::trace::types::{Case, record_type, union_type};
    pub use crate::trace::words::{Words, join, part};
}

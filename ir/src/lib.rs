//! Jib, the IR of the Sail language, with structured loops and the primitives that kernels need.
//!
//! Nodes are small, `Copy` and immutable, and live in a [`Context`]. A pass is a [`Visitor`]:
//!
//! ```
//! use jibe_ir::{Action, Builder, Context, Ctyp, CtypId, Op, Visitor};
//! use jibe_visit::{Action::*, Ir};
//!
//! struct NarrowInts;
//!
//! impl Visitor for NarrowInts {
//!     fn ctyp(&mut self, cx: &mut Context, ty: CtypId) -> Action<Self, CtypId> {
//!         match cx[ty] {
//!             Ctyp::Lint => ChangeTo(cx.add(Ctyp::Fint(64))),
//!             _ => DoChildren,
//!         }
//!     }
//! }
//!
//! let mut b = Builder::default();
//! let int = b.add(Ctyp::Lint);
//! b.function("double", [("x", int)], int, |b, [x]| b.op(Op::Iadd, [x, x]));
//! let (mut cx, module) = b.finish();
//!
//! let narrowed = cx.visit(&mut NarrowInts, module);
//! assert_eq!(
//!     cx.display(narrowed).to_string(),
//!     "jib 1\n\nval double: (%i64) -> %i64\n\nfn double(x) {\n  return x + x;\n}\n",
//! );
//! ```

mod builder;
mod builtin;
mod cdef;
mod context;
mod ctyp;
mod cval;
mod declarations;
mod flatten;
mod instr;
mod location;
mod name;
mod op;
mod parse;
mod primitive;
mod print;
#[cfg(feature = "random")]
pub mod random;
mod statements;
mod typing;
mod verify;
mod write;
pub mod zencode;

pub use builder::Builder;
pub use builtin::Builtin;
pub use cdef::{
    Annotation, Binding, Cdef, CdefId, CdefKind, Function, ModuleId, Signature, TypeDef,
};
pub use context::{Action, Context, Visitor};
pub use ctyp::{Ctyp, CtypId};
pub use cval::{Clexp, ClexpId, Cval, CvalId, Literal, Number, NumberId};
pub use declarations::Declarations;
pub use flatten::{Condition, Flat, FlatBody};
pub use instr::{BodyId, Call, Callee, Case, Destination, Init, Instr, InstrId, InstrKind, Label};
pub use location::{Location, LocationId, Position};
pub use name::{Channel, Ident, IdentId, Name, NameId, NameKind, Text, TextId};
pub use op::Op;
pub use parse::{Form, MAX_NESTING, Offsets, Parsed, SyntaxError, parse, parse_beside, unescape};
pub use primitive::{Atomic, ByteSet, Primitive};
pub use print::{MAX_INDENT_DEPTH, Printable, Printed, READABLE_VERSION, spell_bits};
pub use statements::{Statement, Statements};
pub use typing::TypeError;
pub use verify::{Nearest, Problem, Violation, Violations, check, verify, verify_uniformity};
pub use write::{Unspellable, write_sail};

//! The flat form that the interpreter runs: no nesting, and numbers in place of names.

use jibe_ir::{ByteSet, LocationId, Op, Primitive};
use jibe_kernel::Failure;
use smallvec::SmallVec;

use crate::Value;

/// A lowered module.
pub(crate) struct Code {
    pub(crate) routines: Vec<Routine>,
    pub(crate) constants: Vec<Value>,
}

/// The position of a [`Routine`] in its [`Code`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct RoutineId(pub(crate) usize);

/// A lowered function. Its parameters are its first slots.
pub(crate) struct Routine {
    pub(crate) steps: Vec<Step>,
    /// Of each step.
    pub(crate) locations: Vec<Option<LocationId>>,
    pub(crate) slot_count: usize,
}

/// The position of a local or a temporary in its frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Slot(pub(crate) u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Operand {
    Slot(Slot),
    /// An index into [`Code::constants`].
    Constant(u32),
}

pub(crate) type Operands = SmallVec<[Operand; 3]>;

/// A jump target: an index into [`Routine::steps`].
pub(crate) type Target = usize;

#[derive(Debug)]
pub(crate) enum Step {
    Copy(Slot, Operand),
    Apply(Slot, Op, Operands),
    /// Builds a tuple, a vector or a struct.
    Join(Slot, Operands),
    Part(Slot, Operand, usize),
    /// Replaces the part of a slot at the end of a path of indices.
    SetPart(Slot, Box<[usize]>, Operand),
    Goto(Target),
    JumpIf(Operand, bool, Target),
    Call(Slot, RoutineId, Operands),
    /// Suspends the machine, for its host to answer.
    Request(Box<Request>),
    Return(Operand),
    Fail(Box<Failure>),
}

/// A call of a primitive.
#[derive(Debug)]
pub(crate) struct Request {
    pub(crate) primitive: Primitive,
    pub(crate) arguments: Operands,
    pub(crate) result: Slot,
    /// The type of the elements of the buffer that it makes, for workgroup memory.
    pub(crate) element: Option<jibe_ir::CtypId>,
    /// For a classification.
    pub(crate) sets: Vec<ByteSet>,
}

//! The flat form that the interpreter runs: no nesting, and numbers in place of names.

use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use jibe_ir::*;
use jibe_kernel::Failure;
use jibe_visit::Ir;
use smallvec::SmallVec;

use crate::convert::Conversion;
use crate::externs::Native;
use crate::observe::Outline;
use crate::{Origins, Register, Value, lower};

/// A verified module. Each body is lowered when it first runs, so a short run starts at once.
pub(crate) struct Code {
    pub(crate) cx: Context,
    pub(crate) module: ModuleId,
    pub(crate) declarations: Declarations,
    /// A [`Register`] is an index into this. The first are the implicit ones of exceptions.
    pub(crate) globals: IndexMap<NameId, Ctyp>,
    pub(crate) has_throws: bool,
    pub(crate) origins: Option<Origins>,
    /// Whether each routine gets an [`Outline`].
    pub(crate) is_observed: bool,
    /// The externs that are called without a `val`, once for each type of result.
    undeclared: IndexSet<(IdentId, CtypId)>,
    /// For each definition of the module.
    routines: Vec<OnceLock<Result<Routine, Failure>>>,
}

impl Code {
    pub(crate) fn new(mut cx: Context, module: ModuleId) -> Self {
        let mut declarations = Declarations::of(&cx, module);
        declarations.instantiate(&mut cx, module);
        let exception = Ctyp::Variant(cx.ident("exception"), cx.list([]));
        let abstract_types: Vec<_> = (declarations.types.values())
            .filter_map(|&ty| {
                if let TypeDef::Abstract(name, ty, _) = ty {
                    Some((NameKind::Abstract(name), cx[ty]))
                } else {
                    None
                }
            })
            .collect();
        let implicit = [(NameKind::CurrentException, exception)]
            .into_iter()
            .chain(NameKind::IMPLICIT)
            .chain(abstract_types);
        let mut globals: IndexMap<_, _> = implicit.map(|(kind, ty)| (cx.name(kind), ty)).collect();
        globals.extend(declarations.globals.iter().map(|(&name, &ty)| (name, cx[ty])));
        let routines = cx[module].iter().map(|_| OnceLock::new()).collect();

        let (mut has_throws, mut undeclared) = (false, IndexSet::new());
        for instr in cx.all_instructions(module) {
            match cx[instr].kind {
                InstrKind::Throw(_) => has_throws = true,
                InstrKind::Funcall(Call { callee: Callee::Extern(result, name), .. })
                    if !declarations.signatures.contains_key(&name)
                        && Builtin::named(&cx[name].0).is_none() =>
                {
                    undeclared.insert((name, result));
                }
                _ => {}
            }
        }
        let (origins, is_observed) = (None, false);
        Self {
            cx,
            module,
            declarations,
            globals,
            has_throws,
            origins,
            is_observed,
            undeclared,
            routines,
        }
    }

    /// Has every body lowered anew, with its outline.
    pub(crate) fn keep_outlines(&mut self) {
        self.is_observed = true;
        self.routines.fill_with(OnceLock::new);
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = (RoutineId, CdefKind)> {
        self.cx[self.module]
            .iter()
            .enumerate()
            .map(|(index, &cdef)| (RoutineId(index), self.cx[cdef].kind))
    }

    pub(crate) fn definition(&self, RoutineId(index): RoutineId) -> CdefId {
        self.cx[self.module][index]
    }

    pub(crate) fn routine(&self, id: RoutineId) -> Result<&Routine, Failure> {
        let lowered = self.routines[id.0].get_or_init(|| lower::routine(self, id));
        lowered.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn register(&self, name: NameId) -> Option<Register> {
        self.globals.get_index_of(&name).map(|index| Register(index as u32))
    }

    pub(crate) fn function(&self, name: IdentId) -> Option<FunctionId> {
        self.declarations.signatures.get_index_of(&name).map(FunctionId)
    }

    /// What is called, unless it is a constructor, a built-in or a primitive.
    pub(crate) fn callee(&self, callee: Callee) -> Option<FunctionId> {
        match callee {
            Callee::Function(name) => self.function(name),
            Callee::Extern(result, name) => self.function(name).or_else(|| {
                let index = self.undeclared.get_index_of(&(name, result))?;
                Some(FunctionId(self.declarations.signatures.len() + index))
            }),
            Callee::Primitive(_) => None,
        }
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.declarations.signatures.len() + self.undeclared.len()).map(FunctionId)
    }

    /// Its name, its extern string and the type of its result.
    pub(crate) fn heading(&self, FunctionId(index): FunctionId) -> (IdentId, Option<TextId>, Ctyp) {
        let signatures = &self.declarations.signatures;
        let Some((_, val)) = signatures.get_index(index) else {
            let (name, result) = self.undeclared[index - signatures.len()];
            return (name, None, self.cx[result]);
        };
        (val.name, val.external_name, self.cx[val.result])
    }

    /// What the host calls a function: its extern string, or else its own name.
    pub(crate) fn host_name(&self, function: FunctionId) -> &str {
        let (name, external, _) = self.heading(function);
        external.map_or(&self.cx[name].0, |external| &self.cx[external].0)
    }
}

/// The position in its module of a definition that has a body.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RoutineId(usize);

/// The position of a function or an extern among the module's signatures; the undeclared
/// externs follow them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct FunctionId(pub(crate) usize);

/// A lowered body. A function's parameters are its first slots.
pub(crate) struct Routine {
    pub(crate) id: RoutineId,
    pub(crate) definition: CdefKind,
    pub(crate) steps: Vec<Step>,
    /// Of each step.
    pub(crate) locations: Vec<Option<LocationId>>,
    pub(crate) constants: Vec<Value>,
    pub(crate) slot_count: usize,
    /// Empty unless the code is observed.
    pub(crate) outline: Outline,
}

/// The position of a local or a temporary in its frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Slot(pub(crate) u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Operand {
    Slot(Slot),
    /// An index into [`Routine::constants`].
    Constant(u32),
    Register(Register),
}

pub(crate) type Operands = SmallVec<[Operand; 3]>;

/// What a store changes a part of.
#[derive(Clone, Copy)]
pub(crate) enum Root {
    Slot(Slot),
    Register(Register),
    /// The register that this operand refers to.
    Through(Operand),
}

/// A jump names an index into [`Routine::steps`].
pub(crate) enum Step {
    Copy(Slot, Operand),
    Apply(Slot, Op, Operands),
    /// Applies an operator whose result must fit an integer of this size.
    ApplyWithin(Slot, Op, Operands, u32),
    Native(Slot, Native, Operands),
    Convert(Slot, Operand, Box<Conversion>),
    /// Builds a tuple, a vector or a struct.
    Join(Slot, Operands),
    Part(Slot, Operand, usize),
    Wrap(Slot, IdentId, Operand),
    Unwrap(Slot, IdentId, Operand),
    IsNot(Slot, IdentId, Operand),
    /// Replaces the part at the end of a path of indices.
    Store(Root, Box<[usize]>, Operand),
    Goto(usize),
    JumpIf(Operand, bool, usize),
    /// Goes on to the next step if the value has no case.
    Switch(Operand, Box<hashbrown::HashMap<Value, usize>>),
    Call(Slot, FunctionId, Operands),
    /// Suspends the machine, for a device to answer.
    Request(Box<Request>),
    Return(Operand),
    Fail(Box<Failure>),
}

impl Step {
    /// The slot that it fills, and does nothing else with.
    pub(crate) fn result_mut(&mut self) -> Option<&mut Slot> {
        use Step::*;
        match self {
            Copy(slot, _)
            | Apply(slot, ..)
            | ApplyWithin(slot, ..)
            | Native(slot, ..)
            | Convert(slot, ..)
            | Join(slot, _)
            | Part(slot, ..)
            | Wrap(slot, ..)
            | Unwrap(slot, ..)
            | IsNot(slot, ..)
            | Call(slot, ..) => Some(slot),
            Request(request) => Some(&mut request.result),
            Store(..) | Goto(_) | JumpIf(..) | Switch(..) | Return(_) | Fail(_) => None,
        }
    }
}

/// A call of a kernel's primitive.
pub(crate) struct Request {
    pub(crate) primitive: Primitive,
    pub(crate) arguments: Operands,
    pub(crate) result: Slot,
    /// The type of the elements of the buffer that it makes, for workgroup memory.
    pub(crate) element: Option<CtypId>,
    /// For a classification.
    pub(crate) sets: Vec<ByteSet>,
}

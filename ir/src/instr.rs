//! Instructions.

use jibe_visit::{Id, ListId, Node};

use crate::{
    ClexpId, Context, CtypId, CvalId, IdentId, Literal, LocationId, NameId, Primitive, TextId,
};

/// An instruction, and where it came from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub struct Instr {
    /// What it does.
    pub kind: InstrKind,
    /// Side data: no hook is called on it.
    #[node(side)]
    pub location: Option<LocationId>,
}

/// Names an [`Instr`].
pub type InstrId = Id<Instr>;

/// Names a list of instructions. A local is visible from its declaration to the end of its list.
pub type BodyId = ListId<InstrId>;

/// What an instruction does. Those from [`InstrKind::Loop`] on are Jibe's.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum InstrKind {
    /// Declares a local, which holds the default value of its type.
    Decl(CtypId, NameId),
    /// Declares a local with a value.
    Init(CtypId, NameId, Init),
    /// Goes to the label if the condition holds.
    Jump(CvalId, Label),
    /// Goes to the label.
    Goto(Label),
    /// The target of jumps.
    Label(Label),
    /// Calls a function or a primitive, or builds a union.
    Funcall(Call),
    /// Stores a value.
    Copy(ClexpId, CvalId),
    /// Frees a local.
    Clear(CtypId, NameId),
    /// Returns no meaningful value; `arbitrary` in Jib text.
    Undefined(CtypId),
    /// Stops the program, for the given reason.
    Exit(TextId),
    /// Returns the value of the variable.
    End(NameId),
    /// Runs the first body if the condition holds, else the second.
    If(CvalId, BodyId, BodyId),
    /// A scope.
    Block(BodyId),
    /// A scope that a throw leaves.
    TryBlock(BodyId),
    /// Throws an exception.
    Throw(CvalId),
    /// Does nothing.
    Comment(TextId),
    /// Text for a back end to paste.
    Raw(TextId),
    /// Returns the value.
    Return(CvalId),
    /// Gives a declared local its default value again.
    Reset(CtypId, NameId),
    /// Gives a declared local a new value.
    Reinit(CtypId, NameId, CvalId),
    /// Repeats the body until a `Break`.
    Loop(BodyId),
    /// Leaves the innermost `Loop`.
    Break,
    /// Starts the next round of the innermost `Loop`.
    Continue,
    /// Runs the case that equals the value, or else the last body. Nothing falls through.
    Switch(CvalId, ListId<Case>, BodyId),
}

/// A literal or an enum member, and what a `Switch` runs for it.
pub type Case = (CvalId, BodyId);

/// The target of a jump; unique in its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub struct Label(pub u32);

/// The first value of a local.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum Init {
    /// A value.
    Cval(CvalId),
    /// A literal that is stored once, before the program starts.
    Static(Literal),
    /// A path into the JSON configuration.
    JsonKey(ListId<TextId>),
}

/// The parts of an [`InstrKind::Funcall`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub struct Call {
    /// Where the result goes.
    pub destination: Destination,
    /// What is called.
    pub callee: Callee,
    /// The instances of the callee's type variables.
    pub type_arguments: ListId<CtypId>,
    /// The arguments.
    pub arguments: ListId<CvalId>,
}

/// Where the result of a call goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum Destination {
    /// To one place.
    One(ClexpId),
    /// Each of several results to its own place.
    Several(ListId<ClexpId>),
}

impl Destination {
    /// The places, in order.
    pub fn places<'a>(&'a self, cx: &'a Context) -> &'a [ClexpId] {
        match self {
            Self::One(place) => std::slice::from_ref(place),
            Self::Several(places) => &cx[*places],
        }
    }
}

/// What a call calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Callee {
    /// A declared function or constructor.
    Function(IdentId),
    /// A function of the host that needs no declaration, with the type of its result.
    Extern(CtypId, IdentId),
    /// A primitive of kernels.
    Primitive(Primitive),
}

impl InstrKind {
    /// The nested body with this index, counting in the order that they are written.
    pub fn arm(&self, cx: &Context, index: usize) -> Option<BodyId> {
        match (*self, index) {
            (Self::Block(body) | Self::TryBlock(body) | Self::Loop(body), 0)
            | (Self::If(_, body, _), 0)
            | (Self::If(_, _, body), 1) => Some(body),
            (Self::Switch(_, cases, default), _) => match cx[cases].get(index) {
                Some(&(_, body)) => Some(body),
                None => (index == cx[cases].len()).then_some(default),
            },
            _ => None,
        }
    }

    /// The values that the instruction evaluates, apart from those in nested bodies.
    pub fn operands<'a>(&'a self, cx: &'a Context) -> &'a [CvalId] {
        match self {
            Self::Init(_, _, Init::Cval(value))
            | Self::Jump(value, _)
            | Self::Copy(_, value)
            | Self::If(value, ..)
            | Self::Throw(value)
            | Self::Return(value)
            | Self::Reinit(_, _, value)
            | Self::Switch(value, ..) => std::slice::from_ref(value),
            Self::Funcall(call) => &cx[call.arguments],
            _ => &[],
        }
    }

    /// The places that the instruction stores to.
    pub fn places<'a>(&'a self, cx: &'a Context) -> &'a [ClexpId] {
        match self {
            Self::Copy(place, _) => std::slice::from_ref(place),
            Self::Funcall(call) => call.destination.places(cx),
            _ => &[],
        }
    }

    /// The local that the instruction declares.
    pub fn declared(&self) -> Option<NameId> {
        match *self {
            Self::Decl(_, name) | Self::Init(_, name, _) => Some(name),
            _ => None,
        }
    }

    /// The variables that the instruction changes after their declaration, wholly or in part.
    pub fn assigned<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = NameId> + 'a {
        let named = match *self {
            Self::Reset(_, name) | Self::Reinit(_, name, _) => Some(name),
            _ => None,
        };
        self.places(cx).iter().filter_map(|&place| cx.written_variable(place)).chain(named)
    }

    /// Whether control never passes from it to the next instruction.
    pub fn is_terminator(&self) -> bool {
        use InstrKind::*;
        matches!(self, Goto(_) | Undefined(_) | Exit(_) | End(_) | Throw(_) | Return(_))
            || matches!(self, Break | Continue)
    }
}

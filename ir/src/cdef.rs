//! Top-level definitions.

use jibe_visit::{Id, ListId, Node};

use crate::verify::plain;
use crate::{BodyId, Context, CtypId, IdentId, NameId, TextId};

/// Names a module, which is a list of definitions.
pub type ModuleId = ListId<CdefId>;

/// A definition and its annotations.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub struct Cdef {
    /// What is defined.
    pub kind: CdefKind,
    /// Attributes, which have no meaning at run time.
    pub annotations: ListId<Annotation>,
}

impl Cdef {
    /// The key of the annotation on a `val` that Isla treats as an uninterpreted function.
    pub const ABSTRACT: &str = "abstract";
}

/// Names a [`Cdef`].
pub type CdefId = Id<Cdef>;

/// The key and the value of an attribute.
pub type Annotation = (TextId, TextId);

/// A variable and its type.
pub type Binding = (NameId, CtypId);

/// What a definition defines.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum CdefKind {
    /// A register, and the instructions that initialise it.
    Register(NameId, CtypId, BodyId),
    /// A type.
    Type(TypeDef),
    /// Constants: the number of the group, its variables, and the instructions that set them.
    Let(u32, ListId<Binding>, BodyId),
    /// The signature of a function or an extern.
    Val(Signature),
    /// The body of a function.
    Fundef(Function),
    /// Runs before the program, for the named function.
    Startup(IdentId, BodyId),
    /// Runs after the program, for the named function.
    Finish(IdentId, BodyId),
    /// A name and free text.
    Pragma(TextId, TextId),
}

/// The definition of a type.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum TypeDef {
    /// The name and the members.
    Enum(IdentId, ListId<IdentId>),
    /// The name, the type variables and the fields.
    Struct(IdentId, ListId<IdentId>, ListId<(IdentId, CtypId)>),
    /// The name, the type variables, and the constructors with their payloads.
    Variant(IdentId, ListId<IdentId>, ListId<(IdentId, CtypId)>),
    /// Another name for a type.
    Abbrev(IdentId, CtypId),
    /// A type-level constant that the configuration sets, perhaps through instructions.
    Abstract(IdentId, CtypId, Option<BodyId>),
}

impl TypeDef {
    /// The name that it defines.
    pub fn name(self) -> IdentId {
        match self {
            Self::Enum(name, _)
            | Self::Struct(name, ..)
            | Self::Variant(name, ..)
            | Self::Abbrev(name, _)
            | Self::Abstract(name, ..) => name,
        }
    }
}

/// The parts of a [`CdefKind::Val`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub struct Signature {
    /// The function.
    pub name: IdentId,
    /// The type variables that the parameters and the result may use.
    pub type_variables: ListId<IdentId>,
    /// The types of the parameters.
    pub parameters: ListId<CtypId>,
    /// The type of the result.
    pub result: CtypId,
    /// What the host calls it, if it is an extern.
    pub external_name: Option<TextId>,
}

/// The parts of a [`CdefKind::Fundef`]. The types are in the [`Signature`] of the same name.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub struct Function {
    /// The function.
    pub name: IdentId,
    /// The variable that it returns through, unless it returns plainly.
    pub return_via: Option<NameId>,
    /// The names of the parameters.
    pub parameters: ListId<NameId>,
    /// The instructions.
    pub body: BodyId,
}

impl CdefKind {
    /// The definition's name, for messages.
    pub fn describe(self, cx: &Context) -> String {
        let name = match self {
            Self::Register(name, ..) => plain(cx, name),
            Self::Let(_, bindings, _) => {
                cx[bindings].first().map_or("let".to_owned(), |&(name, _)| plain(cx, name))
            }
            Self::Type(definition) => plain(cx, definition.name()),
            Self::Val(Signature { name, .. })
            | Self::Fundef(Function { name, .. })
            | Self::Startup(name, _)
            | Self::Finish(name, _) => plain(cx, name),
            Self::Pragma(..) => return "a pragma".to_owned(),
        };
        format!("`{name}`")
    }

    /// The same definition with other instructions, if it can have any.
    pub fn with_body(self, body: BodyId) -> Self {
        match self {
            Self::Register(name, ty, _) => Self::Register(name, ty, body),
            Self::Let(number, bindings, _) => Self::Let(number, bindings, body),
            Self::Fundef(function) => Self::Fundef(Function { body, ..function }),
            Self::Startup(name, _) => Self::Startup(name, body),
            Self::Finish(name, _) => Self::Finish(name, body),
            Self::Type(TypeDef::Abstract(name, ty, _)) => {
                Self::Type(TypeDef::Abstract(name, ty, Some(body)))
            }
            Self::Type(_) | Self::Val(_) | Self::Pragma(..) => self,
        }
    }

    /// The instructions of the definition.
    pub fn body(self) -> Option<BodyId> {
        match self {
            Self::Register(_, _, body)
            | Self::Let(_, _, body)
            | Self::Fundef(Function { body, .. })
            | Self::Startup(_, body)
            | Self::Finish(_, body) => Some(body),
            Self::Type(TypeDef::Abstract(_, _, body)) => body,
            Self::Type(_) | Self::Val(_) | Self::Pragma(..) => None,
        }
    }
}

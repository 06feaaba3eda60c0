//! What a block is made of.

use cranelift_entity::entity_impl;
use jibe_ir::{Callee, CtypId, IdentId, Literal, LocationId, NameId, Op, TextId};
use jibe_visit::ListId;
use smallvec::SmallVec;

use super::Edges;
use crate::analysis::Block;

/// Names a [`Node`], and so its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A few values.
pub type Values = SmallVec<[Value; 4]>;

/// One operation.
#[derive(Debug)]
pub struct Node {
    /// What it does.
    pub kind: Kind,
    /// The type of its result.
    pub ty: CtypId,
    /// What it does that to.
    pub operands: Values,
    /// That of the instruction that it came from.
    pub location: Option<LocationId>,
    /// The variable that held it, to be used again if it needs one.
    pub name: Option<NameId>,
    /// Whether it is proved not to fail where it stands.
    pub is_safe: bool,
}

/// A derived one would clone the operands one by one.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self { operands: Values::from_slice(&self.operands), ..*self }
    }
}

impl Node {
    /// A node with no name, of which nothing is proved yet.
    pub fn new(
        kind: Kind,
        ty: CtypId,
        operands: impl IntoIterator<Item = Value>,
        location: Option<LocationId>,
    ) -> Self {
        let is_safe = !kind.can_fail();
        Self { kind, ty, operands: operands.into_iter().collect(), location, name: None, is_safe }
    }

    /// Whether it is sure to do nothing but give its result, whatever its callee is.
    pub fn is_harmless(&self) -> bool {
        self.is_safe && !self.kind.may_write()
    }
}

/// What a node does. Its operands are in parentheses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// A parameter of a block.
    Parameter,
    /// See [`Body::as_constant`](super::Body::as_constant).
    Constant(u32),
    /// A constant that is not folded: a reference, a real, or the default of a type with parts.
    Literal(Literal),
    /// `(value)`: that very value.
    Alias,
    /// `(value)`: what storing it as the node's type gives.
    Convert,
    /// An operator. `!=`, `<=` and `>=` on integers are the negations of their opposites.
    Op(Op),
    /// `(parts...)`: a tuple, a struct in the order of its definition, a vector or a list.
    Join,
    /// `(whole)`: an element of a tuple, or a field of a struct.
    Part(u16),
    /// `(whole, part)`: a copy with one part replaced.
    Update(Path),
    /// `(payload)`: a union.
    Wrap(IdentId),
    /// `(union)`: its payload.
    Unwrap(IdentId),
    /// `(union)`: whether it has another constructor.
    IsNot(IdentId),
    /// The value of a global.
    Load(NameId),
    /// `(value)`: replaces a global, or a part of it.
    Store(NameId, Path),
    /// `(reference, value)`: the same, for the register that is referred to.
    StoreThrough(Path),
    /// `(arguments...)`: a call of a function, an extern or a built-in, with its type arguments.
    Call(Callee, ListId<CtypId>),
}

impl Kind {
    /// Whether some operands make it fail.
    pub fn can_fail(self) -> bool {
        match self {
            Self::Op(op) => op.can_fail(),
            _ => matches!(
                self,
                Self::Convert | Self::Unwrap(_) | Self::StoreThrough(_) | Self::Call(..)
            ),
        }
    }

    /// Whether it is a store or a call.
    pub fn may_write(self) -> bool {
        matches!(self, Self::Store(..) | Self::StoreThrough(_) | Self::Call(..))
    }

    /// Whether it is in no block, and can be used anywhere.
    pub fn floats(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Literal(_))
    }
}

/// The indices of a part, then of a part of that, and so on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Path {
    len: u8,
    indices: [u16; 7],
}

impl Path {
    /// Nothing if it would be too long.
    pub fn new(indices: &[u16]) -> Option<Self> {
        let mut path = Self { len: indices.len() as u8, ..Self::default() };
        path.indices.get_mut(..indices.len())?.copy_from_slice(indices);
        Some(path)
    }
}

impl std::ops::Deref for Path {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.indices[..self.len.into()]
    }
}

/// How a block ends.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Exit {
    /// What it does.
    pub kind: ExitKind,
    /// What it returns or tests, and then the cases of a switch.
    pub operands: Values,
    /// Where it can go.
    pub edges: Edges,
    /// That of the instruction that it came from.
    pub location: Option<LocationId>,
}

/// What an exit does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ExitKind {
    /// Takes its one edge.
    Goto,
    /// Takes the first edge if its operand is true, and else the second.
    Branch,
    /// Takes the edge of the case that equals its operand, and else the last.
    Switch,
    /// Returns its operand.
    Return,
    /// Returns no meaningful value, or ends an initialiser.
    Leave,
    /// Stops the program.
    Stop(TextId),
}

impl Exit {
    /// An exit of any kind.
    pub fn new(
        kind: ExitKind,
        operands: impl IntoIterator<Item = Value>,
        edges: impl IntoIterator<Item = Edge>,
        location: Option<LocationId>,
    ) -> Self {
        let (operands, edges) = (operands.into_iter().collect(), edges.into_iter().collect());
        Self { kind, operands, edges, location }
    }

    /// An exit along one edge.
    pub fn goto(edge: Edge, location: Option<LocationId>) -> Self {
        Self::new(ExitKind::Goto, [], [edge], location)
    }

    /// The target of each edge.
    pub fn targets(&self) -> impl Iterator<Item = Block> {
        self.edges.iter().map(|edge| edge.target)
    }

    /// Its operands, and the arguments of its edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().chain(self.edges.iter().flat_map(|edge| &edge.arguments)).copied()
    }

    /// The same, to change them.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }
}

impl Default for Exit {
    fn default() -> Self {
        Self::new(ExitKind::Leave, [], [], None)
    }
}

/// A way into a block.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Edge {
    /// The block.
    pub target: Block,
    /// The values of its parameters.
    pub arguments: Values,
}

impl Edge {
    /// An edge without arguments.
    pub fn to(target: Block) -> Self {
        Self { target, arguments: Values::new() }
    }
}

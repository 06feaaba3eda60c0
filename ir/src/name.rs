//! Identifiers, names of variables, and strings.

use compact_str::CompactString;
use jibe_visit::{Id, Node};

use crate::Ctyp;

/// Names a function, a type, a field, a constructor or an enum member. It is not z-encoded.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Node)]
#[node(payload, tracked)]
pub struct Ident(pub CompactString);

/// Names an [`Ident`].
pub type IdentId = Id<Ident>;

/// A string that names nothing in the module: a literal, a comment, a path.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Node)]
pub struct Text(pub Box<str>);

/// Names a [`Text`].
pub type TextId = Id<Text>;

/// Names a variable: a local, a parameter, a register or a `let`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub struct Name {
    /// Which variable.
    pub kind: NameKind,
    /// Which of its versions, in SSA form.
    pub ssa: Option<u32>,
}

/// Names a [`Name`].
pub type NameId = Id<Name>;

/// A [`Name`] without its SSA number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum NameKind {
    /// From the source program.
    Source(IdentId),
    /// Made by a compiler.
    Generated(u32),
    /// The value of an abstract type.
    Abstract(IdentId),
    /// Whether an exception is pending.
    HaveException,
    /// The pending exception.
    CurrentException,
    /// Where the pending exception was thrown.
    ThrowLocation,
    /// An output stream.
    Channel(Channel),
    /// The memory writes made so far.
    MemoryWrites,
    /// The result of the current function.
    Return,
}

impl NameKind {
    /// The built-in names, as the readable form spells them after `@`.
    pub(crate) const BUILT_IN: [(&'static str, Self); 7] = [
        ("return", Self::Return),
        ("have_exception", Self::HaveException),
        ("current_exception", Self::CurrentException),
        ("throw_location", Self::ThrowLocation),
        ("stdout", Self::Channel(Channel::Stdout)),
        ("stderr", Self::Channel(Channel::Stderr)),
        ("memory_writes", Self::MemoryWrites),
    ];

    /// The globals that every module has, with their types, but for the current exception.
    pub const IMPLICIT: [(Self, Ctyp); 5] = [
        (Self::HaveException, Ctyp::Bool),
        (Self::ThrowLocation, Ctyp::String),
        (Self::Channel(Channel::Stdout), Ctyp::String),
        (Self::Channel(Channel::Stderr), Ctyp::String),
        (Self::MemoryWrites, Ctyp::MemoryWrites),
    ];
}

/// An output stream.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Channel {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

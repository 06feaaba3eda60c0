//! The readable form of Jib, which `docs/readable-jib.md` describes.
//!
//! Printing is line by line. [`statement`] says what is on each line, [`expression`] spells the
//! nodes in it, and [`line`] fits it to the width.

mod expression;
mod line;
mod statement;
mod token;

use std::fmt;

use self::line::{Fragment, Line};
use self::statement::Printer;
pub use self::token::spell_bits;
use crate::{CdefId, ClexpId, Context, Ctyp, CtypId, CvalId, IdentId, InstrId, ModuleId, NameId};

/// The first line of a module names this version of the form.
pub const READABLE_VERSION: u32 = 1;

/// Indentation stops growing at this many levels, so the text of any nest is linear in its size.
pub const MAX_INDENT_DEPTH: usize = 32;

/// What can be printed: a module, a definition, an instruction, a value, a place, a type or a name.
#[derive(Clone, Debug)]
pub struct Printable(Subject);

#[derive(Clone, Debug)]
enum Subject {
    Module(ModuleId),
    Cdef(CdefId),
    Instr(InstrId),
    Fragment(Fragment),
}

macro_rules! printable {
    ($($node:ty => $subject:ident,)*) => {$(
        impl From<$node> for Printable {
            fn from(node: $node) -> Self {
                Self(Subject::$subject(node.into()))
            }
        }
    )*};
}

printable! {
    ModuleId => Module, CdefId => Cdef, InstrId => Instr,
    CvalId => Fragment, ClexpId => Fragment, CtypId => Fragment, Ctyp => Fragment,
    NameId => Fragment, IdentId => Fragment,
}

/// A node with its layout; it implements `Display`.
#[derive(Clone)]
pub struct Printed<'cx> {
    cx: &'cx Context,
    subject: Subject,
    width: usize,
    locations: bool,
}

impl Context {
    /// A node in the readable form: 100 columns wide and without locations, unless told otherwise.
    pub fn display<T: Into<Printable>>(&self, node: T) -> Printed<'_> {
        Printed { cx: self, subject: node.into().0, width: 100, locations: false }
    }
}

impl Printed<'_> {
    /// Breaks lines that are longer than `width`, where the grammar allows.
    pub fn width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// Shows the location of each instruction that has one.
    pub fn with_locations(self) -> Self {
        Self { locations: true, ..self }
    }
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cx, width, locations, .. } = *self;
        let mut printer =
            Printer { line: Line::new(cx), width, locations, out, depth: 0, file: None };
        match &self.subject {
            Subject::Module(module) => printer.module(*module),
            Subject::Cdef(cdef) => printer.definition(*cdef),
            Subject::Instr(instr) => printer.instruction(*instr),
            Subject::Fragment(fragment) => {
                printer.line.put(*fragment);
                printer.line.flush(0, width, printer.out)
            }
        }
    }
}

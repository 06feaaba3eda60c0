//! The other definitions that a definition needs.

use hashbrown::HashSet;
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};

use crate::analysis::callee_name;

/// A name that one definition gives and others use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Type(IdentId),
    /// A function, an extern or a constructor.
    Callee(IdentId),
    /// Locals are among these.
    Variable(NameId),
}

/// Finds symbols, each only the first time that any definition mentions it.
#[derive(Default)]
pub(crate) struct Mentions {
    seen: HashSet<Symbol>,
    seen_types: HashSet<CtypId>,
    /// In the order that they were met.
    pub(crate) found: Vec<Symbol>,
}

impl Mentions {
    pub(crate) fn search(&mut self, cx: &mut Context, cdef: CdefId) {
        cx.visit(self, cdef);
    }

    pub(crate) fn add(&mut self, symbol: Symbol) {
        if self.seen.insert(symbol) {
            self.found.push(symbol);
        }
    }

    pub(crate) fn contains(&self, symbol: Symbol) -> bool {
        self.seen.contains(&symbol)
    }
}

/// Whether a type mentions a type variable.
pub(crate) fn is_polymorphic(cx: &Context, ty: CtypId) -> bool {
    cx.walk(ty).distinct().ids::<Ctyp>().any(|part| matches!(cx[part], Ctyp::Poly(_)))
}

impl Visitor for Mentions {
    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        if let Some(name) = callee_name(&cx[instr].kind) {
            self.add(Symbol::Callee(name));
        }
        DoChildren
    }

    fn name(&mut self, _: &mut Context, name: NameId) -> Action<Self, NameId> {
        self.add(Symbol::Variable(name));
        SkipChildren
    }

    fn ctyp(&mut self, cx: &mut Context, ty: CtypId) -> Action<Self, CtypId> {
        if !self.seen_types.insert(ty) {
            return SkipChildren;
        }
        if let Ctyp::Enum(name) | Ctyp::Struct(name, _) | Ctyp::Variant(name, _) = cx[ty] {
            self.add(Symbol::Type(name));
        }
        DoChildren
    }
}

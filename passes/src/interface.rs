//! What the host does with a module. It is part of the program, so every pipeline takes one.

use indexmap::{IndexMap, IndexSet};
use jibe_interp::Assumptions;
use jibe_ir::{Context, IdentId, ModuleId, NameId, NameKind};

/// How a host uses a module. By default it calls any function, reads and writes every register and
/// `let`, and overrides nothing.
#[derive(Clone, Default, Debug)]
pub struct Interface {
    /// The functions that it calls, unless that is all of them.
    pub roots: Option<IndexSet<IdentId>>,
    /// The registers and `let`s that it neither reads nor writes.
    pub left_alone: IndexSet<NameId>,
    /// The functions and externs that it replaces. A call of one stays, and may do anything.
    pub overridden: IndexSet<IdentId>,
    /// The registers that each of its own externs and overrides reads or writes. One that is not
    /// listed touches them all.
    pub touches: IndexMap<IdentId, Vec<NameId>>,
}

impl Interface {
    /// Writes into a module that a pass has relied on this interface, so that a
    /// [`Model`](jibe_interp::Model) refuses a host that does more. Assumptions only accumulate, and
    /// it is the same module if it has them already.
    pub fn record(&self, cx: &mut Context, module: ModuleId) -> ModuleId {
        let function = |&name: &IdentId| cx[name].0.to_string();
        let global = |&name: &NameId| source_ident(cx, name).as_ref().map(function);
        let touches = self.touches.iter().map(|(name, registers)| {
            (function(name), registers.iter().filter_map(global).collect())
        });
        let assumptions = Assumptions {
            roots: self.roots.as_ref().map(|roots| roots.iter().map(function).collect()),
            left_alone: self.left_alone.iter().filter_map(global).collect(),
            overridden: self.overridden.iter().map(function).collect(),
            touches: touches.collect(),
        };
        assumptions.record(cx, module)
    }

    /// What was [recorded](Self::record) in a module, or else the default.
    pub fn recorded(cx: &mut Context, module: ModuleId) -> Self {
        let Assumptions { roots, left_alone, overridden, touches } =
            Assumptions::of(cx, module).unwrap_or_default();
        let touches = touches.iter().map(|(function, registers)| {
            (cx.ident(function), registers.iter().map(|name| cx.source_name(name)).collect())
        });
        Self {
            touches: touches.collect(),
            roots: roots.map(|roots| roots.iter().map(|name| cx.ident(name)).collect()),
            left_alone: left_alone.iter().map(|name| cx.source_name(name)).collect(),
            overridden: overridden.iter().map(|name| cx.ident(name)).collect(),
        }
    }
}

/// What a host calls a global. It cannot name one that a compiler made.
pub(crate) fn source_ident(cx: &Context, name: NameId) -> Option<IdentId> {
    if let NameKind::Source(ident) = cx[name].kind { Some(ident) } else { None }
}

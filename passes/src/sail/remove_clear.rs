//! Dropping the instructions that free locals, which only C needs.
//!
//! ```text
//! y = x; clear x: %i;   =>   y = x;
//! ```
//!
//! `reset` and `reinit` stay, since they store a value.

use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use super::with_explicit_exceptions;

/// Removes every `clear`.
pub fn remove_clear(cx: &mut Context, module: ModuleId) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| cx.visit(&mut RemoveClear, module))
}

struct RemoveClear;

impl Visitor for RemoveClear {
    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        match suffix {
            &[first, ..] if let InstrKind::Clear(..) = cx[first].kind => Replace(Splice::remove(1)),
            _ => DoChildren,
        }
    }

    fn cval(&mut self, _: &mut Context, _: CvalId) -> Action<Self, CvalId> {
        SkipChildren
    }
}

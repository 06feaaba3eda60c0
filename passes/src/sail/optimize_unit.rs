//! A `%unit` has one value, so it needs no variable.
//!
//! ```text
//! var u: %unit;
//! u = print(s);     =>    print(s);
//! return u;               return ();
//! ```
//!
//! Parameters, registers and fields of that type stay, and a value that can fail is still computed.

use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use super::with_explicit_exceptions;
use crate::tree::{can_fail, result_type, rewrite_routines};

/// Replaces each `%unit` variable by `()` where it is read, and by `void` where it is written.
pub fn optimize_unit(cx: &mut Context, module: ModuleId) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        let (ty, value) = (cx.add(Ctyp::Unit), cx.unit());
        let (void, declarations) = (cx.add(Clexp::Void(ty)), Declarations::of(cx, module));
        rewrite_routines(cx, module, |cx, routine, body| {
            let is_result = result_type(&declarations, routine) == Some(ty);
            routine.with_body(cx.visit(&mut Units { ty, value, void, is_result }, body))
        })
    })
}

struct Units {
    ty: CtypId,
    value: CvalId,
    void: ClexpId,
    /// Whether the function returns one.
    is_result: bool,
}

impl Visitor for Units {
    fn cval(&mut self, cx: &mut Context, value: CvalId) -> Action<Self, CvalId> {
        match cx[value] {
            Cval::Id(_, ty) if ty == self.ty => ChangeTo(self.value),
            _ => DoChildren,
        }
    }

    fn clexp(&mut self, cx: &mut Context, place: ClexpId) -> Action<Self, ClexpId> {
        if self.is_unit(cx, place) { ChangeTo(self.void) } else { SkipChildren }
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        match cx[instr].kind {
            InstrKind::End(_) if self.is_result => {
                ChangeTo(cx.replacement(instr, InstrKind::Return(self.value)))
            }
            _ => DoChildren,
        }
    }

    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        use InstrKind::{Clear, Copy, Decl, Reinit, Reset};
        let Some(&instr) = suffix.first() else { return DoChildren };
        let kind = cx[instr].kind;
        let is_about_unit = match kind {
            Decl(ty, _)
            | InstrKind::Init(ty, ..)
            | Reset(ty, _)
            | Reinit(ty, ..)
            | Clear(ty, _) => ty == self.ty,
            Copy(place, _) => self.is_unit(cx, place),
            _ => false,
        };
        if !is_about_unit {
            return DoChildren;
        }
        let failing = kind.operands(cx).first().copied().filter(|&value| can_fail(cx, value));
        let computed = failing.map(|value| Copy(self.void, cx.visit(self, value)));
        Replace(Splice::replace(1, computed.map(|kind| cx.replacement(instr, kind))))
    }
}

impl Units {
    fn is_unit(&self, cx: &Context, place: ClexpId) -> bool {
        matches!(cx[place], Clexp::Id(_, ty) | Clexp::Rmw(.., ty) | Clexp::Void(ty) if ty == self.ty)
    }
}

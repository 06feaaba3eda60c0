//! One way out of a function, and always with a value.
//!
//! ```text
//! if c { return 1; }          if c { @return = 1; goto L0; }
//! return 2;             =>    @return = 2; L0: end @return;
//!
//! arbitrary %bool;      =>    return false;
//! ```
//!
//! Initialisers are left alone, since they have no result.

use jibe_ir::*;
use jibe_visit::Ir;

use crate::tree::*;

/// Makes each `return` or `end` a store and a jump to one `end`, unless only the last instruction
/// is one. `arbitrary` stays; see [`remove_undefined`].
pub fn fix_early_return(cx: &mut Context, module: ModuleId) -> ModuleId {
    let declarations = Declarations::of(cx, module);
    rewrite_distinct_bodies(cx, module, |cx, fresh, routine, body| {
        let (CdefKind::Fundef(function), Some(ty)) = (routine, result_type(&declarations, routine))
        else {
            return body;
        };
        let returns =
            |&instr: &InstrId| matches!(cx[instr].kind, InstrKind::Return(_) | InstrKind::End(_));
        let is_last_a_return = cx[body].last().is_some_and(returns);
        if cx.instructions(body).filter(returns).count() <= is_last_a_return.into() {
            return body;
        }

        let result = function.return_via.unwrap_or_else(|| cx.name(NameKind::Return));
        let (place, end) = (cx.add(Clexp::Id(result, ty)), fresh.label(cx));
        let jumping = expand_instrs(cx, body, |cx, kind| {
            let value = match kind {
                InstrKind::End(name) if name == result => return Some(vec![InstrKind::Goto(end)]),
                InstrKind::End(name) => cx.add(Cval::Id(name, ty)),
                InstrKind::Return(value) => value,
                _ => return None,
            };
            Some(vec![InstrKind::Copy(place, value), InstrKind::Goto(end)])
        });

        // An exception that gets past a last `try` must not find the new `end`.
        let has_try = cx.instructions(body).any(|it| matches!(cx[it].kind, InstrKind::TryBlock(_)));
        let guard = (has_try && !ends_in_terminator(cx, body)).then_some(InstrKind::Undefined(ty));
        let mut instrs = cx[jumping].to_vec();
        let Some(&last) = instrs.last() else { return body };
        instrs.truncate(instrs.len() - usize::from(is_last_a_return));
        let ending = guard.into_iter().chain([InstrKind::Label(end), InstrKind::End(result)]);
        instrs.extend(replacements(cx, last, ending));
        cx.list(instrs)
    })
}

/// Makes each `arbitrary` return the default value of the function's result.
pub fn remove_undefined(cx: &mut Context, module: ModuleId) -> ModuleId {
    let declarations = Declarations::of(cx, module);
    rewrite_bodies(cx, module, |cx, fresh, routine, body| {
        let Some(ty) = result_type(&declarations, routine) else { return body };
        expand_instrs(cx, body, |cx, kind| {
            let InstrKind::Undefined(_) = kind else { return None };
            if let Some(literal) = default_literal(cx, cx[ty]) {
                return Some(vec![InstrKind::Return(cx.add(Cval::Lit(literal, ty)))]);
            }
            let name = fresh.name(cx);
            Some(vec![InstrKind::Decl(ty, name), InstrKind::End(name)])
        })
    })
}

fn default_literal(cx: &mut Context, ty: Ctyp) -> Option<Literal> {
    Some(match ty {
        Ctyp::Unit => Literal::Unit,
        Ctyp::Bool => Literal::Bool(false),
        Ctyp::Lint | Ctyp::Fint(1..) => Literal::Int(cx.number(0)),
        _ => Literal::Bits { width: ty.width()?, value: cx.number(0) },
    })
}

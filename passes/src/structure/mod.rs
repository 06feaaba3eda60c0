//! Any control flow as `if`, `switch` and `loop`.
//!
//! ```text
//! L0: jump i > n goto L1;            loop {
//! i = i + 1; goto L0;         =>       if i > n { break; }
//! L1:                                  i = i + 1;
//!                                    }
//! ```
//!
//! [`skeleton`] makes each cycle a loop, which leaves *regions* without cycles: the body, and the
//! inside of each loop. A loop with several entries starts with a `switch` on a variable.
//!
//! [`nest`] then writes each region in order. A jump writes nothing: control falls off the end of
//! its arm, and its target is *pending*. A target is *ready* once all the jumps to it are pending.
//! If nothing else is, it just comes next; that is all that ordinary code needs. Otherwise those
//! jumps store their targets in a *selector*, and a test of that guards what is ready. A jump that
//! one instruction can stand for, a `continue` or a `return`, takes that *shortcut* instead.
//!
//! No block is copied, so the result is linear in size. Where arms would nest too deep, their
//! targets stay pending, and so come out one after another, behind guards.

mod nest;
mod skeleton;
mod write;

use jibe_ir::*;
use jibe_visit::Ir;

use self::skeleton::Skeleton;
use crate::sail::fix_exception;
use crate::tree::{Fresh, expand_instrs, result_type, rewrite_distinct_bodies};

/// Leaves no label, `jump` or `goto`. A body without labels stays as it is; any other loses its
/// comments, its `clear`s and the code that no path reaches.
pub fn structure_control_flow(cx: &mut Context, module: ModuleId) -> ModuleId {
    let (has_throws, declarations) = (cx.has_throws(module), Declarations::of(cx, module));
    let structured = rewrite_distinct_bodies(cx, module, |cx, fresh, routine, body| {
        if !cx.instructions(body).any(|instr| matches!(cx[instr].kind, InstrKind::Label(_))) {
            return body;
        }
        let body = with_movable_declarations(cx, fresh, body);
        // A loop takes two levels of text, and so can an operator. The last guards take a few.
        let room = MAX_NESTING.saturating_sub(2 * deepest_value(cx, body) + 12);
        let (arms, loops) = ((room / 2).min(32), (room / 4).min(16));
        let skeleton =
            Skeleton::of(cx, body, result_type(&declarations, routine), has_throws, loops);
        write::body(cx, fresh, body, nest::nest(&skeleton, arms))
    });
    if has_throws && !cx.has_throws(structured) {
        // No `throw` was reached, and without one no exception would leave a call by itself.
        let explicit = fix_exception(cx, module);
        return structure_control_flow(cx, explicit);
    }
    structured
}

/// A `json_key` cannot be hoisted, so it gets a local of its own that is read only once.
fn with_movable_declarations(cx: &mut Context, fresh: &mut Fresh, body: BodyId) -> BodyId {
    expand_instrs(cx, body, |cx, kind| {
        let InstrKind::Init(ty, name, key @ Init::JsonKey(_)) = kind else { return None };
        let own = fresh.name(cx);
        let value = cx.add(Cval::Id(own, ty));
        Some(vec![InstrKind::Init(ty, own, key), InstrKind::Init(ty, name, Init::Cval(value))])
    })
}

fn deepest_value(cx: &Context, body: BodyId) -> u32 {
    let above = |_, depths: &[u32]| Ok::<_, ()>(depths.iter().max().map_or(1, |depth| depth + 1));
    let of_instr = |instr: InstrId| {
        cx[instr]
            .kind
            .operands(cx)
            .iter()
            .filter_map(|&value| cx.fold_cval(value, above).ok())
            .max()
    };
    cx.instructions(body).filter_map(of_instr).max().unwrap_or(0)
}

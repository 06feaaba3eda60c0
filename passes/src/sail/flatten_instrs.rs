//! Nested control flow as jumps.
//!
//! ```text
//! if c { a(); } else { b(); }   =>   jump !c goto L0; a(); goto L1; L0: b(); L1:
//! ```
//!
//! A body that nests nothing is left alone. Any other is what the interpreter would run: its labels
//! are numbered anew, and it loses its comments and `clear`s.

use jibe_ir::*;
use jibe_visit::Ir;

use super::with_explicit_exceptions;
use crate::tree::{Fresh, rewrite_distinct_bodies};

/// Leaves no `if`, block, `loop`, `switch` or `try`.
pub fn flatten_instrs(cx: &mut Context, module: ModuleId) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        rewrite_distinct_bodies(cx, module, |cx, fresh, _, body| {
            let is_flat = cx[body].iter().all(|&instr| cx[instr].kind.arm(cx, 0).is_none());
            if is_flat { body } else { flatten(cx, fresh, body) }
        })
    })
}

fn flatten(cx: &mut Context, fresh: &mut Fresh, body: BodyId) -> BodyId {
    let steps = cx.flatten(body, false);
    let mut targets: Vec<_> = (steps.iter())
        .filter_map(|&(step, _)| if let Flat::Jump(_, target) = step { Some(target) } else { None })
        .collect();
    targets.sort_unstable();
    targets.dedup();
    let label = |step| Label(targets.partition_point(|&target| target < step) as u32);

    let mut instrs = Vec::with_capacity(steps.len() + targets.len());
    for index in 0..=steps.len() {
        let location = steps.get(index).and_then(|&(_, location)| location);
        if targets.binary_search(&index).is_ok() {
            instrs.push(cx.add(Instr { kind: InstrKind::Label(label(index)), location }));
        }
        match steps.get(index) {
            Some(&(Flat::Instr(instr), _)) => instrs.push(instr),
            Some(&(Flat::Jump(condition, target), _)) => {
                let kinds = jump(cx, fresh, condition, label(target));
                instrs.extend(kinds.into_iter().map(|kind| cx.add(Instr { kind, location })));
            }
            Some((Flat::Forget(_), _)) | None => {}
        }
    }
    cx.list(instrs)
}

fn jump(
    cx: &mut Context,
    fresh: &mut Fresh,
    condition: Condition,
    target: Label,
) -> Vec<InstrKind> {
    let mut kinds = Vec::new();
    let test = match condition {
        // `Thrown` needs a `throw` or a `try`, and none is left.
        Condition::Always | Condition::Thrown => return vec![InstrKind::Goto(target)],
        Condition::Is(value, true) => value,
        Condition::Is(value, false) => cx.op(Op::Not, [value]),
        Condition::Equal(value, case) => {
            let mut operands = [value, case];
            let types = operands.map(|it| cx.type_of(it).unwrap_or(Ctyp::Unit));
            // A case need only convert to the type of the value, but `==` wants one type.
            if Op::Eq.result_type(cx, &types).is_none() {
                let common =
                    if types[0].is_bits() { Ctyp::Lbits } else { Ctyp::Poly(cx.ident("a")) };
                let common = cx.add(common);
                for operand in &mut operands {
                    let name = fresh.name(cx);
                    kinds.push(InstrKind::Init(common, name, Init::Cval(*operand)));
                    *operand = cx.add(Cval::Id(name, common));
                }
            }
            cx.op(Op::Eq, operands)
        }
    };
    kinds.push(InstrKind::Jump(test, target));
    kinds
}

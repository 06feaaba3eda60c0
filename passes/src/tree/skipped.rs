//! Declarations that a jump can pass over.
//!
//! Such a local holds its default value from the start of the call, and later what it last held.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use jibe_ir::*;
use jibe_visit::Ir;

use super::{expand_instrs, replacements, variables};
use crate::analysis::{Block, ControlFlow, Dominators};

/// Declares at the top each local that some path uses without having run its declaration. The body
/// has no `throw` or `try`, and its locals have distinct names.
pub(crate) fn hoist_skipped_declarations(cx: &mut Context, body: BodyId) -> BodyId {
    let skipped = skipped_locals(cx, body);
    let hoisted = declared_locals(cx, body).filter(|(name, _)| skipped.contains(name)).collect();
    hoist_declarations(cx, body, &hoisted)
}

/// Declares these locals at the top, and makes a store of any declaration that one had.
pub(crate) fn hoist_declarations(
    cx: &mut Context,
    body: BodyId,
    hoisted: &IndexMap<NameId, CtypId>,
) -> BodyId {
    let Some(&first) = cx[body].first().filter(|_| !hoisted.is_empty()) else { return body };
    let rest = expand_instrs(cx, body, |cx, kind| {
        let (&name, &ty) = hoisted.get_key_value(&kind.declared()?)?;
        Some(vec![match kind {
            InstrKind::Init(_, _, Init::Cval(value)) => InstrKind::Reinit(ty, name, value),
            InstrKind::Init(_, _, Init::Static(it)) => {
                InstrKind::Reinit(ty, name, cx.add(Cval::Lit(it, ty)))
            }
            _ => InstrKind::Reset(ty, name),
        }])
    });
    let declarations = hoisted.iter().map(|(&name, &ty)| InstrKind::Decl(ty, name));
    let mut instrs = replacements(cx, first, declarations);
    instrs.extend(cx[rest].iter());
    cx.list(instrs)
}

/// The locals that can be hoisted: all but a `json_key`, which only a declaration can give.
pub(crate) fn declared_locals(cx: &Context, body: BodyId) -> impl Iterator<Item = Binding> {
    cx.instructions(body).filter_map(|instr| match cx[instr].kind {
        InstrKind::Init(_, _, Init::JsonKey(_)) => None,
        InstrKind::Decl(ty, name) | InstrKind::Init(ty, name, _) => Some((name, ty)),
        _ => None,
    })
}

fn skipped_locals(cx: &Context, body: BodyId) -> HashSet<NameId> {
    let flow = ControlFlow::of(cx, body, false);
    let dominators = Dominators::new(&flow.graph, &flow.graph.reversed(), Block::ENTRY);
    let (mut declared_in, mut skipped) = (HashMap::new(), HashSet::new());
    for block in flow.graph.vertices() {
        let is_reached = dominators.dominates(Block::ENTRY, block);
        for &(step, _) in flow.steps(block) {
            let used: Vec<_> = match step {
                Flat::Instr(instr) => {
                    declared_in.extend(cx[instr].kind.declared().map(|name| (name, block)));
                    variables(cx, &cx[instr].kind).collect()
                }
                Flat::Jump(Condition::Is(value, _) | Condition::Equal(value, _), _) => {
                    cx.read_variables(value).collect()
                }
                Flat::Jump(..) | Flat::Forget(_) => continue,
            };
            skipped.extend(used.into_iter().filter(|name| {
                is_reached
                    && declared_in.get(name).is_some_and(|&it| !dominators.dominates(it, block))
            }));
        }
    }
    skipped
}

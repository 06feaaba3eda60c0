//! Declarations that a jump can pass over.
//!
//! Such a local holds its default value from the start of the call, and later what it last held.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::Ir;

use super::{expand_instrs, replacements, variables};
use crate::analysis::{Block, ControlFlow, Dominators};

/// Declares at the top each local that some path uses without having run its declaration. The body
/// has no `throw` or `try`, and its locals have distinct names.
pub(crate) fn hoist_skipped_declarations(cx: &mut Context, body: BodyId) -> BodyId {
    let (skipped, mut hoisted) = (skipped_locals(cx, body), Vec::new());
    let Some(&first) = cx[body].first().filter(|_| !skipped.is_empty()) else { return body };
    let rest = expand_instrs(cx, body, |cx, kind| {
        let name = kind.declared().filter(|name| skipped.contains(name))?;
        let (ty, value) = match kind {
            InstrKind::Decl(ty, _) => (ty, None),
            InstrKind::Init(ty, _, Init::Cval(value)) => (ty, Some(value)),
            InstrKind::Init(ty, _, Init::Static(it)) => (ty, Some(cx.add(Cval::Lit(it, ty)))),
            _ => return None,
        };
        hoisted.push(InstrKind::Decl(ty, name));
        Some(vec![value.map_or(InstrKind::Reset(ty, name), |it| InstrKind::Reinit(ty, name, it))])
    });
    let mut instrs = replacements(cx, first, hoisted);
    instrs.extend(cx[rest].iter());
    cx.list(instrs)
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

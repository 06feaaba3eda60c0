//! The edits of instructions.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_passes::analysis::{Block, ControlFlow};
use jibe_visit::Ir;

use super::edit::{Replacements, Sites, delete, replace};

/// Any instruction.
pub(super) fn remove(cx: &Context, module: ModuleId) -> Sites {
    Sites::new(cx.all_instructions(module), move |cx, chosen| without(cx, module, chosen))
}

/// Removes instructions, but leaves the locals and labels among them that the rest still use.
pub(super) fn without(cx: &mut Context, module: ModuleId, instrs: &[InstrId]) -> ModuleId {
    let (mut replacements, mut names) = (Replacements::new(), HashSet::new());
    for &instr in instrs {
        let left = match cx[instr].kind {
            InstrKind::Decl(..) | InstrKind::Label(_) => Some(instr),
            InstrKind::Init(ty, name, _) => Some(cx.replacement(instr, InstrKind::Decl(ty, name))),
            _ => None,
        };
        names.extend(left);
        replacements.insert(instr, Vec::from_iter(left));
    }
    let module = replace(cx, module, &replacements);
    let unused = Vec::from_iter(unused_names(cx, module).filter(|instr| names.contains(instr)));
    delete(cx, module, &unused)
}

/// A local or a label that nothing uses.
pub(super) fn remove_unused_names(cx: &Context, module: ModuleId) -> Sites {
    Sites::new(unused_names(cx, module), move |cx, chosen| delete(cx, module, chosen))
}

fn unused_names(cx: &Context, module: ModuleId) -> impl Iterator<Item = InstrId> {
    bodies(cx, module).flat_map(move |body| {
        let (mut uses, mut targets) = (HashMap::<NameId, isize>::new(), HashSet::new());
        cx.walk(body).ids::<Name>().for_each(|name| *uses.entry(name).or_default() += 1);
        for instr in cx.instructions(body) {
            match cx[instr].kind {
                InstrKind::Decl(_, name) => *uses.entry(name).or_default() -= 1,
                InstrKind::Goto(label) | InstrKind::Jump(_, label) => _ = targets.insert(label),
                _ => {}
            }
        }
        cx.instructions(body).filter(move |&instr| match cx[instr].kind {
            InstrKind::Decl(_, name) => uses.get(&name) == Some(&0),
            InstrKind::Label(label) => !targets.contains(&label),
            _ => false,
        })
    })
}

fn bodies(cx: &Context, module: ModuleId) -> impl Iterator<Item = BodyId> {
    cx[module].iter().filter_map(|&cdef| cx[cdef].kind.body())
}

/// An instruction that no path reaches.
pub(super) fn remove_unreachable(cx: &Context, module: ModuleId) -> Sites {
    Sites::new(unreachable(cx, module), move |cx, chosen| without(cx, module, chosen))
}

fn unreachable(cx: &Context, module: ModuleId) -> Vec<InstrId> {
    let mut found = Vec::new();
    for body in bodies(cx, module) {
        let flow = ControlFlow::of(cx, body, true);
        let reached = flow.graph.reachable([Block::ENTRY]);
        let blocks = flow.graph.vertices().filter(|&block| !reached.contains(block));
        found.extend(blocks.flat_map(|block| flow.steps(block)).filter_map(|&(step, _)| {
            if let Flat::Instr(instr) = step { Some(instr) } else { None }
        }));
    }
    found
}

/// A `jump` becomes a `goto`, and what only its other way reached goes.
pub(super) fn take_jumps(cx: &Context, module: ModuleId) -> Sites {
    let jumps = cx.all_instructions(module).filter_map(|instr| match cx[instr].kind {
        InstrKind::Jump(_, label) => Some((instr, InstrKind::Goto(label))),
        _ => None,
    });
    Sites::new(jumps, move |cx, chosen| {
        let gotos = chosen.iter().map(|&(jump, goto)| (jump, vec![cx.replacement(jump, goto)]));
        let gotos = gotos.collect();
        let module = replace(cx, module, &gotos);
        without(cx, module, &unreachable(cx, module))
    })
}

/// An instruction with bodies becomes the first of them.
pub(super) fn keep_first_arms(cx: &Context, module: ModuleId) -> Sites {
    keep_arms(cx, module, |kind| kind.arm(cx, 0))
}

/// It becomes the last that is not empty.
pub(super) fn keep_last_arms(cx: &Context, module: ModuleId) -> Sites {
    keep_arms(cx, module, |kind| {
        (1..).map_while(|index| kind.arm(cx, index)).filter(|&arm| !cx[arm].is_empty()).last()
    })
}

fn keep_arms(cx: &Context, module: ModuleId, arm: impl Fn(InstrKind) -> Option<BodyId>) -> Sites {
    let arms = cx.all_instructions(module).filter_map(|instr| Some((instr, arm(cx[instr].kind)?)));
    Sites::new(arms, move |cx, chosen| {
        let arms = chosen.iter().map(|&(instr, arm)| (instr, cx[arm].to_vec())).collect();
        replace(cx, module, &arms)
    })
}

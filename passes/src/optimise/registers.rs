//! Needless loads and stores of registers and `let`s.
//!
//! ```text
//! R = x;  R = y;  return R;   =>   R = y;  return y;
//! ```
//!
//! The host can look at a register after a failure, so a store before one that might happen stays.
//! A vector that the body writes is loaded again: holding the old one would make its update a copy.

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use jibe_ir::{Ctyp, NameId};

use super::{Effects, Program};
use crate::ssa::*;

/// The values of so many globals are remembered at once.
const MEMORY: usize = 24;

pub(super) fn forward_loads(program: &mut Program<'_>, body: &mut Body) -> bool {
    if !body.placed().any(|value| matches!(body[value].kind, Kind::Load(_) | Kind::Store(..))) {
        return false;
    }
    let (shape, mut changed, written) = (body.shape(), false, Effects::of(program, body).writes);
    let mut at_exit = SecondaryMap::<_, Vec<(NameId, Value)>>::new();
    for block in body.blocks.keys() {
        let mut known =
            shape.dominators.parent(block).map_or_else(Vec::new, |parent| at_exit[parent].clone());
        if shape.starts_cycle(block) {
            known.retain(|&(global, _)| !program.is_among(global, &written));
        } else {
            known.retain(|entry| {
                shape.predecessors[block].iter().all(|&from| at_exit[from].contains(entry))
            });
        }
        for index in 0..body.blocks[block].nodes.len() {
            let value = body.blocks[block].nodes[index];
            _ = changed && body.resolve_operands(value);
            changed |= step(program, body, &written, &mut known, value);
        }
        at_exit[block] = known;
    }
    if changed {
        body.tidy();
    }
    changed
}

fn step(
    program: &Program<'_>,
    body: &mut Body,
    written: &FixedBitSet,
    known: &mut Vec<(NameId, Value)>,
    value: Value,
) -> bool {
    let Node { kind, ty, .. } = body[value];
    let (global, now) = match kind {
        Kind::Load(global) => (global, value),
        Kind::Store(global, _) => (global, body[value].operands[0]),
        Kind::StoreThrough(_) => {
            known.clear();
            return false;
        }
        Kind::Call(callee, _) => {
            known.retain(|&(global, _)| {
                !program.is_among(global, &program.summary(callee).effects.writes)
            });
            return false;
        }
        _ => return false,
    };
    let before =
        known.iter().position(|entry| entry.0 == global).map(|index| known.remove(index).1);
    if known.len() == MEMORY {
        known.remove(0);
    }
    let is_vector = matches!(program.cx[ty], Ctyp::Vector(_) | Ctyp::Fvector(..));
    match (kind, before) {
        (Kind::Store(_, path), _) if !path.is_empty() || program.held.contains(&global) => false,
        (Kind::Load(_), Some(old))
            if body[old].ty == ty && !(is_vector && program.is_among(global, written)) =>
        {
            known.push((global, old));
            body.replace(value, old);
            true
        }
        (Kind::Store(..), Some(old)) if old == now => {
            known.push((global, old));
            let unit = body.constant(jibe_interp::Value::Unit, ty);
            body.replace(value, unit);
            true
        }
        // `R = (R with a part replaced)` is a store to that part.
        (Kind::Store(..), Some(old))
            if let Kind::Update(path) = body[now].kind
                && body[now].operands[0] == old =>
        {
            (body[value].kind, body[value].operands[0]) =
                (Kind::Store(global, path), body[now].operands[1]);
            true
        }
        _ => {
            known.push((global, now));
            false
        }
    }
}

pub(super) fn remove_dead_stores(program: &mut Program<'_>, body: &mut Body) -> bool {
    let (mut overwritten, mut dead) =
        (hashbrown::HashSet::new(), cranelift_entity::EntitySet::new());
    for block in body.blocks.values() {
        overwritten.clear();
        for &value in block.nodes.iter().rev() {
            match body[value].kind {
                Kind::Store(global, _) if overwritten.contains(&global) => _ = dead.insert(value),
                Kind::Store(global, path) => overwritten.extend(path.is_empty().then_some(global)),
                Kind::Load(global) => _ = overwritten.remove(&global),
                Kind::Call(callee, _) if !program.summary(callee).effects.is_pure() => {
                    overwritten.clear()
                }
                _ if !body[value].is_safe => overwritten.clear(),
                _ => {}
            }
        }
    }
    if !dead.is_empty() {
        body.blocks
            .values_mut()
            .for_each(|block| block.nodes.retain(|&value| !dead.contains(value)));
    }
    !dead.is_empty()
}

//! Value numbering: a node that repeats one that dominates it becomes that one.
//!
//! That is right for a node that can fail, too, since the first would have. A conversion that
//! cannot lose anything is left alone, because Jib makes it for free where it is used.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::Program;
use crate::analysis::Block;
use crate::ssa::{Body, Kind, Value};

pub(super) fn number_values(program: &mut Program<'_>, body: &mut Body) -> bool {
    let (shape, hasher) = (body.shape(), DefaultHashBuilder::default());
    let mut known = HashTable::<(u64, Value, Block)>::with_capacity(body.placed().count());
    let mut changed = false;
    for &block in shape.dominators.preorder() {
        for index in 0..body.blocks[block].nodes.len() {
            let value = body.blocks[block].nodes[index];
            _ = changed && body.resolve_operands(value);
            let is_candidate = match body[value].kind {
                Kind::Load(_) | Kind::Store(..) | Kind::StoreThrough(_) => false,
                Kind::Call(callee, _) => program.summary(callee).effects.is_pure(),
                _ => body.unwidened(program.cx, value) == value,
            };
            if !is_candidate {
                continue;
            }
            let key = |value: Value| (body[value].kind, body[value].ty, &body[value].operands[..]);
            let hash = hasher.hash_one(key(value));
            match known.entry(
                hash,
                |entry| entry.0 == hash && key(entry.1) == key(value),
                |entry| entry.0,
            ) {
                Entry::Occupied(entry) if shape.dominators.dominates(entry.get().2, block) => {
                    body.replace(value, entry.get().1);
                    changed = true;
                }
                // In this order, what does not dominate this block dominates no later one.
                entry => _ = entry.insert((hash, value, block)),
            }
        }
    }
    if changed {
        body.tidy();
    }
    changed
}

//! Removing what no run can observe.
//!
//! A value is live if a node with an effect, a node that can fail or an exit needs it, or a live
//! value does. So a variable that only feeds itself round a loop is dead.

use cranelift_entity::EntitySet;

use super::Program;
use super::facts::Facts;
use crate::analysis::Graph;
use crate::ssa::{Body, Value};

pub(super) fn remove_dead_code(program: &mut Program<'_>, body: &mut Body) -> bool {
    if !body.is_analysed {
        Facts::of(program, body);
    }
    let edges = body.blocks.values().flat_map(|block| &block.exit.edges);
    let passed = edges.flat_map(|edge| {
        body.blocks[edge.target].parameters.iter().copied().zip(edge.arguments.iter().copied())
    });
    let arguments = Graph::of_edges(body.value_count(), passed);

    let mut pending: Vec<Value> =
        body.placed().filter(|&value| !program.is_removable(&body[value])).collect();
    pending.extend(body.blocks.values().flat_map(|block| &block.exit.operands));
    let mut live = EntitySet::with_capacity(body.value_count());
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(body[value].operands.iter().chain(&arguments[value]));
        }
    }

    let mut changed = body.retain_parameters(|_, parameter| live.contains(parameter));
    for block in body.blocks.values_mut() {
        let before = block.nodes.len();
        block.nodes.retain(|&value| live.contains(value));
        changed |= block.nodes.len() < before;
    }
    if changed {
        body.tidy();
    }
    changed
}

//! Jump threading: an edge that decides the test of its target goes past that test.
//!
//! ```text
//! if a { t = b; } else { t = false; }   =>   if a { if b { f(); } }
//! if t { f(); }
//! ```
//!
//! The edges that decide it the same way share a copy of the block. The head of a loop is never
//! copied, which would give the loop a second entry.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::facts::plain_fact;
use super::transfer::transfer;
use super::{Fact, Program};
use crate::analysis::Block;
use crate::ssa::*;

/// No larger block is copied.
const MAX_NODES: usize = 4;

pub(super) fn thread_jumps(program: &mut Program<'_>, body: &mut Body) -> bool {
    let shape = body.shape();
    let is_candidate = |block: Block| {
        let BlockData { parameters, nodes, exit, .. } = &body.blocks[block];
        exit.edges.len() > 1
            && !parameters.is_empty()
            && nodes.len() <= MAX_NODES
            && !shape.starts_cycle(block)
    };
    let candidates: Vec<_> =
        body.blocks.keys().skip(1).filter(|&block| is_candidate(block)).collect();
    if candidates.is_empty() {
        return false;
    }
    let mut incoming = SecondaryMap::<Block, Vec<(Block, usize)>>::new();
    for (block, data) in &body.blocks {
        data.exit
            .targets()
            .enumerate()
            .for_each(|(index, target)| incoming[target].push((block, index)));
    }
    let mut definitions = Vec::new();
    for block in candidates {
        let mut by_outcome = hashbrown::HashMap::new();
        for (from, index) in std::mem::take(&mut incoming[block]) {
            let Some(outcome) = outcome(program, body, &body.blocks[from].exit.edges[index]) else {
                continue;
            };
            body.blocks[from].exit.edges[index].target =
                *by_outcome.entry(outcome).or_insert_with(|| {
                    let copy = copy_block(body, block, outcome, &mut definitions);
                    incoming[body.blocks[copy].exit.edges[0].target].push((copy, 0));
                    copy
                });
        }
        if !by_outcome.is_empty() {
            let BlockData { parameters, nodes, .. } = &body.blocks[block];
            definitions.extend(parameters.iter().chain(nodes).map(|&value| Definition {
                original: value,
                block,
                value,
            }));
        }
    }
    if definitions.is_empty() {
        return false;
    }
    body.merge_definitions(definitions);
    body.tidy();
    true
}

/// The index of the edge that is sure to be taken after this one.
fn outcome(program: &Program<'_>, body: &Body, edge: &Edge) -> Option<usize> {
    let BlockData { parameters, nodes, exit, .. } = &body.blocks[edge.target];
    let mut known = SmallVec::<[(Value, Fact); MAX_NODES]>::new();
    let fact = |known: &[(Value, Fact)], value: Value| match known
        .iter()
        .find(|entry| entry.0 == value)
    {
        Some((_, fact)) => fact.clone(),
        None => plain_fact(
            program.cx,
            body,
            parameters.iter().position(|&it| it == value).map_or(value, |it| edge.arguments[it]),
        ),
    };
    for &value in nodes {
        let operands: SmallVec<[_; 3]> =
            body[value].operands.iter().map(|&it| fact(&known, it)).collect();
        known.push((value, transfer(program, body, &body[value], &operands).0));
    }
    Some(body.edge_taken(exit, fact(&known, exit.operands[0]).constant()?))
}

/// A copy that always takes the edge with this index.
fn copy_block(
    body: &mut Body,
    block: Block,
    edge: usize,
    definitions: &mut Vec<Definition>,
) -> Block {
    let BlockData { parameters, nodes, exit, .. } = &body.blocks[block];
    let (originals, parameters) =
        (Vec::from_iter(parameters.iter().chain(nodes).copied()), parameters.len());
    let mut exit = Exit::goto(exit.edges[edge].clone(), exit.location);
    let mut copies = Vec::new();
    let redirect = |copies: &[Value], value: &mut Value| {
        *value = originals.iter().position(|it| it == value).map_or(*value, |index| copies[index]);
    };
    for &original in &originals {
        let mut node = body[original].clone();
        node.operands.iter_mut().for_each(|operand| redirect(&copies, operand));
        copies.push(body.add(node));
    }
    exit.uses_mut().for_each(|value| redirect(&copies, value));
    let copy = body.add_block(block, exit);
    definitions.extend(originals.iter().zip(&copies).map(|(&original, &value)| Definition {
        original,
        block: copy,
        value,
    }));
    body.blocks[copy].nodes = copies.split_off(parameters);
    body.blocks[copy].parameters = copies.into();
    copy
}

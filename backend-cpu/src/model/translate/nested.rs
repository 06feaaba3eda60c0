//! Updating a row of a table in place.
//!
//! ```text
//! row = m[i];  new = update(row, j, x);  m = update(m, i, new);
//! ```
//!
//! While `m` holds the row, the first update would copy it. So the second is begun early: it puts
//! null in the place of the row. That is done only if neither update can then fail, so that nothing
//! ever sees the gap.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use jibe_interp::Meaning;
use jibe_passes::ssa::{self, Kind as NodeKind};

use super::arms::Lifted;
use super::{Translator, Words};
use crate::model::heap::LENGTH;
use crate::model::layout::{Kind, LayoutId};
use crate::model::ownership::Mark;

/// How far ahead the outer update may be, and how many levels a table may have.
const MAX_DISTANCE: usize = 8;
const MAX_LEVELS: usize = 4;

/// A call that replaces an element, and cannot fail if its index is in range.
struct Update {
    vector: Words,
    index: Value,
    element: LayoutId,
}

impl Translator<'_> {
    /// If the first of these nodes updates a row, empties the places that it is about to be put in.
    pub(super) fn vacate_row(&mut self, function: &Lifted, nodes: &[ssa::Value]) -> Option<()> {
        (self.is_update(function, nodes[0]) && !self.vacated.contains_key(&nodes[0]))
            .then_some(())?;
        let mut positions = vec![0];
        while let Some(&last) = positions.last().filter(|_| positions.len() < MAX_LEVELS)
            && let Some(distance) = self.outer_update(function, &nodes[last..])
        {
            positions.push(last + distance);
        }
        (positions.len() > 1).then_some(())?;
        let updates = positions.iter().map(|&position| self.update_at(function, nodes[position]));
        let updates = updates.collect::<Option<Vec<_>>>()?;
        let fits = Vec::from_iter(updates.iter().map(|Update { vector, index, .. }| {
            let length = self.load_word(vector.counted[0], LENGTH);
            self.mark(Mark::Keep(vector.counted[0]));
            self.builder.ins().icmp(IntCC::UnsignedLessThan, *index, length)
        }));
        let all_fit = fits.into_iter().reduce(|a, b| self.builder.ins().band(a, b))?;

        let outer = Vec::from_iter(positions.into_iter().zip(updates).skip(1).rev());
        let layouts = Vec::from_iter(outer.iter().map(|(_, update)| update.vector.layout));
        let ([early, late], after) =
            ([(); 2].map(|()| self.builder.create_block()), self.block_for(&layouts));
        self.builder.ins().brif(all_fit, early, [], late, []);
        self.builder.switch_to_block(late);
        self.builder.set_cold_block(late);
        self.jump(after, &Vec::from_iter(outer.iter().map(|(_, update)| update.vector.clone())));

        self.builder.switch_to_block(early);
        let emptied =
            Vec::from_iter(outer.iter().map(|(position, Update { vector, index, element })| {
                let null = self.word(0);
                let gap = self.words(*element, &mut std::iter::repeat(null));
                let destination = self.stored_next(&function.body, &nodes[*position..]);
                self.replace_element(vector, *index, &gap, destination)
            }));
        self.jump(after, &emptied);
        let vectors = self.enter(after, &layouts);
        self.vacated.extend(outer.iter().map(|(position, _)| nodes[*position]).zip(vectors));
        Some(())
    }

    /// The position of the update that takes the result of the first node as its element, if nothing
    /// before it can fail or see a register.
    fn outer_update(&self, function: &Lifted, nodes: &[ssa::Value]) -> Option<usize> {
        let (body, mut row) = (&function.body, nodes[0]);
        for (position, &node) in nodes.iter().enumerate().take(MAX_DISTANCE).skip(1) {
            (function.uses[row] == 1).then_some(())?;
            let is_only_for_next = |user: &ssa::Value| {
                body[*user].operands.first() == Some(&node) && function.uses[node] == 1
            };
            match (body[node].kind, &body[node].operands[..]) {
                (_, &[_, _, new]) if new == row && self.is_update(function, node) => {
                    return Some(position);
                }
                (NodeKind::Convert, &[from])
                    if from == row && self.keeps_length(body, nodes[0], node) =>
                {
                    row = node
                }
                (NodeKind::Load(_), _)
                    if nodes.get(position + 1).is_some_and(|next| {
                        is_only_for_next(next) && self.is_update(function, *next)
                    }) => {}
                _ => return None,
            }
        }
        None
    }

    fn is_update(&self, function: &Lifted, node: ssa::Value) -> bool {
        let (ssa::Node { kind, operands, .. }, model) =
            (&function.body[node], &self.runtime.store.model);
        matches!((*kind, &operands[..]), (NodeKind::Call(callee, _), [_, _, _])
            if matches!(model.meaning(callee), Meaning::Library(_, name) if &*name == "vector_update"))
    }

    /// Its vector may be a register that is yet to be loaded.
    fn update_at(&mut self, function: &Lifted, node: ssa::Value) -> Option<Update> {
        let body = &function.body;
        let &[vector, index, new] = &body[node].operands[..] else { return None };
        let [layout, result, element] =
            [vector, node, new].map(|value| self.layout(body[value].ty));
        let index = self.operand(body, index)?;
        let is_simple = *self.kind(layout) == Kind::Vector(element)
            && layout == result
            && matches!(self.kind(index.layout), Kind::Int(..=64));
        is_simple.then_some(())?;
        let vector = match (self.operand(body, vector), body[vector].kind) {
            (None, NodeKind::Load(name)) if self.global(name)?.layout == layout => {
                self.load_global(name, layout)
            }
            (known, _) => known,
        };
        Some(Update { vector: vector?, index: index.plain[0], element })
    }
}

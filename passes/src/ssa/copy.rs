//! Copying one body into another.

use cranelift_entity::{EntityRef, SecondaryMap};
use jibe_ir::LocationId;

use super::{Body, Kind, Node, Value};
use crate::analysis::Block;

/// A copy of a body whose blocks are in order.
pub(crate) struct Copier<'a> {
    source: &'a Body,
    copies: SecondaryMap<Value, Option<Value>>,
}

impl<'a> Copier<'a> {
    pub(crate) fn new(source: &'a Body) -> Self {
        Self { source, copies: source.table(None) }
    }

    /// Adds every block, near `neighbour` if there is one, and gives the copy of the entry. The
    /// others follow it.
    pub(crate) fn copy_blocks(
        mut self,
        body: &mut Body,
        neighbour: Option<Block>,
        mut relocate: impl FnMut(Option<LocationId>) -> Option<LocationId>,
    ) -> Block {
        let first = body.blocks.len();
        for (old, data) in &self.source.blocks {
            let block = body.add_block(neighbour.unwrap_or(old), data.exit.clone());
            let mut copy = |&value: &Value| {
                let Node { location, ref operands, .. } = self.source[value];
                let operands = operands.iter().map(|&operand| self.value(body, operand)).collect();
                let copy =
                    body.add(Node { operands, location: relocate(location), ..self.source[value] });
                *self.copies[value].insert(copy)
            };
            let parameters = data.parameters.iter().map(&mut copy).collect();
            let nodes = data.nodes.iter().map(copy).collect();
            let mut exit = std::mem::take(&mut body.blocks[block].exit);
            exit.uses_mut().for_each(|value| *value = self.value(body, *value));
            exit.edges
                .iter_mut()
                .for_each(|edge| edge.target = Block::new(first + edge.target.index()));
            exit.location = relocate(exit.location);
            let data = &mut body.blocks[block];
            (data.parameters, data.nodes, data.exit) = (parameters, nodes, exit);
        }
        Block::new(first)
    }

    /// Only a constant is used before it is copied.
    fn value(&mut self, body: &mut Body, value: Value) -> Value {
        let node = &self.source[value];
        *self.copies[value].get_or_insert_with(|| match self.source.as_constant(value) {
            Some(constant) => body.constant(constant.clone(), node.ty),
            None => {
                debug_assert!(
                    matches!(node.kind, Kind::Literal(_)),
                    "{node:?} does not dominate its use"
                );
                body.add(node.clone())
            }
        })
    }
}

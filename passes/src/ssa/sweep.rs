//! Dropping the values that nothing needs.

use cranelift_entity::EntitySet;

use super::{Body, Node, Value};
use crate::analysis::Graph;

impl Body {
    /// Keeps the nodes that `must_run`, what the exits test or return, and all that those need. So
    /// a variable that only feeds itself round a loop goes. It says whether anything went.
    pub(crate) fn sweep(&mut self, must_run: impl Fn(&Node) -> bool) -> bool {
        let edges = self.blocks.values().flat_map(|block| &block.exit.edges);
        let passed = edges.flat_map(|edge| {
            self.blocks[edge.target].parameters.iter().copied().zip(edge.arguments.iter().copied())
        });
        let arguments = Graph::of_edges(self.nodes.len(), passed);

        let mut pending: Vec<Value> =
            self.placed().filter(|&value| must_run(&self[value])).collect();
        pending.extend(self.blocks.values().flat_map(|block| &block.exit.operands));
        let mut live = EntitySet::with_capacity(self.nodes.len());
        while let Some(value) = pending.pop() {
            if live.insert(value) {
                pending.extend(self[value].operands.iter().chain(&arguments[value]));
            }
        }

        let mut changed = self.retain_parameters(|_, parameter| live.contains(parameter));
        for block in self.blocks.values_mut() {
            let before = block.nodes.len();
            block.nodes.retain(|&value| live.contains(value));
            changed |= block.nodes.len() < before;
        }
        changed
    }

    /// Sweeps until the body is tidy, since a test that decides nothing no longer needs its operand.
    pub(crate) fn sweep_and_tidy(&mut self, must_run: impl Fn(&Node) -> bool) -> bool {
        let mut changed = false;
        while self.sweep(&must_run) {
            changed = true;
            if !self.tidy() {
                break;
            }
        }
        changed
    }
}

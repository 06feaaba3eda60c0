//! Dropping the values and the tests that nothing needs.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::{Body, Edge, Exit, Node, Value};
use crate::analysis::{Block, Dominators, Graph};

impl Body {
    /// Keeps the nodes that `must_run`, what the exits test or return, and all that those need. So
    /// a variable that only feeds itself round a loop goes. It says whether anything went.
    pub(crate) fn sweep(&mut self, must_run: impl Fn(&Node) -> bool) -> bool {
        let arguments =
            Graph::of_edges(self.nodes.len(), self.passed().map(|(to, from, _)| (to, from)));
        let mut pending: Vec<Value> =
            self.placed().filter(|&value| must_run(&self[value])).collect();
        pending.extend(self.blocks.values().flat_map(|block| &block.exit.operands));
        let mut live = EntitySet::with_capacity(self.nodes.len());
        while let Some(value) = pending.pop() {
            if live.insert(value) {
                pending.extend(self[value].operands.iter().chain(&arguments[value]));
            }
        }
        self.retain_values(&live)
    }

    /// The same, and leaves the body tidy. That can remove a test, and so free its operand.
    pub(crate) fn sweep_and_tidy(&mut self, must_run: impl Fn(&Node) -> bool) -> bool {
        let changed = self.sweep(&must_run);
        if changed && self.tidy() && self.sweep(&must_run) {
            while self.tidy() && self.sweep_tests(&must_run) {}
        }
        changed
    }

    /// Each parameter, each of its arguments, and the block that passes that.
    pub(super) fn passed(&self) -> impl Iterator<Item = (Value, Value, Block)> + Clone {
        (0..self.blocks.len()).map(Block::new).flat_map(move |block| {
            self.blocks[block].exit.edges.iter().flat_map(move |edge| {
                let pairs = self.blocks[edge.target].parameters.iter().zip(&edge.arguments);
                pairs.map(move |(&to, &from)| (to, from, block))
            })
        })
    }

    /// Also takes a test to be dead until something live depends on which way it goes, which
    /// removes a whole chain of them at once. A loop stays, since it might never end.
    fn sweep_tests(&mut self, must_run: impl Fn(&Node) -> bool) -> bool {
        let (shape, homes) = (self.shape(), self.homes());
        let (after, end) = (Dominators::post(&shape.graph), Block::new(self.blocks.len()));
        let controllers = after.frontiers(&Graph::of_edges(end.index() + 1, shape.graph.edges()));
        let mut sources = SecondaryMap::<Value, Vec<(Value, Block)>>::new();
        self.passed().for_each(|(to, from, block)| sources[to].push((from, block)));

        let stays = |&block: &Block| {
            let mut targets = shape.graph[block].iter();
            targets.len() == 0
                || targets.any(|&target| target <= block || after.span(target).is_empty())
        };
        let mut exits: Vec<Block> = self.blocks.keys().filter(stays).collect();
        let mut values: Vec<Value> =
            self.placed().filter(|&value| must_run(&self[value])).collect();
        let (mut live, mut live_exits, mut live_blocks) =
            (EntitySet::new(), EntitySet::new(), EntitySet::new());
        loop {
            let block = if let Some(value) = values.pop() {
                if live.insert(value) {
                    values.extend(
                        self[value]
                            .operands
                            .iter()
                            .copied()
                            .chain(sources[value].iter().map(|source| source.0)),
                    );
                    exits.extend(sources[value].iter().map(|source| source.1));
                }
                homes[value]
            } else if let Some(block) = exits.pop() {
                if live_exits.insert(block) {
                    values.extend(&self.blocks[block].exit.operands);
                }
                Some(block)
            } else {
                break;
            };
            block
                .filter(|&block| live_blocks.insert(block))
                .inspect(|&block| exits.extend(&controllers[block]));
        }

        let mut changed = self.retain_values(&live);
        for block in self
            .blocks
            .keys()
            .filter(|&block| !live_exits.contains(block) && shape.graph[block].len() > 1)
        {
            let (Some(next), exit) = (after.parent(block), &mut self.blocks[block].exit) else {
                continue;
            };
            (*exit, changed) = (Exit::goto(Edge::to(next), exit.location), true);
        }
        changed
    }

    fn retain_values(&mut self, live: &EntitySet<Value>) -> bool {
        let mut changed = self.retain_parameters(|_, parameter| live.contains(parameter));
        for block in self.blocks.values_mut() {
            let before = block.nodes.len();
            block.nodes.retain(|&value| live.contains(value));
            changed |= block.nodes.len() < before;
        }
        changed
    }
}

//! The normal form of a body's blocks and edges.

use std::mem::take;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use hashbrown::HashMap;
use jibe_ir::Op;

use super::*;

impl Body {
    /// Makes these hold:
    ///
    /// - Blocks are numbered in reverse postorder, and the entry reaches them all.
    /// - There is no alias, and no parameter that always gets the same argument.
    /// - No exit tests a constant or a negation, or has a test that decides nothing.
    /// - No block only passes control on, or could be joined to its one predecessor.
    /// - No two empty blocks leave the body in the same way.
    ///
    /// It says whether it had more to do than numbering the blocks and removing aliases.
    pub fn tidy(&mut self) -> bool {
        self.shape.take();
        let mut changed = false;
        loop {
            self.renumber();
            self.resolve_all();
            let is_settled = !(self.simplify_exits()
                || self.remove_idle_parameters() | self.join_blocks()
                || self.skip_empty_blocks());
            if is_settled {
                self.compact();
                return changed;
            }
            changed = true;
        }
    }

    fn renumber(&mut self) {
        let graph = Graph::new(self.blocks.len(), |block| {
            let mut targets: SmallVec<[Block; 2]> = self.blocks[block].exit.targets().collect();
            targets.sort_unstable_by_key(|&target| (self.blocks[target].rank, target));
            targets
        });
        let order = graph.reverse_postorder(Block::ENTRY);
        let mut numbers = SecondaryMap::with_default(Block::ENTRY);
        order.iter().enumerate().for_each(|(index, &block)| numbers[block] = Block::new(index));
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for old in order {
            let BlockData { parameters, nodes, exit, .. } = &mut self.blocks[old];
            exit.edges.iter_mut().for_each(|edge| edge.target = numbers[edge.target]);
            let (parameters, nodes, exit) = (take(parameters), take(nodes), take(exit));
            blocks.push(BlockData { parameters, nodes, exit, rank: numbers[old] });
        }
        self.blocks = blocks;
    }

    /// Says whether any edge went away.
    fn simplify_exits(&mut self) -> bool {
        let mut changed = false;
        for block in self.blocks.keys() {
            if self.blocks[block].exit.edges.len() > 1
                || self.blocks[block].exit.kind == ExitKind::Switch
            {
                let mut exit = take(&mut self.blocks[block].exit);
                let edges = exit.edges.len();
                self.simplify_test(&mut exit);
                changed |= exit.edges.len() < edges;
                self.blocks[block].exit = exit;
            }
        }
        changed
    }

    fn simplify_test(&self, exit: &mut Exit) {
        while exit.kind == ExitKind::Branch && self[exit.operands[0]].kind == Kind::Op(Op::Not) {
            exit.operands[0] = self[exit.operands[0]].operands[0];
            exit.edges.swap(0, 1);
        }
        let last = exit.edges.len() - 1;
        let taken = match self.as_constant(exit.operands[0]) {
            Some(known) => self.edge_taken(exit, known),
            None if exit.edges[..last].iter().all(|edge| *edge == exit.edges[last]) => last,
            None => {
                if exit.edges[..last].contains(&exit.edges[last]) {
                    let default = exit.edges.remove(last);
                    let cases = exit.operands.drain(1..).zip(exit.edges.drain(..));
                    let (cases, edges): (Values, Edges) =
                        cases.filter(|case| case.1 != default).unzip();
                    exit.operands.extend(cases);
                    exit.edges.extend(edges.into_iter().chain([default]));
                }
                return;
            }
        };
        *exit = Exit::goto(exit.edges.swap_remove(taken), exit.location);
    }

    /// A parameter is idle if each of its arguments is one value or the parameter itself.
    fn remove_idle_parameters(&mut self) -> bool {
        if self.blocks.values().skip(1).all(|block| block.parameters.is_empty()) {
            return false;
        }
        let arguments =
            Graph::of_edges(self.nodes.len(), self.passed().map(|(to, from, _)| (to, from)));
        // In the order of their blocks one sweep does a whole chain, and a few do the loops.
        let mut left = Vec::from_iter(
            self.blocks.values().skip(1).flat_map(|block| block.parameters.iter().copied()),
        );
        loop {
            let before = left.len();
            left.retain(|&parameter| {
                let mut only = None;
                for &argument in &arguments[parameter] {
                    let argument = self.resolve(argument);
                    if argument != parameter && *only.get_or_insert(argument) != argument {
                        return true;
                    }
                }
                only.inspect(|&only| self.replace(parameter, only)).is_none()
            });
            if left.len() == before {
                break;
            }
            left.reverse();
        }
        self.retain_parameters(|body, parameter| body[parameter].kind != Kind::Alias)
    }

    fn join_blocks(&mut self) -> bool {
        let (mut entries, mut changed) = (SecondaryMap::<Block, u32>::new(), false);
        self.blocks
            .values()
            .flat_map(|it| it.exit.targets())
            .for_each(|target| entries[target] += 1);
        for block in self.blocks.keys() {
            while let [Edge { target, ref arguments }] = self.blocks[block].exit.edges[..]
                && entries[target] == 1
                && arguments.is_empty()
            {
                let (mut nodes, exit) =
                    (take(&mut self.blocks[target].nodes), take(&mut self.blocks[target].exit));
                self.blocks[block].nodes.append(&mut nodes);
                (self.blocks[block].exit, changed) = (exit, true);
            }
        }
        changed
    }

    /// Goes from the last block to the first, so that an edge is moved once however far it goes.
    fn skip_empty_blocks(&mut self) -> bool {
        let is_empty = |data: &BlockData| data.nodes.is_empty() && data.exit.edges.len() < 2;
        if !self.blocks.values().skip(1).any(is_empty) {
            return false;
        }
        let (uses, mut changed) = (self.use_counts(), false);
        let mut can_skip = SecondaryMap::<Block, bool>::new();
        for (block, data) in self.blocks.iter().skip(1).filter(|(_, data)| is_empty(data)) {
            let own_uses = data.exit.uses().filter(|value| data.parameters.contains(value)).count();
            let all_uses: u32 = data.parameters.iter().map(|&parameter| uses[parameter]).sum();
            can_skip[block] =
                own_uses == all_uses as usize && data.exit.targets().all(|it| it != block);
        }
        let mut ends = HashMap::<Exit, Block>::new();
        for block in self.blocks.keys().rev() {
            for index in 0..self.blocks[block].exit.edges.len() {
                let edge = &self.blocks[block].exit.edges[index];
                let target = edge.target;
                if !can_skip[target] {
                    continue;
                }
                let BlockData { parameters, exit, .. } = &self.blocks[target];
                let mut exit = exit.clone();
                for value in exit.uses_mut() {
                    *value = parameters
                        .iter()
                        .position(|it| it == value)
                        .map_or(*value, |it| edge.arguments[it]);
                }
                if self.blocks[block].exit.kind == ExitKind::Goto {
                    (self.blocks[block].exit, changed) = (exit, true);
                    can_skip[block] &= self.blocks[block].exit.targets().all(|it| it != block);
                    break;
                }
                let edge = exit.edges.pop().unwrap_or_else(|| {
                    // Only a failure needs its location.
                    let location = exit.location.filter(|_| matches!(exit.kind, ExitKind::Stop(_)));
                    let is_plain = self.blocks[target].parameters.is_empty();
                    let end = ends.entry(Exit { location, ..exit.clone() });
                    Edge::to(*end.or_insert_with(|| {
                        if is_plain { target } else { self.add_block(target, exit) }
                    }))
                });
                changed |= edge.target != target;
                self.blocks[block].exit.edges[index] = edge;
            }
        }
        changed
    }

    /// Drops the nodes that are in no block, once they are most of them.
    pub(crate) fn compact(&mut self) {
        let placed: usize =
            self.blocks.values().map(|it| it.parameters.len() + it.nodes.len()).sum();
        if self.nodes.len() > 3 * placed + 200 {
            let mut compact = Self {
                is_analysed: self.is_analysed,
                is_folded: self.is_folded,
                shape: self.shape.clone(),
                ..Self::default()
            };
            Copier::new(self).copy_blocks(&mut compact, None, |location| location);
            *self = compact;
        }
    }
}

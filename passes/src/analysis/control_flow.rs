//! The basic blocks of a body.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use jibe_ir::{BodyId, Condition, Context, Flat, FlatBody, InstrKind, LocationId};
use smallvec::SmallVec;

use super::Graph;

/// Names a basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

impl Block {
    /// Where a body starts. No edge leads here.
    pub const ENTRY: Self = Self(0);
}

/// A body as a graph of blocks, in the order of its text.
///
/// The first block is empty, and so is the last, which stands for running off the end. A block
/// ends in one jump, or in all the jumps of one `switch`. Its successors are their targets, and
/// then the next block if control can fall into it.
pub struct ControlFlow {
    steps: FlatBody,
    spans: PrimaryMap<Block, std::ops::Range<usize>>,
    /// The edges between the blocks.
    pub graph: Graph<Block>,
}

impl ControlFlow {
    /// `has_throws` is that of the module; see [`Context::has_throws`].
    pub fn of(cx: &Context, body: BodyId, has_throws: bool) -> Self {
        let steps = cx.flatten(body, has_throws);
        // A throw only records its exception. The jump to its handler follows.
        let stops = |step| match step {
            Flat::Instr(instr) if matches!(cx[instr].kind, InstrKind::Throw(_)) => false,
            Flat::Instr(instr) => cx[instr].kind.is_terminator(),
            _ => matches!(step, Flat::Jump(Condition::Always, _)),
        };
        let mut starts = vec![false; steps.len() + 1];
        (starts[0], starts[steps.len()]) = (true, true);
        for (index, &(step, _)) in steps.iter().enumerate() {
            if let Flat::Jump(_, target) = step {
                starts[target] = true;
            }
            starts[index + 1] |= stops(step)
                || matches!(step, Flat::Jump(condition, _) if !matches!(condition, Condition::Equal(..)));
        }
        let (mut spans, mut blocks) = (PrimaryMap::new(), Vec::with_capacity(starts.len()));
        let mut current: Block = spans.push(0..0);
        for (index, is_start) in starts.into_iter().enumerate() {
            if is_start {
                current = spans.push(index..index);
            }
            spans[current].end = steps.len().min(index + 1);
            blocks.push(current);
        }
        let graph = Graph::new(spans.len(), |block: Block| {
            let own = &steps[spans[block].clone()];
            let jumps = own.iter().rev().map_while(|&(step, _)| match step {
                Flat::Jump(_, target) => Some(blocks[target]),
                _ => None,
            });
            let mut successors: SmallVec<[Block; 2]> = jumps.collect();
            successors.reverse();
            if block != current && !own.last().is_some_and(|&(step, _)| stops(step)) {
                successors.push(Block::new(block.index() + 1));
            }
            successors
        });
        Self { steps, spans, graph }
    }

    /// The steps of a block, with their locations. Its jumps name steps; use [`Self::graph`].
    pub fn steps(&self, block: Block) -> &[(Flat, Option<LocationId>)] {
        &self.steps[self.spans[block].clone()]
    }

    /// How many steps all the blocks have.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The block that stands for running off the end.
    pub fn end(&self) -> Block {
        Block::new(self.spans.len() - 1)
    }
}

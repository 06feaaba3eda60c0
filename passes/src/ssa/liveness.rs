//! Which values a block or what follows it still needs.

use cranelift_entity::SecondaryMap;

use super::{Body, Value};
use crate::analysis::{Block, solve};

/// The values that are live at the start of each block, its own parameters aside.
pub struct Liveness(SecondaryMap<Block, Vec<Value>>);

impl Liveness {
    /// Only for the values that `is_tracked`, since the sets of all can be quadratic in size.
    pub fn of(body: &Body, is_tracked: impl Fn(Value) -> bool) -> Self {
        let (shape, homes) = (body.shape(), body.homes());
        let mut liveness = Self(SecondaryMap::new());
        solve(&Vec::from_iter(body.blocks.keys().rev()), |block, worklist| {
            let mut live = Vec::from_iter(body.uses(block).filter(|&value| is_tracked(value)));
            shape.graph[block].iter().for_each(|&target| live.extend(liveness.at_start(target)));
            live.retain(|&value| homes[value].is_some_and(|home| home != block));
            live.sort();
            live.dedup();
            if live.len() > liveness.0[block].len() {
                liveness.0[block] = live;
                shape.predecessors[block].iter().for_each(|&from| worklist.push(from));
            }
        });
        liveness
    }

    /// In the order of their ids.
    pub fn at_start(&self, block: Block) -> &[Value] {
        &self.0[block]
    }
}

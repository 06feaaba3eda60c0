//! Which values a block or what follows it still needs.

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;

use super::{Body, Value};
use crate::analysis::{Block, solve};

/// The values that are live at the start of each block, its own parameters aside.
pub struct Liveness(SecondaryMap<Block, HashSet<Value>>);

impl Liveness {
    /// For the values that `is_tracked`. The sets can be quadratic in size, so it gives nothing if
    /// they hold over a million and over 64 for each block.
    pub fn of(body: &Body, is_tracked: impl Fn(Value) -> bool) -> Option<Self> {
        let mut room = Some(body.blocks.len().saturating_mul(64).max(1 << 20));
        let (shape, homes) = (body.shape(), body.homes());
        let mut live = SecondaryMap::<Block, HashSet<Value>>::new();
        // What each block needs and has not passed on, so that a value crosses an edge only once.
        let mut news = SecondaryMap::<Block, Vec<Value>>::new();
        body.blocks
            .keys()
            .for_each(|block| news[block].extend(body.uses(block).filter(|&it| is_tracked(it))));
        solve(&Vec::from_iter(body.blocks.keys().rev()), |block, worklist| {
            let mut new = std::mem::take(&mut news[block]);
            new.retain(|&value| {
                homes[value].is_some_and(|home| home != block) && live[block].insert(value)
            });
            room = room.and_then(|room| room.checked_sub(new.len()));
            for &from in
                shape.predecessors[block].iter().filter(|_| room.is_some() && !new.is_empty())
            {
                news[from].extend(&new);
                worklist.push(from);
            }
        });
        room.map(|_| Self(live))
    }

    /// In no particular order.
    pub fn at_start(&self, block: Block) -> &HashSet<Value> {
        &self.0[block]
    }
}

//! From a point to the span that the search for a node starts in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::tree::{Extent, Forest, NodeId, Offset};

/// The nodes that have one span.
#[derive(Clone, Copy)]
pub(super) struct Nest {
    pub(super) extent: Extent,
    pub(super) outermost: NodeId,
    pub(super) innermost: NodeId,
    first_met: NodeId,
}

pub(super) enum Context {
    Contains(Nest),
    Next(Nest),
    Previous(Nest),
}

pub(super) struct Contexts {
    /// The start of each root in order, with the furthest end of the roots so far.
    reaches: Vec<(Offset, Offset)>,
    /// By their starts, the longest first.
    nests: Vec<Nest>,
    /// From each of these offsets to the next, the shortest nest that contains it.
    shortest: Vec<(Offset, Option<usize>)>,
    /// The nest that ends last, which is the previous one for a point that has no next.
    final_nest: Option<Nest>,
}

impl Contexts {
    pub(super) fn new<T>(forest: &Forest<T>) -> Self {
        let mut reaches =
            Vec::from_iter(forest.root_extents().map(|it| (it.start, it.start + it.length)));
        reaches.sort_unstable();
        let mut furthest = 0;
        for (_, end) in &mut reaches {
            furthest = furthest.max(*end);
            *end = furthest;
        }
        let nests = nests(forest);
        let final_nest =
            nests.iter().copied().max_by_key(|it| (it.extent.last(), it.extent.length));
        Self { reaches, shortest: shortest(&nests), nests, final_nest }
    }

    pub(super) fn of(&self, point: Offset) -> Option<Context> {
        entry_at(&self.reaches, point).filter(|&end| point < end)?;
        if let Some(index) = entry_at(&self.shortest, point).flatten() {
            return Some(Context::Contains(self.nests[index]));
        }
        let next = self.nests.get(self.nests.partition_point(|nest| nest.extent.start <= point));
        next.copied().map(Context::Next).or(self.final_nest.map(Context::Previous))
    }
}

/// The last entry whose offset is not after the point.
fn entry_at<T: Copy>(entries: &[(Offset, T)], point: Offset) -> Option<T> {
    let begun = &entries[..entries.partition_point(|&(offset, _)| offset <= point)];
    begun.last().map(|&(_, entry)| entry)
}

fn nests<T>(forest: &Forest<T>) -> Vec<Nest> {
    let (mut nodes, mut nests) = (Vec::from_iter(forest.extents()), Vec::<Nest>::new());
    nodes.sort_unstable_by_key(|&(id, extent)| (extent.start, Reverse(extent.length), id));
    for (id, extent) in nodes {
        let Some(nest) = nests.last_mut().filter(|nest| nest.extent == extent) else {
            nests.push(Nest { extent, outermost: id, innermost: id, first_met: id });
            continue;
        };
        if forest.encloses_earlier(id, nest.outermost) {
            nest.outermost = id;
        }
        if !forest.encloses_earlier(id, nest.innermost) {
            nest.innermost = id;
        }
    }
    nests
}

/// A sweep from left to right. The answer can change only where a nest starts or the shortest ends.
fn shortest(nests: &[Nest]) -> Vec<(Offset, Option<usize>)> {
    let (mut changes, mut open) = (Vec::new(), BinaryHeap::new());
    let mut waiting = nests.iter().enumerate().peekable();
    let mut winner: Option<usize> = None;
    loop {
        let start = waiting.peek().map(|(_, nest)| nest.extent.start);
        let end = winner.and_then(|index| nests[index].extent.last().checked_add(1));
        let Some(point) = start.into_iter().chain(end).min() else { return changes };
        while let Some((index, nest)) = waiting.next_if(|(_, nest)| nest.extent.start == point) {
            open.push(Reverse((nest.extent.length, nest.first_met, index)));
        }
        while open.peek().is_some_and(|&Reverse((.., index))| nests[index].extent.last() < point) {
            open.pop();
        }
        winner = open.peek().map(|&Reverse((.., index))| index);
        changes.push((point, winner));
    }
}

//! The one dataflow solver. Constants and ranges, liveness and effects all run on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::Vertex;

/// The vertices whose inputs have changed.
pub struct Worklist<V: Vertex> {
    /// The position of each vertex in the order, from 1.
    ranks: SecondaryMap<V, usize>,
    is_due: Vec<bool>,
    /// The first sweep has come to this rank. Only a vertex behind it needs the heap.
    swept: usize,
    behind: BinaryHeap<Reverse<usize>>,
}

impl<V: Vertex> Worklist<V> {
    /// Asks for another update of `vertex`, unless it is not in the order.
    pub fn push(&mut self, vertex: V) {
        let rank = self.ranks[vertex];
        if (1..=self.swept).contains(&rank) && !std::mem::replace(&mut self.is_due[rank], true) {
            self.behind.push(Reverse(rank));
        }
    }
}

/// Updates each vertex of `order` once, and again whenever an update pushes it, always taking the
/// earliest that is due. If facts flow along the order, only a cycle makes a vertex run twice.
pub fn solve<V: Vertex>(order: &[V], mut update: impl FnMut(V, &mut Worklist<V>)) {
    let mut ranks = SecondaryMap::with_capacity(order.len());
    order.iter().zip(1..).for_each(|(&vertex, rank)| ranks[vertex] = rank);
    let is_due = vec![false; order.len() + 1];
    let mut worklist = Worklist { ranks, is_due, swept: 0, behind: BinaryHeap::new() };
    for &vertex in order {
        worklist.swept += 1;
        update(vertex, &mut worklist);
        while let Some(Reverse(rank)) = worklist.behind.pop() {
            worklist.is_due[rank] = false;
            update(order[rank - 1], &mut worklist);
        }
    }
}

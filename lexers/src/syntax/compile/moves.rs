//! The table of the walk: for each node at which it can rest, and each outlook, the first live way on.
//!
//! A walk never rests at a dead node. So nodes that are never live together share a row, which
//! about halves the table.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::super::Problem;
use super::super::grammar::{Opcode, entry};
use super::graph::{Node, NodeId, Step};
use super::outlooks::{BLOCK, Lanes, Outlooks, ones};

/// A node looks for room in so many of the newest rows.
const ROWS_TRIED: usize = 256;

pub struct Moves {
    /// Rows of [`entry`]s, with one for each outlook.
    pub table: Vec<u32>,
    /// The moves name these by index.
    pub steps: IndexSet<NodeId>,
    /// For each node at which a walk can rest, where its row starts.
    rows: Vec<u32>,
}

impl Moves {
    pub fn new(outlooks: &Outlooks, starts: &[NodeId]) -> Result<Self, Problem> {
        let Outlooks { graph, order, .. } = outlooks;
        let rests = order.iter().flat_map(|&id| graph[id].rests());
        let rests = IndexSet::from_iter(starts.iter().copied().chain(rests));
        let (rows, size) = share_rows(outlooks, &rests)?;
        let steps = order.iter().copied().filter(|&id| matches!(graph[id], Node::Step(_)));
        let mut this = Self { table: vec![entry::DEAD; size], steps: steps.collect(), rows };

        // The moves of readers and steps are the same in every outlook.
        let mut moves = vec![[entry::DEAD; BLOCK]; graph.len()];
        for &id in order {
            if let Node::Byte(_, next) = graph[id] {
                moves[id.index()].fill(entry::to_row(this.row(next)));
            }
        }
        for (number, id) in (0..).zip(&this.steps) {
            moves[id.index()].fill(entry::to_step(number));
        }
        for first in (0..outlooks.len()).step_by(BLOCK) {
            let live = outlooks.liveness(first);
            order.iter().for_each(|&id| settle(id, graph[id], &live, &mut moves));
            for id in rests.iter().map(|id| id.index()) {
                let row = &mut this.table[this.rows[id] as usize + first..];
                ones(live[id]).for_each(|lane| row[lane] = moves[id][lane]);
            }
        }
        Ok(this)
    }

    pub fn row(&self, rest: NodeId) -> u32 {
        self.rows[rest.index()]
    }

    /// The step that a live node leads to, if no token ends and no byte is read before it.
    pub fn step_from(&self, rest: NodeId, outlook: usize) -> Option<NodeId> {
        let found = self.table[self.row(rest) as usize + outlook];
        let number = found.checked_sub(entry::STEP).filter(|_| found & entry::LOOKUP == 0)?;
        self.steps.get_index((number >> entry::LOOKUP_BITS) as usize).copied()
    }
}

/// The start of each node's row, and the size of all rows.
fn share_rows(outlooks: &Outlooks, rests: &IndexSet<NodeId>) -> Result<(Vec<u32>, usize), Problem> {
    let (graph, width) = (outlooks.graph, outlooks.len());
    let mut needs = Vec::from_iter(rests.iter().map(|&id| (id, Vec::<Lanes>::new())));
    for live in (0..width).step_by(BLOCK).map(|first| outlooks.liveness(first)) {
        needs.iter_mut().for_each(|(id, blocks)| blocks.push(live[id.index()]));
    }
    // That step asks whether a node is dead.
    for &id in &outlooks.order {
        if let Node::Step(Step { opcode: Opcode::ArgumentAhead, suffix, .. }) = graph[id]
            && let Some(index) = rests.get_index_of(&suffix)
        {
            needs[index].1.fill(Lanes::MAX);
        }
    }
    needs.sort_by_cached_key(|it| Reverse(it.1.iter().map(|it| it.count_ones()).sum::<u32>()));

    let (mut starts, mut rows) = (vec![0; graph.len()], Vec::<Vec<Lanes>>::new());
    for (id, needed) in needs {
        let has_room = |&row: &usize| rows[row].iter().zip(&needed).all(|(a, b)| a & b == 0);
        let row = (0..rows.len()).rev().take(ROWS_TRIED).find(has_room).unwrap_or(rows.len());
        match rows.get_mut(row) {
            Some(taken) => taken.iter_mut().zip(needed).for_each(|(taken, more)| *taken |= more),
            None => rows.push(needed),
        }
        Problem::check_growth(rows.len() * width, entry::MAX_MOVES, "moves")?;
        starts[id.index()] = (row * width) as u32;
    }
    Ok((starts, rows.len() * width))
}

/// Finds a node's moves from those of its neighbours. Where it is dead, they mean nothing.
fn settle(id: NodeId, node: Node, live: &[Lanes], moves: &mut [[u32; BLOCK]]) {
    moves[id.index()] = match node {
        Node::Fail | Node::Accept | Node::Byte(..) | Node::Step(_) => return,
        Node::Either(first, second) => {
            let mut own = moves[second.index()];
            ones(live[first.index()]).for_each(|lane| own[lane] = moves[first.index()][lane]);
            own
        }
        Node::Ahead { next, .. } | Node::Commit(next) => moves[next.index()],
        Node::Emit(lookup, next) => moves[next.index()].map(|entry| entry | lookup),
    };
}

//! The automaton that reads a line from right to left: a subset construction over liveness.
//!
//! An outlook is known by the live nodes that read a byte. All other liveness follows from those,
//! look-ahead included.

use indexmap::IndexSet;

use super::super::Problem;
use super::super::grammar::entry;
use super::graph::{Graph, Node, NodeId};

const MAX_OUTLOOKS: usize = 1 << 16;

/// One bit for each node that reads a byte.
type Readers = Vec<u64>;

pub struct Outlooks {
    /// Bytes of one kind are alike to every node.
    pub kinds: [usize; 256],
    /// For each outlook and each kind of byte, the outlook one such byte earlier.
    pub earlier: Vec<Vec<u32>>,
    /// For each outlook, the move from each rest.
    pub moves: Vec<Vec<u32>>,
    /// The nodes at which a walk can rest. The moves name them by index.
    pub rests: IndexSet<NodeId>,
    /// The moves name these by index too.
    pub steps: IndexSet<NodeId>,
}

impl Outlooks {
    pub fn new(graph: &Graph, starts: &[NodeId]) -> Result<Self, Problem> {
        let order = graph.order(starts.iter().copied());
        let rests = order.iter().flat_map(|&id| graph[id].rests());
        let rests = IndexSet::from_iter(starts.iter().copied().chain(rests));
        let (mut readers, mut steps) = (Vec::new(), IndexSet::new());
        // The moves of readers and steps are the same in every outlook.
        let mut moves = vec![entry::DEAD; graph.len()];
        for &id in &order {
            match graph[id] {
                Node::Byte(bytes, next) => {
                    readers.push((id, bytes, next));
                    moves[id.index()] = rests.get_index_of(&next).unwrap_or_default() as u32;
                }
                Node::Step(_) => moves[id.index()] = entry::STEP | steps.insert_full(id).0 as u32,
                _ => {}
            }
        }
        let mut takers = IndexSet::<Readers>::new();
        let kinds: [usize; 256] = std::array::from_fn(|byte| {
            takers.insert_full(pack(readers.iter().map(|it| it.1.contains(byte as u8)))).0
        });

        let mut this = Self { kinds, earlier: Vec::new(), moves: Vec::new(), rests, steps };
        // Every line ends, and what reads a line end is always live.
        let mut outlooks = IndexSet::from([takers[kinds[usize::from(b'\n')]].clone()]);
        let (mut is_live, mut before) = (vec![false; graph.len()], Readers::new());
        while let Some(outlook) = outlooks.get_index(this.earlier.len()) {
            for (bit, (id, ..)) in readers.iter().enumerate() {
                is_live[id.index()] = outlook[bit / 64] >> (bit % 64) & 1 == 1;
            }
            order.iter().for_each(|&id| settle(graph, id, &mut is_live, &mut moves));
            let from =
                |id: &NodeId| if is_live[id.index()] { moves[id.index()] } else { entry::DEAD };
            this.moves.push(this.rests.iter().map(from).collect());

            let useful = pack(readers.iter().map(|(.., next)| is_live[next.index()]));
            let earlier = takers.iter().map(|takers: &Readers| {
                before.clear();
                before.extend(takers.iter().zip(&useful).map(|(takers, useful)| takers & useful));
                let known = outlooks.get_index_of(&before);
                known.unwrap_or_else(|| outlooks.insert_full(before.clone()).0) as u32
            });
            this.earlier.push(earlier.collect());
            Problem::check_limit(outlooks.len(), MAX_OUTLOOKS, "outlooks for its patterns")?;
            let size = outlooks.len() * this.rests.len();
            Problem::check_limit(size, (1 << entry::TARGET_BITS) - 1, "moves for its patterns")?;
        }
        Ok(this)
    }

    /// The outlooks before LF and before CR. No match reads past those, so what follows is moot.
    pub fn before_line_ends(&self) -> [u32; 2] {
        [b'\n', b'\r'].map(|byte| self.earlier[0][self.kinds[usize::from(byte)]])
    }

    pub fn rest(&self, id: NodeId) -> usize {
        self.rests.get_index_of(&id).unwrap_or_default()
    }
}

/// Finds whether a node is live, and its move, from those of its neighbours.
fn settle(graph: &Graph, id: NodeId, is_live: &mut [bool], moves: &mut [u32]) {
    let of = |id: NodeId| (is_live[id.index()], moves[id.index()]);
    (is_live[id.index()], moves[id.index()]) = match graph[id] {
        Node::Fail | Node::Byte(..) => return,
        Node::Accept => (true, 0),
        Node::Either(first, second) => of(if of(first).0 { first } else { second }),
        Node::Ahead { body, is_wanted, next } => {
            (of(body).0 == is_wanted && of(next).0, of(next).1)
        }
        Node::Commit(next) => (true, of(next).1),
        Node::Emit(lookup, next) => (of(next).0, of(next).1 | lookup << entry::TARGET_BITS),
        Node::Step(step) => (of(step.next).0, of(id).1),
    };
}

fn pack(bits: impl ExactSizeIterator<Item = bool>) -> Readers {
    let mut words = vec![0; bits.len().div_ceil(64)];
    bits.enumerate().for_each(|(index, bit)| words[index / 64] |= u64::from(bit) << (index % 64));
    words
}

//! The automaton that reads a line from right to left: a subset construction over liveness.
//!
//! An outlook is known by the live nodes that read a byte. All other liveness follows from those,
//! look-ahead included, and is found for a *block* of outlooks at once, with a bit for each.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::super::Problem;
use super::graph::{Bytes, Graph, Node, NodeId};

const MAX_OUTLOOKS: usize = 1 << 16;
/// Bounds the work here, and that on the moves.
const MAX_OUTLOOKS_TIMES_NODES: usize = 1 << 28;

/// One bit for each outlook of a block.
pub type Lanes = u64;
pub const BLOCK: usize = Lanes::BITS as usize;

/// One bit for each node that reads a byte.
type Readers = Vec<u64>;

pub struct Outlooks<'a> {
    pub graph: &'a Graph,
    /// The nodes that can be reached, each after its neighbours.
    pub order: Vec<NodeId>,
    /// Bytes of one kind are alike to every node.
    pub kinds: [usize; 256],
    /// For each kind of byte and each outlook, the outlook one such byte earlier.
    pub earlier: Vec<Vec<u32>>,
    readers: Vec<(NodeId, Bytes, NodeId)>,
    outlooks: IndexSet<Readers, DefaultHashBuilder>,
}

impl<'a> Outlooks<'a> {
    pub fn new(graph: &'a Graph, starts: &[NodeId]) -> Result<Self, Problem> {
        let order = graph.order(starts.iter().copied());
        let readers = Vec::from_iter(order.iter().filter_map(|&id| match graph[id] {
            Node::Byte(bytes, next) => Some((id, bytes, next)),
            _ => None,
        }));
        let mut takers = IndexSet::<Readers, DefaultHashBuilder>::default();
        let kinds: [usize; 256] = std::array::from_fn(|byte| {
            takers.insert_full(pack(readers.iter().map(|it| it.1.contains(byte as u8)))).0
        });
        // Every line ends, and what reads a line end is always live.
        let outlooks = IndexSet::from_iter([takers[kinds[usize::from(b'\n')]].clone()]);
        let earlier = vec![Vec::new(); takers.len()];
        let mut this = Self { graph, order, kinds, earlier, readers, outlooks };

        let most = MAX_OUTLOOKS.min(MAX_OUTLOOKS_TIMES_NODES / graph.len());
        let mut before = Readers::new();
        while this.earlier[0].len() < this.len() {
            for useful in this.useful_readers(this.earlier[0].len()) {
                for (takers, earlier) in takers.iter().zip(&mut this.earlier) {
                    before.clear();
                    before.extend(takers.iter().zip(&useful).map(|(taker, useful)| taker & useful));
                    let known = this.outlooks.get_index_of(&before);
                    let new = || this.outlooks.insert_full(before.clone()).0;
                    earlier.push(known.unwrap_or_else(new) as u32);
                }
            }
            Problem::check_growth(this.len(), most, "outlooks")?;
        }
        Ok(this)
    }

    pub fn len(&self) -> usize {
        self.outlooks.len()
    }

    /// The outlooks before LF and before CR. No match reads past those, so what follows is moot.
    pub fn before_line_ends(&self) -> [u32; 2] {
        [b'\n', b'\r'].map(|byte| self.earlier[self.kinds[usize::from(byte)]][0])
    }

    /// For each node, where it is live in the block that starts with this outlook.
    pub fn liveness(&self, first: usize) -> Vec<Lanes> {
        let (mut live, mut all) = (vec![0; self.graph.len()], 0);
        for (lane, outlook) in self.outlooks[first..].iter().take(BLOCK).enumerate() {
            all |= 1 << lane;
            for (readers, &word) in self.readers.chunks(64).zip(outlook) {
                ones(word).for_each(|bit| live[readers[bit].0.index()] |= 1 << lane);
            }
        }
        for &id in &self.order {
            let of = |id: NodeId| live[id.index()];
            live[id.index()] = match self.graph[id] {
                Node::Fail | Node::Byte(..) => continue,
                Node::Accept | Node::Commit(_) => all,
                Node::Either(first, second) => of(first) | of(second),
                Node::Ahead { body, is_wanted: true, next } => of(body) & of(next),
                Node::Ahead { body, is_wanted: false, next } => !of(body) & of(next),
                Node::Emit(_, next) => of(next),
                Node::Step(step) => of(step.next),
            };
        }
        live
    }

    /// For each outlook of a block, the readers that lead to a live node.
    fn useful_readers(&self, first: usize) -> Vec<Readers> {
        let (live, none) = (self.liveness(first), vec![0; self.readers.len().div_ceil(64)]);
        let mut useful = vec![none; BLOCK.min(self.len() - first)];
        for (bit, (.., next)) in self.readers.iter().enumerate() {
            ones(live[next.index()]).for_each(|lane| useful[lane][bit / 64] |= 1 << (bit % 64));
        }
        useful
    }
}

/// The positions of the bits that are set.
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = word.trailing_zeros() as usize;
        word &= word.checked_sub(1)?;
        Some(lowest)
    })
}

fn pack(bits: impl ExactSizeIterator<Item = bool>) -> Readers {
    let mut words = vec![0; bits.len().div_ceil(64)];
    bits.enumerate().for_each(|(index, bit)| words[index / 64] |= u64::from(bit) << (index % 64));
    words
}

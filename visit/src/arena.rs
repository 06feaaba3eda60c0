//! Where the nodes of one sort live.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};
use slotmap::{DefaultKey, SlotMap};

use crate::Id;

/// The storage of one sort: the type of a field of a context.
pub trait Store<N> {
    /// The nodes stored so far.
    fn arena(&self) -> &Arena<N>;

    /// Stores a node.
    fn add(&mut self, node: N) -> Id<N>;
}

/// Gives every node an id of its own. For sorts whose occurrences matter, such as instructions.
#[derive(Clone, Debug)]
pub struct Arena<N> {
    nodes: SlotMap<DefaultKey, N>,
}

impl<N> Arena<N> {
    /// The node that `id` names.
    ///
    /// # Panics
    /// May panic if `id` comes from another context.
    #[inline]
    pub fn get(&self, id: Id<N>) -> &N {
        &self.nodes[id.key]
    }

    /// How many nodes are stored, reachable or not.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }
}

impl<N> Default for Arena<N> {
    fn default() -> Self {
        Self { nodes: SlotMap::new() }
    }
}

impl<N> Store<N> for Arena<N> {
    #[inline]
    fn arena(&self) -> &Arena<N> {
        self
    }

    #[inline]
    fn add(&mut self, node: N) -> Id<N> {
        Id::new(self.nodes.insert(node))
    }
}

/// Hash-conses: equal nodes get the same id. For sorts that are compared often, such as types.
#[derive(Clone, Debug)]
pub struct Interner<N> {
    arena: Arena<N>,
    /// With a digest of each node, so that the table grows without reading any node.
    ids: HashTable<(Digest, Id<N>)>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Digest(u32);

impl Digest {
    /// The table takes a slot from the low bits, and a tag from the high ones.
    #[inline]
    fn hash(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl<N> Default for Interner<N> {
    fn default() -> Self {
        Self {
            arena: Arena::default(),
            ids: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
        }
    }
}

impl<N: Eq + Hash> Interner<N> {
    /// The id of a node, if it is stored.
    pub fn find(&self, node: &N) -> Option<Id<N>> {
        let digest = Digest(self.hasher.hash_one(node) as u32);
        let is_it = |&(own, id): &_| own == digest && self.arena.get(id) == node;
        self.ids.find(digest.hash(), is_it).map(|&(_, id)| id)
    }
}

impl<N: Eq + Hash> Store<N> for Interner<N> {
    #[inline]
    fn arena(&self) -> &Arena<N> {
        &self.arena
    }

    fn add(&mut self, node: N) -> Id<N> {
        let Self { arena, ids, hasher } = self;
        let digest = Digest(hasher.hash_one(&node) as u32);
        let is_it = |&(own, id): &_| own == digest && *arena.get(id) == node;
        let entry = ids.entry(digest.hash(), is_it, |&(own, _)| own.hash());
        entry.or_insert_with(|| (digest, arena.add(node))).get().1
    }
}

//! Hash-consing.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::arena::{FIRST_SLOTS, sealed};
use crate::{Arena, Flags, Id, Likeness, Node, Store, Summary};

/// Gives identical nodes the same id, unless they are [unique](Flags::UNIQUE). For sorts that are
/// compared often, such as types.
#[derive(Clone, Debug)]
pub struct Interner<N> {
    arena: Arena<N>,
    /// With a digest of each node, so that the table grows without reading any node.
    ids: HashTable<(Digest, Id<N>)>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Digest(u32);

impl Digest {
    /// The table takes a slot from the low bits, and a tag from the high ones.
    #[inline]
    fn hash(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl<N> Default for Interner<N> {
    fn default() -> Self {
        let (arena, hasher) = Default::default();
        Self { arena, ids: HashTable::with_capacity(FIRST_SLOTS), hasher }
    }
}

impl<N: Node> Store<N> for Interner<N> {}

impl<N: Node> sealed::Store<N> for Interner<N> {
    const CONSES: bool = true;

    /// Nothing for a unique node, which stays out of the table.
    type Vacancy = Option<Digest>;

    #[inline]
    fn arena(&self) -> &Arena<N> {
        &self.arena
    }

    #[inline]
    fn arena_mut(&mut self) -> &mut Arena<N> {
        &mut self.arena
    }

    #[inline]
    fn search(&self, node: &N) -> Result<Id<N>, Option<Digest>> {
        if node.flags().contains(Flags::UNIQUE) {
            return Err(None);
        }
        let mut hasher = self.hasher.build_hasher();
        node.digest(&mut hasher);
        let digest = Digest(hasher.finish() as u32);
        let is_it =
            |&(own, id): &_| own == digest && self.arena.get(id).is_like(node, Likeness::Identical);
        self.ids.find(digest.hash(), is_it).map(|&(_, id)| id).ok_or(Some(digest))
    }

    #[inline]
    fn insert(&mut self, node: N, below: Summary, vacancy: Option<Digest>) -> Id<N> {
        let id = self.arena.insert(node, below, ());
        if let Some(digest) = vacancy {
            self.ids.insert_unique(digest.hash(), (digest, id), |&(own, _)| own.hash());
        }
        id
    }

    fn sweep(&mut self, marked: &[bool]) {
        self.ids.retain(|&mut (_, id)| marked[id.key.index()]);
        self.arena.sweep(marked);
    }
}

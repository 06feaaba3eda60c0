//! Where the nodes of one sort live.

use std::any::type_name;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

use slotmap::{DefaultKey, Key as _, KeyData, SlotMap};

use crate::collect::Roots;
use crate::id::Key;
use crate::{Id, Node, Summary};

/// Growing in the smallest steps would be much of the time that a small tree takes.
pub(crate) const FIRST_SLOTS: usize = 56;

/// The storage of one sort, and the type of a field of a context: an [`Arena`] or an
/// [`Interner`](crate::Interner).
pub trait Store<N>: sealed::Store<N> {}

pub(crate) mod sealed {
    use super::{Arena, Id, Summary};

    pub trait Store<N> {
        /// Whether equal leaves have one id.
        const CONSES: bool = false;

        /// What a search that failed has learnt.
        type Vacancy;

        fn arena(&self) -> &Arena<N>;

        fn arena_mut(&mut self) -> &mut Arena<N>;

        /// The id that `node` shares with one that is stored already.
        fn search(&self, node: &N) -> Result<Id<N>, Self::Vacancy>;

        fn insert(&mut self, node: N, below: Summary, vacancy: Self::Vacancy) -> Id<N>;

        /// Frees the nodes whose slots are not marked.
        fn sweep(&mut self, marked: &[bool]);
    }
}

/// Gives every node an id of its own. For sorts whose occurrences matter, such as instructions.
///
/// A clone accepts the ids of its original.
#[derive(Clone, Debug)]
pub struct Arena<N> {
    nodes: SlotMap<DefaultKey, N>,
    /// By slot. Apart from the nodes, so that skipping one does not load it.
    summaries: Vec<Summary>,
    /// Mixed into the version of each key, so that a key of another arena fails the slot's check.
    salt: u64,
    pub(crate) roots: Roots<N>,
    /// Differs between arenas, and changes with each sweep.
    pub(crate) epoch: u64,
}

impl<N> Arena<N> {
    #[inline]
    #[track_caller]
    pub(crate) fn get(&self, id: Id<N>) -> &N {
        match self.try_get(id) {
            Some(node) => node,
            None => unknown_id(type_name::<N>()),
        }
    }

    #[inline]
    pub(crate) fn try_get(&self, id: Id<N>) -> Option<&N> {
        self.nodes.get(KeyData::from_ffi(id.key.0.get() ^ self.salt | Key::HAS_CHILDREN).into())
    }

    /// Does not check the stamp: it is for the children of a live node.
    #[inline]
    pub(crate) fn summary(&self, id: Id<N>) -> Summary {
        match self.summaries.get(id.key.index()) {
            Some(&summary) => summary,
            None => unknown_id(type_name::<N>()),
        }
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.summaries.reserve(nodes);
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the highest index in use.
    pub(crate) fn slot_count(&self) -> usize {
        self.summaries.len()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = Id<N>> {
        self.nodes.keys().map(|key| self.id(key, self.summaries[index(key)]))
    }

    /// A version is always odd, so its lowest bit is free. The index is never 0.
    #[inline]
    fn id(&self, key: DefaultKey, summary: Summary) -> Id<N> {
        let leaf = if summary.has_children() { 0 } else { Key::HAS_CHILDREN };
        let bits = key.data().as_ffi() ^ self.salt ^ leaf;
        Id::new(Key(NonZeroU64::new(bits).unwrap_or(NonZeroU64::MAX)))
    }
}

#[inline]
fn index(key: DefaultKey) -> usize {
    key.data().as_ffi() as u32 as usize
}

#[cold]
#[track_caller]
fn unknown_id(sort: &str) -> ! {
    panic!("this id of a `{sort}` is stale or from another context; a `Root` keeps a node alive")
}

impl<N> Default for Arena<N> {
    fn default() -> Self {
        static ARENAS: AtomicU64 = AtomicU64::new(0);
        // Steps of the golden ratio keep the salts of any few arenas far apart.
        let salt = ARENAS.fetch_add(0x9e37_79b9_7f4a_7c15, Ordering::Relaxed) >> 33 << 33;
        let (nodes, mut summaries) =
            (SlotMap::with_capacity(FIRST_SLOTS), Vec::with_capacity(FIRST_SLOTS));
        // For the slot that the map never uses.
        summaries.push(Summary::default());
        Self { nodes, summaries, salt, roots: Roots::default(), epoch: salt }
    }
}

impl<N: Node> Store<N> for Arena<N> {}

impl<N: Node> sealed::Store<N> for Arena<N> {
    type Vacancy = ();

    #[inline]
    fn arena(&self) -> &Self {
        self
    }

    #[inline]
    fn arena_mut(&mut self) -> &mut Self {
        self
    }

    #[inline]
    fn search(&self, _: &N) -> Result<Id<N>, ()> {
        Err(())
    }

    #[inline]
    fn insert(&mut self, node: N, below: Summary, (): ()) -> Id<N> {
        let key = self.nodes.insert(node);
        let summary = if N::TRACKED { below.with_slot(index(key)) } else { below };
        match self.summaries.get_mut(index(key)) {
            Some(reused) => *reused = summary,
            None => self.summaries.push(summary),
        }
        self.id(key, summary)
    }

    fn sweep(&mut self, marked: &[bool]) {
        self.epoch += 1;
        self.nodes.retain(|key, _| marked[index(key)]);
    }
}

#[test]
fn slotmap_puts_a_dense_index_below_an_odd_version() {
    let mut slots = SlotMap::new();
    let [first, second] = [(); 2].map(|()| slots.insert(()));
    slots.remove(first);
    let keys = [first, second, slots.insert(())].map(|key| key.data().as_ffi());
    assert_eq!(keys, [1 << 32 | 1, 1 << 32 | 2, 3 << 32 | 1]);
}

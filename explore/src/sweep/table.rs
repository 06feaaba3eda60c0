//! A hash table that all invocations fill at once, with no lock.
//!
//! An entry is the words of a key, none of them zero, and then its [`Totals`]. An invocation claims
//! the words of an entry one by one, and moves on at the first that another key has. Whoever gets
//! the last word has matched all before it, so an entry always ends up with a whole key.

use jibe_kernel::{Atomic, Lend, Out, Val, Var, when};

/// Each word of a key has its top bit set.
const KEY_BITS: u32 = 31;

/// What is known of some indices. All zeros is that of none.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(super) struct Totals {
    pub(super) count: u32,
    /// The complement of the lowest.
    pub(super) not_first: u32,
    /// The bits that are set in any, and those that are clear in any.
    pub(super) ones: u32,
    pub(super) zeros: u32,
}

const TOTALS: [Atomic; 4] = [Atomic::Add, Atomic::Max, Atomic::Or, Atomic::Or];

impl TotalsParts {
    pub(super) fn words(self) -> [Val<u32>; 4] {
        [self.count, self.not_first, self.ones, self.zeros]
    }
}

/// How the words of a result are packed into a key: one after another, with the bits that they use.
#[derive(Clone)]
pub(super) struct Keys {
    widths: Vec<u32>,
}

/// Some bits of a result's word, and where a key has them.
struct Piece {
    word: usize,
    from: u32,
    key: usize,
    to: u32,
    mask: u32,
}

impl Keys {
    pub(super) fn new(widths: &[u32]) -> Self {
        Self { widths: widths.to_vec() }
    }

    pub(super) fn bits(&self) -> u32 {
        self.widths.iter().sum()
    }

    pub(super) fn words(&self) -> u32 {
        self.bits().div_ceil(KEY_BITS).max(1)
    }

    pub(super) fn entry_words(&self) -> u32 {
        self.words() + TOTALS.len() as u32
    }

    fn pieces(&self) -> Vec<Piece> {
        let (mut pieces, mut position) = (Vec::new(), 0);
        for (word, &width) in self.widths.iter().enumerate() {
            let mut from = 0;
            while from < width {
                let (key, to) = ((position / KEY_BITS) as usize, position % KEY_BITS);
                let length = (width - from).min(KEY_BITS - to);
                pieces.push(Piece { word, from, key, to, mask: (1 << length) - 1 });
                (from, position) = (from + length, position + length);
            }
        }
        pieces
    }

    pub(super) fn pack(&self, result: &[Val<u32>]) -> Vec<Val<u32>> {
        let mut words = vec![Val::from(1u32 << KEY_BITS); self.words() as usize];
        for Piece { word, from, key, to, mask } in self.pieces() {
            words[key] = words[key] | (result[word] >> from & mask) << to;
        }
        words
    }

    /// The result and the totals of each entry that is in use.
    pub(super) fn entries(&self, table: &[u32]) -> impl Iterator<Item = (Vec<u32>, Totals)> {
        let pieces = self.pieces();
        table.chunks(self.entry_words() as usize).filter_map(move |entry| {
            let (words, &[count @ 1..=u32::MAX, not_first, ones, zeros]) =
                entry.split_last_chunk()?
            else {
                return None;
            };
            let mut result = vec![0; self.widths.len()];
            for &Piece { word, from, key, to, mask } in &pieces {
                result[word] |= (words[key] >> to & mask) << from;
            }
            Some((result, Totals { count, not_first, ones, zeros }))
        })
    }
}

/// A table in a kernel.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) memory: Out<u32>,
    /// A power of two, and at least 2.
    pub(super) entries: u32,
    pub(super) entry_words: u32,
    /// Whether only one invocation uses it, which then needs no atomics.
    pub(super) is_private: bool,
}

impl Table {
    /// The entry that a key tries first.
    pub(super) fn home(self, key: &[Val<u32>]) -> Val<u32> {
        let mix = |hash: Val<u32>, &word: &Val<u32>| (hash ^ hash >> 15 ^ word) * 0x9E37_79B1;
        key.iter().fold(Val::from(0), mix) >> (32 - self.entries.ilog2())
    }

    /// Adds to an entry unless another key has it, and says whether it did. `on_new` runs once for
    /// each key.
    pub(super) fn add(
        self,
        entry: Val<u32>,
        key: &[Val<u32>],
        totals: [Val<u32>; 4],
        on_new: impl FnOnce(),
    ) -> Val<bool> {
        let (start, is_ours, is_new) = (entry * self.entry_words, Var::new(true), Var::new(false));
        for (offset, &word) in (0..).zip(key) {
            when(is_ours.get(), || {
                let owner = self.update(Atomic::Claim, start + offset, word);
                is_new.set(owner.none());
                is_ours.set(owner.none() | owner.eq(word));
            });
        }
        when(is_ours.get(), || {
            for ((offset, op), total) in (key.len() as u32..).zip(TOTALS).zip(totals) {
                self.update(op, start + offset, total);
            }
            when(is_new.get(), on_new);
        });
        is_ours.get()
    }

    fn update(self, op: Atomic, index: Val<u32>, operand: Val<u32>) -> Val<u32> {
        if !self.is_private {
            return self.memory.atomic(op, index, operand);
        }
        let old = self.memory.load(index);
        let new = match op {
            Atomic::Add => old + operand,
            Atomic::Or => old | operand,
            Atomic::Min => old.min(operand),
            Atomic::Max => old.max(operand),
            Atomic::Claim => old.none().select(operand, old),
        };
        self.memory.store(index, new);
        old
    }
}

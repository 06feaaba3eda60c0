//! The bits that cross from one word to the next.
//!
//! Each step of a grammar that looks at earlier bytes owns one bit of the carry. A word maps that
//! bit as `out = generate ^ (propagate & in)`, and so does a tile, and such maps can be scanned.
//! `generate` and `propagate` depend only on the bits of earlier steps, so scanning and lexing in
//! turn makes at least one more step exact each time; in practice the first guess already is.

use jibe_kernel::{Val, Var, Word, when};

use crate::bits::{last, only_if, run};

/// The carry of a loop over words. The loop's one use of a grammar takes it past each word.
pub(crate) struct Carries<W> {
    /// Each is 0 or 1. To pack and unpack them for each word would cost more than the steps do.
    bits: [Var<W>; u32::BITS as usize],
    /// The set of the bits that a step owns.
    owned: u32,
    next_bit: u32,
    /// Each mask that marks pass through, and the bits of the steps that use it.
    lanes: Vec<(Val<W>, u32)>,
    /// The bits that can change what plain text means. The others matter only to a later suspect.
    heeded: u32,
    /// The bit that each of a slash and a star sets at the end of a word.
    delimiters: Vec<(u8, u32)>,
}

/// A mask that marks pass through. A word in which it is full propagates their carries.
#[derive(Clone, Copy)]
pub(crate) struct Lane(usize);

impl<W: Word> Carries<W> {
    /// The carry at the start of a file: only the bit of [`Self::past_from_start`] is set.
    pub(crate) const AT_START: u32 = 1;

    pub(crate) fn new(incoming: Val<u32>) -> Self {
        let bits = std::array::from_fn(|bit| Var::new(((incoming >> bit as u32) & 1).cast::<W>()));
        Self { bits, owned: 0, next_bit: 1, lanes: Vec::new(), heeded: 0, delimiters: Vec::new() }
    }

    pub(crate) fn outgoing(&self) -> Val<u32> {
        members(self.owned).fold(0.into(), |all, bit| all | (self.take(bit).cast::<u32>() << bit))
    }

    /// The bits whose incoming value reaches the end of the word.
    pub(crate) fn propagated(&self) -> Val<u32> {
        let each =
            self.lanes.iter().map(|&(through, bits)| only_if::<u32>(through.eq(W::ONES), bits));
        each.fold(0.into(), |all, bits| all | bits)
    }

    pub(crate) fn lane(&mut self, through: Val<W>) -> Lane {
        self.lanes.push((through, 0));
        Lane(self.lanes.len() - 1)
    }

    /// The bytes right after the marks.
    pub(crate) fn next(&mut self, marks: Val<W>) -> Val<W> {
        let bit = self.new_bit();
        let next = (marks << 1) + self.take(bit);
        self.give(bit, last(marks));
        next
    }

    /// The first byte after each mark that is not in the lane; no mark may be in it. Within the
    /// lane the result is inverted: clear where a mark passed.
    pub(crate) fn past(&mut self, marks: Val<W>, lane: Lane) -> Val<W> {
        let bit = self.new_bit();
        self.past_with(bit, marks, lane)
    }

    /// As [`Self::past`], with one more mark just before the file. A grammar can use it once.
    pub(crate) fn past_from_start(&mut self, marks: Val<W>, lane: Lane) -> Val<W> {
        self.past_with(0, marks, lane)
    }

    fn past_with(&mut self, bit: u32, marks: Val<W>, lane: Lane) -> Val<W> {
        let through = self.enter(bit, lane);
        let sum = through + ((marks << 1) + self.take(bit));
        self.give(bit, last(marks | (through & !sum)));
        sum
    }

    /// The bytes before which the current run of the lane holds an odd number of `toggles`.
    pub(crate) fn after_odd(&mut self, toggles: Val<W>, lane: Lane) -> Val<W> {
        let bit = self.new_bit();
        let through = self.enter(bit, lane);
        let parity =
            (0..W::BITS.ilog2()).fold(toggles, |parity, step| parity ^ (parity << (1 << step)));
        let at_run_start = run(parity & !through, through, self.take(bit));
        self.give(bit, last(parity) ^ at_run_start.leaves);
        (parity << 1) ^ at_run_start.visited
    }

    /// Whether the latest step carries into the next word.
    pub(crate) fn latest(&self) -> Val<bool> {
        self.take(self.next_bit - 1).any()
    }

    /// Runs the last steps of a grammar only if they have marks or a carry. They are heeded.
    pub(crate) fn rarely(
        &mut self,
        marks: Val<W>,
        steps: impl FnOnce(&mut Self) -> Val<W>,
    ) -> Val<W> {
        let (first_bit, result) = (self.next_bit, Var::new(W::ZERO));
        let carried = (first_bit..u32::BITS).fold(marks, |all, bit| all | self.take(bit));
        when(carried.any(), || result.set(steps(self)));
        (first_bit..self.next_bit).for_each(|bit| self.heeded |= 1 << bit);
        result.get()
    }

    /// Notes that the latest step can change what plain text means.
    pub(crate) fn heed_latest(&mut self) {
        self.heeded |= 1 << (self.next_bit - 1);
    }

    /// The same, of all steps so far.
    pub(crate) fn heed_all(&mut self) {
        self.heeded |= (1 << self.next_bit) - 2;
    }

    /// Notes that the latest step follows this byte.
    pub(crate) fn follows(&mut self, delimiter: u8) {
        self.delimiters.push((delimiter, self.next_bit - 1));
    }

    /// Whether plain text after this word needs no carry.
    pub(crate) fn is_settled(&self) -> Val<bool> {
        members(self.heeded).fold(Val::from(W::ZERO), |all, bit| all | self.take(bit)).none()
    }

    /// Goes from a settled word past plain text that ends with this byte, and forgets the rest of it.
    pub(crate) fn skip_plain(&self, byte: Val<u32>) {
        members(self.owned & !self.heeded).for_each(|bit| self.bits[bit as usize].set(W::ZERO));
        for &(delimiter, bit) in &self.delimiters {
            self.bits[bit as usize].set(byte.eq(u32::from(delimiter)).to_word::<W>());
        }
    }

    fn new_bit(&mut self) -> u32 {
        assert!(self.next_bit < u32::BITS, "a grammar has at most 32 bits of carry");
        self.next_bit += 1;
        self.next_bit - 1
    }

    fn enter(&mut self, bit: u32, Lane(index): Lane) -> Val<W> {
        self.lanes[index].1 |= 1 << bit;
        self.lanes[index].0
    }

    fn take(&self, bit: u32) -> Val<W> {
        self.bits[bit as usize].get()
    }

    fn give(&mut self, bit: u32, value: Val<W>) {
        self.owned |= 1 << bit;
        self.bits[bit as usize].set(value);
    }
}

fn members(set: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).filter(move |bit| set >> bit & 1 == 1)
}

//! Tricks on masks. Bit `i` of a mask stands for byte `i` of a *word* of text, so "later" is
//! "higher", and an addition carries a mark forward over a whole run of bytes in one step.

use jibe_kernel::{Val, Var, Word, repeat, when};

/// Only the first set bit.
pub(crate) fn first<W: Word>(mask: Val<W>) -> Val<W> {
    mask & -mask
}

/// The positions before a single bit; all of them if there is no bit.
pub(crate) fn before<W: Word>(bit: Val<W>) -> Val<W> {
    bit - W::ONE
}

/// The positions after a single bit; none if there is no bit.
pub(crate) fn after<W: Word>(bit: Val<W>) -> Val<W> {
    -(bit << 1)
}

/// The bit at `position`; none if that is past the word.
pub(crate) fn at<W: Word>(position: Val<u32>) -> Val<W> {
    Val::from(W::ONE) << position
}

/// The last bit, as the number 0 or 1.
pub(crate) fn last<W: Word>(mask: Val<W>) -> Val<W> {
    mask >> (W::BITS - 1)
}

/// The mask if the condition holds, else no bits.
pub(crate) fn only_if<W: Word>(condition: Val<bool>, mask: impl Into<Val<W>>) -> Val<W> {
    condition.select::<W>(mask, W::ZERO)
}

/// Where marks get to as each steps forward once, and again for as long as it is on `through`.
pub(crate) struct Run<W> {
    /// Every position that a mark stepped on.
    pub(crate) visited: Val<W>,
    /// 1 if a mark stepped off the end of the word.
    pub(crate) leaves: Val<W>,
}

/// Runs `marks`, and one more that steps into the word if `enters` is 1.
pub(crate) fn run<W: Word>(marks: Val<W>, through: Val<W>, enters: Val<W>) -> Run<W> {
    let passes = marks | through;
    let visited = (passes + marks + enters) ^ passes ^ marks;
    Run { visited, leaves: last(marks | (through & visited)) }
}

/// Runs `each` on the position of every set bit, from the first.
pub(crate) fn for_each_bit<W: Word>(mask: Val<W>, each: impl FnOnce(Val<u32>)) {
    when(mask.any(), || {
        let rest = Var::<W>::new(mask);
        repeat(|| {
            each(rest.get().trailing_zeros());
            rest.update(|rest| rest & before(rest));
            rest.get().any()
        });
    });
}

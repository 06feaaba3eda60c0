//! Skimming: the short way through [`Plain`] C, for a device on which a branch saves work.
//!
//! Nearly all of real code is plain, and three words in four are *quiet*. A survey finds the others
//! without a branch, and skimming visits only those: it follows the guess and keeps no carry. When
//! it meets a suspect, something that disturbs another state, or the tile's last word, the full rules
//! take over. They must know what came before, so they start at the last word that makes them forget.
//!
//! The last word is theirs because the next tile needs its carry. If it can do without, skimming
//! goes on to the edge.

use jibe_kernel::*;

use super::Plan;
use super::backfill::mask_of;
use crate::batch::Tile;
use crate::bits::{at, before, first, last, only_if};
use crate::grammar::{Plain, State};
use crate::mask::WordMask;

/// The outcome of [`skim`]. Words are numbered within the tile, and a mask has a bit for each.
pub(super) struct Skimmed<W> {
    /// The first word that the full rules must read, and the state at its start.
    pub(super) resume: Val<u32>,
    pub(super) state: Val<u32>,
    /// They must read at least up to this one.
    pub(super) stopped_at: Val<u32>,
    pub(super) late_openers: Val<W>,
    pub(super) in_code: Val<W>,
    pub(super) has_slash: Val<bool>,
    pub(super) has_quote: Val<bool>,
}

/// Whether plain text can take the guess along, and leave the set of the other states as it is.
pub(super) fn can_skim(guess: Val<u32>, others: Val<u32>) -> Val<bool> {
    guess.ne(State::Header) & (others & State::ALWAYS_DISTURBED).none()
}

/// What there is to skim in a tile.
#[derive(Clone, Copy)]
pub(super) struct Survey<W> {
    /// The tile's last word, or the one after it.
    pub(super) end: Val<u32>,
    /// The words that are not quiet.
    busy: Val<W>,
}

impl<W: Word> Survey<W> {
    /// Gives each word the mask of code, which most will keep.
    pub(super) fn of(plan: Plan, tile: &Tile<W>, mask: Out<[W; 2]>) -> Self {
        let words = plan.tiling.words;
        let in_file = (tile.file_end + (W::BITS - 1)) / W::BITS - tile.first_word;
        let (busy, own_bit) = (Var::new(W::ZERO), Var::new(W::ONE));
        for_range(tile.first_word, tile.first_word + in_file.min(words), |word| {
            let is_quiet = Plain { tile: *tile, word }.is_quiet();
            busy.update(|busy| busy | is_quiet.select::<W>(W::ZERO, own_bit.get()));
            own_bit.update(|bit| bit << 1);
            mask.store(word, [W::ZERO; 2]);
        });

        // A run ends with its true carry, since the next run checks its guess against that.
        let (next, end) = (tile.index + 1, Var::<u32>::new(in_file.max(1).min(words) - 1));
        let is_in_run = (next % plan.run_tiles).any() & next.lt(tile.text.tile_count());
        when(is_in_run & in_file.gt(words), || {
            let after = Plain { tile: *tile, word: tile.first_word + words };
            end.update(|last| last + after.line_ends_quietly(words).to_word::<u32>());
        });
        Self { end: end.get(), busy: busy.get() }
    }
}

/// Skims from the word `start`, which is before the survey's end.
pub(super) fn skim<W: Word>(
    plan: Plan,
    tile: &Tile<W>,
    (start, Survey { end, busy }): (Val<u32>, Survey<W>),
    (guess, others): (Val<u32>, Val<u32>),
    mask: Out<[W; 2]>,
) -> Skimmed<W> {
    let (stop, state) = (Var::<u32>::new(start), Var::<u32>::new(guess));
    let states = Out::<u32>::workgroup_memory(plan.tiling.words);
    let [late_openers, visited, outside_code, slashes, quotes, suspects] =
        [W::ZERO; 6].map(Var::<W>::new);
    let end = first_to_disturb(tile, [start, end], others);
    let wanted = busy | at(start) | at(end);
    let in_tile = before(at::<W>(plan.tiling.words.into()));
    let pending = Var::<W>::new(wanted & in_tile & !before(at::<W>(start)));

    repeat(|| {
        let (step, own_bit) = (pending.get().trailing_zeros(), first(pending.get()));
        let plain = Plain { tile: *tile, word: tile.first_word + step };
        states.store(step, state.get());
        let reading = plain.read(state);
        stop.set(step);
        suspects.set(reading.suspects);
        visited.update(|words| words | own_bit);
        leave_if(reading.suspects.any() | step.eq(end));
        when((others & State::Block.bit()).any(), || leave_if(reading.closes_block.any()));

        let (word_mask, is_late) = mask_of(reading.comments, reading.slashes, W::ONES.into());
        mask.store(plain.word, word_mask.packed());
        late_openers.update(|words| words | only_if(is_late, own_bit));
        slashes.update(|slashes| slashes | reading.slashes);
        quotes.update(|quotes| quotes | reading.quotes);

        // A quiet word changes neither code nor a block comment, unless a slash comes before it.
        let (in_code, in_block) = (state.get().eq(State::Code), state.get().eq(State::Block));
        let goes_on = (in_code | in_block).select::<W>(last(reading.slashes), W::ONE);
        pending.update(|words| (words ^ own_bit) | ((own_bit << 1) & -goes_on & in_tile));
        let passed = first(pending.get()) - own_bit;
        outside_code.update(|words| words | in_code.select::<W>(W::ZERO, passed));
        when(in_block, || {
            let comment = WordMask::<W> { inside: W::ONES.into(), starts: W::ZERO.into() }.packed();
            let next = tile.first_word + pending.get().trailing_zeros().min(end);
            for_range(plain.word + 1, next, |word| mask.store(word, comment));
        });
        pending.get().any()
    });

    let resume = Var::<u32>::new(end);
    when(pending.get().any(), || {
        resume.set(step_back(tile, start, stop.get(), before(first(suspects.get()))));
        let is_among = |words: Var<W>| (words.get() & at(resume.get())).any();
        let if_quiet = is_among(outside_code).select::<u32>(State::Block, State::Code);
        state.set(is_among(visited).select(states.load(resume.get()), if_quiet));
    });
    let resume = resume.get();
    let done = at::<W>(resume) - at(start);
    Skimmed {
        resume,
        state: state.get(),
        stopped_at: stop.get(),
        late_openers: late_openers.get() & done,
        in_code: !outside_code.get() & done,
        has_slash: slashes.get().any(),
        has_quote: quotes.get().any(),
    }
}

/// The first word from `start` that ends one of the states that a newline ends, or else `end`.
fn first_to_disturb<W: Word>(
    tile: &Tile<W>,
    [start, end]: [Val<u32>; 2],
    states: Val<u32>,
) -> Val<u32> {
    let found = Var::<u32>::new(end);
    when((states & !State::Block.bit()).any(), || {
        for_range(start, end, |step| {
            let disturbs =
                Plain { tile: *tile, word: tile.first_word + step }.ends_of(states).any();
            found.set(disturbs.select(step, end));
            leave_if(disturbs);
        });
    });
    found.get()
}

/// The last word up to `stop` after which the full rules need no earlier carry, or else `start`.
/// Only the `trusted` bytes of `stop` count.
///
/// A newline ends all that they remember. So do a comma and a space, which a long line has sooner,
/// unless that line may be a directive.
fn step_back<W: Word>(
    tile: &Tile<W>,
    start: Val<u32>,
    stop: Val<u32>,
    trusted: Val<W>,
) -> Val<u32> {
    let (step, trusted) = (Var::<u32>::new(stop), Var::<W>::new(trusted));
    let (in_list, hashes) = (Var::<u32>::new(start), Var::new(W::ZERO));
    repeat(|| {
        let plain = Plain { tile: *tile, word: tile.first_word + step.get() };
        let has = |marks: Val<W>| (marks & trusted.get()).any();
        hashes.update(|hashes| hashes | plain.has(b"#"));
        leave_if(has(plain.newlines()) | step.get().eq(start));
        when(in_list.get().eq(start), || {
            in_list.set((has(plain.has(b",")) & has(plain.has(b" "))).select(step.get(), start));
        });
        trusted.set(W::ONES);
        step.update(|step| step - 1);
        true.into()
    });
    step.get().max(only_if(hashes.get().none(), in_list.get()))
}

//! Skimming: the short way through [`Plain`] C, for a device on which a branch saves work.
//!
//! Nine words in ten of real code are plain, and most have not even a slash. Skimming writes their
//! masks, follows only the guess, and keeps no carry. When it meets a suspect, something that
//! disturbs another state, or the tile's last word, the full rules take over. They must know what
//! came before, so they start at the last word that makes them forget.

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
}

/// Whether plain text can take the guess along, and leave the set of the other states as it is.
pub(super) fn can_skim(guess: Val<u32>, others: Val<u32>) -> Val<bool> {
    use State::*;
    let followed = Code.bit() | CodeJoined.bit() | Line.bit() | Block.bit();
    ((at::<u32>(guess) & !followed) | (others & State::ALWAYS_DISTURBED)).none()
}

/// Skims from the word `start`, which is before `end`, the tile's last.
pub(super) fn skim<W: Word>(
    plan: Plan,
    tile: &Tile<W>,
    [start, end]: [Val<u32>; 2],
    (guess, others): (Val<u32>, Val<u32>),
    mask: Out<[W; 2]>,
) -> Skimmed<W> {
    let (step, state) = (Var::<u32>::new(start), Var::<u32>::new(guess));
    let states = Out::<u32>::workgroup_memory(plan.tiling.words);
    let [late_openers, in_code, slashes, trusted] = [W::ZERO; 4].map(Var::<W>::new);
    let (watches_lines, after_slash) = ((others & !State::Block.bit()).any(), Var::new(false));
    let current = || Plain { tile: *tile, word: tile.first_word + step.get() };

    let skip_quiet_words = || {
        let (from, state) = (step.get(), state.get());
        let inside = only_if(state.eq(State::Block), W::ONES);
        let whole_word = WordMask { inside, starts: W::ZERO.into() }.packed();
        repeat(|| {
            leave_if(step.get().eq(end));
            let plain = current();
            leave_if(!plain.is_quiet());
            when(watches_lines, || leave_if(plain.ends_of(others).any()));
            states.store(step.get(), state);
            mask.store(plain.word, whole_word);
            step.update(|step| step + 1);
            true.into()
        });
        let skipped = at::<W>(step.get()) - at::<W>(from);
        in_code.update(|words| words | only_if(state.eq(State::Code), skipped));
    };
    repeat(|| {
        let stays = state.get().eq(State::Code) | state.get().eq(State::Block);
        when(stays & !after_slash.get(), skip_quiet_words);

        let plain = current();
        let (delimiters, suspects) = plain.read();
        states.store(step.get(), state.get());
        trusted.set(before(first(suspects)));
        let disturbing = only_if((others & State::Block.bit()).any(), delimiters.closes_block);
        leave_if((suspects | disturbing).any() | step.get().eq(end));
        when(watches_lines, || leave_if(plain.ends_of(others).any()));

        let (word_mask, is_late) =
            mask_of(delimiters.walk(state), delimiters.slashes, W::ONES.into());
        mask.store(plain.word, word_mask.packed());
        let own_bit = at::<W>(step.get());
        late_openers.update(|words| words | only_if(is_late, own_bit));
        in_code.update(|words| words | only_if(state.get().eq(State::Code), own_bit));
        slashes.update(|slashes| slashes | delimiters.slashes);
        after_slash.set(last(delimiters.slashes).any());
        step.update(|step| step + 1);
        true.into()
    });

    let resume = step_back(tile, start, step.get(), trusted.get());
    let done = before(at::<W>(resume));
    Skimmed {
        resume,
        state: states.load(resume),
        stopped_at: step.get(),
        late_openers: late_openers.get() & done,
        in_code: in_code.get() & done,
        has_slash: slashes.get().any(),
    }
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

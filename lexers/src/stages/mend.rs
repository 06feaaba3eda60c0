//! Lexing again where a tile's guess was wrong: from its start, to where both are in code.

use jibe_kernel::*;

use super::Plan;
use super::backfill::provisional_mask;
use super::lex::{Effect, Lexed, Notes, NotesParts};
use super::raw::{Paired, Pairing};
use crate::batch::{Batch, Text, Tile};
use crate::bits::{at, only_if};
use crate::grammar::{Carries, Events, RawStrings, State, Walked, walk};

/// `(text, the tiles to mend, carries, states, effects, notes, mask)`.
type Tiles<W> = (Text<W>, In<u32>, In<u32>, In<u32>, In<Effect>, Out<Notes<W>>, Out<[W; 2]>);

pub(super) struct Mend<W: Word> {
    /// `(states, effects, notes)`.
    wrong_guesses: Compact<(In<u32>, In<Effect>, In<Notes<W>>), u32>,
    plain: Map<Tiles<W>>,
    with_raw_strings: Map<(Tiles<W>, Pairing)>,
}

impl<W: Word> Mend<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        Self {
            wrong_guesses: Compact::new(
                device,
                "wrong_guesses",
                |tile, (states, effects, notes): (In<u32>, In<Effect>, In<Notes<W>>), emit| {
                    when(
                        states.load(tile).ne(notes.load(tile).parts().guess)
                            | effects.load(tile).parts().has_raw_openers,
                        || emit(tile),
                    );
                },
            ),
            plain: Map::new(device, "mend", move |job, tiles| mend_tile(plan, job, tiles, None)),
            with_raw_strings: Map::new(device, "mend_raw", move |job, (tiles, pairing)| {
                mend_tile(plan, job, tiles, Some(pairing));
            }),
        }
    }

    pub(super) fn run(
        &self,
        batch: &Batch,
        lexed: &mut Lexed<W>,
        raw: Option<&Paired>,
    ) -> Result<()> {
        let Lexed { mask, effects, notes, carries, states, .. } = lexed;
        let jobs = self.wrong_guesses.run(batch.tile_count(), (states, effects, notes))?;
        let tiles = (batch, &jobs.values, &*carries, &*states, &*effects, notes, mask);
        match raw {
            None => self.plain.run(jobs.total, tiles),
            Some(paired) => self.with_raw_strings.run(jobs.total, (tiles, paired.arguments())),
        }
    }
}

fn mend_tile<W: Word>(plan: Plan, job: Val<u32>, tiles: Tiles<W>, pairing: Option<Pairing>) {
    let (text, jobs, carries, states, effects, notes, mask) = tiles;
    let tile = text.tile(plan.tiling, jobs.load(job));
    let old = notes.load(tile.index).parts();
    // The guess read raw strings as ordinary ones, so it may go wrong again after it was right.
    let agrees = only_if(!effects.load(tile.index).parts().has_raw_openers, old.guess_in_code);
    let late_openers = Var::<W>::new(old.late_openers);

    let start = (carries.load(tile.index), states.load(tile.index));
    follow_tile(plan, &tile, start, pairing, |step, events, walked| {
        let word = tile.first_word + step;
        let (word_mask, is_late) = provisional_mask(events, walked, tile.within_file(word));
        mask.store(word, word_mask.packed());
        let own_bit = at::<W>(step);
        late_openers.update(|words| (words & !own_bit) | only_if(is_late, own_bit));
        walked.state.ne(State::Code) | (agrees & own_bit).none()
    });
    notes.store(tile.index, NotesParts { late_openers: late_openers.get(), ..old });
}

/// Lexes a tile from a known carry and state, for as long as `each_word` returns true. Returns the
/// state that it ends in.
pub(super) fn follow_tile<W: Word>(
    plan: Plan,
    tile: &Tile<W>,
    (carry, state): (Val<u32>, Val<u32>),
    pairing: Option<Pairing>,
    each_word: impl FnOnce(Val<u32>, &Events<W>, &Walked<W>) -> Val<bool>,
) -> Val<u32> {
    let (mut carries, step) = (Carries::new(carry), Var::new(0));
    let state = Var::<u32>::new(tile.starts_file.select::<u32>(State::Code, state));
    // Opener 0 is the one that an earlier batch left open.
    let raw = pairing
        .map(|(ends, openers_before)| (ends, Var::<u32>::new(openers_before.load(tile.index) + 1)));
    repeat(|| {
        let word = tile.first_word + step.get();
        let events = plan.grammar.events(tile, word, &mut carries);
        let strings = raw.map(|(ends, next)| RawStrings {
            ends,
            next_opener: next.get(),
            position: word * W::BITS,
        });
        let walked = walk(&events, state.get(), strings);
        let goes_on = each_word(step.get(), &events, &walked);

        if let Some((_, next_opener)) = raw {
            next_opener.update(|next| next + events.opens_raw.count_ones());
        }
        state.set(walked.state);
        step.update(|step| step + 1);
        goes_on & step.get().lt(plan.tiling.words) & ((word + 1) * W::BITS).lt(tile.file_end)
    });
    state.get()
}

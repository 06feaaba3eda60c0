//! The one stage that reads all the text.
//!
//! A tile knows neither the carry nor the state that it starts with. It guesses the carry from the
//! word before it, which is nearly always enough, and lexes again if a scan shows otherwise. The
//! state it cannot guess, so it follows all eight at once. That is cheap, since they soon merge,
//! and a state that a word does not disturb is not walked.
//!
//! Where an invocation has a *run* of tiles, only the first is so much in the dark. Each hands its
//! carry, its guess and the states that are still possible to the next.

use jibe_kernel::*;

use super::backfill::provisional_mask;
use super::skim::{Survey, can_skim, skim};
use super::tracks::Tracks;
use super::{Plan, Resume};
use crate::batch::{Batch, Text, Tile};
use crate::bits::{at, only_if};
use crate::grammar::{Carries, Grammar, Plain, State, Transition};

/// What a stretch of text does to the carry and to the state.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(super) struct Effect {
    generate: u32,
    propagate: u32,
    /// A [`Transition`] of the possible states, with raw strings read as ordinary ones.
    pub(super) transition: u32,
    pub(super) has_raw_openers: bool,
}

/// What later stages need to know about a tile. A mask here has a bit for each of its words.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(super) struct Notes<W> {
    /// The words with an opener that awaits the backfill.
    pub(super) late_openers: W,
    /// The words at whose end the guess is in code.
    pub(super) guess_in_code: W,
    pub(super) may_close_raw: W,
    pub(super) assumed_carry: u32,
    /// The state that its mask starts from.
    pub(super) guess: u32,
    pub(super) has_slash: bool,
    pub(super) ends_with_slash: bool,
}

/// A batch with the mask of each tile's guess.
pub(super) struct Lexed<W> {
    pub(super) mask: Buffer<[W; 2]>,
    pub(super) effects: Buffer<Effect>,
    pub(super) notes: Buffer<Notes<W>>,
    /// The true carry and state at the start of each tile.
    pub(super) carries: Buffer<u32>,
    pub(super) states: Buffer<u32>,
    pub(super) has_raw_openers: bool,
}

type Results<W> = (Out<[W; 2]>, Out<Effect>, Out<Notes<W>>);
type Starts = (Out<u32>, Out<u32>);
/// `(their number, the runs)`, in no order.
type WrongGuesses = (Out<u32>, Out<u32>);

pub(super) struct Lex<W: Word> {
    device: DeviceRef,
    run_tiles: u32,
    /// `(text, whether to lex only the wrong guesses, those, their true carries, results)`.
    runs: Map<(Text<W>, Val<bool>, In<u32>, In<u32>, Results<W>)>,
    effects: Scan<Effect>,
    /// `(text, the batch's carry and state, prefixes, notes, starts, wrong guesses)`.
    starts: Map<(Text<W>, Val<(u32, u32)>, In<Effect>, In<Notes<W>>, Starts, WrongGuesses)>,
}

impl<W: Word> Lex<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        let nothing =
            Effect { propagate: u32::MAX, transition: Transition::IDENTITY, ..Effect::default() };
        let runs = move |job,
                         (text, is_again, wrong, carries, results): (
            Text<W>,
            _,
            In<u32>,
            In<u32>,
            _,
        )| {
            let run = Var::<u32>::new(job);
            when(is_again, || run.set(wrong.load(job)));
            let (carry, tracks) = (Var::new(0), Tracks::new());
            for_each_tile(plan, text, run.get(), |tile, is_first| {
                when(is_first, || {
                    if_else(
                        is_again,
                        || carry.set(carries.load(tile.index)),
                        || carry.set(guess_carry(plan, tile)),
                    );
                });
                let assumed = tile.starts_file.select::<u32>(Carries::<W>::AT_START, carry.get());
                carry.set(lex_tile(plan, tile, assumed, &tracks, results));
            });
        };
        Self {
            device: device.clone(),
            run_tiles: plan.run_tiles,
            runs: Map::new(device, "lex", runs),
            effects: Scan::new(device, "effects", nothing, compose),
            starts: Map::new(
                device,
                "starts",
                move |run, (text, entry, prefixes, notes, starts, wrong)| {
                    find_starts(plan, (text, run), entry, (prefixes, notes), starts, wrong);
                },
            ),
        }
    }

    pub(super) fn run(&self, batch: &Batch, resume: &mut Resume) -> Result<Lexed<W>> {
        let (device, tiles) = (&self.device, batch.tile_count());
        let mut mask = Buffer::undefined(device, batch.length / W::BITS)?;
        let (mut effects, mut notes) =
            (Buffer::undefined(device, tiles)?, Buffer::undefined(device, tiles)?);
        let (mut carries, mut states) =
            (Buffer::undefined(device, tiles)?, Buffer::undefined(device, tiles)?);
        let runs = tiles.div_ceil(self.run_tiles);
        let (mut wrong, mut jobs) = (Buffer::undefined(device, runs)?, runs);
        // Each round makes one more bit of the carries exact, if not all of them.
        for round in 0..=u32::BITS {
            let results = (&mut mask, &mut effects, &mut notes);
            self.runs.run(jobs, (batch, round > 0, &wrong, &carries, results))?;
            let (prefixes, mut count) = (self.effects.run(&effects)?, Buffer::zeroed(device, 1)?);
            let (entry, starts) = ((resume.carry, resume.state), (&mut carries, &mut states));
            self.starts
                .run(runs, (batch, entry, &prefixes, &notes, starts, (&mut count, &mut wrong)))?;
            jobs = count.get(0)?;
            if jobs == 0 {
                let whole = prefixes.last()?;
                resume.carry = whole.generate ^ (whole.propagate & resume.carry);
                resume.state = whole.transition >> (resume.state % State::RAW * 4) & 7;
                return Ok(Lexed {
                    mask,
                    effects,
                    notes,
                    carries,
                    states,
                    has_raw_openers: whole.has_raw_openers,
                });
            }
        }
        Err(Error::Device("the device's results contradict each other".to_owned()))
    }
}

/// Runs `each` on the tiles of a run, and tells it which is the first.
fn for_each_tile<W: Word>(
    plan: Plan,
    text: Text<W>,
    run: Val<u32>,
    each: impl FnOnce(&Tile<W>, Val<bool>),
) {
    if plan.run_tiles == 1 {
        return each(&text.tile(plan.tiling, run), true.into());
    }
    let first = run * plan.run_tiles;
    for_range(first, (first + plan.run_tiles).min(text.tile_count()), |index| {
        each(&text.tile(plan.tiling, index), index.eq(first));
    });
}

fn guess_carry<W: Word>(plan: Plan, tile: &Tile<W>) -> Val<u32> {
    let mut carries = Carries::new(0.into());
    plan.grammar.events(tile, tile.first_word - 1, &mut carries);
    carries.outgoing()
}

/// Returns the carry at its end.
fn lex_tile<W: Word>(
    plan: Plan,
    tile: &Tile<W>,
    assumed_carry: Val<u32>,
    tracks: &Tracks,
    results: Results<W>,
) -> Val<u32> {
    let (mask, effects, notes) = results;
    let (mut carries, propagate) = (Carries::new(assumed_carry), Var::new(u32::MAX));
    let guess = tracks.start_tile(tile.starts_file);
    let [late_openers, guess_in_code, may_close_raw, raw_openers, slashes] =
        [W::ZERO; 5].map(Var::<W>::new);
    let ends_with_slash = Var::new(false);

    // The byte before a file is another's, so skimming must not look at it.
    let (next_step, skims_from) = (Var::new(0), Var::<u32>::new(tile.starts_file.to_word::<u32>()));
    let skims = plan.branches_freely && plan.grammar == Grammar::C;
    let survey = skims.then(|| Survey::of(plan, tile, mask));
    let misses = Var::new(0);
    let try_skimming = |survey: Survey<W>, carries: &Carries<W>| {
        let (start, (guess, others)) = (next_step.get(), tracks.split());
        when(carries.is_settled() & can_skim(guess, others), || {
            let skimmed = skim(plan, tile, (start, survey), (guess, others), mask);
            let has_moved = skimmed.resume.ne(start);
            when(has_moved, || {
                let word = tile.first_word + skimmed.resume;
                carries.skip_plain(Plain { tile: *tile, word }.previous());
            });
            tracks.move_guess(skimmed.state);
            late_openers.update(|words| words | skimmed.late_openers);
            guess_in_code.update(|words| words | skimmed.in_code);
            slashes.update(|slashes| slashes | skimmed.has_slash.to_word());
            // Only a quote ends the one carry that lasts over lines.
            propagate.update(|bits| only_if(!(skimmed.has_quote & has_moved), bits));
            next_step.set(skimmed.resume);
            // Text that keeps it from moving gets ever fewer tries.
            misses.update(|misses| only_if(!has_moved, misses * 2 + 1));
            skims_from.set(skimmed.stopped_at + 1 + (misses.get() >> 2));
        });
    };

    let lex_word = |carries: &mut Carries<W>| {
        let step = next_step.get();
        let (word, result) = (tile.first_word + step, Var::new([W::ZERO; 2]));
        when((word * W::BITS).lt(tile.file_end), || {
            let events = plan.grammar.events(tile, word, carries);
            let guess = tracks.advance(&events);
            let (word_mask, is_late) = provisional_mask(&events, &guess, tile.within_file(word));
            result.set(word_mask.packed());

            let own_bit = at::<W>(step);
            let note = |words: Var<W>, holds| words.update(|words| words | only_if(holds, own_bit));
            note(late_openers, is_late);
            note(guess_in_code, guess.state.eq(State::Code));
            note(may_close_raw, events.may_close_raw.any());
            raw_openers.update(|openers| openers | events.opens_raw);
            slashes.update(|slashes| slashes | events.slashes);
            ends_with_slash.set(events.ends_with_slash);
            propagate.update(|propagate| propagate & carries.propagated());
        });
        mask.store(word, result.get());
        next_step.set(step + 1);
    };

    // Skimming gets the first try, but is traced second: only then does the carry know its bits.
    let has_tried = Var::new(false);
    repeat(|| {
        match survey {
            None => lex_word(&mut carries),
            Some(survey) => {
                when(has_tried.get(), || lex_word(&mut carries));
                let step = next_step.get();
                when(step.ge(skims_from.get()) & step.lt(survey.end), || {
                    try_skimming(survey, &carries)
                });
                has_tried.set(true);
            }
        }
        next_step.get().lt(plan.tiling.words)
    });

    let (outgoing, propagate) = (carries.outgoing(), only_if(!tile.starts_file, propagate.get()));
    let effect = EffectParts {
        generate: outgoing ^ (propagate & assumed_carry),
        propagate,
        transition: tracks.transition().0,
        has_raw_openers: raw_openers.get().any(),
    };
    effects.store(tile.index, effect);
    let own_notes = NotesParts {
        late_openers: late_openers.get(),
        guess_in_code: guess_in_code.get(),
        may_close_raw: may_close_raw.get(),
        assumed_carry,
        guess,
        has_slash: slashes.get().any(),
        ends_with_slash: ends_with_slash.get(),
    };
    notes.store(tile.index, own_notes);
    // The tracks know nothing of raw strings, which can leave the tile in any state.
    tracks.widen_if((raw_openers.get() | may_close_raw.get()).any());
    outgoing
}

fn compose(first: Val<Effect>, second: Val<Effect>) -> Val<Effect> {
    let (first, second) = (first.parts(), second.parts());
    let both = EffectParts {
        generate: second.generate ^ (second.propagate & first.generate),
        propagate: first.propagate & second.propagate,
        transition: Transition(first.transition).then(Transition(second.transition)).0,
        has_raw_openers: first.has_raw_openers | second.has_raw_openers,
    };
    both.into()
}

/// Writes the true carry and state at the start of each tile of a run, and checks the guesses.
fn find_starts<W: Word>(
    plan: Plan,
    (text, run): (Text<W>, Val<u32>),
    entry: Val<(u32, u32)>,
    (prefixes, notes): (In<Effect>, In<Notes<W>>),
    (carries, states): Starts,
    (wrong_count, wrong_runs): WrongGuesses,
) {
    let is_wrong = Var::new(false);
    for_each_tile(plan, text, run, |tile, _| {
        let ((carry, state), prefix) = (entry.parts(), prefixes.load(tile.index).parts());
        let carry = prefix.generate ^ (prefix.propagate & carry);
        let carry = tile.starts_file.select::<u32>(Carries::<W>::AT_START, carry);
        let state = Transition(prefix.transition).apply(state);
        carries.store(tile.index, carry);
        states.store(tile.index, tile.starts_file.select::<u32>(State::Code, state));
        is_wrong.update(|was| was | carry.ne(notes.load(tile.index).parts().assumed_carry));
    });
    when(is_wrong.get(), || wrong_runs.store(wrong_count.atomic(Atomic::Add, 0, 1), run));
}

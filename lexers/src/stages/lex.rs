//! The one stage that reads all the text.
//!
//! A tile knows neither the carry nor the state that it starts with. It guesses the carry from the
//! word before it, which is nearly always enough, and lexes again if a scan shows otherwise. The
//! state it cannot guess, so it follows all eight at once. That is cheap, since they soon merge,
//! and a state that a word does not disturb is not walked.

use jibe_kernel::*;

use super::backfill::provisional_mask;
use super::skim::{can_skim, skim};
use super::{Plan, Resume};
use crate::batch::{Batch, Text, Tile};
use crate::bits::{at, only_if};
use crate::grammar::{Carries, Events, Grammar, State, Transition, Walked, walk};

/// What a stretch of text does to the carry and to the state.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(super) struct Effect {
    generate: u32,
    propagate: u32,
    /// A [`Transition`], with raw strings read as ordinary ones.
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
/// `(their number, the tiles)`, in no order.
type WrongGuesses = (Out<u32>, Out<u32>);

pub(super) struct Lex<W: Word> {
    device: DeviceRef,
    /// `(text, whether to lex only the wrong guesses, those, their true carries, results)`.
    tiles: Map<(Text<W>, Val<bool>, In<u32>, In<u32>, Results<W>)>,
    effects: Scan<Effect>,
    /// `(text, the batch's carry and state, prefixes, notes, starts, wrong guesses)`.
    starts: Map<(Text<W>, Val<(u32, u32)>, In<Effect>, In<Notes<W>>, Starts, WrongGuesses)>,
}

impl<W: Word> Lex<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        let nothing =
            Effect { propagate: u32::MAX, transition: Transition::IDENTITY, ..Effect::default() };
        let tiles = move |job,
                          (text, is_again, wrong, carries, results): (
            Text<W>,
            _,
            In<u32>,
            In<u32>,
            _,
        )| {
            let index = Var::<u32>::new(job);
            when(is_again, || index.set(wrong.load(job)));
            let (tile, carry) = (text.tile(plan.tiling, index.get()), Var::new(0));
            if_else(
                is_again,
                || carry.set(carries.load(tile.index)),
                || carry.set(guess_carry(plan, &tile)),
            );
            lex_tile(plan, &tile, carry.get(), results);
        };
        Self {
            device: device.clone(),
            tiles: Map::new(device, "lex", tiles),
            effects: Scan::new(device, "effects", nothing, compose),
            starts: Map::new(
                device,
                "starts",
                move |index, (text, entry, prefixes, notes, starts, wrong)| {
                    let tile = Text::tile(text, plan.tiling, index);
                    find_start(&tile, entry, prefixes, notes, starts, wrong);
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
        let (mut wrong, mut jobs) = (Buffer::undefined(device, tiles)?, tiles);
        // Each round makes one more bit of the carries exact, if not all of them.
        for round in 0..=u32::BITS {
            let results = (&mut mask, &mut effects, &mut notes);
            self.tiles.run(jobs, (batch, round > 0, &wrong, &carries, results))?;
            let (prefixes, mut count) = (self.effects.run(&effects)?, Buffer::zeroed(device, 1)?);
            let (entry, starts) = ((resume.carry, resume.state), (&mut carries, &mut states));
            self.starts
                .run(tiles, (batch, entry, &prefixes, &notes, starts, (&mut count, &mut wrong)))?;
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

fn guess_carry<W: Word>(plan: Plan, tile: &Tile<W>) -> Val<u32> {
    let mut carries = Carries::new(0.into());
    plan.grammar.events(tile, tile.first_word - 1, &mut carries);
    tile.starts_file.select::<u32>(Carries::<W>::AT_START, carries.outgoing())
}

fn lex_tile<W: Word>(plan: Plan, tile: &Tile<W>, assumed_carry: Val<u32>, results: Results<W>) {
    let (mask, effects, notes) = results;
    let (mut carries, propagate) = (Carries::new(assumed_carry), Var::new(u32::MAX));
    let tracks = Tracks::new(tile.starts_file);
    let [late_openers, guess_in_code, may_close_raw, raw_openers, slashes] =
        [W::ZERO; 5].map(Var::<W>::new);
    let ends_with_slash = Var::new(false);

    let (next_step, stopped_at) = (Var::new(0), Var::new(0));
    let skim_from = |start: Val<u32>, carries: &Carries<W>| {
        let in_file = (tile.file_end + (W::BITS - 1)) / W::BITS - tile.first_word;
        let (last, (guess, others)) = (in_file.min(plan.tiling.words) - 1, tracks.split());
        let is_ready = carries.is_settled() & can_skim(guess, others);
        when(is_ready & start.gt(stopped_at.get()) & start.lt(last), || {
            let skimmed = skim(plan, tile, [start, last], (guess, others), mask);
            when(skimmed.resume.ne(start), || {
                carries
                    .skip_plain(tile.text.byte((tile.first_word + skimmed.resume) * W::BITS - 1));
            });
            tracks.move_guess(skimmed.state);
            late_openers.update(|words| words | skimmed.late_openers);
            guess_in_code.update(|words| words | skimmed.in_code);
            slashes.update(|slashes| slashes | skimmed.has_slash.to_word());
            next_step.set(skimmed.resume);
            stopped_at.set(skimmed.stopped_at);
        });
    };

    repeat(|| {
        let step = next_step.get();
        let (word, result) = (tile.first_word + step, Var::new([W::ZERO; 2]));
        when((word * W::BITS).lt(tile.file_end), || {
            let events = plan.grammar.events(tile, word, &mut carries);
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
        if plan.branches_freely && plan.grammar == Grammar::C {
            skim_from(step + 1, &carries);
        }
        next_step.get().lt(plan.tiling.words)
    });

    let propagate = only_if(!tile.starts_file, propagate.get());
    let effect = EffectParts {
        generate: carries.outgoing() ^ (propagate & assumed_carry),
        propagate,
        transition: tracks.transition.get(),
        has_raw_openers: raw_openers.get().any(),
    };
    effects.store(tile.index, effect);
    let own_notes = NotesParts {
        late_openers: late_openers.get(),
        guess_in_code: guess_in_code.get(),
        may_close_raw: may_close_raw.get(),
        assumed_carry,
        has_slash: slashes.get().any(),
        ends_with_slash: ends_with_slash.get(),
    };
    notes.store(tile.index, own_notes);
}

/// Where each start state has got to.
struct Tracks {
    transition: Var<u32>,
    /// The set of the transition's values.
    live: Var<u32>,
}

impl Tracks {
    fn new(starts_file: Val<bool>) -> Self {
        Self {
            transition: Var::new(only_if::<u32>(!starts_file, Transition::IDENTITY)),
            live: Var::new(starts_file.select::<u32>(State::Code.bit(), (1 << State::RAW) - 1)),
        }
    }

    /// The state that the guess has got to, and the set of the other live ones.
    fn split(&self) -> (Val<u32>, Val<u32>) {
        let guess = Transition(self.transition.get()).apply(State::Code);
        (guess, self.live.get() & !at::<u32>(guess))
    }

    /// Follows text that disturbs no other state.
    fn move_guess(&self, to: Val<u32>) {
        let (guess, others) = self.split();
        self.transition.update(|so_far| so_far ^ Transition(so_far).redirection(guess, to));
        self.live.set(others | at::<u32>(to));
    }

    /// Walks a word from each live state that it disturbs. Returns the walk of the guess.
    fn advance<W: Word>(&self, events: &Events<W>) -> Walked<W> {
        let so_far = Transition(self.transition.get());
        let (guess, others) = self.split();
        let pending = Var::<u32>::new(others & events.disturbs());
        self.live.set(others ^ pending.get());

        let (state, opened, closed) = (Var::new(0), Var::new(W::ZERO), Var::new(W::ZERO));
        // The guess goes last, so its walk is the one that stays in the variables.
        repeat(|| {
            let is_other = pending.get().any();
            let from = is_other.select(pending.get().trailing_zeros(), guess);
            let walked = walk(events, from, None);
            self.transition
                .update(|transition| transition ^ so_far.redirection(from, walked.state));
            self.live.update(|live| live | at::<u32>(walked.state));
            pending.update(|pending| pending & (pending - 1));
            state.set(walked.state);
            closed.set(walked.closed);
            opened.set(walked.opened);
            is_other
        });
        Walked { entry: guess, state: state.get(), closed: closed.get(), opened: opened.get() }
    }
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

fn find_start<W: Word>(
    tile: &Tile<W>,
    entry: Val<(u32, u32)>,
    prefixes: In<Effect>,
    notes: In<Notes<W>>,
    (carries, states): Starts,
    (wrong_count, wrong_tiles): WrongGuesses,
) {
    let ((carry, state), prefix) = (entry.parts(), prefixes.load(tile.index).parts());
    let carry = tile
        .starts_file
        .select::<u32>(Carries::<W>::AT_START, prefix.generate ^ (prefix.propagate & carry));
    carries.store(tile.index, carry);
    states.store(
        tile.index,
        tile.starts_file.select::<u32>(State::Code, Transition(prefix.transition).apply(state)),
    );
    when(carry.ne(notes.load(tile.index).parts().assumed_carry), || {
        wrong_tiles.store(wrong_count.atomic(Atomic::Add, 0, 1), tile.index);
    });
}

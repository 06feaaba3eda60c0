//! Running any sequential machine over tiles in parallel: guess, then mend.
//!
//! An invocation owns a *span* of tiles, and starts it from a guess. The state at both edges of each
//! tile is kept. A span whose guess was wrong runs again, until it enters a tile as it did before.
//! Rounds of that go on within a budget, and a miss that lasts is chased ever further in each. What
//! is still wrong is then mended one span after the other, so that the work is linear even for a
//! machine that never forgets.

use jibe_kernel::*;

const MAX_PARALLEL_ROUNDS: u32 = 32;
/// After so many, the misses are few, and each may go on for long.
const PATIENT_ROUNDS: u32 = 12;

/// The states, whether each span must run, the first span of the launch, the number of tiles, those
/// of a span, and whether nothing has run yet.
pub type Links = (Out<u32>, Out<u32>, Val<u32>, Val<u32>, Val<u32>, Val<bool>);
type LinkArguments<'a> = <Links as Parameter>::Argument<'a>;

pub struct Chain {
    /// Finds the spans that must run, and gives them their states. It also takes seed and guess.
    link: Map<(Links, In<u32>, In<u32>)>,
}

/// The words of a machine's state, the first of which says how many there are.
#[derive(Clone, Copy)]
pub struct State {
    words: Out<u32>,
    slot: Val<u32>,
    stride: Val<u32>,
}

/// The state after the last tile, still on the device.
pub struct Exit {
    states: Buffer<u32>,
    tiles: u32,
}

impl Chain {
    pub fn new(device: &DeviceRef) -> Self {
        let link = |index: Val<u32>, (links, seed, guess): (Links, In<u32>, In<u32>)| {
            let (_, is_due, first, _, span_tiles, is_fresh) = links;
            let span = first + index;
            let (entry, _) = State::around(links, span * span_tiles);
            let start_from = |words: In<u32>| {
                for_range(0, words.length(), |word| entry.set(word, words.load(word)));
            };
            is_due.store(span, is_fresh.to_word::<u32>());
            if_else(
                is_fresh,
                || if_else(span.none(), || start_from(seed), || start_from(guess)),
                || {
                    when(span.any(), || {
                        let (_, previous) = State::around(links, span * span_tiles - 1);
                        when(previous.differs_from(entry), || {
                            previous.copy_to(entry);
                            is_due.store(span, 1);
                        });
                    });
                },
            );
        };
        Self { link: Map::new(device, "link", link) }
    }

    /// The kernel of a machine, whose `step` takes a state through a tile.
    pub fn kernel<P: Parameter>(
        &self,
        name: &str,
        step: impl Fn(Val<u32>, State, P) + Send + Sync + 'static,
    ) -> Map<(Links, P)> {
        Map::new(self.link.device(), name, move |index, (links, parameters): (Links, P)| {
            let (_, is_due, first, tiles, span_tiles, is_fresh) = links;
            let span = first + index;
            when(is_due.load(span).any(), || {
                let (tile, end) =
                    (Var::new(span * span_tiles), ((span + 1) * span_tiles).min(tiles));
                repeat(|| {
                    let (entry, exit) = State::around(links, tile.get());
                    entry.copy_to(exit);
                    step(tile.get(), exit, parameters);
                    tile.update(|tile| tile + 1);
                    let goes_on = Var::new(tile.get().lt(end));
                    let (next, _) = State::around(links, tile.get());
                    when(goes_on.get() & !is_fresh, || goes_on.set(exit.differs_from(next)));
                    when(goes_on.get(), || exit.copy_to(next));
                    goes_on.get()
                });
            });
        })
    }

    /// Calls `launch`, which runs a [`Self::kernel`], until every tile has run from its true state.
    pub fn run(
        &self,
        (tiles, span_tiles): (u32, u32),
        max_words: u32,
        seed: &[u32],
        guess: &[u32],
        mut launch: impl FnMut(u32, LinkArguments<'_>) -> Result<()>,
    ) -> Result<Exit> {
        let (device, spans) = (self.link.device(), tiles.div_ceil(span_tiles));
        let (seed, guess) = (Buffer::from_slice(device, seed)?, Buffer::from_slice(device, guess)?);
        let mut states = Buffer::undefined(device, tiles.saturating_mul(2 * max_words))?;
        let mut is_due = Buffer::undefined(device, spans)?;
        let mut round = |first, count, is_fresh, is_due: &mut Buffer<u32>| {
            self.link.run(
                count,
                ((&mut states, is_due, first, tiles, span_tiles, is_fresh), &seed, &guess),
            )?;
            launch(count, (&mut states, is_due, first, tiles, span_tiles, is_fresh))
        };

        round(0, spans, true, &mut is_due)?;
        // The spans before this one are known to be right.
        let (mut settled, mut budget) = (1, spans + spans / 4);
        for number in 0..MAX_PARALLEL_ROUNDS {
            if settled >= spans || budget == 0 {
                break;
            }
            round(settled, spans - settled, false, &mut is_due)?;
            let flags = is_due.read_bytes(settled as usize * 4..spans as usize * 4)?;
            let missed = (settled..).zip(flags.chunks(4)).filter(|(_, flag)| *flag != [0; 4]);
            let reach = number.checked_sub(PATIENT_ROUNDS).map_or(0, |late| 4 << late);
            let (mut first_end, mut end) = (None, 0);
            for (span, _) in missed {
                let chased = (span + 1).max(end)..(span + 1 + reach).min(spans);
                end = chased.end;
                first_end.get_or_insert(end);
                budget = budget.saturating_sub(1 + chased.len() as u32);
                chased.into_iter().try_for_each(|span| round(span, 1, false, &mut is_due))?;
            }
            settled = first_end.unwrap_or(spans);
        }
        (settled..spans).try_for_each(|span| round(span, 1, false, &mut is_due))?;
        Ok(Exit { states, tiles })
    }
}

impl State {
    /// The states before and after a tile. Equal words of all states lie together, since few states
    /// are long.
    fn around((words, _, _, tiles, ..): Links, tile: Val<u32>) -> (Self, Self) {
        let entry = Self { words, slot: tile * 2, stride: tiles * 2 };
        (entry, Self { slot: entry.slot + 1, ..entry })
    }

    pub fn get(self, word: impl Into<Val<u32>>) -> Val<u32> {
        self.words.load(word.into() * self.stride + self.slot)
    }

    pub fn set(self, word: impl Into<Val<u32>>, value: impl Into<Val<u32>>) {
        self.words.store(word.into() * self.stride + self.slot, value);
    }

    fn copy_to(self, other: Self) {
        for_range(0, self.get(0), |word| other.set(word, self.get(word)));
    }

    fn differs_from(self, other: Self) -> Val<bool> {
        let differences = Var::<u32>::new(0);
        for_range(0, self.get(0).min(other.get(0)), |word| {
            differences.update(|bits| bits | (self.get(word) ^ other.get(word)));
        });
        differences.get().any()
    }
}

impl Exit {
    pub fn words(&self) -> Result<Vec<u32>> {
        let word = |word: u32| self.states.get((word + 1) * self.tiles * 2 - 1);
        (0..word(0)?).map(word).collect()
    }
}

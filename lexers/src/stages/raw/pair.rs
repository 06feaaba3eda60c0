//! Finding where the string of each opener would end.
//!
//! A search from each opener would be quadratic. So the closers are sorted by their delimiters,
//! keeping their order in the text, and each opener looks its own up by bisection.

use jibe_kernel::*;

use super::Paired;
use super::delimiter::{Closer, CloserParts, Opener, OpenerParts};
use crate::batch::{Batch, Text};
use crate::bits::for_each_bit;
use crate::grammar::Carries;
use crate::stages::Plan;
use crate::stages::lex::{Effect, Lexed, Notes};

/// `(text, the positions of the openers, opener 0)`.
type Openers<W> = (Text<W>, In<u32>, Val<Opener>);

pub(super) struct Pair<W: Word> {
    device: DeviceRef,
    /// `(text, effects, carries)`.
    openers: Compact<(Text<W>, In<Effect>, In<u32>), u32>,
    longest: Map<(Openers<W>, Out<u32>)>,
    quotes: Compact<(Text<W>, In<Notes<W>>), u32>,
    /// `(text, quotes, the length of the longest delimiter)`.
    closers: Compact<(Text<W>, In<u32>, Val<u32>), Closer>,
    sort: Sort<Closer, (Text<W>, Val<u32>)>,
    /// `(openers, quotes, sorted closers, ends)`.
    ends: Map<(Openers<W>, In<u32>, In<Closer>, Out<u32>)>,
    export: Map<(Openers<W>, Val<u32>, Out<Opener>)>,
}

impl<W: Word> Pair<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        Self {
            device: device.clone(),
            openers: Compact::new(device, "raw_openers", move |tile, lexed, emit| {
                list_openers(plan, tile, lexed, emit)
            }),
            longest: Map::new(
                device,
                "longest_delimiter",
                move |number, (openers, longest): (_, Out<u32>)| {
                    longest.atomic(Atomic::Max, 0, read_opener(plan, openers, number).0.length);
                },
            ),
            quotes: Compact::new(device, "raw_quotes", move |tile, lexed, emit| {
                list_quotes(plan, tile, lexed, emit)
            }),
            closers: Compact::new(
                device,
                "raw_closers",
                |index, (text, quotes, longest): (_, In<u32>, _), emit| {
                    CloserParts::read(text, quotes.load(index), longest, |closer| {
                        emit(closer.into())
                    });
                },
            ),
            sort: Sort::new(device, "sort_closers", |closer: Val<Closer>, (text, place)| {
                closer.parts().digit(text, place)
            }),
            ends: Map::new(
                device,
                "raw_ends",
                move |number, (openers, quotes, closers, ends): (_, _, _, Out<u32>)| {
                    ends.store(number, find_end(plan, openers, number, quotes, closers));
                },
            ),
            export: Map::new(
                device,
                "open_raw_string",
                move |_, (openers, number, result): (_, _, Out<Opener>)| {
                    result.store(0, read_opener(plan, openers, number).0);
                },
            ),
        }
    }

    pub(super) fn run(&self, batch: &Batch, lexed: &Lexed<W>, inherited: Opener) -> Result<Paired> {
        let openers =
            self.openers.run(batch.tile_count(), (batch, &lexed.effects, &lexed.carries))?;
        let (count, all_openers) = (openers.total + 1, (batch, &openers.values, inherited));
        let mut longest = Buffer::zeroed(&self.device, 1)?;
        self.longest.run(count, (all_openers, &mut longest))?;
        let quotes = self.quotes.run(batch.tile_count(), (batch, &lexed.notes))?.values;
        let longest = longest.get(0)?;

        let closers = self.closers.run(quotes.len(), (batch, &quotes, longest))?.values;
        let closers = (0..longest)
            .rev()
            .try_fold(closers, |closers, place| self.sort.run(&closers, (batch, place)))?;
        let mut ends = Buffer::undefined(&self.device, count)?;
        self.ends.run(count, (all_openers, &quotes, &closers, &mut ends))?;
        Ok(Paired { openers, ends })
    }

    /// One opener, for the next batch to inherit.
    pub(super) fn opener(
        &self,
        batch: &Batch,
        paired: &Paired,
        inherited: Opener,
        number: u32,
    ) -> Result<Opener> {
        let mut result = Buffer::undefined(&self.device, 1)?;
        self.export.run(1, ((batch, &paired.openers.values, inherited), number, &mut result))?;
        result.get(0)
    }
}

fn list_openers<W: Word>(
    plan: Plan,
    index: Val<u32>,
    lexed: (Text<W>, In<Effect>, In<u32>),
    emit: &dyn Fn(Val<u32>),
) {
    let (text, effects, carries) = lexed;
    when(effects.load(index).parts().has_raw_openers, || {
        let (tile, mut carries) =
            (text.tile(plan.tiling, index), Carries::new(carries.load(index)));
        for_range(tile.first_word, tile.first_word + plan.tiling.words, |word| {
            let events = plan.grammar.events(&tile, word, &mut carries);
            for_each_bit(events.opens_raw, |bit| emit(word * W::BITS + bit));
        });
    });
}

fn list_quotes<W: Word>(
    plan: Plan,
    tile: Val<u32>,
    (text, notes): (Text<W>, In<Notes<W>>),
    emit: &dyn Fn(Val<u32>),
) {
    for_each_bit(notes.load(tile).parts().may_close_raw, |step| {
        let word = tile * plan.tiling.words + step;
        let [quotes] = text.classify(word, [ByteSet::of(b"\"")]);
        for_each_bit(quotes, |bit| emit(word * W::BITS + bit));
    });
}

/// An opener, and the end of its file.
fn read_opener<W: Word>(
    plan: Plan,
    (text, positions, inherited): Openers<W>,
    number: Val<u32>,
) -> (OpenerParts, Val<u32>) {
    let (opener, quote) = (Var::<Opener>::new(inherited), Var::new(0));
    when(number.any(), || quote.set(positions.load(number - 1)));
    let file_end = text.tile(plan.tiling, quote.get() / plan.tiling.bytes).file_end;
    when(number.any(), || opener.set(OpenerParts::read(text, quote.get(), file_end)));
    (opener.get().parts(), file_end)
}

/// The position of the closing quote, or else of the last byte of the file.
fn find_end<W: Word>(
    plan: Plan,
    openers: Openers<W>,
    number: Val<u32>,
    quotes: In<u32>,
    closers: In<Closer>,
) -> Val<u32> {
    let (text, (opener, file_end)) = (openers.0, read_opener(plan, openers, number));
    let end = Var::<u32>::new(file_end - 1);
    let close_at = |quote: Val<u32>| end.update(|end| end.min(quote));
    if_else(
        opener.is_well_formed,
        || {
            let is_too_early = |closer: Val<Closer>| {
                let (own, other) = opener.first_difference(text, closer.parts());
                other.lt(own) | (other.eq(own) & closer.parts().quote.lt(opener.body))
            };
            first_not(closers, is_too_early, |closer| {
                let (own, other) = opener.first_difference(text, closer.parts());
                when(own.eq(other), || close_at(closer.parts().quote));
            });
        },
        || first_not(quotes, |quote| quote.lt(opener.body), close_at),
    );
    end.get()
}

/// Runs `found` on the first element that fails `test`, which must hold for a prefix of them.
fn first_not<T: Data>(
    elements: In<T>,
    test: impl FnOnce(Val<T>) -> Val<bool>,
    found: impl FnOnce(Val<T>),
) {
    let (low, high) = (Var::new(0), Var::<u32>::new(elements.length()));
    when(high.get().any(), || {
        repeat(|| {
            let middle = (low.get() + high.get()) >> 1;
            if_else(test(elements.load(middle)), || low.set(middle + 1), || high.set(middle));
            low.get().lt(high.get())
        });
    });
    when(low.get().lt(elements.length()), || found(elements.load(low.get())));
}

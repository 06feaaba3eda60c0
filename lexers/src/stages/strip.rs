//! The text without its comments: each becomes one space.
//!
//! If a backslash, blanks and comments end a line, that space would make a splice, and two lines
//! would become one. A *guard* goes before such a newline: a splice of our own, whose backslash
//! ends the run of blanks and which then vanishes.

use jibe_kernel::*;

use super::Plan;
use crate::batch::{Batch, Text, Tile, Tiling};
use crate::bits::{after, at, before, first, only_if, run};
use crate::grammar::Transition;
use crate::mask::{DeviceMask, WordMask};

/// How far the text so far has got towards needing a guard: one of the three constants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hazard(u32);

const CLEAR: u32 = 0;
const AFTER_BACKSLASH: u32 = 1;
const AFTER_COMMENT: u32 = 2;

/// The length of a stripped tile, from each hazard.
type Lengths = [u32; 3];

type Masked<W> = (Text<W>, In<[W; 2]>);

/// `(text and mask, lengths, the transition of each prefix, the hazard before the batch)`.
type Surveyed<W> = (Masked<W>, In<Lengths>, In<u32>, Val<u32>);

pub(super) struct Strip<W: Word> {
    device: DeviceRef,
    survey: Map<(Masked<W>, Out<Lengths>, Out<u32>)>,
    prefixes: Scan<u32>,
    bytes: Compact<Surveyed<W>, PackedBytes>,
}

impl<W: Word> Strip<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        let Plan { tiling, branches_freely, .. } = plan;
        let survey = move |index,
                           ((text, mask), lengths, transitions): (
            Masked<W>,
            Out<Lengths>,
            Out<u32>,
        )| {
            let tile = text.tile(tiling, index);
            let tracks = [CLEAR, AFTER_BACKSLASH, AFTER_COMMENT].map(|hazard| {
                (Var::<u32>::new(only_if::<u32>(!tile.starts_file, hazard)), Var::new(0))
            });
            for_each_word(tiling, &tile, mask, |word| {
                let kept = word.kept.count_ones();
                for (hazard, length) in tracks {
                    let guards = word.guards(hazard);
                    length.update(|length| {
                        length + kept + guards.count_ones() * 2 + (guards & word.cr).count_ones()
                    });
                }
            });
            lengths.store(index, Val::join(tracks.map(|(_, length)| length.get())));
            transitions.store(index, Transition::of(tracks.map(|(hazard, _)| hazard.get())).0);
        };
        let hazard_before = |index, (_, _, prefixes, hazard): Surveyed<W>| {
            Transition(prefixes.load(index)).apply(hazard)
        };
        let count = move |index, surveyed: Surveyed<W>| {
            let ([clear, after_backslash, after_comment], hazard) =
                (surveyed.1.load(index).parts(), hazard_before(index, surveyed));
            hazard.eq(CLEAR).select(
                clear,
                hazard.eq(AFTER_BACKSLASH).select::<u32>(after_backslash, after_comment),
            )
        };
        let write = move |index, surveyed: Surveyed<W>, emit: &dyn Fn(_)| {
            let (text, mask) = surveyed.0;
            let tile = text.tile(tiling, index);
            let hazard =
                Var::new(only_if::<u32>(!tile.starts_file, hazard_before(index, surveyed)));
            for_each_word(tiling, &tile, mask, |word| {
                let guards = word.guards(hazard);
                if branches_freely {
                    word.emit_runs(text, guards, emit);
                } else {
                    word.emit(text, guards, emit);
                }
            });
        };
        Self {
            device: device.clone(),
            survey: Map::new(device, "survey", survey),
            prefixes: Scan::new(device, "hazards", Transition::IDENTITY, |a, b| {
                Transition(a).then(Transition(b)).0
            }),
            bytes: Compact::counted(device, "strip", count, write),
        }
    }

    /// The bytes that are left, and for each tile where its own start among them.
    pub(super) fn run(
        &self,
        batch: &Batch,
        mask: &DeviceMask,
        hazard: &mut Hazard,
    ) -> Result<Compacted<u32>> {
        let (tiles, masked) = (batch.tile_count(), (batch, &mask.0.view()?));
        let (mut lengths, mut transitions) =
            (Buffer::undefined(&self.device, tiles)?, Buffer::undefined(&self.device, tiles)?);
        self.survey.run(tiles, (masked, &mut lengths, &mut transitions))?;
        let prefixes = self.prefixes.run(&transitions)?;
        let stripped = self.bytes.run(tiles, (masked, &lengths, &prefixes, hazard.0))?;
        hazard.0 = prefixes.last()? >> (hazard.0 * 4) & 7;
        Ok(stripped)
    }
}

/// A word of text; the last four masks leave out the bytes of comments.
struct MaskedWord<W> {
    position: Val<u32>,
    inside: Val<W>,
    /// The bytes outside comments, and the first of each comment.
    kept: Val<W>,
    backslash: Val<W>,
    blank: Val<W>,
    lf: Val<W>,
    cr: Val<W>,
}

fn for_each_word<W: Word>(
    tiling: Tiling,
    tile: &Tile<W>,
    mask: In<[W; 2]>,
    each: impl FnOnce(MaskedWord<W>),
) {
    let file_end = (tile.file_end + (W::BITS - 1)) / W::BITS;
    for_range(tile.first_word, (tile.first_word + tiling.words).min(file_end), |word| {
        let WordMask { inside, starts } = WordMask::load(mask, word);
        let sets = [b"\\".as_slice(), b" \t\x0B\x0C", b"\n", b"\r"].map(ByteSet::of);
        let [backslash, blank, lf, cr] =
            tile.text.classify(word, sets).map(|class| class & !inside);
        let kept = (!inside | starts) & tile.within_file(word);
        each(MaskedWord { position: word * W::BITS, inside, kept, backslash, blank, lf, cr });
    });
}

impl<W: Word> MaskedWord<W> {
    /// The newlines that need a guard. It takes the hazard past the word.
    fn guards(&self, hazard: Var<u32>) -> Val<W> {
        let guards = Var::new(W::ZERO);
        when(self.backslash.any() | hazard.get().ne(CLEAR), || guards.set(self.follow(hazard)));
        guards.get()
    }

    fn follow(&self, hazard: Var<u32>) -> Val<W> {
        let enters = |own: u32| hazard.get().eq(own).to_word();
        let backslashes = run(self.backslash, self.blank, enters(AFTER_BACKSLASH));
        let comments =
            run(backslashes.visited & self.inside, self.blank | self.inside, enters(AFTER_COMMENT));
        hazard.set(
            backslashes.leaves.cast::<u32>() * AFTER_BACKSLASH
                + comments.leaves.cast::<u32>() * AFTER_COMMENT,
        );
        comments.visited & (self.lf | self.cr)
    }

    fn guard(&self, newline: Val<W>) -> Val<(u32, u32)> {
        (newline & self.cr)
            .any()
            .select((u32::from_le_bytes(*b"\\\r\n\0"), 3), (u32::from_le_bytes(*b"\\\n\0\0"), 2))
    }

    /// As [`Self::emit`], with fewer instructions and more branches: each round emits a comment's
    /// space, or a run of code after its guard, if it has one.
    fn emit_runs(&self, text: Text<W>, guards: Val<W>, emit: &dyn Fn(Val<(u32, u32)>)) {
        let (kept, code) = (Var::<W>::new(self.kept), self.kept & !self.inside);
        repeat(|| {
            leave_if(kept.get().none());
            let next = first(kept.get());
            let past = first((!code | guards) & after(next));
            let is_code = (next & code).any();
            kept.update(|kept| kept & is_code.select(-past, after(next)));
            let copy = || {
                when((next & guards).any(), || emit(self.guard(next)));
                let [start, end] = [next, past].map(|bit| self.position + bit.trailing_zeros());
                copy_bytes(text, start, end, emit);
            };
            if_else(is_code, copy, || emit((u32::from(b' '), 1).into()));
            true.into()
        });
    }

    /// Each round emits one guard, or the kept bytes of one quad up to the next guard.
    fn emit(&self, text: Text<W>, guards: Val<W>, emit: &dyn Fn(Val<(u32, u32)>)) {
        let (kept, guards) = (Var::<W>::new(self.kept), Var::<W>::new(guards));
        repeat(|| {
            let (next, next_guard) = (first(kept.get()), first(guards.get()));
            let start = next.trailing_zeros() & !3;
            let taken = kept.get() & before(at::<W>(start + 4)) & before(next_guard);
            let [is_taken, is_comment] =
                [taken, self.inside].map(|mask| (mask >> start).cast::<u32>());
            let quad = text.quad(self.position + start);
            let plain =
                (0..4).rev().fold((Val::from(0), Val::from(0)), |(bytes, count), lane: u32| {
                    let has = |bits: Val<u32>| (bits & (1 << lane)).any();
                    let byte =
                        has(is_comment).select::<u32>(u32::from(b' '), (quad >> (lane * 8)) & 0xFF);
                    (
                        has(is_taken).select((bytes << 8) | byte, bytes),
                        count + has(is_taken).to_word::<u32>(),
                    )
                });
            let guard = self.guard(next);
            emit((next & next_guard).any().select::<(u32, u32)>(guard, Val::join(plain)));
            kept.update(|kept| kept ^ taken);
            guards.update(|guards| guards & !next);
            kept.get().any()
        });
    }
}

/// Emits some bytes of the text, of which there must be one.
fn copy_bytes<W: Word>(
    text: Text<W>,
    start: Val<u32>,
    end: Val<u32>,
    emit: &dyn Fn(Val<(u32, u32)>),
) {
    let emit_part = |from: Val<u32>, to: Val<u32>| {
        let bytes = (text.quad(from) >> ((from & 3) << 3)) & before(at::<u32>((to - from) << 3));
        emit(Val::join((bytes, to - from)));
    };
    let [first_quad, end_quad] = [start + 3, end].map(|position| position >> 2);
    when((start & 3).any(), || emit_part(start, end.min(first_quad << 2)));
    for_range(first_quad, end_quad, |quad| emit(Val::join((text.quad(quad << 2), 4.into()))));
    when((end & 3).any() & first_quad.le(end_quad), || emit_part(end_quad << 2, end));
}

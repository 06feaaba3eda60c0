//! Extending comments back to their slashes.
//!
//! The lexer learns of a comment at its second character. Nearly always the slash is the byte
//! before. If a splice or the edge of a word lies between them, the opener is *late*: the mask
//! marks it as a start that is not inside a comment, and this stage goes back to the nearest slash.
//! Any number of splices may lie on the way, so a scan takes the news across tiles.

use jibe_kernel::*;

use super::Plan;
use super::lex::Notes;
use crate::batch::{Batch, Text, Tile};
use crate::bits::{at, before, only_if, run};
use crate::grammar::{Events, Walked};
use crate::mask::WordMask;

/// The mask of a walked word, and whether it has a late opener.
pub(super) fn provisional_mask<W: Word>(
    events: &Events<W>,
    walked: &Walked<W>,
    within_file: Val<W>,
) -> (WordMask<W>, Val<bool>) {
    mask_of(walked.comments(events), events.slashes, within_file)
}

/// The same, from the second characters of the openers and the bytes of the comments from there on.
pub(super) fn mask_of<W: Word>(
    (opened, inside): (Val<W>, Val<W>),
    slashes: Val<W>,
    within_file: Val<W>,
) -> (WordMask<W>, Val<bool>) {
    let starts = (opened >> 1) & slashes;
    let late = opened ^ (starts << 1);
    (
        WordMask { inside: ((inside ^ late) | starts) & within_file, starts: starts | late },
        late.any(),
    )
}

/// What a stretch of text says about the last slash before it.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(crate) struct Opening {
    /// That slash opens a comment.
    pub(crate) opens_comment: bool,
    /// The stretch has no slash of its own, so later text can still say so.
    pub(crate) is_silent: bool,
}

/// The [`Opening`] of each suffix of a batch's tiles, from the empty one.
pub(super) struct Heads(Buffer<Opening>);

impl Heads {
    pub(super) fn opening(&self) -> Result<Opening> {
        self.0.last()
    }
}

pub(super) struct Backfill<W: Word> {
    device: DeviceRef,
    /// `(text, notes, mask, the opening of each tile from the last)`.
    within: Map<(Text<W>, In<Notes<W>>, Out<[W; 2]>, Out<Opening>)>,
    openings: Scan<Opening>,
    /// `(text, heads, whether the next batch opens a comment, mask)`.
    across: Map<(Text<W>, In<Opening>, Val<bool>, Out<[W; 2]>)>,
}

impl<W: Word> Backfill<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        let within = move |index,
                           (text, notes, mask, openings): (
            Text<W>,
            In<Notes<W>>,
            _,
            Out<Opening>,
        )| {
            let notes = notes.load(index).parts();
            let opens_comment = fill_tile(
                plan,
                &text.tile(plan.tiling, index),
                notes.late_openers,
                false.into(),
                mask,
            );
            openings.store(
                text.tile_count() - 1 - index,
                OpeningParts { opens_comment, is_silent: !notes.has_slash },
            );
        };
        let across =
            move |index, (text, heads, next_opens, mask): (Text<W>, In<Opening>, Val<bool>, _)| {
                let later = heads.load(text.tile_count() - 1 - index).parts();
                let is_opened = later.opens_comment | (later.is_silent & next_opens);
                fill_tile(plan, &text.tile(plan.tiling, index), W::ZERO.into(), is_opened, mask);
            };
        let silent = Opening { opens_comment: false, is_silent: true };
        Self {
            device: device.clone(),
            within: Map::new(device, "backfill_within", within),
            openings: Scan::new(device, "openings", silent, |later, earlier| {
                let (later, earlier) = (later.parts(), earlier.parts());
                let opens_comment =
                    earlier.opens_comment | (earlier.is_silent & later.opens_comment);
                OpeningParts { opens_comment, is_silent: earlier.is_silent & later.is_silent }
                    .into()
            }),
            across: Map::new(device, "backfill_across", across),
        }
    }

    pub(super) fn within_tiles(
        &self,
        batch: &Batch,
        notes: &Buffer<Notes<W>>,
        mask: &mut Buffer<[W; 2]>,
    ) -> Result<Heads> {
        let mut openings = Buffer::undefined(&self.device, batch.tile_count())?;
        self.within.run(batch.tile_count(), (batch, notes, mask, &mut openings))?;
        self.openings.run(&openings).map(Heads)
    }

    pub(super) fn across_tiles(
        &self,
        batch: &Batch,
        heads: &Heads,
        next_opens_comment: bool,
        mask: &mut Buffer<[W; 2]>,
    ) -> Result<()> {
        self.across.run(batch.tile_count(), (batch, &heads.0, next_opens_comment, mask))
    }
}

/// Fills back from the late openers in the given words, and from the tile's end if a later tile
/// opened a comment. Returns whether the slash is still to be found at the tile's start.
fn fill_tile<W: Word>(
    plan: Plan,
    tile: &Tile<W>,
    late_words: Val<W>,
    from_end: Val<bool>,
    mask: Out<[W; 2]>,
) -> Val<bool> {
    let pending =
        Var::<W>::new(late_words | only_if(from_end, at(Val::from(plan.tiling.words - 1))));
    let is_searching = Var::<W>::new(from_end.to_word::<W>());
    when(pending.get().any(), || {
        repeat(|| {
            let step = Val::from(W::BITS - 1) - pending.get().leading_zeros();
            let word = tile.first_word + step;
            let [slashes] = tile.text.classify(word, [ByteSet::of(b"/")]);
            let WordMask { inside, starts } = WordMask::load(*mask, word);
            let late = starts & !inside;

            let backward = run(late.reverse_bits(), !slashes.reverse_bits(), is_searching.get());
            let filled = backward.visited.reverse_bits();
            mask.store(
                word,
                WordMask {
                    inside: inside | late | filled,
                    starts: (starts ^ late) | (filled & slashes),
                }
                .packed(),
            );

            is_searching.set(backward.leaves);
            pending.update(|words| (words & before(at(step))) | ((backward.leaves << step) >> 1));
            pending.get().any()
        });
    });
    is_searching.get().any()
}

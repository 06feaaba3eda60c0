//! The kernels of the comment mask, and the order that they run in.
//!
//! 1. [`lex`]: each tile guesses the state that it starts in and writes its mask. It also works out
//!    what it does to every other state, and a scan of that gives each tile its true start.
//! 2. [`raw`], if the text may have raw strings, whose states are too many for a scan.
//! 3. [`mend`]: a tile that guessed wrong lexes again, until it meets its guess.
//! 4. [`backfill`]: a comment whose slash lies apart from its second character gets its start.

mod backfill;
mod expand;
mod lex;
mod mend;
mod raw;
mod skim;
mod strip;
mod tracks;

use jibe_kernel::*;

pub(crate) use self::backfill::Opening;
use self::backfill::{Backfill, Heads};
pub(crate) use self::expand::Expand;
use self::lex::{Lex, Lexed};
use self::mend::Mend;
use self::raw::{Opener, Raw};
pub(crate) use self::strip::Hazard;
use self::strip::Strip;
use crate::batch::{Batch, Tiling};
use crate::grammar::{Grammar, State};
use crate::mask::DeviceMask;

/// The lexer's whole state between two batches.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resume {
    carry: u32,
    state: u32,
    /// The raw string that is open, if the state is [`State::RAW`].
    opener: Opener,
}

/// A mask that lacks only a comment whose slash is in this batch and whose second character is not.
pub(crate) struct Draft {
    mask: DeviceMask,
    heads: Heads,
    /// Whether there can be such a comment.
    pub(crate) ends_with_slash: bool,
}

impl Draft {
    /// What the batch says about a slash before it.
    pub(crate) fn opening(&self) -> Result<Opening> {
        self.heads.opening()
    }
}

/// The stages for one grammar, at the device's mask width.
pub(crate) trait Stages: Send + Sync {
    /// Lexes a batch from the state in `resume`, and leaves the state at its end there.
    fn draft(&self, batch: &Batch, resume: &mut Resume) -> Result<Draft>;

    fn complete(&self, batch: &Batch, draft: Draft, next_opens_comment: bool)
    -> Result<DeviceMask>;

    /// The bytes that are left without the comments, and for each tile where its own start.
    fn strip(
        &self,
        batch: &Batch,
        mask: &DeviceMask,
        hazard: &mut Hazard,
    ) -> Result<Compacted<u32>>;
}

pub(crate) fn for_grammar(device: &DeviceRef, grammar: Grammar) -> Box<dyn Stages> {
    match device.shape().mask_width {
        MaskWidth::Bits32 => Box::new(Pipeline::<u32>::new(device, grammar)),
        MaskWidth::Bits64 => Box::new(Pipeline::<u64>::new(device, grammar)),
    }
}

/// Longer runs would leave a small batch with too few to share among threads.
const MAX_RUN_TILES: u32 = 16;

/// What every stage is built for.
#[derive(Clone, Copy)]
struct Plan {
    grammar: Grammar,
    tiling: Tiling,
    /// Whether an invocation is alone, so that a branch saves the work that it skips.
    branches_freely: bool,
    /// How many tiles an invocation of the first stage lexes, one after the other.
    run_tiles: u32,
}

struct Pipeline<W: Word> {
    lex: Lex<W>,
    raw: Raw<W>,
    mend: Mend<W>,
    backfill: Backfill<W>,
    strip: Strip<W>,
}

impl<W: Word> Pipeline<W> {
    fn new(device: &DeviceRef, grammar: Grammar) -> Self {
        let shape = device.shape();
        let branches_freely = shape.group_size == 1;
        let run_tiles = if branches_freely { shape.run_length.min(MAX_RUN_TILES) } else { 1 };
        let plan = Plan { grammar, tiling: Tiling::of(shape), branches_freely, run_tiles };
        Self {
            lex: Lex::new(device, plan),
            raw: Raw::new(device, plan),
            mend: Mend::new(device, plan),
            backfill: Backfill::new(device, plan),
            strip: Strip::new(device, plan),
        }
    }
}

impl<W: Word> Stages for Pipeline<W> {
    fn draft(&self, batch: &Batch, resume: &mut Resume) -> Result<Draft> {
        let entry = *resume;
        let mut lexed = self.lex.run(batch, resume)?;
        let has_raw = lexed.has_raw_openers || entry.state == State::RAW;
        let raw = has_raw.then(|| self.raw.run(batch, &mut lexed, entry, resume)).transpose()?;
        self.mend.run(batch, &mut lexed, raw.as_ref())?;

        let Lexed { mut mask, notes, .. } = lexed;
        let ends_with_slash = batch.is_continued && notes.last()?.ends_with_slash;
        let heads = self.backfill.within_tiles(batch, &notes, &mut mask)?;
        if !batch.is_continued {
            *resume = Resume::default();
        }
        Ok(Draft { mask: DeviceMask(mask.view()?), heads, ends_with_slash })
    }

    fn complete(
        &self,
        batch: &Batch,
        draft: Draft,
        next_opens_comment: bool,
    ) -> Result<DeviceMask> {
        self.backfill.across_tiles(
            batch,
            &draft.heads,
            next_opens_comment,
            &mut draft.mask.0.view()?,
        )?;
        Ok(draft.mask)
    }

    fn strip(
        &self,
        batch: &Batch,
        mask: &DeviceMask,
        hazard: &mut Hazard,
    ) -> Result<Compacted<u32>> {
        self.strip.run(batch, mask, hazard)
    }
}

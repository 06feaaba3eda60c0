//! Text on a device: files side by side, cut into tiles.
//!
//! Each file starts at a tile's edge, and NULs fill its last tile. A file may begin in an earlier
//! batch and go on in a later one, so a margin on either side holds the bytes next to the batch.
//! Positions and word numbers count from the end of the first margin.

use std::ops::Range;

use jibe_kernel::*;

use crate::bits::{at, before, only_if};
use crate::grammar::Grammar;

/// Enough for the word before a tile and for a raw string's delimiter, and a whole cache line.
pub(crate) const MARGIN: usize = 128;

/// Source files in the memory of a device; see [`crate::CommentLexer::upload`].
pub struct Batch {
    pub(crate) text: Buffer<u32>,
    pub(crate) owners: Buffer<Owner>,
    pub(crate) grammar: Grammar,
    pub(crate) extents: Vec<Extent>,
    /// In bytes, without the margins.
    pub(crate) length: u32,
    /// Whether its last file goes on in the next batch.
    pub(crate) is_continued: bool,
}

impl Batch {
    /// Which bytes belong to which file.
    pub fn extents(&self) -> &[Extent] {
        &self.extents
    }

    pub(crate) fn tile_count(&self) -> u32 {
        self.owners.len()
    }
}

/// A file in a [`Batch`], or a part of one.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Extent {
    /// The number of the file among the inputs.
    pub file: usize,
    /// Where in the file this part starts.
    pub offset: u64,
    /// Where in the batch, and in its mask, this part lies.
    pub bytes: Range<usize>,
}

/// What a tile knows of its file.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(crate) struct Owner {
    /// The position of the file's end, or of the margin's if that comes first.
    pub(crate) file_end: u32,
    pub(crate) starts_file: bool,
    pub(crate) has_raw_strings: bool,
}

/// The size of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    pub(crate) words: u32,
    pub(crate) bytes: u32,
}

impl Tiling {
    pub(crate) fn of(shape: Shape) -> Self {
        let word_bytes = if shape.mask_width == MaskWidth::Bits64 { 64 } else { 32 };
        // A tile notes things about its words in a mask.
        let words = shape.tile_words.clamp(1, word_bytes);
        Self { words, bytes: words * word_bytes }
    }
}

/// A [`Batch`] as a kernel's parameter.
#[derive(Clone, Copy)]
pub(crate) struct Text<W> {
    words: In<[W; 8]>,
    quads: In<u32>,
    owners: In<Owner>,
}

impl<W: Word> Text<W> {
    pub(crate) fn classify<const N: usize>(
        self,
        word: Val<u32>,
        sets: [ByteSet; N],
    ) -> [Val<W>; N] {
        self.words.classify(word + MARGIN as u32 / W::BITS, sets)
    }

    /// The four bytes around a position, as they are aligned.
    pub(crate) fn quad(self, position: Val<u32>) -> Val<u32> {
        self.quads.load((position + MARGIN as u32) >> 2)
    }

    pub(crate) fn byte(self, position: Val<u32>) -> Val<u32> {
        (self.quad(position) >> ((position & 3) << 3)) & 0xFF
    }

    pub(crate) fn tile_count(self) -> Val<u32> {
        self.owners.length()
    }

    pub(crate) fn tile(self, tiling: Tiling, index: Val<u32>) -> Tile<W> {
        let OwnerParts { file_end, starts_file, has_raw_strings } = self.owners.load(index).parts();
        Tile {
            text: self,
            index,
            first_word: index * (tiling.bytes / W::BITS),
            file_end,
            starts_file,
            has_raw_strings,
        }
    }
}

impl<W: Word> Parameter for Text<W> {
    type Argument<'a> = &'a Batch;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        let (words, quads, owners) = Parameter::declare(parameters);
        Self { words, quads, owners }
    }

    fn bind(batch: &&Batch, arguments: &mut Vec<Argument>) -> Result<()> {
        <(In<[W; 8]>, In<u32>, In<Owner>)>::bind(
            &(&batch.text.view()?, &batch.text, &batch.owners),
            arguments,
        )
    }
}

/// One tile, in a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Tile<W> {
    pub(crate) text: Text<W>,
    pub(crate) index: Val<u32>,
    pub(crate) first_word: Val<u32>,
    pub(crate) file_end: Val<u32>,
    pub(crate) starts_file: Val<bool>,
    pub(crate) has_raw_strings: Val<bool>,
}

impl<W: Word> Tile<W> {
    /// The bytes of a word that are the file's, and no padding.
    pub(crate) fn within_file(&self, word: Val<u32>) -> Val<W> {
        let position = word * W::BITS;
        only_if(position.lt(self.file_end), before(at(self.file_end - position)))
    }
}

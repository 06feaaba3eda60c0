//! The lexer as its users see it.

use jibe_kernel::{Buffer, Compacted, DeviceRef, Error, Result};

use crate::batch::Tiling;
use crate::grammar::Grammar;
use crate::pack::{BOM, Packed, Packer};
use crate::stages::{self, Expand, Hazard, Stages};
use crate::stream::{Masks, ahead};
use crate::{Batch, DeviceMask, Extent, Input, Language, Mask, Piece};

/// A batch that stays on the device has at most this many bytes.
const RESIDENT_BATCH_BYTES: usize = 1 << 30;

/// Enough for reading to go on while the first batch waits for its kernels to compile.
const BATCHES_READ_AHEAD: usize = 4;

/// Finds comments on one device. Any bytes are a valid source.
///
/// Its kernels are compiled on first use, so keep it for as long as there is text to lex.
pub struct CommentLexer {
    device: DeviceRef,
    c: Box<dyn Stages>,
    vyre: Box<dyn Stages>,
    to_bytes: Expand,
    to_words: Expand,
}

impl CommentLexer {
    /// A lexer that runs on `device`.
    pub fn new(device: &DeviceRef) -> Self {
        Self {
            device: device.clone(),
            c: stages::for_grammar(device, Grammar::C),
            vyre: stages::for_grammar(device, Grammar::Vyre),
            to_bytes: Expand::new(device, 4),
            to_words: Expand::new(device, 1),
        }
    }

    /// The mask of one file.
    pub fn mask(&self, language: Language, source: &[u8]) -> Result<Mask> {
        let mut mask = Mask::default();
        self.mask_each([Input::from_bytes(language, source)], |piece| {
            mask.append(&piece.output);
            Ok::<_, Error>(())
        })?;
        Ok(mask)
    }

    /// One file with a space in place of each comment. Its tokens stay the same.
    pub fn strip(&self, language: Language, source: &[u8]) -> Result<Vec<u8>> {
        let mut stripped = Vec::new();
        self.strip_each([Input::from_bytes(language, source)], |piece| {
            stripped.extend_from_slice(piece.output);
            Ok::<_, Error>(())
        })?;
        Ok(stripped)
    }

    /// Masks any number of files of any size, in bounded memory. Small files share launches.
    /// It stops at the first error of the device or of `sink`; one of a reader ends only its file.
    pub fn mask_each<'a, E: From<Error>>(
        &self,
        inputs: impl IntoIterator<Item = Input<'a>, IntoIter: Send>,
        mut sink: impl FnMut(Piece<'_, Mask<&[u8]>>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream(
            inputs.into_iter(),
            |_, mask| Ok(mask),
            |packed, mask| {
                let mask = mask.download()?;
                packed.deliver(|extent| mask.of_extent(extent), &mut sink)
            },
        )
    }

    /// As [`Self::mask_each`], for the text without its comments.
    pub fn strip_each<'a, E: From<Error>>(
        &self,
        inputs: impl IntoIterator<Item = Input<'a>, IntoIter: Send>,
        mut sink: impl FnMut(Piece<'_, &[u8]>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut hazard, tile_bytes) =
            (Hazard::default(), Tiling::of(self.device.shape()).bytes as usize);
        let strip =
            |batch: &Batch, mask| self.stages(batch.grammar).strip(batch, &mask, &mut hazard);
        self.stream(inputs.into_iter(), strip, |packed, Compacted { values, offsets, total }| {
            let (mut bytes, offsets) = (values.read_bytes(0..total as usize)?, offsets.to_vec()?);
            let range = |extent: &Extent| {
                offsets[extent.bytes.start / tile_bytes] as usize
                    ..offsets[extent.bytes.end.div_ceil(tile_bytes)] as usize
            };
            for extent in packed.extents_with_bom() {
                bytes[range(extent)][..BOM.len()].copy_from_slice(BOM);
            }
            packed.deliver(|extent| &bytes[range(extent)], &mut sink)
        })
    }

    /// Copies files to the device, to stay there, in batches as large as it allows.
    pub fn upload<'a>(
        &self,
        files: impl IntoIterator<Item = (Language, &'a [u8])>,
    ) -> Result<Vec<Batch>> {
        let inputs = files.into_iter().map(|(language, bytes)| Input::from_bytes(language, bytes));
        Packer::new(&self.device, RESIDENT_BATCH_BYTES, inputs)
            .map(|packed| Ok(packed?.batch))
            .collect()
    }

    /// The mask of each batch that one call of [`Self::upload`] gave, left on the device.
    pub fn mask_on_device(&self, batches: &[Batch]) -> Result<Vec<DeviceMask>> {
        Masks::new(self, batches.iter().map(Ok)).map(|masked| Ok(masked?.1)).collect()
    }

    /// A mask's digits at a byte each, four to a word.
    pub fn digits_as_bytes(&self, mask: &DeviceMask) -> Result<Buffer<u32>> {
        self.to_bytes.run(mask)
    }

    /// A mask's digits at a word each.
    pub fn digits_as_words(&self, mask: &DeviceMask) -> Result<Buffer<u32>> {
        self.to_words.run(mask)
    }

    pub(crate) fn stages(&self, grammar: Grammar) -> &dyn Stages {
        match grammar {
            Grammar::C => &*self.c,
            Grammar::Vyre => &*self.vyre,
        }
    }

    /// Lexes each batch, runs `on_device` on its mask, and gives the result to `on_host`.
    fn stream<'a, T: Send, E: From<Error>>(
        &self,
        inputs: impl Iterator<Item = Input<'a>> + Send,
        mut on_device: impl FnMut(&Batch, DeviceMask) -> Result<T> + Send,
        mut on_host: impl FnMut(Packed, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let packer = Packer::new(&self.device, self.device.shape().batch_bytes, inputs);
        std::thread::scope(|scope| {
            let results =
                Masks::new(self, ahead(scope, BATCHES_READ_AHEAD, packer)).map(move |masked| {
                    let (packed, mask) = masked?;
                    let result = on_device(&packed.batch, mask)?;
                    // Or the next thread would wait for a later batch's kernels too.
                    self.device.finish()?;
                    Ok((packed, result))
                });
            ahead(scope, 1, results).try_for_each(|result| {
                let (packed, result) = result?;
                on_host(packed, result)
            })
        })
    }
}

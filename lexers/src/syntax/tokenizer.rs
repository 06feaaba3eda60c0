//! The host's part of a tokenizer: whole lines go to the device in batches, and tokens come back.

use jibe_kernel::{DeviceRef, Error, Result};

use super::batch::{Batch, Piece, download};
use super::kernels::{Ends, Frame, Kernels, Tiles, frames_of, state_words};
use super::{Grammar, Token};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A grammar's kernels on a device.
pub struct Tokenizer {
    grammar: Grammar,
    kernels: Kernels,
    batch_bytes: usize,
    max_line_bytes: u64,
}

/// All that crosses the end of a line: the stack of states, with their arguments. The default is the
/// start of a file. It has a meaning only for the grammar that made it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct LineState(Vec<(u32, Vec<u8>)>);

impl Default for LineState {
    fn default() -> Self {
        Self(vec![(0, Vec::new())])
    }
}

/// Whole files that stay on a device.
pub struct DeviceText {
    batches: Vec<(Tiles, Vec<Piece>)>,
    files: usize,
}

/// Their tokens, still on the device.
pub struct DeviceTokens<'a> {
    text: &'a DeviceText,
    ends: Vec<Ends>,
    tile_bytes: u32,
}

impl DeviceTokens<'_> {
    /// The tokens of each file.
    pub fn download(&self) -> Result<Vec<Vec<Token>>> {
        let mut tokens = vec![Vec::new(); self.text.files];
        for (ends, (_, pieces)) in self.ends.iter().zip(&self.text.batches) {
            download(ends, pieces, self.tile_bytes, &mut tokens)?;
        }
        Ok(tokens)
    }
}

impl Tokenizer {
    /// Puts the grammar's tables on the device.
    pub fn new(device: &DeviceRef, grammar: &Grammar) -> Result<Self> {
        let shape = device.shape();
        Ok(Self {
            grammar: grammar.clone(),
            kernels: Kernels::new(device, grammar)?,
            // Each byte has a word in several buffers.
            batch_bytes: (shape.batch_bytes / 4).max(1),
            max_line_bytes: shape.max_buffer_bytes as u64 / 16,
        })
    }

    /// The grammar, which has the names of the classes.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The tokens of a file, which cover all its bytes. A byte order mark has the empty class.
    pub fn tokenize(&self, text: &[u8]) -> Result<Vec<Token>> {
        Ok(self.tokenize_all(&[text])?.remove(0))
    }

    /// The tokens of each file. Small files share a launch.
    pub fn tokenize_all(&self, files: &[&[u8]]) -> Result<Vec<Vec<Token>>> {
        let (mut batch, mut tokens) = (Batch::default(), vec![Vec::new(); files.len()]);
        for (file, text) in files.iter().enumerate() {
            self.add(&mut batch, file, text, first_offset(text), &mut tokens)?;
        }
        self.flush(&mut batch, false, &mut tokens)?;
        Ok(tokens)
    }

    /// The tokens of one or more lines that follow `state`, which becomes the state after them. The
    /// last line needs no line end, so no text at all is one empty line.
    pub fn resume(&self, state: &mut LineState, lines: &[u8]) -> Result<Vec<Token>> {
        let (mut batch, mut tokens) =
            (Batch { seed: state.clone(), ..Batch::default() }, [Vec::new()]);
        self.add(&mut batch, 0, lines, 0, &mut tokens)?;
        self.flush(&mut batch, true, &mut tokens)?;
        *state = batch.seed;
        Ok(std::mem::take(&mut tokens[0]))
    }

    /// Copies files to the device. Each may be as long as a line may be.
    pub fn upload(&self, files: &[&[u8]]) -> Result<DeviceText> {
        let (mut batch, mut batches) = (Batch::default(), Vec::new());
        for (file, text) in files.iter().enumerate() {
            Error::check_limit("bytes in one file", text.len() as u64, self.max_line_bytes)?;
            let offset = first_offset(text);
            batch.push(file, offset, &text[offset..], self.kernels.tile_bytes as usize);
            let with_next = files.get(file + 1).map(|next| (batch.text.len() + next.len()) as u64);
            if with_next.is_none_or(|bytes| bytes > self.max_line_bytes) {
                let Batch { text, extents, pieces, .. } = std::mem::take(&mut batch);
                batches.push((self.kernels.upload(&text, &extents)?, pieces));
            }
        }
        Ok(DeviceText { batches, files: files.len() })
    }

    /// Tokenizes files that are on the device, and leaves the tokens there.
    pub fn tokenize_on_device<'a>(&self, text: &'a DeviceText) -> Result<DeviceTokens<'a>> {
        let seed = state_words(&self.grammar, &[Frame::default()]);
        let ends = text.batches.iter().map(|(tiles, _)| self.kernels.run(tiles, &seed));
        let ends = ends.collect::<Result<_>>()?;
        Ok(DeviceTokens { text, ends, tile_bytes: self.kernels.tile_bytes })
    }

    fn add(
        &self,
        batch: &mut Batch,
        file: usize,
        text: &[u8],
        mut offset: usize,
        tokens: &mut [Vec<Token>],
    ) -> Result<()> {
        Error::check_limit("bytes in one file", text.len() as u64, u32::MAX.into())?;
        if batch.text.len() + text.len() > self.batch_bytes {
            self.flush(batch, false, tokens)?;
        }
        loop {
            let length = whole_lines(&text[offset..], self.batch_bytes);
            Error::check_limit("bytes in one line", length as u64, self.max_line_bytes)?;
            batch.push(file, offset, &text[offset..][..length], self.kernels.tile_bytes as usize);
            offset += length;
            if offset == text.len() {
                return Ok(());
            }
            self.flush(batch, true, tokens)?;
        }
    }

    /// Runs a batch and empties it. If its last file `goes_on`, the next starts where it ended.
    fn flush(&self, batch: &mut Batch, goes_on: bool, tokens: &mut [Vec<Token>]) -> Result<()> {
        if batch.pieces.is_empty() {
            return Ok(());
        }
        let frames = Vec::from_iter(batch.seed.0.iter().map(|(state, argument)| {
            let start = if argument.is_empty() { 0 } else { batch.text.len() as u32 };
            batch.text.extend(argument);
            Frame { state: *state, start, length: argument.len() as u32 }
        }));
        let seed = state_words(&self.grammar, &frames);
        let ends = self.kernels.run(&self.kernels.upload(&batch.text, &batch.extents)?, &seed)?;
        download(&ends, &batch.pieces, self.kernels.tile_bytes, tokens)?;

        batch.seed = LineState::default();
        if goes_on {
            let argument =
                |it: Frame| batch.text[it.start as usize..][..it.length as usize].to_vec();
            batch.seed.0 =
                frames_of(&ends.exit.words()?).map(|it| (it.state, argument(it))).collect();
        }
        batch.text.clear();
        batch.extents.clear();
        batch.pieces.clear();
        Ok(())
    }
}

fn first_offset(text: &[u8]) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

/// The length of the shortest run of whole lines that has `size` bytes, or of all.
fn whole_lines(text: &[u8], size: usize) -> usize {
    let Some(end) = text.get(size..).and_then(|rest| memchr::memchr2(b'\n', b'\r', rest)) else {
        return text.len();
    };
    size + end + 1 + usize::from(text[size + end..].starts_with(b"\r\n"))
}

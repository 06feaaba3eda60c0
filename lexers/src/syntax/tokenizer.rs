//! The host's part of a tokenizer: whole lines go to the device in batches, and tokens come back.

use jibe_kernel::{Buffer, DeviceRef, Error, Result};

use super::kernels::{CLASS_SHIFT, Frame, Kernels, STARTS_FILE, frames_of, state_words};
use super::{ClassId, Grammar, Token};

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

/// Pieces of files, each from the edge of a tile. Only the first may continue a file.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    extents: Vec<u32>,
    pieces: Vec<Piece>,
    seed: LineState,
}

struct Piece {
    file: usize,
    offset: u32,
    length: u32,
    tiles: usize,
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
            let mut offset = 0;
            if text.starts_with(BYTE_ORDER_MARK) {
                tokens[file].push(Token { offset: 0, class: ClassId::EMPTY });
                offset = BYTE_ORDER_MARK.len();
            }
            self.add(&mut batch, file, text, offset, &mut tokens)?;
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
        let ends = self.kernels.run(&batch.text, &batch.extents, &seed)?;

        let read = |buffer: &Buffer<u32>| buffer.read_bytes(0..buffer.len() as usize * 4);
        let (words, offsets) = (read(&ends.tokens)?, read(&ends.offsets)?);
        let words = words.as_chunks().0;
        let offsets = offsets.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it) as usize);
        let mut tiles = offsets.clone().zip(offsets.skip(1)).map(|(start, end)| &words[start..end]);
        for piece in batch.pieces.drain(..) {
            let tiles = tiles.by_ref().take(piece.tiles);
            piece.append(tiles, self.kernels.tile_bytes, &mut tokens[piece.file]);
        }

        batch.seed = LineState::default();
        if goes_on {
            let argument =
                |it: Frame| batch.text[it.start as usize..][..it.length as usize].to_vec();
            batch.seed.0 =
                frames_of(&ends.exit.words()?).map(|it| (it.state, argument(it))).collect();
        }
        batch.text.clear();
        batch.extents.clear();
        Ok(())
    }
}

/// The length of the shortest run of whole lines that has `size` bytes, or of all.
fn whole_lines(text: &[u8], size: usize) -> usize {
    let Some(end) = text.get(size..).and_then(|rest| memchr::memchr2(b'\n', b'\r', rest)) else {
        return text.len();
    };
    size + end + 1 + usize::from(text[size + end..].starts_with(b"\r\n"))
}

impl Batch {
    fn push(&mut self, file: usize, offset: usize, lines: &[u8], tile_bytes: usize) {
        let length = lines.len() + usize::from(!matches!(lines.last(), Some(b'\n' | b'\r')));
        let (first, tiles) = (self.extents.len(), length.div_ceil(tile_bytes));
        self.extents
            .extend((0..tiles).map(|tile| (length - tile * tile_bytes).min(tile_bytes) as u32));
        if first > 0 {
            self.extents[first] |= STARTS_FILE;
        }
        self.text.extend_from_slice(lines);
        self.text.resize(self.extents.len() * tile_bytes, b'\n');
        self.pieces.push(Piece { file, offset: offset as u32, length: lines.len() as u32, tiles });
    }
}

impl Piece {
    /// Turns ends in tiles into starts in the file, and merges across the edges of tiles.
    fn append<'a>(
        &self,
        tiles: impl Iterator<Item = &'a [[u8; 4]]>,
        tile_bytes: u32,
        tokens: &mut Vec<Token>,
    ) {
        let mut start = self.offset;
        for (tile, words) in (0..).zip(tiles) {
            let base = self.offset + tile * tile_bytes;
            let mut new = words.iter().map(|&word| {
                let word = u32::from_le_bytes(word);
                let offset = std::mem::replace(&mut start, base + word % (1 << CLASS_SHIFT));
                Token { offset, class: ClassId((word >> CLASS_SHIFT) as u16) }
            });
            new.next().into_iter().for_each(|first| merge(tokens, first));
            tokens.extend(new);
        }
        // A token is emitted at the byte after it, which the last line end lacks.
        if start < self.offset + self.length {
            merge(tokens, Token { offset: start, class: ClassId::EMPTY });
        }
    }
}

fn merge(tokens: &mut Vec<Token>, token: Token) {
    if tokens.last().is_none_or(|last| last.class != token.class) {
        tokens.push(token);
    }
}

//! Pieces of files as tiles, and the way from the tokens of tiles back to those of files.

use jibe_kernel::{Buffer, Result};

use super::kernels::{CLASS_SHIFT, Ends, STARTS_FILE};
use super::{ClassId, LineState, Token};

/// Pieces of files, each from the edge of a tile. Only the first may continue a file.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) text: Vec<u8>,
    pub(super) extents: Vec<u32>,
    pub(super) pieces: Vec<Piece>,
    pub(super) seed: LineState,
}

pub(super) struct Piece {
    file: usize,
    offset: u32,
    length: u32,
    tiles: usize,
}

impl Batch {
    pub(super) fn push(&mut self, file: usize, offset: usize, lines: &[u8], tile_bytes: usize) {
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

/// Appends the tokens of each piece to those of its file.
pub(super) fn download(
    ends: &Ends,
    pieces: &[Piece],
    tile_bytes: u32,
    tokens: &mut [Vec<Token>],
) -> Result<()> {
    let read = |buffer: &Buffer<u32>| buffer.read_bytes(0..buffer.len() as usize * 4);
    let (words, offsets) = (read(&ends.tokens)?, read(&ends.offsets)?);
    let words = words.as_chunks().0;
    let offsets = offsets.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it) as usize);
    let mut tiles = offsets.clone().zip(offsets.skip(1)).map(|(start, end)| &words[start..end]);
    for piece in pieces {
        piece.append(tiles.by_ref().take(piece.tiles), tile_bytes, &mut tokens[piece.file]);
    }
    Ok(())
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
        // Only a byte order mark can lie before the first piece.
        if tokens.is_empty() && start > 0 {
            tokens.push(Token { offset: 0, class: ClassId::EMPTY });
        }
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

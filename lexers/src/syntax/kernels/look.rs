//! From right to left: the *symbol* of each byte, which is its outlook and its letter.

use jibe_kernel::*;

use super::super::grammar::{LETTER_SHIFT, Layout};
use super::chain::State;

/// The tables, the text and the symbols.
pub type Buffers = (In<u32>, In<u32>, Out<u32>);

pub const BELOW_LETTER: u32 = (1 << LETTER_SHIFT) - 1;

const OUTLOOK: u32 = 1;

pub fn state_words(outlook: u32) -> Vec<u32> {
    vec![2, outlook]
}

/// The tiles are numbered from the end.
pub fn tile(layout: Layout, tile_bytes: u32, tile: Val<u32>, state: State, buffers: Buffers) {
    let (tables, text, symbols) = buffers;
    let end = (symbols.length() - tile * tile_bytes) >> 2;
    let (start, word) = (end - tile_bytes / 4, Var::new(end));
    let outlook = Var::new(state.get(OUTLOOK));
    repeat(|| {
        word.update(|word| word - 1);
        let bytes = text.load(word.get());
        for lane in (0..4).rev() {
            let byte = tables.load(((bytes >> (8 * lane)) & 0xFF) + layout.bytes);
            outlook.update(|later| tables.load((byte & BELOW_LETTER) + later));
            symbols.store(word.get() * 4 + lane, outlook.get() | (byte & !BELOW_LETTER));
        }
        word.get().gt(start)
    });
    state.set(OUTLOOK, outlook.get());
}

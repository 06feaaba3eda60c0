//! From right to left: the *symbol* of each byte, which is its outlook and its letter.

use jibe_kernel::*;

use super::super::grammar::LETTER_SHIFT;
use super::Plan;
use super::chain::State;

/// The tables, the text, the number of its tiles, and the symbols.
pub type Buffers = (In<u32>, In<u32>, Val<u32>, Out<u32>);

pub const BELOW_LETTER: u32 = (1 << LETTER_SHIFT) - 1;

const OUTLOOK: u32 = 1;

pub fn state_words(outlook: u32) -> Vec<u32> {
    vec![2, outlook]
}

/// The tiles are numbered from the end.
pub fn tile(plan: Plan, tile: Val<u32>, state: State, (tables, text, tiles, symbols): Buffers) {
    let Plan { layout, tile_bytes, interleaving, .. } = plan;
    let end = (tiles - tile) * (tile_bytes / 4);
    let (start, word) = (end - tile_bytes / 4, Var::new(end));
    let outlook = Var::new(state.get(OUTLOOK));
    repeat(|| {
        word.update(|word| word - 1);
        let bytes = text.load(word.get());
        for lane in (0..4).rev() {
            let byte = tables.load(((bytes >> (8 * lane)) & 0xFF) + layout.bytes);
            outlook.update(|later| tables.load((byte & BELOW_LETTER) + later));
            let index = interleaving.index(word.get() * 4 + lane);
            symbols.store(index, outlook.get() | (byte & !BELOW_LETTER));
        }
        word.get().gt(start)
    });
    state.set(OUTLOOK, outlook.get());
}

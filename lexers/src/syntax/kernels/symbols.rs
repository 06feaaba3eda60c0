//! Where the symbol of each byte is kept.

use jibe_kernel::{Shape, Val};

/// So many neighbouring words are one access to a GPU's memory.
const LINE_WORDS: u32 = 32;

/// Invocations that run side by side are at the same place in neighbouring spans. So the spans of a
/// *block* are interleaved, and those invocations touch neighbouring words.
#[derive(Clone, Copy)]
pub struct Interleaving {
    span_bytes: u32,
    block_spans: u32,
}

impl Interleaving {
    pub fn new(shape: Shape, span_bytes: u32) -> Self {
        let is_wide = shape.group_size > LINE_WORDS && span_bytes.is_power_of_two();
        Self { span_bytes, block_spans: if is_wide { LINE_WORDS } else { 1 } }
    }

    /// The words for a text, in whole blocks.
    pub fn words_for(self, bytes: u32) -> u32 {
        match self.block_spans {
            1 => bytes,
            spans => bytes.next_multiple_of(spans * self.span_bytes),
        }
    }

    pub fn index(self, position: Val<u32>) -> Val<u32> {
        let Self { span_bytes, block_spans } = self;
        if block_spans == 1 {
            return position;
        }
        let block = position & !(block_spans * span_bytes - 1);
        let span = (position >> span_bytes.ilog2()) & (block_spans - 1);
        block | ((position & (span_bytes - 1)) * block_spans) | span
    }
}

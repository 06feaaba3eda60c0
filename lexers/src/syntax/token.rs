//! What a tokenizer gives.

use std::ops::Range;

/// A class of tokens. Index its [`Grammar`](super::Grammar) for the name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ClassId(pub(super) u16);

impl ClassId {
    /// The class with no name, which line ends have.
    pub const EMPTY: Self = Self(0);

    /// Its position in [`Grammar::classes`](super::Grammar::classes).
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A run of bytes of one class. It ends where the next starts, or with the text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Token {
    /// Where it starts, in bytes.
    pub offset: u32,
    /// Never the same as that of a neighbour.
    pub class: ClassId,
}

/// The bytes and the class of each token of a text that is `length` bytes long.
pub fn spans(tokens: &[Token], length: usize) -> impl Iterator<Item = (Range<usize>, ClassId)> {
    let ends = tokens.iter().skip(1).map(|next| next.offset as usize).chain([length]);
    tokens.iter().zip(ends).map(|(token, end)| (token.offset as usize..end, token.class))
}

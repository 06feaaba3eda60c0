//! What one word of text does to the lexer.
//!
//! The lexer's state has two parts. The *carry* is what the bytes before a word say by themselves,
//! such as "the last character was a slash" or "an odd number of backslashes". With it, the rules of
//! a language turn the word into [`Events`]: masks of what would open or close something. The
//! [`State`] says which events count, and [`walk`] follows them.
//!
//! An event lies on the last byte that decides it, so nothing looks ahead.

mod c;
mod carry;
mod plain;
mod state;
mod vyre;
mod walk;

use jibe_kernel::{Val, Word};

pub(crate) use self::carry::Carries;
pub(crate) use self::plain::Plain;
pub(crate) use self::state::{State, Transition};
pub(crate) use self::walk::{RawStrings, Walked, walk};
use crate::Language;
use crate::batch::Tile;

/// The languages that can share a launch.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Grammar {
    /// C, C++ and CUDA; each tile says whether it has raw strings.
    C,
    Vyre,
}

impl Grammar {
    pub(crate) fn of(language: Language) -> Self {
        if language == Language::Vyre { Self::Vyre } else { Self::C }
    }

    /// The events of the word with this index in the batch.
    pub(crate) fn events<W: Word>(
        self,
        tile: &Tile<W>,
        word: Val<u32>,
        carries: &mut Carries<W>,
    ) -> Events<W> {
        match self {
            Self::C => c::events(tile, word, carries),
            Self::Vyre => vyre::events(tile, word, carries),
        }
    }
}

/// What each byte of a word would do, if the lexer met it in the right state.
#[derive(Clone, Copy)]
pub(crate) struct Events<W> {
    /// The second character of `//` and of `/*`.
    pub(crate) opens_line: Val<W>,
    pub(crate) opens_block: Val<W>,
    pub(crate) opens_string: Val<W>,
    pub(crate) opens_char: Val<W>,
    pub(crate) opens_header: Val<W>,
    /// The quote of `R"`, which is in `opens_string` too.
    pub(crate) opens_raw: Val<W>,

    /// The first byte after the comment.
    pub(crate) closes_line: Val<W>,
    pub(crate) closes_block: Val<W>,
    pub(crate) closes_string: Val<W>,
    pub(crate) closes_char: Val<W>,
    pub(crate) closes_header: Val<W>,
    /// Every quote that could end a raw string, and some that could not.
    pub(crate) may_close_raw: Val<W>,

    pub(crate) starts_number: Val<W>,
    /// A `'` is among these, on trust that a digit or a letter follows.
    pub(crate) continues_number: Val<W>,
    /// What follows a `'` and breaks that trust: the quote opened a character literal after all.
    pub(crate) betrays_separator: Val<W>,

    pub(crate) slashes: Val<W>,
    pub(crate) stars: Val<W>,
    /// Whether the last character so far is a slash, so that the next may open a comment.
    pub(crate) ends_with_slash: Val<bool>,
    /// The same for a star, if the one that opens a comment cannot also close it.
    pub(crate) ends_with_star: Val<bool>,
    /// Whether `/*/` is a whole comment.
    pub(crate) star_serves_twice: bool,
}

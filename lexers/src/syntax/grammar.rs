//! A compiled definition: the tables that the compiler writes and the kernels read.

use std::ops::Index;
use std::sync::Arc;

use super::ClassId;

/// The most states on the stack. A push beyond that replaces the top one.
pub const MAX_DEPTH: u32 = 100;

/// A state's argument that is longer than this equals no text.
pub const MAX_ARGUMENT_BYTES: u32 = 255;

/// After so many matches of no text at one place, a character gets the default class.
pub(super) const MAX_STALLS: u32 = 2 * MAX_DEPTH;

/// A definition, compiled for any device. Indexing it by a class gives the name.
#[derive(Clone, Debug)]
pub struct Grammar {
    pub(super) classes: Vec<String>,
    pub(super) tables: Arc<Vec<u32>>,
    pub(super) layout: Layout,
    /// The row at which a line starts, for each state.
    pub(super) line_rows: Vec<u32>,
}

impl Grammar {
    /// The names of all classes that a token can have.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }
}

impl Index<ClassId> for Grammar {
    type Output = str;

    fn index(&self, class: ClassId) -> &str {
        &self.classes[class.index()]
    }
}

/// Where each table starts. They share a buffer, which begins with the *moves*: a row for each node
/// at which a walk can rest, with an [`entry`] for each outlook.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    /// For each byte: where its row of earlier outlooks starts, and its letter.
    pub bytes: u32,
    /// For each letter and each node of the word trie, the next node.
    pub trie: u32,
    pub trie_nodes: u32,
    /// For each lookup and each node of the trie, a class or a truth value.
    pub lookups: u32,
    /// For each step: its [`Opcode`], an operand, the next row, the row if a test holds, and more.
    pub steps: u32,
    /// For each state, its rows in the order of [`Start`].
    pub starts: u32,
    /// The outlook before a line end, whatever follows.
    pub line_end: u32,
}

/// A letter of the trie lies above this many bits of a byte's entry, and of a symbol.
pub(super) const LETTER_SHIFT: u32 = 24;

/// The node of the trie for the empty word. Node 0 is for text that starts no word.
pub(super) const TRIE_ROOT: u32 = 1;

pub(super) const STEP_WORDS: u32 = 5;

/// The bits of a move.
pub(super) mod entry {
    /// The low bits are the lookup of a token that ends before the byte, or 0. The others are the
    /// row to go to with the byte.
    pub const LOOKUP_BITS: u32 = 8;
    pub const LOOKUP: u32 = (1 << LOOKUP_BITS) - 1;
    /// From here on, the byte stays unread, and a step runs.
    pub const STEP: u32 = 0xFF00_0000;
    pub const MAX_MOVES: usize = (STEP >> LOOKUP_BITS) as usize;
    /// No match goes on from here.
    pub const DEAD: u32 = u32::MAX;

    pub fn to_row(row: u32) -> u32 {
        row << LOOKUP_BITS
    }

    pub fn to_step(number: u32) -> u32 {
        STEP | number << LOOKUP_BITS
    }
}

/// Where the search for a rule starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    MidLine,
    Line,
    /// No rule is tried.
    Stalled,
}

pub(super) const STARTS: u32 = 3;

/// What a step does. Those from `IsWord` on are tests.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Opcode {
    /// The operand is a state, and the last word an [`Argument`].
    Push,
    Switch,
    Pop,
    PopAll,
    /// The operand is 0 at the start of the captured group, and 1 at its end.
    Mark,
    /// A match is over, and the top state starts the next. The operand is the rule.
    Resume,
    /// The operand is a lookup.
    IsWord,
    CaptureIsArgument,
    /// The argument lies so many bytes ahead, and the row in the last word matches after it. If so,
    /// its end is marked.
    ArgumentAhead,
    IsBeforeMark,
}

/// Where a state gets its argument from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Argument {
    None,
    Captured,
    Inherited,
}

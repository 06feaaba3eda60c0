//! The state of the walk, and the changes to its stack.

use jibe_kernel::*;

use super::super::grammar::{Argument, TRIE_ROOT};
use super::super::{Grammar, MAX_ARGUMENT_BYTES, MAX_DEPTH};
use super::chain::State;

const LENGTH: u32 = 0;
pub const ROW: u32 = 1;
pub const TRIE_NODE: u32 = 2;
/// The start of the capture, and then its end.
pub const MARKS: u32 = 3;
const FRAMES: u32 = 5;
const FRAME_WORDS: u32 = 3;
pub const MAX_STATE_WORDS: u32 = FRAMES + MAX_DEPTH * FRAME_WORDS;

/// A state of the language, and where in the text its argument lies.
#[derive(Clone, Copy, Default)]
pub struct Frame<T = u32> {
    pub state: T,
    pub start: T,
    pub length: T,
}

/// The state at the start of a line, with this stack.
pub fn state_words(grammar: &Grammar, frames: &[Frame]) -> Vec<u32> {
    let top = frames.last().and_then(|top| grammar.line_rows.get(top.state as usize));
    let length = FRAMES + frames.len() as u32 * FRAME_WORDS;
    let head = [length, top.copied().unwrap_or_default(), TRIE_ROOT, 0, 0];
    head.into_iter().chain(frames.iter().flat_map(|it| [it.state, it.start, it.length])).collect()
}

pub fn frames_of(words: &[u32]) -> impl Iterator<Item = Frame> {
    let (frames, _) = words[FRAMES as usize..].as_chunks();
    frames.iter().map(|&[state, start, length]| Frame { state, start, length })
}

impl State {
    pub fn top(self) -> Frame<Val<u32>> {
        let top = self.get(LENGTH) - FRAME_WORDS;
        Frame { state: self.get(top), start: self.get(top + 1), length: self.get(top + 2) }
    }

    /// The start and the length of the capture. Lengths past the limit are all alike.
    pub fn capture(self) -> (Val<u32>, Val<u32>) {
        let start = self.get(MARKS);
        (start, (self.get(MARKS + 1) - start).min(MAX_ARGUMENT_BYTES + 1))
    }

    /// Pushes a state, or replaces the top one.
    pub fn enter(self, is_push: Val<bool>, state: Val<u32>, argument: Val<u32>) {
        let (top, (start, length)) = (self.top(), self.capture());
        let pick = |captured: Val<u32>, inherited: Val<u32>| {
            let inherited = argument.eq(Argument::Inherited as u32).select::<u32>(inherited, 0);
            argument.eq(Argument::Captured as u32).select::<u32>(captured, inherited)
        };
        let end = (self.get(LENGTH) + is_push.select::<u32>(FRAME_WORDS, 0)).min(MAX_STATE_WORDS);
        self.set(LENGTH, end);
        for (word, value) in (0..).zip([state, pick(start, top.start), pick(length, top.length)]) {
            self.set(end - (FRAME_WORDS - word), value);
        }
    }

    pub fn has_one_frame(self) -> Val<bool> {
        self.get(LENGTH).eq(FRAMES + FRAME_WORDS)
    }

    /// Pops one state or all, but never the lowest.
    pub fn leave(self, is_all: Val<bool>) {
        let rest = is_all.select::<u32>(0, self.get(LENGTH) - FRAME_WORDS);
        self.set(LENGTH, rest.max(FRAMES + FRAME_WORDS));
    }
}

//! Two lexers as a careful programmer would write them by hand: a table DFA, and one that skips
//! from delimiter to delimiter with `memchr`.
//!
//! They follow vyre's rules, the simplest, and write a digit for each byte into memory that exists.

use memchr::{memchr, memchr2, memchr3};

/// How much of a splice has been read since the first character of a delimiter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Backslash,
    BackslashCr,
    Splice,
    CrSplice,
}

impl Gap {
    fn then(self, byte: u8) -> Option<Self> {
        match (self, byte) {
            (Self::None, b'\\') => Some(Self::Backslash),
            (Self::Backslash, b'\r') => Some(Self::BackslashCr),
            (Self::Backslash, b'\n') => Some(Self::Splice),
            (Self::BackslashCr, b'\n') => Some(Self::CrSplice),
            _ => None,
        }
    }

    /// Its bytes, unless it is half a splice.
    fn length(self) -> Option<u32> {
        match self {
            Self::None => Some(0),
            Self::Splice => Some(2),
            Self::CrSplice => Some(3),
            Self::Backslash | Self::BackslashCr => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Code,
    Slash(Gap),
    Line(Gap),
    LineCr,
    Block,
    Star(Gap),
    Literal { quote: u8, is_escaped: bool },
}

/// The digits of the last eight bytes, with the latest at the top.
type Window = u64;

const LATEST: Window = 1 << 56;

/// At least as many as there are.
const STATES: usize = 32;

impl State {
    /// The next state, and what to XOR with the window.
    fn then(self, byte: u8) -> (Self, Window) {
        use State::*;
        match (self, byte) {
            (Slash(gap), _) if let Some(gap) = gap.then(byte) => (Slash(gap), 0),
            (Slash(gap), b'/' | b'*') if let Some(length) = gap.length() => {
                let inside: Window = (0..=length).map(|back| LATEST >> (8 * back)).sum();
                let next = if byte == b'/' { Line(Gap::None) } else { Star(Gap::None) };
                (next, inside | LATEST >> (8 * length + 7))
            }
            (Code | Slash(_), b'/') => (Slash(Gap::None), 0),
            (Code | Slash(_), b'"' | b'\'') => (Literal { quote: byte, is_escaped: false }, 0),
            (Code | Slash(_), _) => (Code, 0),

            (Line(gap), _) if gap.then(byte).is_some_and(|gap| gap.length().is_some()) => {
                (Line(Gap::None), LATEST)
            }
            (Line(_) | LineCr, b'\\') => (Line(Gap::Backslash), LATEST),
            (Line(Gap::Backslash), b'\r') => (Line(Gap::BackslashCr), LATEST),
            (Line(_) | LineCr, b'\r') => (LineCr, LATEST),
            (Line(_), b'\n') => (Code, 0),
            (LineCr, b'\n') => (Code, LATEST >> 8),
            (Line(_) | LineCr, _) => (Line(Gap::None), LATEST),

            (Star(gap), _) if let Some(gap) = gap.then(byte) => (Star(gap), LATEST),
            (Star(gap), b'/') if gap.length().is_some() => (Code, LATEST),
            (Block | Star(_), b'*') => (Star(Gap::None), LATEST),
            (Block | Star(_), _) => (Block, LATEST),

            (Literal { quote, is_escaped: false }, _) if byte == quote => (Code, 0),
            (Literal { quote, is_escaped }, _) => {
                (Literal { quote, is_escaped: !is_escaped && byte == b'\\' }, 0)
            }
        }
    }
}

/// It has no branch on the text, and from one byte to the next it waits for just one load.
pub struct Dfa {
    /// A column for each byte, so that finding the column waits for no state. Any `u8` is a
    /// valid index into each, which saves a check.
    next: Box<[u8; 256 * STATES + 256]>,
    digits: Box<[[Window; STATES]; 256]>,
}

impl Dfa {
    pub fn new() -> Self {
        let mut dfa = Self { next: Box::new([0; _]), digits: Box::new([[0; _]; _]) };
        let (mut states, mut from) = (vec![State::Code], 0);
        while let Some(&state) = states.get(from) {
            for byte in 0..256 {
                let (next, digits) = state.then(byte as u8);
                let known = states.iter().position(|&known| known == next);
                dfa.next[byte * STATES + from] = known.unwrap_or(states.len()) as u8;
                dfa.digits[byte][from] = digits;
                states.extend(known.is_none().then_some(next));
            }
            from += 1;
        }
        dfa
    }

    pub fn mask(&self, text: &[u8], digits: &mut [u8]) {
        let (mut state, mut window) = (0, 0);
        let mut step = |byte: u8| {
            window = window >> 8 ^ self.digits[usize::from(byte)][state % STATES];
            state = usize::from(self.next[usize::from(byte) * STATES..][state]);
            window as u8
        };
        // A digit leaves the window seven bytes late.
        text.iter().chain(&[0; 7]).take(7).for_each(|&byte| _ = step(byte));
        let (early, late) = digits.split_at_mut(text.len().saturating_sub(7));
        early
            .iter_mut()
            .zip(&text[text.len().min(7)..])
            .for_each(|(digit, &byte)| *digit = step(byte));
        late.iter_mut().for_each(|digit| *digit = step(0));
    }
}

/// The lexer that skips.
pub fn skip(text: &[u8], digits: &mut [u8]) {
    let (mut at, mut written) = (0, 0);
    while let Some(found) = memchr3(b'/', b'"', b'\'', &text[at..]) {
        let start = at + found;
        let second = past_splice(text, start + 1);
        at = match (text[start], text.get(second)) {
            (b'/', Some(b'/')) => line_end(text, second),
            (b'/', Some(b'*')) => block_end(text, second),
            (quote, _) => {
                at = if quote == b'/' { start + 1 } else { literal_end(text, start) };
                continue;
            }
        };
        digits[written..start].fill(0);
        digits[start..at].fill(1);
        (digits[start], written) = (2, at);
    }
    digits[written..].fill(0);
}

fn past_splice(text: &[u8], at: usize) -> usize {
    match text[at..] {
        [b'\\', b'\n', ..] => at + 2,
        [b'\\', b'\r', b'\n', ..] => at + 3,
        _ => at,
    }
}

fn line_end(text: &[u8], mut at: usize) -> usize {
    while let Some(found) = memchr(b'\n', &text[at..]) {
        at += found + 1;
        match text[..at - 1] {
            [.., b'\\'] | [.., b'\\', b'\r'] => {}
            [.., b'\r'] => return at - 2,
            _ => return at - 1,
        }
    }
    text.len()
}

/// It looks for slashes, which are rarer in a comment than stars.
fn block_end(text: &[u8], star: usize) -> usize {
    let closes = |&slash: &usize| {
        matches!(
            text[star..][..slash],
            [.., b'*'] | [.., b'*', b'\\', b'\n'] | [.., b'*', b'\\', b'\r', b'\n']
        )
    };
    memchr::memchr_iter(b'/', &text[star..])
        .find(closes)
        .map_or(text.len(), |slash| star + slash + 1)
}

fn literal_end(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = text.get(at..).and_then(|rest| memchr2(text[start], b'\\', rest)) {
        if text[at + found] != b'\\' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len()
}

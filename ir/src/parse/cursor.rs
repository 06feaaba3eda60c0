//! Tokens, read on demand.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::escape::unescape;
use super::{Result, SyntaxError};
use crate::Position;

/// Text may nest types, values and blocks this deep.
pub const MAX_NESTING: u32 = 200;

/// A number has at most this many digits; converting them takes quadratic time.
const MAX_DIGITS: usize = 100_000;

/// A position in a text. Between calls it is at a token, or at the end.
pub(super) struct Cursor<'text> {
    text: &'text str,
    at: usize,
    depth: u32,
    /// Whether `//` starts a comment that is skipped like white space.
    pub(super) skips_comments: bool,
}

pub(super) enum Numeral {
    Int(BigInt),
    Bits(u32, BigInt),
}

/// How many letters, digits and underscores come first. Sail's names are long, so it takes 16 bytes
/// at a time, in a form that the compiler turns into vector instructions.
#[inline]
fn word_length(bytes: &[u8]) -> usize {
    let is_word_byte =
        |byte: u8| ((byte | 32).wrapping_sub(b'a') < 26) | byte.is_ascii_digit() | (byte == b'_');
    let (blocks, tail) = bytes.as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let mut ends = [0; 16];
        for (end, &byte) in ends.iter_mut().zip(block) {
            *end = if is_word_byte(byte) { 0 } else { 0xff };
        }
        let ends = u128::from_le_bytes(ends);
        if ends != 0 {
            return 16 * index + ends.trailing_zeros() as usize / 8;
        }
    }
    16 * blocks.len() + tail.iter().take_while(|&&byte| is_word_byte(byte)).count()
}

// Inlining turns each comparison with a constant token from a call into one instruction.
impl<'text> Cursor<'text> {
    pub(super) fn new(text: &'text str) -> Self {
        let mut cursor = Self { text, at: 0, depth: 0, skips_comments: false };
        cursor.seek(if text.starts_with('\u{feff}') { 3 } else { 0 });
        cursor
    }

    pub(super) fn whole(&self) -> &'text str {
        self.text
    }

    /// About how many instructions the text has, if they are of a usual length.
    pub(super) fn instruction_estimate(&self) -> usize {
        memchr::memchr_iter(b';', self.text.as_bytes()).count().min(self.text.len() / 16)
    }

    pub(super) fn position(&self) -> usize {
        self.at
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Moves to the first token from `position` on.
    #[inline(always)]
    pub(super) fn seek(&mut self, position: usize) {
        self.at = position;
        loop {
            self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            if !(self.skips_comments && self.is_at("//")) {
                return;
            }
            self.at += self.line().len();
        }
    }

    #[inline]
    fn rest(&self) -> &'text [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    #[inline(always)]
    pub(super) fn is_at(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol.as_bytes())
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.is_at(symbol);
        if found {
            self.seek(self.at + symbol.len());
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// The letters and digits here.
    #[inline]
    pub(super) fn run(&self) -> &'text str {
        &self.text[self.at..self.at + word_length(self.rest())]
    }

    #[inline]
    pub(super) fn word(&mut self) -> Option<&'text str> {
        let word = Some(self.run())
            .filter(|run| run.as_bytes().first().is_some_and(|first| !first.is_ascii_digit()))?;
        self.seek(self.at + word.len());
        Some(word)
    }

    #[inline(always)]
    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && self.run().len() == keyword.len() && self.eat(keyword)
    }

    pub(super) fn is_at_digit(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_digit())
    }

    pub(super) fn number(&mut self) -> Result<u32> {
        let digits = self.run();
        let number = digits.parse().map_err(|_| self.expected("a number below 2^32"))?;
        self.seek(self.at + digits.len());
        Ok(number)
    }

    pub(super) fn line_and_column(&mut self) -> Result<Position> {
        let line = self.number()?;
        self.expect(":")?;
        Ok(Position { line, column: self.number()? })
    }

    /// A decimal integer, or a bit vector: `0x`, `0b`, or Isla's `#x` and `#b`, and its digits.
    pub(super) fn numeral(&mut self) -> Result<Numeral> {
        let (start, is_negative) = (self.at, self.is_at("-"));
        let bits_per_digit = match self.rest() {
            [b'0' | b'#', b'x', ..] => Some(4),
            [b'0' | b'#', b'b', ..] => Some(1),
            _ => None,
        };
        self.at += if bits_per_digit.is_some() { 2 } else { is_negative.into() };
        let (digits, radix) = (self.run(), bits_per_digit.map_or(10, |bits| 1 << bits));
        let value = match u64::from_str_radix(digits, radix) {
            Ok(small) => Some(small.into()),
            Err(_) if digits.is_empty() && radix == 2 => Some(0.into()),
            Err(_) if digits.len() > MAX_DIGITS || digits.contains('_') => None,
            Err(_) => BigInt::parse_bytes(digits.as_bytes(), radix),
        };
        let Some(value) = value else {
            self.at = start;
            return Err(self.expected(&format!("a number of at most {MAX_DIGITS} digits")));
        };
        self.seek(self.at + digits.len());
        Ok(match bits_per_digit {
            Some(bits) => Numeral::Bits(digits.len() as u32 * bits, value),
            None => Numeral::Int(if is_negative { -value } else { value }),
        })
    }

    /// A text in quotes, with its escapes as they are written.
    pub(super) fn verbatim(&mut self, quote: u8) -> Result<&'text str> {
        if self.peek() != Some(quote) {
            return Err(self.expected("a string"));
        }
        let (inside, mut length) = (&self.rest()[1..], 0);
        loop {
            let found = inside.get(length..).and_then(|rest| memchr::memchr2(quote, b'\\', rest));
            length += found
                .ok_or_else(|| self.error("this string never ends; the file may be cut short"))?;
            if inside[length] == quote {
                break;
            }
            length += 2;
        }
        let text = &self.text[self.at + 1..][..length];
        self.seek(self.at + length + 2);
        Ok(text)
    }

    /// A text in quotes, with Rust's escapes or else OCaml's.
    pub(super) fn quoted(&mut self, quote: u8, is_rust: bool) -> Result<Cow<'text, str>> {
        Ok(unescape(self.verbatim(quote)?, is_rust))
    }

    fn line(&self) -> &'text str {
        let length = memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
        &self.text[self.at..][..length]
    }

    /// The rest of the line, without its end.
    pub(super) fn take_line(&mut self) -> &'text str {
        let line = self.line();
        self.seek(self.at + line.len());
        line
    }

    /// Moves past the braces that open here, and gives the position of the first.
    pub(super) fn skip_braces(&mut self) -> Result<usize> {
        let start = self.at;
        self.expect("{")?;
        let mut depth = 1usize;
        while depth > 0 {
            let found = match self.skips_comments {
                true => self.rest().iter().position(|byte| b"{}\"`/".contains(byte)),
                false => memchr::memchr3(b'{', b'}', b'"', self.rest()),
            };
            let Some(found) = found else {
                self.at = start;
                return Err(self.error("this `{` is never closed; the file may be cut short"));
            };
            self.at += found;
            match self.rest()[0] {
                quote @ (b'"' | b'`') => _ = self.verbatim(quote)?,
                b'/' if self.is_at("//") => _ = self.take_line(),
                byte => {
                    depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
                    self.seek(self.at + 1);
                }
            }
        }
        Ok(start)
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error(&format!("this nests deeper than the limit of {MAX_NESTING}")));
        }
        Ok(())
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Box<SyntaxError> {
        let found: String = self.text[self.token()].chars().take(40).collect();
        match found.as_str() {
            "" => self.error(&format!("expected {what}, but the file ends; it may be cut short")),
            _ => self.error(&format!("expected {what}, found `{}`", found.escape_debug())),
        }
    }

    /// An error about what was read from `start` on.
    #[cold]
    pub(super) fn error_at(&mut self, start: usize, message: &str) -> Box<SyntaxError> {
        self.at = start;
        self.error(message)
    }

    #[cold]
    pub(super) fn error(&self, message: &str) -> Box<SyntaxError> {
        Box::new(SyntaxError { message: message.to_owned(), span: self.token() })
    }

    fn token(&self) -> std::ops::Range<usize> {
        let character = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        self.at..self.at + self.run().len().max(character)
    }
}

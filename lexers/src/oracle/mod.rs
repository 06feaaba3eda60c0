//! What the composition is tested against: lexers that read one byte at a time, written for
//! plainness, and inputs that are hard for a parallel one.

mod c;
mod inputs;
mod vyre;

use std::ops::Range;

pub use self::inputs::{dense_delimiters, hard_source};
use crate::Language;

/// The bytes of each comment.
pub fn comments(language: Language, source: &[u8]) -> Vec<Range<usize>> {
    match language {
        Language::Vyre => vyre::comments(source),
        _ => c::comments(source, language.has_raw_strings()),
    }
}

/// The digit of each byte.
pub fn mask(language: Language, source: &[u8]) -> Vec<u8> {
    let mut digits = vec![0; source.len()];
    for comment in comments(language, source) {
        digits[comment.clone()].fill(1);
        digits[comment.start] = 2;
    }
    digits
}

/// The source with a space for each comment, and a splice before a newline that the space would
/// turn into one.
pub fn strip(language: Language, source: &[u8]) -> Vec<u8> {
    let mut stripped = Vec::new();
    let (mut after_backslash, mut needs_guard) = (false, false);
    for (&byte, digit) in source.iter().zip(mask(language, source)) {
        match (digit, byte) {
            (1, _) => {}
            (2, _) => {
                stripped.push(b' ');
                needs_guard = after_backslash;
            }
            _ if c::is_blank(byte) => stripped.push(byte),
            _ => {
                match byte {
                    b'\n' if needs_guard => stripped.extend(b"\\\n"),
                    b'\r' if needs_guard => stripped.extend(b"\\\r\n"),
                    _ => {}
                }
                stripped.push(byte);
                (after_backslash, needs_guard) = (byte == b'\\', false);
            }
        }
    }
    stripped
}

//! Escapes, and the bytes of strings.
//!
//! A Jib string is bytes, and a [`Text`] is UTF-8. So a byte that is no part of a character is held
//! as a stand-in: one of the last 128 code points, which are for private use.

use std::borrow::Cow;

use crate::Text;

const STAND_INS: u32 = 0x10_FF00;

impl Text {
    /// The text of a string with these bytes.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let stand_in = |byte: u8| char::from_u32(STAND_INS + u32::from(byte));
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                match Self::byte_behind(character) {
                    Some(_) => text.extend(character.to_string().bytes().filter_map(stand_in)),
                    None => text.push(character),
                }
            }
            text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
        }
        Self(text.into())
    }

    /// The bytes of the string that it is.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.0.len());
        for character in self.0.chars() {
            match Self::byte_behind(character) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }

    pub(crate) fn byte_behind(stand_in: char) -> Option<u8> {
        u8::try_from(u32::from(stand_in).checked_sub(STAND_INS)?)
            .ok()
            .filter(|byte| !byte.is_ascii())
    }
}

/// The text that the inside of a string literal stands for, with Rust's escapes or else OCaml's.
pub(super) fn unescape(literal: &str, is_rust: bool) -> Cow<'_, str> {
    if literal.is_ascii() && !literal.contains('\\') {
        return literal.into();
    }
    String::from(Text::from_bytes(&bytes(literal, is_rust)).0).into()
}

/// An escape that is not known stands for itself.
pub(super) fn bytes(literal: &str, is_rust: bool) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), literal);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let numbered = after.get(..3).and_then(|code| match code.strip_prefix('x') {
            Some(digits) => u8::from_str_radix(digits, 16).ok(),
            None => code.parse().ok().filter(|_| !is_rust),
        });
        let unicode =
            after.strip_prefix("u{").and_then(|code| code.split_once('}')).and_then(|(code, _)| {
                Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, code.len() + 3))
            });
        let simple = after
            .bytes()
            .next()
            .and_then(|code| b"ntrb0\\\"'`".iter().position(|&known| known == code));
        let (meaning, length) = match (numbered, unicode, simple) {
            (Some(byte), ..) => (vec![byte], 3),
            (_, Some((character, length)), _) => (character.to_string().into_bytes(), length),
            (.., Some(index)) => (vec![b"\n\t\r\x08\0\\\"'`"[index]], 1),
            _ => (vec![b'\\'], 0),
        };
        bytes.extend(meaning);
        rest = &after[length..];
    }
    bytes.extend(rest.bytes());
    bytes
}

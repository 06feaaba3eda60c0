//! The spelling of names, strings and numbers.

use num_bigint::BigInt;

use crate::Text;

#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "abstract" | "arbitrary" | "as" | "at" | "break" | "case" | "clear" | "continue" | "default"
        | "else" | "end" | "enum" | "exit" | "extern" | "false" | "finish" | "fn" | "from" | "goto"
        | "if" | "isnt" | "jib" | "json_key" | "jump" | "let" | "loop" | "pragma" | "raw" | "real"
        | "register" | "reinit" | "reset" | "return" | "rmw" | "startup" | "static" | "struct"
        | "switch" | "throw" | "true" | "try" | "type" | "undefined" | "union" | "val" | "var" | "void"
    )
}

/// The identifier bare if it can be taken for nothing else, and otherwise in backticks.
pub(super) fn identifier(spelling: &str, out: &mut String) {
    let is_word = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // A number, a generated name or a label.
    let is_numbered = match spelling.as_bytes() {
        [] | [b'0'..=b'9', ..] => true,
        [b'_' | b'L', rest @ ..] => !rest.is_empty() && rest.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    if is_word && !is_numbered && !is_keyword(spelling) {
        out.push_str(spelling)
    } else {
        quoted(spelling, '`', out)
    }
}

pub(super) fn quoted(text: &str, quote: char, out: &mut String) {
    out.push(quote);
    escape(text, Some(quote), out);
    out.push(quote);
}

/// Rust's escapes, which keep a text on one line and harmless on a terminal.
pub(super) fn escape(text: &str, quote: Option<char>, out: &mut String) {
    for character in text.chars() {
        match character {
            _ if character == '\\' || Some(character) == quote => out.extend(['\\', character]),
            ' '..='~' => out.push(character),
            _ if let Some(byte) = Text::byte_behind(character) => {
                out.extend(std::ascii::escape_default(byte).map(char::from))
            }
            _ => out.extend(character.escape_debug()),
        }
    }
}

/// A bit vector as Jib spells it: in hexadecimal if the width allows, and with its leading zeros.
pub fn spell_bits(width: u32, value: &BigInt) -> String {
    let (prefix, bits_per_digit) =
        if width > 0 && width.is_multiple_of(4) { ("0x", 4) } else { ("0b", 1) };
    let digit = |index: u32| {
        let bits = (0..bits_per_digit)
            .map(|bit| usize::from(value.bit((index * bits_per_digit + bit).into())) << bit);
        char::from(b"0123456789ABCDEF"[bits.sum::<usize>()])
    };
    prefix.chars().chain((0..width / bits_per_digit).rev().map(digit)).collect()
}

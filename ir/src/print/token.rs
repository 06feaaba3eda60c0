//! The spelling of names, strings and numbers.

use num_bigint::BigInt;

const KEYWORDS: &[&str] = &[
    "abstract",
    "arbitrary",
    "as",
    "at",
    "break",
    "case",
    "clear",
    "continue",
    "default",
    "else",
    "end",
    "enum",
    "exit",
    "extern",
    "false",
    "finish",
    "fn",
    "from",
    "goto",
    "if",
    "isnt",
    "jib",
    "json_key",
    "jump",
    "let",
    "loop",
    "pragma",
    "raw",
    "real",
    "register",
    "reinit",
    "reset",
    "return",
    "rmw",
    "startup",
    "static",
    "struct",
    "switch",
    "throw",
    "true",
    "try",
    "type",
    "undefined",
    "union",
    "val",
    "var",
    "void",
];

/// The identifier bare if it can be taken for nothing else, and otherwise in backticks.
pub(super) fn identifier(spelling: &str) -> String {
    let is_word = spelling.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let looks_generated = (spelling.strip_prefix('_'))
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    if is_word && !looks_generated && !KEYWORDS.contains(&spelling) {
        spelling.to_owned()
    } else {
        format!("`{}`", escape(spelling, Some('`')))
    }
}

pub(super) fn string(text: &str) -> String {
    format!("\"{}\"", escape(text, Some('"')))
}

/// Rust's escapes, which keep a text on one line and harmless on a terminal.
pub(super) fn escape(text: &str, quote: Option<char>) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            _ if Some(character) == quote => escaped.extend(['\\', character]),
            '"' | '\'' => escaped.push(character),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

/// Leading zeros count towards the width, as in Jib text.
pub(super) fn bits(width: u32, value: &BigInt) -> String {
    let (prefix, digits, length) = match width {
        0 => return "0b".to_owned(),
        _ if width.is_multiple_of(4) => ("0x", format!("{value:X}"), width / 4),
        _ => ("0b", format!("{value:b}"), width),
    };
    format!("{prefix}{}{digits}", "0".repeat((length as usize).saturating_sub(digits.len())))
}

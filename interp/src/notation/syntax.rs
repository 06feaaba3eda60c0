//! Taking the text of a value apart, without knowing its type.

use num_bigint::BigInt;

/// A number, and the width that its digits give it. `#x` and `#b` are Isla's.
pub(super) fn number(text: &str) -> Option<(BigInt, Option<u32>)> {
    let (digits, bits_per_digit) = match text.split_at_checked(2) {
        _ if matches!(text, "bitzero" | "bitone") => {
            return Some((u8::from(text == "bitone").into(), Some(1)));
        }
        Some(("0x" | "#x", digits)) => (digits, 4),
        Some(("0b" | "#b", digits)) => (digits, 1),
        _ => return Some((text.parse().ok()?, None)),
    };
    let value = if digits.is_empty() && bits_per_digit == 1 {
        0.into()
    } else {
        BigInt::parse_bytes(digits.as_bytes(), 1 << bits_per_digit)?
    };
    Some((
        value,
        Some(digits.bytes().filter(u8::is_ascii_hexdigit).count() as u32 * bits_per_digit),
    ))
}

/// The name and the inside of the last parentheses; a name such as `Some<(o,o)>` has its own.
pub fn split_call(text: &str) -> (&str, &str) {
    let text = text.trim();
    let open = outermost(text).filter(|&(_, character)| character == '(').last();
    match (open, text.strip_suffix(')')) {
        (Some((at, _)), Some(rest)) => (rest[..at].trim(), &rest[at + 1..]),
        _ => (text, ""),
    }
}

/// The parts between the outermost separators.
pub(super) fn split(text: &str, separator: char) -> Vec<&str> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let ends = outermost(text).filter(|&(_, character)| character == separator).map(|(at, _)| at);
    let mut start = 0;
    (ends.chain([text.len()]))
        .map(|end| text[std::mem::replace(&mut start, end + separator.len_utf8())..end].trim())
        .collect()
}

/// The characters that no bracket or string is open before, with their positions.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut in_string, mut is_escaped) = (0usize, false, false);
    text.char_indices().filter(move |&(at, character)| {
        let is_outside = depth == 0 && !in_string;
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            // Sail's conversions have names such as `%i64->%i`.
            '>' if text[..at].ends_with('-') => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

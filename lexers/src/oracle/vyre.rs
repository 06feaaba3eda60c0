//! vyre's rules, token by token.

use std::ops::Range;

pub(super) fn comments(source: &[u8]) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let rest = &source[at..];
        let (length, is_comment) = match rest[0] {
            quote @ (b'"' | b'\'') => (literal_length(rest, quote), false),
            _ if pair_length(rest, b"//").is_some() => (line_comment_length(rest), true),
            _ if pair_length(rest, b"/*").is_some() => (block_comment_length(rest), true),
            _ => (1, false),
        };
        comments.extend(is_comment.then_some(at..at + length));
        at += length;
    }
    comments
}

fn splice_length(text: &[u8]) -> usize {
    [b"\\\n".as_slice(), b"\\\r\n"]
        .iter()
        .find(|splice| text.starts_with(splice))
        .map_or(0, |splice| splice.len())
}

/// The length of two characters with at most one splice between them.
fn pair_length(text: &[u8], [first, second]: &[u8; 2]) -> Option<usize> {
    let rest = text.strip_prefix(&[*first])?;
    (rest.get(splice_length(rest)) == Some(second)).then(|| splice_length(rest) + 2)
}

fn literal_length(text: &[u8], quote: u8) -> usize {
    let mut length = 1;
    while text.get(length).is_some_and(|&byte| byte != quote) {
        length += if text[length] == b'\\' { 2 } else { 1 };
    }
    length + 1
}

fn line_comment_length(text: &[u8]) -> usize {
    let mut length = 1;
    while !matches!(text[length..], [] | [b'\n', ..] | [b'\r', b'\n', ..]) {
        length += splice_length(&text[length..]).max(1);
    }
    length
}

/// The search starts at the opener's own star.
fn block_comment_length(text: &[u8]) -> usize {
    (1..text.len()).find_map(|at| Some(at + pair_length(&text[at..], b"*/")?)).unwrap_or(text.len())
}

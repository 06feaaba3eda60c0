//! Sail's z-encoding, which makes an identifier of any ASCII name.

/// The characters that `z0` to `z9` and then `zA` to `zW` stand for.
const ESCAPED: &[u8; 33] = b" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
const CODES: &[u8; 33] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVW";

/// Decodes into `name`. A name without the leading `z`, as hand-written files have them, stands for itself.
pub fn decode<'a>(encoded: &'a str, name: &'a mut String) -> &'a str {
    let Some(rest) = encoded.strip_prefix('z') else { return encoded };
    name.clear();
    // The parser's words are ASCII. The mask shows the compiler that a character is one byte.
    let mut bytes = rest.bytes();
    while let Some(byte) = bytes.next() {
        let decoded = match if byte == b'z' { bytes.next() } else { None } {
            Some(digit @ b'0'..=b'9') => ESCAPED[usize::from(digit - b'0')],
            Some(letter @ b'A'..=b'W') => ESCAPED[usize::from(letter - b'A') + 10],
            other => other.unwrap_or(byte),
        };
        name.push(char::from(decoded & 0x7f));
    }
    name
}

/// Appends the encoding of `name`, unless it has a character with none.
pub fn encode(name: &str, out: &mut String) -> Option<()> {
    out.push('z');
    for byte in name.bytes() {
        match byte {
            b'z' => out.push_str("zz"),
            _ if byte.is_ascii_alphanumeric() || byte == b'_' => out.push(byte.into()),
            _ => out
                .extend(['z', CODES[ESCAPED.iter().position(|&escaped| escaped == byte)?].into()]),
        }
    }
    Some(())
}

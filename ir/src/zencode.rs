//! Sail's z-encoding, which makes an identifier of any ASCII name.

/// The characters that `z0` to `z9` and then `zA` to `zW` stand for.
const ESCAPED: &[u8; 33] = b" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
const CODES: &[u8; 33] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVW";

/// A name without the leading `z`, as hand-written files have them, stands for itself.
pub(crate) fn decode<'a>(encoded: &'a str, name: &'a mut String) -> &'a str {
    let Some(mut rest) = encoded.strip_prefix('z') else { return encoded };
    name.clear();
    while let Some(at) = rest.bytes().position(|byte| byte == b'z') {
        name.push_str(&rest[..at]);
        let mut after = rest[at + 1..].chars();
        let code = after.next().unwrap_or('z');
        let index = code.to_digit(33).filter(|_| !code.is_ascii_lowercase());
        name.push(index.map_or(code, |index| ESCAPED[index as usize].into()));
        rest = after.as_str();
    }
    name.push_str(rest);
    name
}

/// Appends the encoding of `name`, unless it has a character with none.
pub(crate) fn encode(name: &str, out: &mut String) -> Option<()> {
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

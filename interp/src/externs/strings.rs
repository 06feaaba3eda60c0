//! Strings.

use num_bigint::BigInt;

use super::*;

const MAX_STRING_BYTES: u32 = 1 << 28;

externs! { outside;
    "concat_str"(a: text, b: text) => concatenate(a, b)?;
    "string_length"(s: text) => Value::Int(s.len() as i64);
    "string_take"(s: text, n: integer) => Value::string(&s[..clamp(n, s)]);
    "string_drop"(s: text, n: integer) => Value::string(&s[clamp(n, s)..]);
    "string_startswith"(s: text, prefix: text) => Value::Bool(s.starts_with(prefix));
    "dec_str" | "string_of_int" | "string_of_bits"(value: any) => Value::string(spell(value)?);
    "hex_str"(n: any) => Value::string(format!("{:#x}", integer::<BigInt>(n)?));
    "hex_str_upper"(n: any) => Value::string(format!("{:#X}", integer::<BigInt>(n)?));
    "decimal_string_of_bits"(v: any) => Value::string(bits::<BigInt>(v)?.unsigned.to_string());
    "valid_hex_bits"(n: size, s: text) => Value::Bool(hex_bits(n, s).is_some());
    "parse_hex_bits"(n: size, s: text) => Bits::wrap(n, hex_bits(n, s).unwrap_or_default())?;
}

fn concatenate(first: &[u8], second: &[u8]) -> Result<Value, Trouble> {
    match first.len() + second.len() > MAX_STRING_BYTES as usize {
        true => Err(past_limit(MAX_STRING_BYTES, "bytes in a string")),
        false => Ok(Value::string([first, second].concat())),
    }
}

fn clamp<N: Whole>(n: N, text: &[u8]) -> usize {
    n.max(N::zero()).to_u32().map_or(text.len(), |n| text.len().min(n as usize))
}

pub(super) fn spell(value: &Value) -> Result<Vec<u8>, Trouble> {
    let text = match value {
        Value::String(text) => return Ok(text.to_vec()),
        Value::Real(real) => real.to_string(),
        Value::Int(_) | Value::BigInt(_) => integer::<BigInt>(value)?.to_string(),
        Value::Bits(0, _) => "0x".to_owned(),
        _ => bits::<BigInt>(value).map(|v| jibe_ir::spell_bits(v.width, &v.unsigned))?,
    };
    Ok(text.into_bytes())
}

fn hex_bits(width: u32, text: &[u8]) -> Option<BigInt> {
    let digits =
        text.strip_prefix(b"0x").filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
    BigInt::parse_bytes(digits, 16).filter(|value| value.bits() <= width.into())
}

//! Strings and printing.

use std::io::Write;

use num_bigint::BigInt;

use super::*;

externs! { outside;
    "concat_str"(a: text, b: text) => Value::string([a, b].concat());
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

    "print"(s: text) => print(&mut outside.stdout, &[s])?;
    "prerr"(s: text) => print(&mut outside.stderr, &[s])?;
    "print_endline" | "print_instr" | "print_reg" | "print_mem_access" | "print_platform"(s: text) => print(&mut outside.stdout, &[s, b"\n"])?;
    "prerr_endline"(s: text) => print(&mut outside.stderr, &[s, b"\n"])?;
    "print_int" | "print_bits" | "print_string" | "print_real"(s: text, value: any) => print(&mut outside.stdout, &[s, &spell(value)?, b"\n"])?;
    "prerr_int" | "prerr_bits" | "prerr_string" | "prerr_real"(s: text, value: any) => print(&mut outside.stderr, &[s, &spell(value)?, b"\n"])?;
    "sail_putchar"(n: integer) => {
        let byte = (n & 0xFFu64.into()).to_u32().unwrap_or(0) as u8;
        outside.stdout.write_all(&[byte]).map_err(Failure::from).map(|()| Value::Unit)?
    };
}

fn clamp<N: Whole>(n: N, text: &[u8]) -> usize {
    n.max(N::zero()).to_u32().map_or(text.len(), |n| text.len().min(n as usize))
}

fn spell(value: &Value) -> Result<Vec<u8>, Trouble> {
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

fn print(out: &mut impl Write, parts: &[&[u8]]) -> Result<Value, Failure> {
    parts.iter().try_for_each(|part| out.write_all(part))?;
    Ok(Value::Unit)
}

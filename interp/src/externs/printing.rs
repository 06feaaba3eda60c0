//! Printing.

use std::io::Write;

use super::strings::spell;
use super::*;

externs! { outside;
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

fn print(out: &mut impl Write, parts: &[&[u8]]) -> Result<Value, Failure> {
    parts.iter().try_for_each(|part| out.write_all(part))?;
    Ok(Value::Unit)
}

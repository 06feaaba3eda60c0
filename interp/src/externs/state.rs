//! Control, lists, undefined values and memory.

use num_bigint::{BigInt, Sign};

use super::*;

externs! { outside;
    "sail_assert"(holds: boolean, message: text) => if holds { Value::Unit } else { Err(Failure::Assertion(String::from_utf8_lossy(message).into_owned()))? };
    "sail_assume"(holds: boolean) => if holds { Value::Unit } else { Err(Failure::Assertion("an assumption".to_owned()))? };
    "sail_exit"(unit: any) => Err(Failure::Exit("explicit".to_owned()))?;

    "cons"(head: any, tail: list) => Value::List(List::cons(head.clone(), tail.clone()));
    "internal_pick"(choices: any) => op::<N, _>(Op::ListHd, [choices])?;
    "undefined_bit"(unit: any) => Value::Bits(1, 0);
    "undefined_bool" | "cycle_limit_reached"(unit: any) => Value::Bool(false);
    "undefined_int" | "undefined_nat"(unit: any) => Value::Int(0);
    "undefined_real"(unit: any) => Real::default().into();
    "undefined_string"(unit: any) => Value::string("");
    "undefined_range"(low: any, high: any) => low.clone();

    "platform_read_mem" | "read_mem" | "read_mem_ifetch" | "read_mem_exclusive"(kind: any, width: any, at: address, n: size) => read(outside, at, n)?;
    "read_ram"(width: any, n: size, unused: any, at: address) => read(outside, at, n)?;
    "platform_write_mem" | "write_mem" | "write_mem_exclusive"(kind: any, width: any, at: address, n: size, data: any) => {
        write(outside, at, n, data).map(|()| Value::Bool(true))?
    };
    "write_ram"(width: any, n: size, unused: any, at: address, data: any) => write(outside, at, n, data).map(|()| Value::Bool(true))?;
    "emulator_read_tag"(width: any, at: address) => Value::Bool(outside.tags.contains(&at));
    "emulator_write_tag"(width: any, at: address, tag: boolean) => {
        _ = if tag { outside.tags.insert(at) } else { outside.tags.remove(&at) };
        Value::Unit
    };
    "cycle_count"(unit: any) => {
        outside.cycles += 1;
        Value::Unit
    };
    "get_cycle_count"(unit: any) => Value::Int(outside.cycles);
}

/// The externs that only matter to symbolic execution or a memory model. They take any arguments.
pub(super) fn find_ignored(name: &str) -> Option<Native> {
    let ignored = [
        "skip",
        "undefined_unit",
        "reset_registers",
        "synchronize_registers",
        "mark_register",
        "mark_register_pair",
        "sail_barrier",
        "branch_announce",
        "instr_announce",
        "platform_barrier",
        "platform_branch_announce",
        "platform_instr_announce",
        "platform_write_mem_ea",
    ];
    ignored.contains(&name).then_some(|_, _, _| Ok(Value::Unit))
}

#[allow(clippy::extra_unused_type_parameters)]
fn address<N>(value: &Value) -> Result<u64, Trouble> {
    if let Value::Bits(_, address) = *value { Ok(address) } else { Err(ill_typed()) }
}

fn width_of(bytes: u32) -> Result<u32, Trouble> {
    bytes.checked_mul(8).filter(|&width| width <= jibe_ir::Ctyp::MAX_SIZE).ok_or(Trouble::Overflow)
}

fn read(outside: &Outside, address: u64, length: u32) -> Result<Value, Trouble> {
    let (width, mut word) = (width_of(length)?, [0; 8]);
    if let Some(bytes) = word.get_mut(..length as usize) {
        outside.read(address, bytes);
        return Ok(Value::Bits(width, u64::from_le_bytes(word)));
    }
    let mut bytes = vec![0; length as usize];
    outside.read(address, &mut bytes);
    Ok(Value::bits(width, BigInt::from_bytes_le(Sign::Plus, &bytes)))
}

fn write(outside: &mut Outside, address: u64, length: u32, data: &Value) -> Result<(), Trouble> {
    let mut bytes = bits::<BigInt>(data)?.unsigned.to_bytes_le().1;
    bytes.resize(width_of(length)? as usize / 8, 0);
    outside.write(address, &bytes);
    Ok(())
}

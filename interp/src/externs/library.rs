//! The library's externs as a compiler sees them.

use jibe_ir::{Builtin, Op};
use jibe_kernel::Failure;

use super::{Native, bits, find, name_of, numbers, state, strings};
use crate::world::Outside;
use crate::{Value, World};

/// An extern that the interpreter implements.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    native: Native,
    /// What a call can do.
    pub reach: Reach,
}

/// What a call of an extern can do, besides giving its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Reach {
    /// Nothing.
    Total,
    /// Fail.
    Partial,
    /// Fail, or read any register.
    Registers,
    /// Fail, print, use memory, or make a choice that is the host's to make. It touches no register.
    Outside,
}

impl Library {
    /// The extern with this string.
    pub fn find(name: &str) -> Option<Self> {
        let reach = match name {
            // The interpreter takes any value for these, and a symbolic executor takes all.
            _ if name.starts_with("undefined_") || name == "monomorphize" => Reach::Outside,
            "reg_deref" => Reach::Registers,
            "cons"
            | "length"
            | "max_int"
            | "min_int"
            | "neg_int"
            | "abs_int"
            | "sub_nat"
            | "add_bits_int"
            | "sub_bits_int"
            | "sail_unsigned"
            | "sail_signed"
            | "count_leading_zeros"
            | "count_trailing_zeros"
            | "reverse_endianness"
            | "concat_str"
            | "string_length"
            | "string_take"
            | "string_drop"
            | "string_startswith"
            | "dec_str"
            | "string_of_int"
            | "string_of_bits"
            | "hex_str"
            | "hex_str_upper"
            | "decimal_string_of_bits" => Reach::Total,
            "sail_assert" => Reach::Partial,
            _ if numbers::find(name).or(bits::find(name)).or(strings::find(name)).is_some() => {
                Reach::Partial
            }
            _ => Reach::Outside,
        };
        Some(Self { native: find(name)?, reach })
    }

    /// The string of the extern that does what a built-in does.
    pub fn name_of(builtin: Builtin) -> &'static str {
        name_of(builtin)
    }

    /// The operator that takes the arguments of the extern with this string as they are.
    pub fn operator(name: &str) -> Option<Op> {
        Some(match name {
            "eq_anything" | "eq_int" | "eq_bool" | "eq_bit" | "eq_bits" | "eq_string"
            | "eq_unit" => Op::Eq,
            "neq_anything" | "neq_bits" | "neq_int" => Op::Neq,
            "not" => Op::Not,
            "and_bool" => Op::And,
            "or_bool" => Op::Or,
            "lt" => Op::Ilt,
            "lteq" => Op::Ilteq,
            "gt" => Op::Igt,
            "gteq" => Op::Igteq,
            "add_bits" => Op::Bvadd,
            "sub_bits" => Op::Bvsub,
            "and_bits" => Op::Bvand,
            "or_bits" => Op::Bvor,
            "xor_bits" => Op::Bvxor,
            "not_bits" => Op::Bvnot,
            "append" | "append_64" => Op::Concat,
            "shift_bits_left" => Op::Bvshl,
            "shift_bits_right" => Op::Bvlshr,
            "shift_bits_right_arith" => Op::Bvashr,
            _ => return None,
        })
    }

    /// Whether the extern with this string does nothing, and gives a unit.
    pub fn is_ignored(name: &str) -> bool {
        state::find_ignored(name).is_some()
    }

    /// Whether its arguments alone decide what a call does, so that a compiler may fold it.
    pub fn is_pure(self) -> bool {
        self.reach <= Reach::Partial
    }

    /// The result of a call that does not read [registers](Reach::Registers).
    #[inline]
    pub fn call(self, world: &mut World, arguments: &[&Value]) -> Result<Value, Failure> {
        (self.native)(&mut world.outside, &world.registers, arguments).map_err(|failure| *failure)
    }

    /// The result of a call, if it is pure.
    pub fn evaluate(self, arguments: &[&Value]) -> Option<Result<Value, Failure>> {
        let call =
            || (self.native)(&mut Outside::new(std::io::sink(), std::io::sink()), &[], arguments);
        self.is_pure().then(|| call().map_err(|failure| *failure))
    }
}

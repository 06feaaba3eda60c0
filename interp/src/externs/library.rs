//! The library's externs as a compiler sees them.

use jibe_ir::Builtin;
use jibe_kernel::Failure;

use super::{Native, bits, find, name_of, numbers, strings};
use crate::Value;
use crate::world::Outside;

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

    /// Whether its arguments alone decide what a call does, so that a compiler may fold it.
    pub fn is_pure(self) -> bool {
        self.reach <= Reach::Partial
    }

    /// The result of a call, if it is pure.
    pub fn evaluate(self, arguments: &[&Value]) -> Option<Result<Value, Failure>> {
        let call =
            || (self.native)(&mut Outside::new(std::io::sink(), std::io::sink()), &[], arguments);
        self.is_pure().then(|| call().map_err(|failure| *failure))
    }
}

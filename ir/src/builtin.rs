//! The functions that Sail's text calls without declaring them.

use crate::{Context, Ctyp};

/// Such a function. It is one whether it is called plainly or as an extern.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Builtin {
    /// `(condition, message)`.
    Assert,
    /// `(())`: stops the program.
    Exit,
    /// `(condition)`: a path constraint for symbolic execution.
    Assume,
    /// `(bits, index, bit)`.
    UpdateBits,
    /// `(length)`: a vector of the destination's type.
    VectorInit,
    /// `(vector, index, element)`.
    VectorUpdate,
    /// `(head, tail)`. Before 2024 its name ends in the type of the head.
    Cons,
}

impl Builtin {
    /// The one with this decoded name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "sail_assert" => Self::Assert,
            "sail_exit" => Self::Exit,
            "sail_assume" => Self::Assume,
            "update_fbits" => Self::UpdateBits,
            "internal_vector_init" => Self::VectorInit,
            "internal_vector_update" => Self::VectorUpdate,
            _ if name == "sail_cons" || name.starts_with("cons#") => Self::Cons,
            _ => return None,
        })
    }

    /// Whether a call with these arguments and this destination is well typed.
    pub fn accepts(self, cx: &Context, arguments: &[Ctyp], result: Ctyp) -> bool {
        use Ctyp::{Bool, Fvector, List, Unit, Vector};
        match (self, arguments, result) {
            (Self::Assert, [Bool, Ctyp::String], Unit)
            | (Self::Exit, [Unit], _)
            | (Self::Assume, [Bool], Unit) => true,
            (Self::UpdateBits, &[bits, index, bit], _) => {
                bits.is_bits() && index.is_int() && bit.is_bits() && result.is_bits()
            }
            (Self::VectorInit, [length], _) => {
                length.is_int() && (result.is_bits() || matches!(result, Vector(_) | Fvector(..)))
            }
            (Self::VectorUpdate, &[vector, index, new], Vector(element) | Fvector(_, element)) => {
                cx.converts(vector, result) && index.is_int() && cx.converts(new, cx[element])
            }
            (Self::Cons, &[head, tail], List(element)) => {
                cx.converts(head, cx[element]) && cx.converts(tail, result)
            }
            _ => false,
        }
    }
}

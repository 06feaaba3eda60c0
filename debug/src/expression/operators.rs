//! Sail's operators in terms of Jib's. An integer and a bit vector can meet, as the unsigned number.

use jibe_interp::{Failure, Value, apply};
use jibe_ir::Op;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Binary {
    /// Whether the operands should be equal.
    Equality(bool),
    Order(Op),
    /// On truth values, the one that decides it; and the operator on bit vectors.
    Logic(bool, Op),
    /// The operator on integers, if there is one, and that on bit vectors.
    Arithmetic(Option<Op>, Op),
    Shift(Op),
    Concat,
}

impl Binary {
    /// An operator and its strength, which is Sail's.
    pub(super) fn spelled(symbol: &str) -> Option<(Self, u8)> {
        use Op::*;
        Some(match symbol {
            "|" | "||" => (Self::Logic(true, Bvor), 2),
            "&" | "&&" => (Self::Logic(false, Bvand), 3),
            "==" => (Self::Equality(true), 4),
            "!=" => (Self::Equality(false), 4),
            "<" => (Self::Order(Ilt), 4),
            "<=" => (Self::Order(Ilteq), 4),
            ">" => (Self::Order(Igt), 4),
            ">=" => (Self::Order(Igteq), 4),
            "@" => (Self::Concat, 5),
            "+" => (Self::Arithmetic(Some(Iadd), Bvadd), 6),
            "-" => (Self::Arithmetic(Some(Isub), Bvsub), 6),
            "*" => (Self::Arithmetic(Some(Imul), Bvmul), 7),
            "/" => (Self::Arithmetic(Some(Idiv), Bvudiv), 7),
            "%" => (Self::Arithmetic(Some(Irem), Bvurem), 7),
            "<<" => (Self::Shift(Bvshl), 7),
            ">>" => (Self::Shift(Bvlshr), 7),
            "^" => (Self::Arithmetic(None, Bvxor), 8),
            _ => return None,
        })
    }

    /// Nothing, if it does not take such operands.
    pub(super) fn apply(self, a: &Value, b: &Value) -> Option<Result<Value, Failure>> {
        let numbers = integer(a).zip(integer(b));
        let on_bits = |op, width| {
            let (a, b) = numbers.as_ref()?;
            let [a, b] = [a, b].map(|number| apply(Op::ToBits(width), &[number]));
            Some(a.and_then(|a| apply(op, &[&a, &b?])))
        };
        match (self, width(a).max(width(b)), &numbers) {
            (Self::Equality(is_wanted), _, Some((a, b))) => {
                Some(Ok(Value::Bool((a == b) == is_wanted)))
            }
            (Self::Equality(is_wanted), ..) => {
                let are_alike = std::mem::discriminant(a) == std::mem::discriminant(b);
                are_alike.then(|| Ok(Value::Bool((a == b) == is_wanted)))
            }
            (Self::Logic(..), ..) if let (Value::Bool(_), Value::Bool(_)) = (a, b) => {
                Some(Ok(b.clone()))
            }
            (Self::Order(op), _, Some((a, b)))
            | (Self::Arithmetic(Some(op), _), None, Some((a, b))) => Some(apply(op, &[a, b])),
            (Self::Logic(_, op) | Self::Arithmetic(_, op), Some(width), _) => on_bits(op, width),
            (Self::Shift(op), _, Some((_, amount))) if width(a).is_some() => {
                Some(apply(Op::ToBits(64), &[amount]).and_then(|amount| apply(op, &[a, &amount])))
            }
            (Self::Concat, ..) => width(a).and(width(b)).map(|_| apply(Op::Concat, &[a, b])),
            _ => None,
        }
    }
}

pub(super) fn width(value: &Value) -> Option<u32> {
    if let Value::Bits(width, _) | Value::WideBits(width, _) = *value { Some(width) } else { None }
}

/// An integer, or the unsigned number in a bit vector.
pub(super) fn integer(value: &Value) -> Option<Value> {
    match value {
        Value::Int(_) | Value::BigInt(_) => Some(value.clone()),
        _ => apply(Op::Unsigned(width(value)?), &[value]).ok(),
    }
}

//! Calls of Sail's library become operators.
//!
//! ```text
//! t = vector_subrange(v, 11, 7);   =>   @slice::<5>(v, 7)
//! ```
//!
//! An operator on `%i` or `%bv` means just what the extern does, so this needs no widths, only the
//! sizes that are arguments. [`narrow`](super::narrow) does the rest. A call stays if an argument
//! might make it fail in a way that the operator would not.

use jibe_interp::{Library, Value as Constant};
use jibe_ir::{Ctyp, Op};

use super::fact::MAX_WIDTH;
use super::rewriter::Rewriter;
use super::{Fact, Range};
use crate::ssa::{Kind, Node, Value};

pub(super) fn library_call(r: &mut Rewriter<'_, '_>, node: &Node, _: &Fact) -> Option<Value> {
    let Kind::Call(callee, _) = node.kind else { return None };
    let (library, name) = r.program.summary(callee).library.clone()?;
    library.is_pure().then_some(())?;
    let result = match Library::operator(&name) {
        Some(op) => r.op_on(op, &node.operands),
        None => on_bits(r, &name, &node.operands).or_else(|| on_integers(r, &name, &node.operands)),
    }?;
    // A `val` may claim any type.
    let (own, claimed) = (r.ty(result), r.program.cx[node.ty]);
    (r.program.cx.converts(own, claimed) && own != Ctyp::String).then_some(result)
}

fn on_bits(r: &mut Rewriter<'_, '_>, name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("zero_extend", &[v, n]) => r.op(Op::ZeroExtend(r.fact(n).size()?), [v]),
        ("sign_extend", &[v, n]) => r.op(Op::SignExtend(r.fact(n).size()?), [v]),
        ("replicate_bits", &[v, n]) => {
            let (v, copies) = (fixed(r, v)?, r.fact(n).size()?);
            (r.ty(v).width()? * copies <= MAX_WIDTH).then(|| r.op(Op::Replicate(copies), [v]))?
        }
        ("sail_unsigned" | "sail_signed", &[v]) => {
            let (v, is_signed) = (fixed(r, v)?, name == "sail_signed");
            let size = [64, 128]
                .into_iter()
                .find(|&size| r.ty(v).width() <= Some(size - u32::from(!is_signed)))?;
            r.op(if is_signed { Op::Signed(size) } else { Op::Unsigned(size) }, [v])
        }
        ("count_leading_zeros" | "count_trailing_zeros", &[v]) => {
            let v = fixed(r, v)?;
            let count = r.op(
                if name == "count_leading_zeros" { Op::LeadingZeros } else { Op::TrailingZeros },
                [v],
            )?;
            r.op(Op::Unsigned(64), [count])
        }
        ("shiftl" | "shiftr" | "arith_shiftr", &[v, n]) => {
            let width = [8, 32, 64]
                .into_iter()
                .find(|&width| Range::unsigned(width).holds(r.fact(n).range()))?;
            let op = match name {
                "shiftl" => Op::Bvshl,
                "shiftr" => Op::Bvlshr,
                _ => Op::Bvashr,
            };
            let amount = r.op(Op::ToBits(width), [n])?;
            r.op(op, [v, amount])
        }
        ("add_bits_int" | "sub_bits_int", &[v, n]) => {
            let v = fixed(r, v)?;
            let n = r.op(Op::ToBits(r.ty(v).width()?), [n])?;
            r.op(if name == "add_bits_int" { Op::Bvadd } else { Op::Bvsub }, [v, n])
        }
        ("mult_vec" | "mults_vec", &[a, b]) => {
            let (a, b) = (fixed(r, a)?, fixed(r, b)?);
            let total = r.ty(a).width()? + r.ty(b).width()?;
            let extend =
                if name == "mult_vec" { Op::ZeroExtend(total) } else { Op::SignExtend(total) };
            let factors = [r.op(extend, [a])?, r.op(extend, [b])?];
            r.op(Op::Bvmul, factors)
        }
        ("one_if" | "zero_if", &[condition]) => {
            let [yes, no] = [name == "one_if", name != "one_if"]
                .map(|bit| r.constant(Constant::Bits(1, bit.into()), Ctyp::Fbits(1)));
            r.op(Op::Ite, [condition, yes, no])
        }
        ("sail_truncate", &[v, n]) => slice(r, v, 0, r.fact(n).size()?),
        ("sail_truncateLSB", &[v, n]) => {
            let length = r.fact(n).size()?;
            slice(r, v, r.fact(v).width()?.checked_sub(length)?, length)
        }
        ("slice", &[v, low, length]) => r.op(Op::Slice(r.fact(length).size()?), [v, low]),
        ("vector_subrange", &[v, high, low]) => r.op(Op::Slice(span(r, high, low)?), [v, low]),
        ("vector_access", &[v, index]) if r.ty(v).is_bits() => r.op(Op::Slice(1), [v, index]),
        ("vector_update", &[v, index, bit]) | ("set_slice", &[_, _, v, index, bit]) => {
            r.op(Op::SetSlice, [v, index, bit])
        }
        ("vector_update_subrange", &[v, high, low, part]) => {
            let is_sound = Range::unsigned(32).holds(r.fact(high).range())
                || span(r, high, low) == Some(r.fact(part).width()?);
            is_sound.then(|| r.op(Op::SetSlice, [v, low, part]))?
        }
        ("get_slice_int", &[length, n, low]) => {
            let (length, low) = (r.fact(length).size()?, r.fact(low).size()?);
            let bits = r.op(Op::ToBits(length + low), [n])?;
            slice(r, bits, low, length)
        }
        _ => None,
    }
}

fn on_integers(r: &mut Rewriter<'_, '_>, name: &str, arguments: &[Value]) -> Option<Value> {
    arguments.iter().all(|&argument| r.ty(argument).is_int()).then_some(())?;
    let is_natural = |r: &Rewriter<'_, '_>, value| r.fact(value).range().low >= 0;
    let (op, a, b) = match (name, arguments) {
        ("%i64->%i", &[a]) => return Some(a),
        ("%i->%i64", &[a]) => return Some(r.convert_to(a, Ctyp::Fint(64))),
        ("add_int", &[a, b]) => (Op::Iadd, a, b),
        ("sub_int", &[a, b]) => (Op::Isub, a, b),
        ("mult_int", &[a, b]) => (Op::Imul, a, b),
        ("tdiv_int", &[a, b]) => (Op::Idiv, a, b),
        ("tmod_int", &[a, b]) => (Op::Irem, a, b),
        ("neg_int", &[a]) => (Op::Isub, r.int(0), a),
        ("ediv_int" | "fdiv_int", &[a, b]) if is_natural(r, a) && is_natural(r, b) => {
            (Op::Idiv, a, b)
        }
        ("emod_int" | "fmod_int", &[a, b]) if is_natural(r, a) && is_natural(r, b) => {
            (Op::Irem, a, b)
        }
        ("shl_int" | "shr_int", &[a, n]) if name == "shl_int" || is_natural(r, a) => {
            let factor = r.int(1i64 << r.fact(n).size().filter(|&n| n < 63)?);
            (if name == "shl_int" { Op::Imul } else { Op::Idiv }, a, factor)
        }
        ("pow2", &[n]) if Range::new(0, 62).holds(r.fact(n).range()) => {
            let shift =
                [r.constant(Constant::Bits(63, 1), Ctyp::Fbits(63)), r.op(Op::ToBits(8), [n])?];
            let power = r.op(Op::Bvshl, shift)?;
            return r.op(Op::Unsigned(64), [power]);
        }
        _ => return None,
    };
    let operands = [a, b].map(|operand| r.convert_to(operand, Ctyp::Lint));
    r.op(op, operands)
}

/// A bit vector, at the fixed width that it is known to have.
fn fixed(r: &mut Rewriter<'_, '_>, value: Value) -> Option<Value> {
    let width =
        r.fact(value).width().filter(|&width| width <= MAX_WIDTH && r.ty(value).is_bits())?;
    Some(r.convert_to(value, Ctyp::Fbits(width)))
}

pub(super) fn slice(
    r: &mut Rewriter<'_, '_>,
    value: Value,
    start: u32,
    length: u32,
) -> Option<Value> {
    let start = r.int(start);
    r.op(Op::Slice(length), [value, start])
}

/// How many bits are between two inclusive bounds, which may be `i + 7` and `i`.
fn span(r: &Rewriter<'_, '_>, high: Value, low: Value) -> Option<u32> {
    let distance = match (r.fact(high).size(), r.fact(low).size(), r.offset(high), r.offset(low)) {
        (Some(high), Some(low), ..) => i128::from(high) - i128::from(low),
        (.., (base, step), _) if base == r.body.unwidened(r.program.cx, low) => step,
        (.., (base, high), (same, low)) if base == same => high - low,
        (.., (base, step)) if base == r.body.unwidened(r.program.cx, high) => -step,
        _ => return None,
    };
    u32::try_from(distance + 1).ok().filter(|length| (1..=MAX_WIDTH).contains(length))
}

//! Identities of operators. They come after [`narrow`](super::narrow), so most need fixed widths.

use jibe_interp::{Value as Constant, apply};
use jibe_ir::{Ctyp, Op};

use super::Fact;
use super::operators::slice;
use super::rewriter::Rewriter;
use crate::ssa::{Kind, Node, Value};

pub(super) fn identity(r: &mut Rewriter<'_, '_>, node: &Node, _: &Fact) -> Option<Value> {
    let Kind::Op(op) = node.kind else { return None };
    match node.operands[..] {
        [a] => unary(r, op, a),
        [v, start] if let Op::Slice(length) = op => sliced(r, v, r.fact(start).size()?, length),
        [v, index] if op == Op::Bvaccess => r.op(Op::Slice(1), [v, index]),
        [high, low] if op == Op::Concat => concatenated(r, high, low),
        [a, b] => binary(r, op, a, b, node),
        [condition, a, b] if op == Op::Ite => chosen(r, condition, a, b),
        // Replacing all of it.
        [v, start, part] if op == Op::SetSlice => {
            (r.fact(start).size()? == 0 && r.ty(v).width()? == r.ty(part).width()?).then_some(part)
        }
        _ => None,
    }
}

fn unary(r: &mut Rewriter<'_, '_>, op: Op, a: Value) -> Option<Value> {
    use Op::*;
    let width = r.ty(a).width();
    if matches!(op, ZeroExtend(same) | SignExtend(same) if Some(same) == width)
        || op == Replicate(1)
    {
        return Some(a);
    }
    let (inner, operands) = r.as_op(a)?;
    let (x, inner_width) = (operands[0], r.ty(operands[0]).width());
    match (op, inner) {
        (Not, Not) | (Bvnot, Bvnot) => Some(x),
        (ZeroExtend(_) | Unsigned(_), ZeroExtend(_))
        | (SignExtend(_) | Signed(_), SignExtend(_)) => {
            width.and(inner_width).and_then(|_| r.op(op, [x]))
        }
        (ToBits(length), Unsigned(_) | Signed(_)) if inner_width? >= length => {
            slice(r, x, 0, length)
        }
        (ToBits(length), Unsigned(_)) => r.op(ZeroExtend(length), [x]),
        (ToBits(length), Signed(_)) => r.op(SignExtend(length), [x]),
        // The low bits of a sum or a product depend only on those of its operands.
        (ToBits(_), Iadd | Isub | Imul) if comes_from_bits(r, a, 3) => {
            let operands = [r.op(op, [x])?, r.op(op, [operands[1]])?];
            r.op(
                if inner == Iadd {
                    Bvadd
                } else if inner == Isub {
                    Bvsub
                } else {
                    Bvmul
                },
                operands,
            )
        }
        _ => None,
    }
}

/// Whether an integer is a few sums and products of constants and bit vectors.
fn comes_from_bits(r: &Rewriter<'_, '_>, value: Value, depth: u32) -> bool {
    match r.as_op(value) {
        Some((Op::Iadd | Op::Isub | Op::Imul, operands)) => {
            depth > 0 && operands.iter().all(|&it| comes_from_bits(r, it, depth - 1))
        }
        Some((op, _)) => matches!(op, Op::Unsigned(_) | Op::Signed(_)),
        None => r.body.as_constant(value).is_some(),
    }
}

fn binary(r: &mut Rewriter<'_, '_>, op: Op, a: Value, b: Value, node: &Node) -> Option<Value> {
    use Op::*;
    let Some(constant) = r.body.as_constant(b).cloned() else {
        return match op {
            Eq | And | Or | Iadd | Imul if r.body.as_constant(a).is_some() => r.op(op, [b, a]),
            Bvand | Bvor | Bvxor | Bvadd | Bvmul
                if r.body.as_constant(a).is_some() && r.ty(a).width().is_some() =>
            {
                r.op(op, [b, a])
            }
            And | Or | Bvand | Bvor if a == b => Some(a),
            Eq | Bvule | Ilt | Igt | Bvult if a == b => {
                Some(r.constant(Constant::Bool(matches!(op, Eq | Bvule)), Ctyp::Bool))
            }
            Bvxor | Bvsub if a == b => {
                Some(r.constant(Constant::bits(r.ty(a).width()?, 0.into()), r.ty(a)))
            }
            _ => None,
        };
    };
    let is_fixed = r.ty(a).width().is_some();
    let is_ones =
        matches!(constant, Constant::Bits(width, bits) if bits.count_ones() == width) && is_fixed;
    match (op, &constant) {
        (Eq | And, Constant::Bool(true)) | (Or, Constant::Bool(false)) => Some(a),
        (Eq, Constant::Bool(false)) => r.op(Not, [a]),
        (And | Or, Constant::Bool(_)) => Some(b),
        (Iadd | Isub, Constant::Int(0)) | (Imul | Idiv, Constant::Int(1)) => Some(a),
        (Bvadd | Bvsub | Bvor | Bvxor | Bvshl | Bvlshr | Bvashr, Constant::Bits(_, 0)) => Some(a),
        (Bvmul | Bvudiv, Constant::Bits(_, 1)) => Some(a),
        (Bvand | Bvmul, Constant::Bits(_, 0)) if is_fixed => Some(b),
        (Bvand, _) if is_ones => Some(a),
        (Bvor, _) if is_ones => Some(b),
        // `(x + 1) + 2` is `x + 3`. If the first sum can overflow, it stays to do so.
        (Iadd | Isub, &Constant::Int(step)) => {
            let (base, first) = r.offset(a);
            let total =
                i64::try_from(first + i128::from(step) * if op == Iadd { 1 } else { -1 }).ok()?;
            let is_plain = first != 0 && r.body[base].ty == node.ty && r.body[a].is_safe;
            let size = Fact::Constant(Constant::Int(total.checked_abs()?));
            (is_plain && size.has_type(r.ty(base))).then_some(())?;
            let size = r.body.constant(Constant::Int(total.abs()), node.ty);
            r.op(if total < 0 { Isub } else { Iadd }, [base, size])
        }
        (Bvadd | Bvand | Bvor | Bvxor | Bvmul, _) if is_fixed => {
            let (_, operands) = r.as_op(a).filter(|inner| inner.0 == op)?;
            let both = apply(op, &[r.body.as_constant(operands[1])?, &constant]).ok()?;
            let both = r.body.constant(both, node.ty);
            r.op(op, [operands[0], both])
        }
        _ => None,
    }
}

fn chosen(r: &mut Rewriter<'_, '_>, condition: Value, a: Value, b: Value) -> Option<Value> {
    let truth = |value| {
        if let Some(&Constant::Bool(holds)) = r.body.as_constant(value) {
            Some(holds)
        } else {
            None
        }
    };
    match (truth(condition), truth(a), truth(b)) {
        (Some(holds), ..) => Some(if holds { a } else { b }),
        _ if a == b => Some(a),
        (_, Some(true), _) => r.op(Op::Or, [condition, b]),
        (.., Some(false)) => r.op(Op::And, [condition, a]),
        (_, Some(false), _) | (.., Some(true)) => {
            let opposite = r.op(Op::Not, [condition])?;
            chosen(r, opposite, b, a)
        }
        _ => None,
    }
}

fn sliced(r: &mut Rewriter<'_, '_>, v: Value, start: u32, length: u32) -> Option<Value> {
    let (width, end) = (r.ty(v).width()?, start + length);
    if end > width || length == width {
        return (end == width).then_some(v);
    }
    let (op, operands) = r.as_op(v)?;
    let (x, own) = (operands[0], r.ty(operands[0]).width());
    match op {
        Op::Slice(_) => slice(r, x, r.fact(operands[1]).size()? + start, length),
        Op::ZeroExtend(_) | Op::SignExtend(_) if end <= own? => slice(r, x, start, length),
        Op::ZeroExtend(_) if start >= own? => {
            Some(r.constant(Constant::bits(length, 0.into()), Ctyp::Fbits(length)))
        }
        Op::ZeroExtend(_) if start == 0 => r.op(Op::ZeroExtend(length), [x]),
        Op::SignExtend(_) if start == 0 => r.op(Op::SignExtend(length), [x]),
        Op::Concat => match r.ty(operands[1]).width()? {
            low if end <= low => slice(r, operands[1], start, length),
            low => slice(r, x, start.checked_sub(low)?, length),
        },
        Op::SetSlice => {
            let inside = start.checked_sub(r.fact(operands[1]).size()?)?;
            (inside + length <= r.ty(operands[2]).width()?)
                .then(|| slice(r, operands[2], inside, length))?
        }
        _ => None,
    }
}

fn concatenated(r: &mut Rewriter<'_, '_>, high: Value, low: Value) -> Option<Value> {
    let (above, below) = (r.ty(high).width()?, r.ty(low).width()?);
    match r.body.as_constant(high) {
        _ if below == 0 => return Some(high),
        Some(Constant::Bits(_, 0)) => return r.op(Op::ZeroExtend(above + below), [low]),
        _ => {}
    }
    // Two slices that were neighbours.
    let ((Op::Slice(_), first), (Op::Slice(_), second)) = (r.as_op(high)?, r.as_op(low)?) else {
        return None;
    };
    let start = r.fact(second[1]).size()?;
    (first[0] == second[0] && r.fact(first[1]).size()? == start + below)
        .then(|| slice(r, first[0], start, above + below))?
}

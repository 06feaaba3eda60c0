//! What is known about a node, given what is known about its operands.

use jibe_interp::{Reach, Value as Constant, apply};
use jibe_ir::{Ctyp, Op};
use smallvec::SmallVec;

use super::fact::{MAX_WIDTH, is_scalar};
use super::{Fact, Program, Range};
use crate::ssa::{Body, Kind, Node, is_lossless};

/// The fact about a node's result, and whether the node is sure not to fail.
pub(super) fn transfer(
    program: &Program<'_>,
    body: &Body,
    node: &Node,
    operands: &[Fact],
) -> (Fact, bool) {
    let (cx, ty) = (&*program.cx, program.cx[node.ty]);
    let fold = |evaluate: &dyn Fn(&[&Constant]) -> Option<Constant>| {
        let mut constants = SmallVec::<[_; 4]>::new();
        for operand in operands {
            constants.push(operand.constant()?);
        }
        let result = is_scalar(cx, node.ty).then(|| evaluate(&constants))??;
        is_literal(&result, ty).then_some((Fact::Constant(result), true))
    };
    let (fact, is_safe) = match (node.kind, operands) {
        (Kind::Op(op), _) => {
            fold(&|constants| apply(op, constants).ok()).unwrap_or_else(|| operator(op, operands))
        }
        (Kind::Convert, [operand]) => match cx[body[node.operands[0]].ty] {
            from if is_lossless(cx, from, ty) => return (operand.clone(), true),
            Ctyp::Lint | Ctyp::Fint(_) | Ctyp::Lbits | Ctyp::Sbits(_) if is_scalar(cx, node.ty) => {
                return (operand.clone().within(ty), operand.has_type(ty));
            }
            Ctyp::Vector(a) if matches!(ty, Ctyp::Fvector(_, b) if a == b) => {
                (Fact::Any, operand.has_type(ty))
            }
            Ctyp::String if ty == Ctyp::Lint => {
                let parse = jibe_interp::Library::find("%string->%i");
                fold(&|text| parse?.evaluate(text)?.ok()).unwrap_or((Fact::Any, false))
            }
            _ => (Fact::Any, false),
        },
        (Kind::Wrap(constructor), _) => (Fact::Built(constructor), true),
        (Kind::IsNot(constructor), [Fact::Built(own)]) => (Fact::bool(*own != constructor), true),
        (Kind::Unwrap(constructor), [union]) => (Fact::Any, *union == Fact::Built(constructor)),
        (Kind::Load(global), _) => {
            (program.constants.get(&global).cloned().map_or(Fact::Any, Fact::Constant), true)
        }
        (Kind::Call(callee, _), _) => {
            let summary = program.summary(callee);
            match &summary.library {
                Some((library, name)) if library.is_pure() => fold(&|constants| {
                    is_cheap(name, constants).then(|| library.evaluate(constants))??.ok()
                })
                .unwrap_or_else(|| {
                    let (fact, is_safe) = library_call(name, operands);
                    (fact, is_safe || library.reach == Reach::Total)
                }),
                _ => return (summary.result.clone().within(ty), !summary.effects.may_fail),
            }
        }
        (kind, _) => (Fact::Any, !kind.can_fail()),
    };
    // Operators and externs compute in unbounded integers, and the result is checked.
    let is_checked = matches!(
        (node.kind, ty),
        (
            Kind::Op(Op::Iadd | Op::Isub | Op::Imul | Op::Idiv | Op::Unsigned(_)) | Kind::Call(..),
            Ctyp::Fint(_)
        )
    );
    let is_checked = is_checked || matches!((node.kind, ty), (Kind::Call(..), Ctyp::Fvector(..)));
    let is_safe = is_safe && (!is_checked || fact.has_type(ty));
    (fact.within(ty), is_safe)
}

/// Whether an extern is sure not to spend long on a result that is too large to keep.
fn is_cheap(name: &str, arguments: &[&Constant]) -> bool {
    let is_large =
        |argument: &&Constant| matches!(argument, &&Constant::Int(size) if size > MAX_WIDTH.into());
    let grows = matches!(
        name,
        "pow2"
            | "pow_int"
            | "shl_int"
            | "zeros"
            | "ones"
            | "replicate_bits"
            | "zero_extend"
            | "sign_extend"
    );
    !(grows && arguments.last().is_some_and(is_large))
}

/// Whether a constant is small, and of this kind of type. A `val` may claim any.
fn is_literal(constant: &Constant, ty: Ctyp) -> bool {
    match (constant, ty) {
        (Constant::Int(_), _) => ty.is_int(),
        (Constant::BigInt(number), _) => ty.is_int() && number.bits() <= MAX_WIDTH.into(),
        (Constant::Bits(width, _) | Constant::WideBits(width, _), _) => {
            ty.is_bits() && *width <= MAX_WIDTH
        }
        (Constant::String(text), Ctyp::String) => text.len() <= MAX_WIDTH as usize,
        pair => matches!(
            pair,
            (Constant::Unit, Ctyp::Unit)
                | (Constant::Bool(_), Ctyp::Bool)
                | (Constant::Member(_), Ctyp::Enum(_))
        ),
    }
}

fn operator(op: Op, operands: &[Fact]) -> (Fact, bool) {
    use Op::*;
    let width = |fact: &Fact| fact.width().map_or(Fact::Any, Fact::width_of);
    let is_nonzero = |fact: &Fact| match fact {
        Fact::Constant(Constant::Bits(_, bits)) => *bits != 0,
        _ => !fact.range().holds(Range::new(0, 0)),
    };
    match (op, operands) {
        (Iadd | Isub | Imul, [a, b]) => (Fact::int(a.range().apply(op, b.range())), true),
        (Idiv | Irem, [a, b]) => (Fact::int(a.range().apply(op, b.range())), is_nonzero(b)),
        (Ilt, [a, b]) | (Igt, [b, a]) => (is_less(a.range(), b.range()), true),
        (Eq, [a, b]) if a.range().meet(b.range()).is_none() => (Fact::bool(false), true),
        (Ite, [Fact::Constant(Constant::Bool(holds)), a, b]) => {
            (if *holds { a } else { b }.clone(), true)
        }
        (Ite, [_, a, b]) => (a.join(b), true),
        (Unsigned(_), [bits]) => {
            (Fact::int(bits.width().map_or(Range::NATURAL, Range::unsigned)), true)
        }
        (Signed(size), [bits]) => {
            let own = bits.width().filter(|&own| own <= size);
            (own.map_or(Fact::Any, |own| Fact::int(Range::signed(own))), own.is_some())
        }
        (Concat, [a, b]) => {
            let total = a.width().zip(b.width()).and_then(|(a, b)| a.checked_add(b));
            (total.map_or(Fact::Any, Fact::width_of), true)
        }
        (Slice(length), [bits, start]) => (Fact::Any, is_inside(bits.width(), start, Some(length))),
        (Bvaccess, [bits, start]) => (Fact::Any, is_inside(bits.width(), start, Some(1))),
        (Sslice(_), [bits, start, length]) => (
            length.size().map_or(Fact::Any, Fact::width_of),
            is_inside(bits.width(), start, length.size()),
        ),
        (SetSlice, [bits, start, part]) => {
            (width(bits), is_inside(bits.width(), start, part.width()))
        }
        (Bvudiv | Bvurem, [a, b]) => (width(a), is_nonzero(b)),
        (
            Bvnot | Bvreverse | Bvand | Bvor | Bvxor | Bvadd | Bvsub | Bvmul | Bvshl | Bvlshr
            | Bvashr,
            [a, ..],
        ) => (width(a), true),
        (Index(index), &[Fact::Length(length)]) => (Fact::Any, index < length),
        _ => (Fact::Any, !op.can_fail()),
    }
}

fn is_less(a: Range, b: Range) -> Fact {
    match () {
        () if a.high < b.low => Fact::bool(true),
        () if a.low >= b.high => Fact::bool(false),
        () => Fact::Any,
    }
}

/// Whether so many elements from `start` on are among `total`.
fn is_inside(total: Option<u32>, start: &Fact, length: Option<u32>) -> bool {
    let last = total.zip(length).and_then(|(total, length)| total.checked_sub(length));
    last.is_some_and(|last| Range::new(0, last.into()).holds(start.range()))
}

/// The pure externs that do not always become operators.
fn library_call(name: &str, operands: &[Fact]) -> (Fact, bool) {
    let same_width = |bits: &Fact| bits.width().map_or(Fact::Any, Fact::width_of);
    let up_to = |most: Option<u32>| Fact::int(Range::new(0, most.unwrap_or(Ctyp::MAX_SIZE).into()));
    match (name, operands) {
        ("length", &[Fact::Length(length)]) => (Fact::Constant(Constant::Int(length.into())), true),
        ("length", [bits]) if let Some(width) = bits.width() => {
            (Fact::Constant(Constant::Int(width.into())), true)
        }
        ("length" | "string_length", _) => (Fact::int(Range::unsigned(48)), true),
        ("count_leading_zeros" | "count_trailing_zeros", [bits]) => (up_to(bits.width()), true),
        ("sail_unsigned", _) => operator(Op::Unsigned(0), operands),
        ("shiftl" | "shiftr" | "arith_shiftr", [bits, amount]) => {
            (same_width(bits), amount.range().low >= 0)
        }
        ("add_bits_int" | "sub_bits_int" | "reverse_endianness", [bits, ..]) => {
            (same_width(bits), true)
        }
        ("vector_init", [length, ..]) if let Some(length @ 1..) = length.size() => {
            (Fact::Length(length), true)
        }
        ("vector_access", [Fact::Length(length), index]) => {
            (Fact::Any, is_inside(Some(*length), index, Some(1)))
        }
        ("vector_update", [vector @ Fact::Length(length), index, _]) => {
            (vector.clone(), is_inside(Some(*length), index, Some(1)))
        }
        (
            "vector_update"
            | "vector_update_inc"
            | "vector_update_subrange"
            | "vector_update_subrange_inc",
            [bits, ..],
        ) => (same_width(bits), false),
        ("get_slice_int", [length, ..]) | ("slice_inc", [_, _, length]) => {
            (length.size().map_or(Fact::Any, Fact::width_of), false)
        }
        ("pow2", [exponent]) if let Ok(most @ ..126) = u32::try_from(exponent.range().high) => {
            (Fact::int(Range::new(1, 1 << most)), exponent.range().low >= 0)
        }
        ("shl_int", [number, exponent]) => {
            let (factor, is_safe) = library_call("pow2", std::slice::from_ref(exponent));
            (Fact::int(number.range().apply(Op::Imul, factor.range())), is_safe)
        }
        ("shr_int", [number, _]) => (Fact::int(number.range().hull(Range::new(0, 0))), false),
        ("emod_int", [_, divisor]) => {
            operator(Op::Irem, &[Fact::int(Range::NATURAL), divisor.clone()])
        }
        ("ediv_int", [number, divisor]) if divisor.range().low > 0 => {
            (Fact::int(number.range().hull(Range::new(0, 0))), true)
        }
        ("max_int", [a, b]) => (
            Fact::int(Range::new(
                a.range().low.max(b.range().low),
                a.range().high.max(b.range().high),
            )),
            true,
        ),
        ("min_int", [a, b]) => (
            Fact::int(Range::new(
                a.range().low.min(b.range().low),
                a.range().high.min(b.range().high),
            )),
            true,
        ),
        ("sub_nat", [a, b]) => {
            (Fact::int(Range::new(0, a.range().apply(Op::Isub, b.range()).high.max(0))), true)
        }
        ("abs_int", [a]) => {
            (Fact::int(Range::new(0, a.range().high.max(a.range().negated().high))), true)
        }
        ("sail_assert", [holds, _]) => (Fact::Any, *holds == Fact::bool(true)),
        _ => (Fact::Any, false),
    }
}

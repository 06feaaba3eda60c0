//! What can stop a run, and so must be computed even if it is not used.

use jibe_ir::*;
use jibe_visit::Ir;

/// Whether storing `value` as a `ty` can fail.
pub(crate) fn store_can_fail(cx: &Context, value: CvalId, ty: Ctyp) -> bool {
    let widens = |from| match (from, ty) {
        (Ctyp::Fint(own), Ctyp::Fint(size)) => own <= size,
        (_, Ctyp::Lint) => from.is_int(),
        (_, Ctyp::Lbits) => true,
        _ => from == ty,
    };
    can_fail(cx, value) || !cx.type_of(value).is_ok_and(widens)
}

/// Whether computing `value` can fail.
pub(crate) fn can_fail(cx: &Context, value: CvalId) -> bool {
    cx.walk(value).ids::<Cval>().any(|cval| match cx[cval] {
        Cval::Call(op, operands) => op.can_fail() && !is_in_range(cx, op, &cx[operands]),
        aggregate @ (Cval::Tuple(..) | Cval::Struct(..)) => (0..)
            .map_while(|index| aggregate.operand(cx, index))
            .any(|part| may_be_checked(cx, part)),
        cval => matches!(cval, Cval::CtorUnwrap(..)),
    })
}

/// Whether a store of `value` as some other type can fail, as that of a part of an aggregate is.
fn may_be_checked(cx: &Context, value: CvalId) -> bool {
    let is_loose = |ty| {
        matches!(
            ty,
            Ctyp::Lint
                | Ctyp::Fint(_)
                | Ctyp::Lbits
                | Ctyp::Sbits(_)
                | Ctyp::String
                | Ctyp::Vector(_)
        )
    };
    let holds_loose = |&ty: &CtypId| cx.walk(ty).ids::<Ctyp>().any(|part| is_loose(cx[part]));
    match cx.type_of(value) {
        Ok(Ctyp::Tup(parts)) => cx[parts].iter().any(holds_loose),
        Ok(Ctyp::Fvector(_, element) | Ctyp::List(element)) => holds_loose(&element),
        other => other.map_or(true, is_loose),
    }
}

/// Whether the types and constants show that an operator which can fail does not.
fn is_in_range(cx: &Context, op: Op, operands: &[CvalId]) -> bool {
    let number = |operand: CvalId| match cx[operand] {
        Cval::Lit(Literal::Int(value) | Literal::Bits { value, .. }, _) => {
            u64::try_from(&cx[value].0).ok()
        }
        _ => None,
    };
    match (op, operands) {
        (Op::Index(_), &[vector]) => matches!(cx.type_of(vector), Ok(Ctyp::Fvector(..))),
        (Op::Slice(length), &[vector, start]) => {
            let width = cx.type_of(vector).ok().and_then(Ctyp::width);
            number(start)
                .zip(width)
                .is_some_and(|(start, width)| start.saturating_add(length.into()) <= width.into())
        }
        (Op::Bvudiv | Op::Bvurem, &[_, divisor]) => {
            number(divisor).is_some_and(|divisor| divisor != 0)
        }
        _ => false,
    }
}

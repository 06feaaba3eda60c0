//! Integers, Booleans and reals.

use num_bigint::BigInt;

use super::*;
use crate::ops::divisor;

externs! { outside;
    "%i64->%i" | "monomorphize"(a: any) => a.clone();
    "%i->%i64"(a: any) => crate::convert::Conversion::IntSize(64).apply(a)?;
    "%string->%i"(a: any) => crate::convert::Conversion::ParseInt.apply(a)?;
    "%string->%real"(a: any) => crate::convert::Conversion::ParseReal.apply(a)?;

    "eq_anything" | "eq_int" | "eq_bool" | "eq_bit" | "eq_bits" | "eq_string" | "eq_real" | "eq_unit"(a: any, b: any) => Value::Bool(a == b);
    "neq_anything" | "neq_bits" | "neq_int"(a: any, b: any) => Value::Bool(a != b);
    "not"(a: boolean) => Value::Bool(!a);
    "and_bool"(a: boolean, b: boolean) => Value::Bool(a && b);
    "or_bool"(a: boolean, b: boolean) => Value::Bool(a || b);

    "add_int"(a: any, b: any) => op::<N, _>(Op::Iadd, [a, b])?;
    "sub_int"(a: any, b: any) => op::<N, _>(Op::Isub, [a, b])?;
    "mult_int"(a: any, b: any) => op::<N, _>(Op::Imul, [a, b])?;
    "tdiv_int"(a: any, b: any) => op::<N, _>(Op::Idiv, [a, b])?;
    "tmod_int"(a: any, b: any) => op::<N, _>(Op::Irem, [a, b])?;
    "lt"(a: any, b: any) => op::<N, _>(Op::Ilt, [a, b])?;
    "lteq"(a: any, b: any) => op::<N, _>(Op::Ilteq, [a, b])?;
    "gt"(a: any, b: any) => op::<N, _>(Op::Igt, [a, b])?;
    "gteq"(a: any, b: any) => op::<N, _>(Op::Igteq, [a, b])?;
    "max_int"(a: integer, b: integer) => a.max(b).into_int();
    "min_int"(a: integer, b: integer) => a.min(b).into_int();
    "neg_int"(a: integer) => (N::zero() - a).into_int();
    "abs_int"(a: integer) => magnitude(a).into_int();
    "sub_nat"(a: integer, b: integer) => (a - b).max(N::zero()).into_int();
    "emod_int"(a: integer, b: integer) => floor_remainder(a, magnitude(b))?.into_int();
    "ediv_int"(a: integer, b: integer) => ((a.clone() - floor_remainder(a, magnitude(b.clone()))?) / b).into_int();
    "fmod_int"(a: integer, b: integer) => floor_remainder(a, b)?.into_int();
    "fdiv_int"(a: integer, b: integer) => ((a.clone() - floor_remainder(a, b.clone())?) / b).into_int();
    "pow2"(n: size) => N::from(1u64).shifted_left(n)?.into_int();
    "pow_int"(a: integer, n: size) => power(a, n)?.into_int();
    "shl_int" | "shl_mach_int"(a: integer, n: size) => a.shifted_left(n)?.into_int();
    "shr_int" | "shr_mach_int"(a: integer, n: size) => a.shifted_right(n).into_int();

    "add_real"(a: real, b: real) => (a + b).into();
    "sub_real"(a: real, b: real) => (a - b).into();
    "mult_real"(a: real, b: real) => (a * b).into();
    "div_real"(a: real, b: real) => (a * reciprocal(b)?).into();
    "neg_real"(a: real) => (-a).into();
    "abs_real"(a: real) => a.clone().max(-a).into();
    "lt_real"(a: real, b: real) => Value::Bool(a < b);
    "lteq_real"(a: real, b: real) => Value::Bool(a <= b);
    "gt_real"(a: real, b: real) => Value::Bool(a > b);
    "gteq_real"(a: real, b: real) => Value::Bool(a >= b);
    "to_real"(a: any) => Real::from(integer::<BigInt>(a)?).into();
    "round_down"(a: real) => Value::int(a.floor().to_integer());
    "round_up"(a: real) => Value::int(a.ceil().to_integer());
    "real_power"(a: real, n: integer) => {
        let base = if n < N::zero() { reciprocal(a)? } else { a.clone() };
        let exponent = magnitude(n).to_u32().ok_or(Trouble::Overflow)?;
        Real::new(power(base.numer().clone(), exponent)?, power(base.denom().clone(), exponent)?).into()
    };
    "sqrt_real"(a: real) => square_root(a)?.into();
}

fn magnitude<N: Whole>(a: N) -> N {
    a.clone().max(N::zero() - a)
}

/// The remainder that has the sign of the divisor.
fn floor_remainder<N: Whole>(a: N, b: N) -> Result<N, Failure> {
    let remainder = a % divisor(b.clone())?;
    Ok(if remainder != N::zero() && (remainder < N::zero()) != (b < N::zero()) {
        remainder + b
    } else {
        remainder
    })
}

fn power<N: Whole>(base: N, exponent: u32) -> Result<N, Trouble> {
    (0..u32::BITS).rev().try_fold(N::from(1u64), |result, bit| {
        let squared = result.clone().times(result)?;
        if exponent >> bit & 1 == 1 { squared.times(base.clone()) } else { Ok(squared) }
    })
}

fn reciprocal(a: &Real) -> Result<Real, Failure> {
    Ok(Real::new(a.denom().clone(), divisor(a.numer().clone())?))
}

/// Exact for a square, and otherwise right to 128 bits.
fn square_root(a: &Real) -> Result<Real, Failure> {
    if *a < Real::default() {
        return Err(Failure::Other("the square root of a negative number".to_owned()));
    }
    Ok(Real::new(((a.numer() * a.denom()) << 256u32).sqrt(), a.denom() << 128u32))
}

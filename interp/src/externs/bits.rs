//! Bit vectors, and the externs that they share with other vectors.

use super::*;
use crate::Parts;
use crate::ops::{set_slice, slice};

externs! { outside;
    "add_bits"(a: any, b: any) => op::<N, _>(Op::Bvadd, [a, b])?;
    "sub_bits"(a: any, b: any) => op::<N, _>(Op::Bvsub, [a, b])?;
    "and_bits"(a: any, b: any) => op::<N, _>(Op::Bvand, [a, b])?;
    "or_bits"(a: any, b: any) => op::<N, _>(Op::Bvor, [a, b])?;
    "xor_bits"(a: any, b: any) => op::<N, _>(Op::Bvxor, [a, b])?;
    "not_bits"(v: any) => op::<N, _>(Op::Bvnot, [v])?;
    "append" | "append_64"(a: any, b: any) => op::<N, _>(Op::Concat, [a, b])?;
    "zero_extend"(v: any, n: width) => op::<N, _>(Op::ZeroExtend(n), [v])?;
    "sign_extend"(v: any, n: width) => op::<N, _>(Op::SignExtend(n), [v])?;
    "replicate_bits"(v: any, n: size) => op::<N, _>(Op::Replicate(n), [v])?;
    "sail_unsigned"(v: bits) => v.unsigned.into_int();
    "sail_signed"(v: bits) => v.signed()?.into_int();
    "shift_bits_left"(v: any, n: any) => op::<N, _>(Op::Bvshl, [v, n])?;
    "shift_bits_right"(v: any, n: any) => op::<N, _>(Op::Bvlshr, [v, n])?;
    "shift_bits_right_arith"(v: any, n: any) => op::<N, _>(Op::Bvashr, [v, n])?;
    "shiftl"(v: any, n: integer) => op::<N, _>(Op::Bvshl, [v, &amount(n)?])?;
    "shiftr"(v: any, n: integer) => op::<N, _>(Op::Bvlshr, [v, &amount(n)?])?;
    "arith_shiftr"(v: any, n: integer) => op::<N, _>(Op::Bvashr, [v, &amount(n)?])?;
    "count_leading_zeros"(v: bits) => Value::Int((v.width - v.unsigned.bit_length()).into());
    "count_trailing_zeros"(v: bits) => Value::Int(v.unsigned.trailing_zeros().unwrap_or(v.width).into());

    "add_bits_int"(v: bits, n: integer) => Bits::wrap(v.width, v.unsigned + n)?;
    "sub_bits_int"(v: bits, n: integer) => Bits::wrap(v.width, v.unsigned - n)?;
    "mult_vec"(a: bits, b: bits) => Bits::wrap(a.width + b.width, a.unsigned.times(b.unsigned)?)?;
    "mults_vec"(a: bits, b: bits) => Bits::wrap(a.width + b.width, a.signed()?.times(b.signed()?)?)?;
    "zeros" | "undefined_bitvector"(n: width) => Bits::wrap(n, N::zero())?;
    "ones" | "sail_ones"(n: width) => Bits::wrap(n, !N::zero())?;
    "one_if"(condition: boolean) => Value::Bits(1, condition.into());
    "zero_if"(condition: boolean) => Value::Bits(1, (!condition).into());
    "reverse_endianness"(v: bits) => {
        let byte = |index: u32| v.unsigned.clone().shifted_right(index * 8) & 0xFFu64.into();
        Bits::wrap(v.width, (0..v.width / 8).try_fold(N::zero(), |done, index| Ok::<_, Trouble>(done.shifted_left(8)? | byte(index)))?)?
    };

    "sail_truncate"(v: bits, n: size) => slice(v, N::zero(), n)?;
    "sail_truncateLSB"(v: bits, n: size) => slice(v.clone(), from_top(v.width, 0, n), n)?;
    "slice"(v: bits, low: integer, length: size) => slice(v, low, length)?;
    "slice_inc"(v: bits, first: size, length: size) => slice(v.clone(), from_top(v.width, first, length), length)?;
    "vector_subrange"(v: bits, high: size, low: size) => slice(v, u64::from(low).into(), span(low, high)?)?;
    "vector_subrange_inc"(v: bits, first: size, last: size) => {
        slice(v.clone(), from_top(v.width, last, 1), span(first, last)?)?
    };
    "vector_update_subrange"(v: bits, high: size, low: integer, x: bits) => set_slice(v, low, x)?;
    "vector_update_subrange_inc"(v: bits, first: size, last: size, x: bits) => set_slice(v.clone(), from_top(v.width, last, 1), x)?;
    "set_slice"(width: any, length: any, v: bits, low: integer, x: bits) => set_slice(v, low, x)?;
    "get_slice_int"(length: width, n: integer, low: size) => Bits::wrap(length, n.shifted_right(low))?;
    "set_slice_int"(length: size, n: integer, low: size, x: bits) => {
        ((n & !N::ones(length)?.shifted_left(low)?) | x.unsigned.shifted_left(low)?).into_int()
    };

    "length"(v: any) => match v {
        Value::Parts(elements) => Value::Int(elements.len() as i64),
        _ => Value::Int(bits::<N>(v)?.width.into()),
    };
    "undefined_vector" | "vector_init"(n: length, x: any) => Value::Parts(Parts::repeat(x.clone(), n as usize));
    "vector_access"(v: any, index: size) => access::<N>(v, index, |_| u64::from(index).into())?;
    "vector_access_inc"(v: any, index: size) => access::<N>(v, index, |width| from_top(width, index, 1))?;
    "vector_update"(v: any, index: size, x: any) => update::<N>(v, index, |_| u64::from(index).into(), x)?;
    "vector_update_inc"(v: any, index: size, x: any) => update::<N>(v, index, |width| from_top(width, index, 1), x)?;
}

/// An integer as the amount of a shift, which may exceed any width.
fn amount<N: Whole>(n: N) -> Result<Value, Failure> {
    if n < N::zero() {
        Err(Failure::IndexOutOfRange)
    } else {
        Ok(Value::Bits(32, n.to_u32().unwrap_or(u32::MAX).into()))
    }
}

/// The lowest of so many bits, where index 0 is the most significant.
fn from_top<N: Whole>(width: u32, index: u32, length: u32) -> N {
    (i64::from(width) - i64::from(index) - i64::from(length)).into()
}

/// The number of bits between two inclusive bounds.
fn span(from: u32, to: u32) -> Result<u32, Failure> {
    to.checked_add(1).and_then(|end| end.checked_sub(from)).ok_or(Failure::IndexOutOfRange)
}

fn access<N: Whole>(vector: &Value, index: u32, bit: impl Fn(u32) -> N) -> Result<Value, Trouble> {
    let Value::Parts(elements) = vector else {
        return bits::<N>(vector).and_then(|v| slice(v.clone(), bit(v.width), 1));
    };
    Ok(elements.get(index as usize).ok_or(Failure::IndexOutOfRange)?.clone())
}

fn update<N: Whole>(
    vector: &Value,
    index: u32,
    bit: impl Fn(u32) -> N,
    new: &Value,
) -> Result<Value, Trouble> {
    let Value::Parts(elements) = vector else {
        return bits::<N>(vector).and_then(|v| set_slice(v.clone(), bit(v.width), bits(new)?));
    };
    let mut elements = elements.clone();
    *elements.get_mut(index as usize).ok_or(Failure::IndexOutOfRange)? = new.clone();
    Ok(Value::Parts(elements))
}

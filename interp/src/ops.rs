//! What each operator means. The interpreter and the constant folder both come here.

use jibe_ir::Op;
use jibe_kernel::Failure;
use num_bigint::BigInt;

use crate::Value;
use crate::whole::{Bits, Trouble, Whole, first_that_fits, ill_typed, integer};

/// Applies an operator.
#[inline]
pub fn apply(op: Op, operands: &[&Value]) -> Result<Value, Failure> {
    first_that_fits(evaluate::<i128>(op, operands), || evaluate::<BigInt>(op, operands))
        .map_err(|failure| *failure)
}

#[inline(always)]
pub(crate) fn evaluate<N: Whole>(op: Op, operands: &[&Value]) -> Result<Value, Trouble> {
    let is_true = |value: &&Value| matches!(value, Value::Bool(true));
    Ok(match (op, operands) {
        (Op::Not, [a]) => Value::Bool(!is_true(a)),
        (Op::Or, _) => Value::Bool(operands.iter().any(is_true)),
        (Op::And, _) => Value::Bool(operands.iter().all(is_true)),
        (Op::Eq | Op::StringEq, [a, b]) => Value::Bool(a == b),
        (Op::Neq, [a, b]) => Value::Bool(a != b),
        (Op::Ite, [condition, a, b]) => Value::clone(if is_true(condition) { a } else { b }),
        (Op::Index(index), [Value::Parts(elements)]) => {
            elements.get(index as usize).ok_or(Failure::IndexOutOfRange)?.clone()
        }
        (Op::ListIsEmpty, [Value::List(list)]) => Value::Bool(list.split().is_none()),
        (Op::ListHd | Op::ListTl, [Value::List(list)]) => {
            let (head, tail) =
                list.split().ok_or_else(|| Failure::Other("the list is empty".to_owned()))?;
            if op == Op::ListHd { head.clone() } else { Value::List(tail.clone()) }
        }
        (Op::ToBits(width), [n]) => Bits::wrap(width, integer::<N>(n)?)?,
        (_, [a @ (Value::Int(_) | Value::BigInt(_)), b]) => {
            on_integers::<N>(op, integer(a)?, integer(b)?)?
        }
        (_, [a, rest @ ..]) => on_bits::<N>(op, Bits::of(a)?, rest)?,
        (_, []) => return Err(ill_typed()),
    })
}

#[inline(always)]
fn on_integers<N: Whole>(op: Op, a: N, b: N) -> Result<Value, Trouble> {
    Ok(match op {
        Op::Ilt => Value::Bool(a < b),
        Op::Ilteq => Value::Bool(a <= b),
        Op::Igt => Value::Bool(a > b),
        Op::Igteq => Value::Bool(a >= b),
        Op::Iadd => (a + b).into_int(),
        Op::Isub => (a - b).into_int(),
        Op::Imul => a.times(b)?.into_int(),
        Op::Idiv => (a / divisor(b)?).into_int(),
        Op::Irem => (a % divisor(b)?).into_int(),
        _ => return Err(ill_typed()),
    })
}

#[inline(always)]
fn on_bits<N: Whole>(op: Op, vector: Bits<N>, rest: &[&Value]) -> Result<Value, Trouble> {
    let Bits { width, unsigned: a } = vector.clone();
    let count = |count: u32| Ok(Value::Bits(32, count.into()));
    match (op, rest) {
        (Op::Unsigned(_), []) => Ok(a.into_int()),
        (Op::Signed(_), []) => Ok(vector.signed()?.into_int()),
        (Op::Bvnot, []) => Bits::wrap(width, !a),
        (Op::ZeroExtend(wider), []) => Bits::wrap(wider, a),
        (Op::SignExtend(wider), []) => Bits::wrap(wider, vector.signed()?),
        (Op::CountOnes, []) => count(a.count_ones()),
        (Op::LeadingZeros, []) => count(width - a.bit_length()),
        (Op::TrailingZeros, []) => count(a.trailing_zeros().unwrap_or(width)),
        (Op::Bvreverse, []) => {
            let bit = |index| a.clone().shifted_right(index) & 1u64.into();
            let push =
                |reversed: N, index| Ok::<_, Trouble>(reversed.shifted_left(1)? | bit(index));
            Bits::wrap(width, (0..width).try_fold(N::zero(), push)?)
        }
        (Op::Replicate(copies), []) => {
            let total = width.checked_mul(copies).ok_or(Trouble::Overflow)?;
            // Dividing all ones by one copy's worth of ones leaves a one at the foot of each copy.
            let feet = if width == 0 { N::zero() } else { N::ones(total)? / N::ones(width)? };
            Bits::wrap(total, a.times(feet)?)
        }
        (Op::Bvaccess, [start]) => slice(vector, integer(start)?, 1),
        (Op::Slice(length), [start]) => slice(vector, integer(start)?, length),
        (Op::Sslice(_), [start, length]) => {
            let length = integer::<N>(length)?.to_u32().ok_or(Failure::IndexOutOfRange)?;
            slice(vector, integer(start)?, length)
        }
        (Op::SetSlice, [start, part]) => set_slice(vector, integer(start)?, Bits::of(part)?),
        (_, [other]) => on_two_vectors(op, vector, Bits::of(other)?),
        _ => Err(ill_typed()),
    }
}

#[inline(always)]
fn on_two_vectors<N: Whole>(op: Op, vector: Bits<N>, other: Bits<N>) -> Result<Value, Trouble> {
    let (Bits { width, unsigned: a }, b) = (vector.clone(), other.unsigned);
    let amount = || b.to_u32().map_or(width, |amount| amount.min(width));
    let result = match op {
        Op::Bvult => return Ok(Value::Bool(a < b)),
        Op::Bvule => return Ok(Value::Bool(a <= b)),
        Op::Concat => {
            let total = width.checked_add(other.width).ok_or(Trouble::Overflow)?;
            return Bits::wrap(total, a.shifted_left(other.width)? | b);
        }
        Op::Bvor => a | b,
        Op::Bvand => a & b,
        Op::Bvxor => a ^ b,
        Op::Bvadd => a + b,
        Op::Bvsub => a - b,
        Op::Bvmul => a.times(b)?,
        Op::Bvudiv => a / divisor(b)?,
        Op::Bvurem => a % divisor(b)?,
        Op::Bvshl => (a & N::ones(width - amount())?).shifted_left(amount())?,
        Op::Bvlshr => a.shifted_right(amount()),
        Op::Bvashr => vector.signed()?.shifted_right(amount()),
        _ => return Err(ill_typed()),
    };
    Bits::wrap(width, result)
}

pub(crate) fn set_slice<N: Whole>(
    vector: Bits<N>,
    start: N,
    part: Bits<N>,
) -> Result<Value, Trouble> {
    let start = start_within(vector.width, &start, part.width)?;
    let kept = vector.unsigned & !N::ones(part.width)?.shifted_left(start)?;
    Bits::wrap(vector.width, kept | part.unsigned.shifted_left(start)?)
}

#[inline]
pub(crate) fn slice<N: Whole>(vector: Bits<N>, start: N, length: u32) -> Result<Value, Trouble> {
    Bits::wrap(length, vector.unsigned.shifted_right(start_within(vector.width, &start, length)?))
}

fn start_within<N: Whole>(width: u32, start: &N, length: u32) -> Result<u32, Failure> {
    let fits = |start: &u32| start.checked_add(length).is_some_and(|end| end <= width);
    start.to_u32().filter(fits).ok_or(Failure::IndexOutOfRange)
}

pub(crate) fn divisor<N: Whole>(value: N) -> Result<N, Failure> {
    if value == N::zero() { Err(Failure::DivisionByZero) } else { Ok(value) }
}

//! IEEE 754 arithmetic with the results and the flags of Berkeley SoftFloat for RISC-V.
//!
//! `rustc_apfloat` rounds as the standard does, but flags no overflow when it rounds to the largest
//! number, and no underflow when it rounds up to the least normal one. So every operation works in
//! quadruple precision, whose range holds any result, and rounds *to odd*: towards zero, with the
//! last bit set if any was lost. One more rounding then gives the right result, and its flags.

mod format;
mod operation;
#[cfg(test)]
mod tests;

use rustc_apfloat::{Round, Status};

pub(crate) use self::operation::Operation;

/// The rounding mode that RISC-V gives this number.
fn rounding_mode(code: u64) -> Option<Round> {
    Some(match code {
        0 => Round::NearestTiesToEven,
        1 => Round::TowardZero,
        2 => Round::TowardNegative,
        3 => Round::TowardPositive,
        4 => Round::NearestTiesToAway,
        _ => return None,
    })
}

/// What an operation gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Answer {
    /// A number in its low bits, or a truth value in bit 0.
    pub(crate) bits: u64,
    /// As in `fflags`.
    pub(crate) flags: u64,
}

impl Answer {
    fn new(bits: u64, status: Status) -> Self {
        let order = [
            Status::INVALID_OP,
            Status::DIV_BY_ZERO,
            Status::OVERFLOW,
            Status::UNDERFLOW,
            Status::INEXACT,
        ];
        let flags = order.iter().fold(0, |all, &flag| all << 1 | u64::from(status.contains(flag)));
        Self { bits, flags }
    }
}

//! The formats of numbers, and the way to and from quadruple precision.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// What an operand or a result is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Format {
    BFloat,
    Half,
    Single,
    Double,
    Integer { width: u32, is_signed: bool },
}

impl Format {
    /// The format that a name starts with, and the rest of the name.
    pub(super) fn split(name: &str) -> Option<(Self, &str)> {
        let integer = |width, is_signed| Self::Integer { width, is_signed };
        let known = [
            ("bf16", Self::BFloat),
            ("f16", Self::Half),
            ("f32", Self::Single),
            ("f64", Self::Double),
            ("i32", integer(32, true)),
            ("i64", integer(64, true)),
            ("ui32", integer(32, false)),
            ("ui64", integer(64, false)),
        ];
        known.into_iter().find_map(|(prefix, format)| Some((format, name.strip_prefix(prefix)?)))
    }

    /// It is exact. A signalling NaN becomes quiet, and is an invalid operation.
    pub(super) fn widen(self, bits: u64) -> StatusAnd<Quad> {
        match self {
            Self::BFloat => widen::<BFloat>(bits),
            Self::Half => widen::<Half>(bits),
            Self::Single => widen::<Single>(bits),
            Self::Double => widen::<Double>(bits),
            Self::Integer { width, is_signed } => {
                let top = bits << (64 - width);
                let top = if is_signed { i128::from(top.cast_signed()) } else { top.into() };
                Quad::from_i128(top >> (64 - width))
            }
        }
    }

    /// Rounds a number that is exact, or was rounded to odd.
    pub(super) fn narrow(self, wide: Quad, round: Round) -> StatusAnd<u64> {
        match self {
            Self::BFloat => narrow::<BFloat>(wide, round),
            Self::Half => narrow::<Half>(wide, round),
            Self::Single => narrow::<Single>(wide, round),
            Self::Double => narrow::<Double>(wide, round),
            Self::Integer { width, is_signed } => {
                let least = if is_signed { -1 << (width - 1) } else { 0 };
                let integer = saturate(wide, round, least, least + (1 << width) - 1);
                integer.map(|integer| integer as u64 & u64::MAX >> (64 - width))
            }
        }
    }
}

fn widen<F: FloatConvert<Quad>>(bits: u64) -> StatusAnd<Quad> {
    match F::from_bits(bits.into()) {
        number if number.is_signaling() => Status::INVALID_OP.and(Quad::NAN),
        number => Status::OK.and(number.convert(&mut false).value),
    }
}

fn narrow<F: Float>(wide: Quad, round: Round) -> StatusAnd<u64>
where
    Quad: FloatConvert<F>,
{
    if wide.is_nan() {
        return Status::OK.and(F::NAN.to_bits() as u64);
    }
    let rounded = |wide: Quad| -> StatusAnd<F> { wide.convert_r(round, &mut false) };
    let StatusAnd { mut status, value } = rounded(wide);
    if status.contains(Status::INEXACT) {
        if wide.ilogb() > F::MAX_EXP {
            status |= Status::OVERFLOW;
        }
        // Doubled, a number just under the normal ones rounds as if exponents had no bound.
        if wide.ilogb() < F::MIN_EXP && rounded(wide.scalbn(1)).value.ilogb() <= F::MIN_EXP {
            status |= Status::UNDERFLOW;
        }
    }
    status.and(value.to_bits() as u64)
}

/// A NaN gives the greatest integer.
fn saturate(wide: Quad, round: Round, least: i128, greatest: i128) -> StatusAnd<i128> {
    if wide.is_nan() {
        return Status::INVALID_OP.and(greatest);
    }
    let whole = wide.round_to_integral(round);
    match whole.value.to_i128(128).value {
        integer if (least..=greatest).contains(&integer) => whole.status.and(integer),
        integer => Status::INVALID_OP.and(integer.clamp(least, greatest)),
    }
}

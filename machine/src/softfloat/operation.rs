//! The operations, by the names that SoftFloat gives them.

use std::cmp::Ordering;

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status, StatusAnd, unpack};

use super::format::Format;
use super::{Answer, rounding_mode};

/// One function of SoftFloat.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Operation {
    kind: Kind,
    from: Format,
    to: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Kind {
    Add,
    Subtract,
    Multiply,
    Divide,
    MultiplyAdd,
    SquareRoot,
    RoundToIntegral,
    Convert,
    /// True for these orderings. Unless it is quiet, any NaN is an invalid operation.
    Compare {
        holds_if: &'static [Ordering],
        is_quiet: bool,
    },
}

impl Operation {
    /// By a name such as `f32add`, `f64Lt_quiet` or `ui32ToF16`, in any case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        use Ordering::{Equal, Less};
        let name = name.to_ascii_lowercase();
        let (from, rest) = Format::split(&name)?;
        if let Some((to, "")) = rest.strip_prefix("to").and_then(Format::split) {
            return Some(Self { kind: Kind::Convert, from, to });
        }
        let kind = match rest {
            "add" => Kind::Add,
            "sub" => Kind::Subtract,
            "mul" => Kind::Multiply,
            "div" => Kind::Divide,
            "muladd" => Kind::MultiplyAdd,
            "sqrt" => Kind::SquareRoot,
            "roundtoint" => Kind::RoundToIntegral,
            "eq" => Kind::Compare { holds_if: &[Equal], is_quiet: true },
            "lt" | "lt_quiet" => Kind::Compare { holds_if: &[Less], is_quiet: rest != "lt" },
            "le" | "le_quiet" => Kind::Compare { holds_if: &[Less, Equal], is_quiet: rest != "le" },
            _ => return None,
        };
        Some(Self { kind, from, to: from })
    }

    /// The arguments are a rounding mode, unless it compares, and then the operands. There is no
    /// answer if they are too few or too many, or if the mode is none of RISC-V's.
    pub(crate) fn apply(self, arguments: &[u64]) -> Option<Answer> {
        let mut status = Status::OK;
        let mut widen = |&bits: &u64| unpack!(status|=, self.from.widen(bits));
        if let Kind::Compare { holds_if, is_quiet } = self.kind {
            let [a, b] = arguments else { return None };
            let order = widen(a).partial_cmp(&widen(b));
            if order.is_none() && !is_quiet {
                status |= Status::INVALID_OP;
            }
            return Some(Answer::new(
                order.is_some_and(|it| holds_if.contains(&it)).into(),
                status,
            ));
        }
        let (&mode, operands) = arguments.split_first()?;
        let round = rounding_mode(mode)?;
        // A product has at most 106 bits, so it is exact.
        let wide = match (self.kind, operands) {
            (Kind::Add, [a, b]) => sum(widen(a), widen(b), round),
            (Kind::Subtract, [a, b]) => sum(widen(a), -widen(b), round),
            (Kind::Multiply, [a, b]) => widen(a) * widen(b),
            (Kind::Divide, [a, b]) => to_odd(widen(a).div_r(widen(b), Round::TowardZero)),
            (Kind::MultiplyAdd, [a, b, c]) => {
                let product = widen(a) * widen(b);
                let total = sum(product.value, widen(c), round);
                (product.status | total.status).and(total.value)
            }
            (Kind::SquareRoot, [a]) => square_root(widen(a)),
            (Kind::RoundToIntegral, [a, flags_inexact]) => {
                let whole = widen(a).round_to_integral(round);
                if *flags_inexact == 0 { Status::OK.and(whole.value) } else { whole }
            }
            (Kind::Convert, [a]) => Status::OK.and(widen(a)),
            _ => return None,
        };
        let bits = unpack!(status|=, self.to.narrow(wide.value, round));
        Some(Answer::new(bits, status | wide.status))
    }
}

fn to_odd(truncated: StatusAnd<Quad>) -> StatusAnd<Quad> {
    let was_inexact = truncated.status.contains(Status::INEXACT);
    truncated.map(|value| Quad::from_bits(value.to_bits() | u128::from(was_inexact)))
}

fn sum(a: Quad, b: Quad, round: Round) -> StatusAnd<Quad> {
    match a.add_r(b, Round::TowardZero) {
        // The mode decides the sign of a zero.
        truncated if truncated.value.is_zero() => a.add_r(b, round),
        truncated => to_odd(truncated),
    }
}

/// Rounded to odd at 63 bits or more, by the root of an integer of 125 or 126 bits.
fn square_root(number: Quad) -> StatusAnd<Quad> {
    if number < Quad::ZERO {
        return Status::INVALID_OP.and(Quad::NAN);
    }
    if !number.is_finite_non_zero() {
        return Status::OK.and(number);
    }
    let half_scale = (125 - number.ilogb()).div_euclid(2);
    let square = number.scalbn(2 * half_scale).to_u128(128).value;
    let root = square.isqrt();
    let odd = root | u128::from(root * root != square);
    Quad::from_u128(odd).map(|root| root.scalbn(-half_scale))
}

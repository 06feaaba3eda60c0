//! Intervals of integers.

use jibe_ir::Op;

/// The integers from `low` to `high`, both included. The ends of `i128` stand for no bound.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(Rust, packed(8))]
pub struct Range {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Range {
    /// Every integer.
    pub const ALL: Self = Self::new(i128::MIN, i128::MAX);
    /// Those that are not negative.
    pub const NATURAL: Self = Self::new(0, i128::MAX);

    /// A bound that has run into the far end of `i128` is weakened, so as not to look absent.
    pub const fn new(low: i128, high: i128) -> Self {
        Self {
            low: if low == i128::MAX { low - 1 } else { low },
            high: if high == i128::MIN { high + 1 } else { high },
        }
    }

    /// What so many bits hold, as a signed number.
    pub fn signed(width: u32) -> Self {
        match width {
            0 => Self::new(0, 0),
            1..128 => Self::new(-1 << (width - 1), (1 << (width - 1)) - 1),
            _ => Self::ALL,
        }
    }

    /// What so many bits hold, as an unsigned number.
    pub fn unsigned(width: u32) -> Self {
        if width < 127 { Self::new(0, (1 << width) - 1) } else { Self::NATURAL }
    }

    /// Whether every member fits an integer of this size.
    pub fn fits(self, size: u32) -> bool {
        !is_open(self.low) && !is_open(self.high) && Self::signed(size).holds(self)
    }

    /// Whether all of `other` is in it.
    pub fn holds(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The least range that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What both hold, if anything.
    pub fn meet(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Self::new(low, high))
    }

    /// Gives up each bound that `later` has moved.
    pub fn widen(self, later: Self) -> Self {
        let low = if later.low < self.low { i128::MIN } else { self.low };
        Self::new(low, if later.high > self.high { i128::MAX } else { self.high })
    }

    pub(super) fn negated(self) -> Self {
        let negate = |bound: i128| if is_open(bound) { !bound } else { -bound };
        Self::new(negate(self.high), negate(self.low))
    }

    /// The results of an arithmetic operator, in unbounded integers.
    pub fn apply(self, op: Op, other: Self) -> Self {
        let magnitude = |range: Self| range.high.max(range.negated().high);
        let signs = |bound: i128| Self::new(0, bound).hull(Self::new(0, bound).negated());
        match op {
            Op::Iadd => {
                let add = |a: i128, b: i128| {
                    [a, b].into_iter().find(|&it| is_open(it)).unwrap_or(a.saturating_add(b))
                };
                Self::new(add(self.low, other.low), add(self.high, other.high))
            }
            Op::Isub => self.apply(Op::Iadd, other.negated()),
            Op::Imul => self.corners(other, |a, b| match a.saturating_mul(b) {
                0 => 0,
                product if is_open(a) || is_open(b) => {
                    [i128::MIN, i128::MAX][usize::from(product > 0)]
                }
                product => product,
            }),
            Op::Idiv if other.low > 0 => self.corners(other, |a, b| {
                if is_open(b) {
                    0
                } else if is_open(a) {
                    a
                } else {
                    a / b
                }
            }),
            Op::Idiv => signs(magnitude(self)),
            Op::Irem => {
                let bound = magnitude(other);
                let below_divisor = signs(if is_open(bound) { bound } else { (bound - 1).max(0) });
                self.hull(Self::new(0, 0)).meet(below_divisor).unwrap_or(Self::ALL)
            }
            _ => Self::ALL,
        }
    }

    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b] = [self.low, self.high].map(|a| [other.low, other.high].map(|b| apply(a, b)));
        Self::new(a[0].min(a[1]).min(b[0]).min(b[1]), a[0].max(a[1]).max(b[0]).max(b[1]))
    }
}

fn is_open(bound: i128) -> bool {
    bound == i128::MIN || bound == i128::MAX
}

#[test]
fn a_result_is_in_the_range_of_its_operands_ranges() {
    use jibe_interp::{Value, apply};
    let edges = [0, 1, 2, 7, 1 << 63, 1 << 100, i128::MAX - 1, i128::MAX]
        .into_iter()
        .flat_map(|edge| [edge, !edge, -edge]);
    let (edges, mut rng) = (Vec::from_iter(edges), fastrand::Rng::with_seed(1));
    // A range, and a member that is far beyond `i128` if the range is open there.
    let mut draw = || {
        let mut three = [(); 3].map(|()| edges[rng.usize(..edges.len())]);
        three.sort_unstable();
        let factor = Value::Int(if is_open(three[1]) { rng.i64(1..9) } else { 1 });
        (
            Range::new(three[0], three[2]),
            apply(Op::Imul, &[&Value::int(three[1].into()), &factor]).unwrap(),
        )
    };
    for op in [Op::Iadd, Op::Isub, Op::Imul, Op::Idiv, Op::Irem].into_iter().cycle().take(50_000) {
        let ((left, a), (right, b)) = (draw(), draw());
        let (Ok(result), range) = (apply(op, &[&a, &b]), left.apply(op, right)) else { continue };
        let holds = |op, bound: i128| {
            is_open(bound)
                || apply(op, &[&result, &Value::int(bound.into())]) == Ok(Value::Bool(true))
        };
        assert!(
            holds(Op::Igteq, range.low) && holds(Op::Ilteq, range.high),
            "{op:?} of {a:?} in {left:?} and {b:?} in {right:?}"
        );
    }
}

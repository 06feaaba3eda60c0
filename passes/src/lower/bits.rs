//! Bit vectors of any width, in limbs.

use jibe_ir::Op;
use num_bigint::BigUint;
use smallvec::SmallVec;

use super::words::{Emitter, Flag, Word, low_mask};

/// The lowest limb comes first, and the last has zeros above the width.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Bits {
    pub(super) width: u32,
    pub(super) limbs: SmallVec<[Word; 2]>,
}

pub(super) fn limb_count(width: u32) -> usize {
    width.div_ceil(32) as usize
}

impl Bits {
    /// The low bits of a number.
    pub(super) fn known(width: u32, number: &BigUint) -> Self {
        let digits = number.iter_u32_digits().chain(std::iter::repeat(0));
        let limbs = digits.zip((0..width).step_by(32));
        let limbs = limbs.map(|(digit, start)| Word::Known(digit & low_mask(width - start)));
        Self { width, limbs: limbs.collect() }
    }

    pub(super) fn zeros(width: u32) -> Self {
        Self::known(width, &BigUint::ZERO)
    }

    pub(super) fn of_word(word: Word) -> Self {
        Self { width: 32, limbs: SmallVec::from_elem(word, 1) }
    }

    pub(super) fn number(&self) -> Option<BigUint> {
        self.limbs.iter().map(|limb| limb.known()).collect::<Option<_>>().map(BigUint::new)
    }

    /// Zero beyond either end.
    pub(super) fn limb(&self, index: impl TryInto<usize>) -> Word {
        let limb = index.try_into().ok().and_then(|index| self.limbs.get(index));
        limb.copied().unwrap_or(Word::ZERO)
    }

    /// How many bits are left without the upper ones that are known to be zero.
    pub(super) fn used_width(&self) -> u32 {
        let top = self.limbs.iter().rposition(|limb| limb.ones() != 0);
        top.map_or(0, |top| 32 * (top as u32 + 1) - self.limbs[top].ones().leading_zeros())
    }
}

/// Moving bits.
impl Emitter {
    /// A vector of limbs that are cut to its width.
    pub(super) fn bits(&self, width: u32, mut limb: impl FnMut(usize) -> Word) -> Bits {
        let masks = (0..width).step_by(32).map(|start| Word::Known(low_mask(width - start)));
        let limbs = masks.enumerate().map(|(index, mask)| self.and(limb(index), mask));
        Bits { width, limbs: limbs.collect() }
    }

    /// So many bits from `start` upward, with zeros beyond either end.
    pub(super) fn slice(&self, a: &Bits, start: i64, width: u32) -> Bits {
        let (first, shift) = (start.div_euclid(32), start.rem_euclid(32) as u32);
        self.bits(width, |index| {
            let (wanted, from) = (width - 32 * index as u32, first + index as i64);
            let above = if wanted > 32 - shift { a.limb(from + 1) } else { Word::ZERO };
            let low = self.shr(a.limb(from), Word::Known(shift));
            self.or(low, self.shl(above, Word::Known(32 - shift)))
        })
    }

    /// Cut, or extended with zeros.
    pub(super) fn resize(&self, a: &Bits, width: u32) -> Bits {
        if width == a.width { a.clone() } else { self.slice(a, 0, width) }
    }

    /// Cut, or extended with copies of the top bit.
    pub(super) fn resize_signed(&self, a: &Bits, width: u32) -> Bits {
        if width <= a.width {
            return self.resize(a, width);
        }
        self.concat(&self.fill(self.sign(a), width - a.width), a)
    }

    pub(super) fn concat(&self, high: &Bits, low: &Bits) -> Bits {
        let width = high.width + low.width;
        let raised = self.slice(high, -i64::from(low.width), width);
        self.bits(width, |index| self.or(raised.limb(index), low.limb(index)))
    }

    /// Whether the top bit is set.
    pub(super) fn sign(&self, a: &Bits) -> Flag {
        self.is_set(self.slice(a, i64::from(a.width) - 1, 1).limb(0))
    }

    /// All ones or all zeros.
    pub(super) fn fill(&self, flag: Flag, width: u32) -> Bits {
        let word = self.select(flag, Word::Known(low_mask(width)), Word::ZERO);
        self.bits(width, |_| word)
    }

    pub(super) fn choose(&self, condition: Flag, then: &Bits, otherwise: &Bits) -> Bits {
        self.bitwise(then, otherwise, |e, a, b| e.select(condition, a, b))
    }

    pub(super) fn bitwise(
        &self,
        a: &Bits,
        b: &Bits,
        op: impl Fn(&Self, Word, Word) -> Word,
    ) -> Bits {
        let limbs = (0..a.limbs.len()).map(|index| op(self, a.limb(index), b.limb(index)));
        Bits { width: a.width, limbs: limbs.collect() }
    }

    pub(super) fn invert(&self, a: &Bits) -> Bits {
        self.bitwise(a, &self.fill(Flag::Known(true), a.width), Self::xor)
    }

    pub(super) fn reverse_bits(&self, a: &Bits) -> Bits {
        let limbs: SmallVec<_> = a.limbs.iter().rev().map(|&limb| self.reverse(limb)).collect();
        let whole = Bits { width: 32 * limbs.len() as u32, limbs };
        self.slice(&whole, (whole.width - a.width).into(), a.width)
    }

    /// `Bvshl`, `Bvlshr` or `Bvashr`, by any amount.
    pub(super) fn shift(&self, op: Op, a: &Bits, amount: &Bits) -> Bits {
        if op == Op::Bvashr {
            let signs = self.fill(self.sign(a), a.width);
            let shifted = self.shift(Op::Bvlshr, &self.bitwise(a, &signs, Self::xor), amount);
            return self.bitwise(&shifted, &signs, Self::xor);
        }
        let is_huge = self.any(amount.limbs.iter().skip(1).map(|&limb| self.is_set(limb)));
        let amount = self.select(is_huge, Word::Known(u32::MAX), amount.limb(0));
        let (direction, [near, far]): (i64, [fn(&Self, Word, Word) -> Word; 2]) = match op {
            Op::Bvshl => (-1, [Self::shl, Self::shr]),
            _ => (1, [Self::shr, Self::shl]),
        };
        if let Word::Known(amount) = amount {
            return self.slice(a, direction * i64::from(amount), a.width);
        }
        if let [only] = a.limbs[..] {
            return self.bits(a.width, |_| near(self, only, amount));
        }

        // By whole limbs for each upper bit of the amount, and then within them.
        let is_inside = self.lt(amount, Word::Known(a.width));
        let mut moved = self.choose(is_inside, a, &Bits::zeros(a.width));
        for step in (5..32).map(|bit| 1 << bit).take_while(|&step| step < a.width) {
            let further = self.slice(&moved, direction * i64::from(step), a.width);
            moved = self.choose(self.is_set(self.and(amount, Word::Known(step))), &further, &moved);
        }
        let within = self.and(amount, Word::Known(31));
        let rest = self.sub(Word::Known(32), within);
        self.bits(a.width, |index| {
            let carried = far(self, moved.limb(index as i64 + direction), rest);
            self.or(near(self, moved.limb(index), within), carried)
        })
    }

    /// `a` with `part` written from bit `start` upward.
    pub(super) fn set_slice(&self, a: &Bits, start: &Bits, part: &Bits) -> Bits {
        let [hole, part] = [&self.fill(Flag::Known(true), part.width), part]
            .map(|bits| self.shift(Op::Bvshl, &self.resize(bits, a.width), start));
        self.bitwise(&self.bitwise(a, &self.invert(&hole), Self::and), &part, Self::or)
    }
}

/// Arithmetic, which wraps at the width of the first operand.
impl Emitter {
    pub(super) fn equal(&self, a: &[Word], b: &[Word]) -> Flag {
        self.all(a.iter().zip(b).map(|(&a, &b)| self.eq(a, b)))
    }

    pub(super) fn is_zero(&self, a: &Bits) -> Flag {
        self.all(a.limbs.iter().map(|&limb| self.eq(limb, Word::ZERO)))
    }

    /// Unsigned, and of any two widths.
    pub(super) fn less(&self, a: &Bits, b: &Bits) -> Flag {
        (0..a.limbs.len().max(b.limbs.len())).fold(Flag::Known(false), |below, index| {
            let (a, b) = (a.limb(index), b.limb(index));
            self.any([self.lt(a, b), self.all([self.eq(a, b), below])])
        })
    }

    /// A sum, and 1 if it wrapped.
    fn carrying_add(&self, a: Word, b: Word) -> (Word, Word) {
        let (sum, may_wrap) = (self.add(a, b), a.ones().checked_add(b.ones()).is_none());
        (sum, if may_wrap { self.to_word(self.lt(sum, a)) } else { Word::ZERO })
    }

    pub(super) fn sum(&self, a: &Bits, b: &Bits) -> Bits {
        let mut carry = Word::ZERO;
        self.bits(a.width, |index| {
            let (partial, first) = self.carrying_add(a.limb(index), b.limb(index));
            let (sum, second) = self.carrying_add(partial, carry);
            carry = self.or(first, second);
            sum
        })
    }

    pub(super) fn difference(&self, a: &Bits, b: &Bits) -> Bits {
        let mut borrow = Word::ZERO;
        self.bits(a.width, |index| {
            let (a, b) = (a.limb(index), b.limb(index));
            let partial = self.sub(a, b);
            let difference = self.sub(partial, borrow);
            borrow = self.to_word(self.any([self.lt(a, b), self.lt(partial, borrow)]));
            difference
        })
    }

    pub(super) fn product(&self, a: &Bits, b: &Bits) -> Bits {
        let count = a.limbs.len();
        let mut limbs = vec![Word::ZERO; count];
        for (row, &factor) in a.limbs.iter().enumerate() {
            let mut carry = Word::ZERO;
            for (limb, column) in limbs[row..].iter_mut().zip(0..) {
                let (partial, first) = self.carrying_add(*limb, self.mul(factor, b.limb(column)));
                let (sum, second) = self.carrying_add(partial, carry);
                carry = self.add(self.mul_high(factor, b.limb(column)), self.add(first, second));
                *limb = sum;
            }
        }
        self.bits(a.width, |index| limbs[index])
    }

    /// The unsigned quotient and remainder, by what is not zero. The second has the width of `b`.
    pub(super) fn division(&self, a: &Bits, b: &Bits) -> [Bits; 2] {
        if let Some(divisor) = b.number().filter(|divisor| divisor.count_ones() == 1) {
            let power = divisor.bits() as u32 - 1;
            let remainder = self.resize(&self.resize(a, power), b.width);
            return [self.slice(a, power.into(), a.width), remainder];
        }
        let pair = |bits: &Bits| [bits.limb(0), bits.limb(1)];
        let results = match a.used_width().max(b.used_width()) {
            ..=32 => [Op::Bvudiv, Op::Bvurem].map(|op| vec![self.divide(op, a.limb(0), b.limb(0))]),
            33..=64 => {
                [Op::Bvudiv, Op::Bvurem].map(|op| self.on_longs(op, pair(a), pair(b)).into())
            }
            width => self.long_division(&self.resize(a, width), &self.resize(b, width + 1)),
        };
        let [quotient, remainder] = results.map(|limbs| Bits { width: 0, limbs: limbs.into() });
        let remainder = self.resize(&self.bits(b.used_width(), |at| remainder.limb(at)), b.width);
        [self.bits(a.width, |at| quotient.limb(at)), remainder]
    }

    /// A bit a round. The quotient comes in from below as the dividend leaves at the top.
    fn long_division(&self, a: &Bits, b: &Bits) -> [Vec<Word>; 2] {
        let first = [&a.limbs[..], &Bits::zeros(b.width).limbs].concat();
        let mut quotient = self.repeat(a.width, &first, |words| {
            let (rest, remainder) = words.split_at(a.limbs.len());
            let push = |limbs: &[Word], width, bit| {
                let bits = Bits { width, limbs: limbs.into() };
                self.resize(&self.concat(&bits, &self.fill(bit, 1)), width)
            };
            let top = self.sign(&Bits { width: a.width, limbs: rest.into() });
            let remainder = push(remainder, b.width, top);
            let goes = self.not(self.less(&remainder, b));
            let remainder = self.choose(goes, &self.difference(&remainder, b), &remainder);
            [push(rest, a.width, goes).limbs, remainder.limbs].concat()
        });
        let remainder = quotient.split_off(a.limbs.len());
        [quotient, remainder]
    }

    /// `CountOnes`, `LeadingZeros` or `TrailingZeros`.
    pub(super) fn count_bits(&self, op: Op, a: &Bits) -> Word {
        let whole = 32 * a.limbs.len() as u32;
        // The limb where the zeros start comes last.
        let zeros = |limbs: &mut dyn Iterator<Item = &Word>| {
            limbs.fold(Word::ZERO, |beyond, &limb| {
                self.add(self.count(op, limb), self.select(self.is_set(limb), Word::ZERO, beyond))
            })
        };
        let count = match op {
            Op::LeadingZeros => self.sub(zeros(&mut a.limbs.iter()), Word::Known(whole - a.width)),
            Op::TrailingZeros => {
                let count = zeros(&mut a.limbs.iter().rev());
                self.select(self.is_zero(a), Word::Known(a.width), count)
            }
            _ => a.limbs.iter().fold(Word::ZERO, |sum, &limb| self.add(sum, self.count(op, limb))),
        };
        self.and(count, Word::Known(low_mask(32 - a.width.leading_zeros())))
    }
}

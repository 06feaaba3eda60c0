//! Integers. Each result has as many bits as its operands could need, so none wraps.

use jibe_ir::Op;
use num_bigint::{BigInt, Sign};

use super::bits::Bits;
use super::words::{Emitter, Flag};

/// In two's complement, with at least one bit.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Int(pub(super) Bits);

impl Int {
    pub(super) fn known(number: impl Into<BigInt>) -> Self {
        let number = number.into();
        let size = number.bits().min((!&number).bits()) as u32 + 1;
        Self(Bits::known(size, (number + (BigInt::from(1) << size)).magnitude()))
    }

    pub(super) fn number(&self) -> Option<BigInt> {
        let (wrapped, size) = (self.0.number()?, self.size());
        let sign = BigInt::from(wrapped.bit(u64::from(size) - 1)) << size;
        Some(BigInt::from_biguint(Sign::Plus, wrapped) - sign)
    }

    pub(super) fn size(&self) -> u32 {
        self.0.width
    }
}

impl Emitter {
    pub(super) fn unsigned(&self, bits: &Bits) -> Int {
        Int(self.resize(bits, bits.used_width() + 1))
    }

    pub(super) fn signed(&self, bits: &Bits) -> Int {
        let int = Int(bits.clone());
        if bits.used_width() < bits.width.max(1) {
            return self.unsigned(bits);
        }
        int.number().map_or(int, Int::known)
    }

    /// Both at the larger size, with so many bits more.
    fn aligned(&self, a: &Int, b: &Int, more: u32) -> [Bits; 2] {
        [a, b].map(|int| self.resize_signed(&int.0, a.size().max(b.size()) + more))
    }

    pub(super) fn plus(&self, a: &Int, b: &Int) -> Int {
        let [a, b] = self.aligned(a, b, 1);
        self.signed(&self.sum(&a, &b))
    }

    pub(super) fn minus(&self, a: &Int, b: &Int) -> Int {
        let [a, b] = self.aligned(a, b, 1);
        self.signed(&self.difference(&a, &b))
    }

    pub(super) fn negated(&self, a: &Int) -> Int {
        self.minus(&Int::known(0), a)
    }

    pub(super) fn times(&self, a: &Int, b: &Int) -> Int {
        let are_natural = self.any([self.sign(&a.0), self.sign(&b.0)]) == Flag::Known(false);
        let size = a.size() + b.size() - if are_natural { 2 } else { 0 };
        let [a, b] = [a, b].map(|int| self.resize_signed(&int.0, size));
        let product = self.product(&a, &b);
        if are_natural { self.unsigned(&product) } else { self.signed(&product) }
    }

    pub(super) fn magnitude(&self, a: &Int) -> Int {
        let negated = self.difference(&Bits::zeros(a.size()), &a.0);
        self.unsigned(&self.choose(self.sign(&a.0), &negated, &a.0))
    }

    /// The quotient, rounded toward zero, and the remainder. `b` is not zero.
    pub(super) fn truncating_division(&self, a: &Int, b: &Int) -> [Int; 2] {
        let [quotient, remainder] = self.division(&self.magnitude(a).0, &self.magnitude(b).0);
        [(quotient, self.signs_differ(a, b)), (remainder, self.sign(&a.0))].map(|(bits, sign)| {
            let magnitude = self.unsigned(&bits);
            self.pick(sign, &self.negated(&magnitude), &magnitude)
        })
    }

    /// The quotient, rounded down, and the remainder. `b` is not zero.
    pub(super) fn floor_division(&self, a: &Int, b: &Int) -> [Int; 2] {
        let [quotient, remainder] = self.truncating_division(a, b);
        let is_over = self.all([self.not(self.is_zero(&remainder.0)), self.signs_differ(a, b)]);
        let remainder = self.pick(is_over, &self.plus(&remainder, b), &remainder);
        let remainder = match self.sign(&b.0) {
            Flag::Known(false) => self.unsigned(&self.resize_signed(&remainder.0, b.size() - 1)),
            _ => self.signed(&self.resize_signed(&remainder.0, b.size())),
        };
        [self.pick(is_over, &self.minus(&quotient, &Int::known(1)), &quotient), remainder]
    }

    fn signs_differ(&self, a: &Int, b: &Int) -> Flag {
        let [a, b] = [a, b].map(|int| self.to_word(self.sign(&int.0)));
        self.not(self.eq(a, b))
    }

    pub(super) fn pick(&self, condition: Flag, then: &Int, otherwise: &Int) -> Int {
        if let Flag::Known(holds) = condition {
            return if holds { then } else { otherwise }.clone();
        }
        let [then, otherwise] = self.aligned(then, otherwise, 0);
        self.signed(&self.choose(condition, &then, &otherwise))
    }

    pub(super) fn is_below(&self, a: &Int, b: &Int) -> Flag {
        let [a, b] = self.aligned(a, b, 0);
        // With the sign bits flipped, the order is that of unsigned numbers.
        let sign = self.slice(&Int::known(1).0, 1 - i64::from(a.width), a.width);
        match self.any([self.sign(&a), self.sign(&b)]) {
            Flag::Known(false) => self.less(&a, &b),
            _ => {
                self.less(&self.bitwise(&a, &sign, Self::xor), &self.bitwise(&b, &sign, Self::xor))
            }
        }
    }

    /// The low bits of an integer, and whether they are all of it.
    pub(super) fn narrowed(&self, a: &Int, size: u32) -> (Int, Flag) {
        if a.size() <= size {
            return (a.clone(), Flag::Known(true));
        }
        let low = self.resize(&a.0, size);
        (self.signed(&low), self.equal(&self.resize_signed(&low, a.size()).limbs, &a.0.limbs))
    }

    /// So many bits from `start` upward, where the sign goes on for ever.
    pub(super) fn int_slice(&self, a: &Int, start: &Bits, width: u32) -> Bits {
        self.resize_signed(&self.shift(Op::Bvashr, &a.0, start), width)
    }
}

//! Which inputs there are. They are numbered in order, by their *index*: the bits that no pattern
//! fixes.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use jibe_kernel::{In, Val};
use num_bigint::BigUint;

use super::Error;

/// A launch stays within a *window* of indices that differ only in so many bits. So an index and a
/// count each fit a word.
pub(super) const WINDOW_BITS: u32 = 31;

/// Some of the inputs of a function.
#[derive(Clone, Default, Debug)]
pub struct Inputs {
    /// The lowest.
    pub start: BigUint,
    /// The lowest that is left out, if any is.
    pub end: Option<BigUint>,
    /// The bits that they must have.
    pub pattern: Option<Pattern>,
}

impl Inputs {
    /// How many numbers of so many bits they are.
    pub fn count(&self, bits: u32) -> Result<BigUint, Error> {
        Space::new(bits, self).map(|space| space.indices.end - space.indices.start)
    }
}

/// The numbers `n` with `n & mask == value`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Pattern {
    /// The bits that are fixed.
    pub mask: BigUint,
    /// What they are.
    pub value: BigUint,
    /// How many bits there are, unless any above the mask are free.
    pub width: Option<u32>,
}

impl Pattern {
    pub(super) fn free_bits(&self) -> impl DoubleEndedIterator<Item = u64> {
        (0..self.width.unwrap_or(0).into()).filter(|&bit| !self.mask.bit(bit))
    }
}

/// Decimal, `0x` or `0b`, perhaps with `_`; or `2^32`.
pub fn parse_number(text: &str) -> Option<BigUint> {
    let text = text.trim();
    if let Some(power) = text.strip_prefix("2^") {
        return Some(BigUint::from(1u8) << power.parse::<u16>().ok()?);
    }
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (text, 10),
    };
    BigUint::parse_bytes(digits.as_bytes(), radix)
}

/// `0`, `1` and `?` for each bit from the highest, perhaps with `_` or spaces; or `VALUE/MASK`.
impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((value, mask)) = text.split_once('/') {
            let numbers = parse_number(value).zip(parse_number(mask));
            let (value, mask) = numbers.ok_or("expected a number on each side of the /")?;
            let is_inside = &value & &mask == value;
            let pattern = is_inside.then_some(Self { mask, value, width: None });
            return pattern.ok_or("the value before the / has bits outside the mask after it");
        }
        let (mut pattern, mut width) =
            (Self { mask: BigUint::ZERO, value: BigUint::ZERO, width: None }, 0);
        for digit in text.trim_start_matches("0b").chars().rev().filter(|it| !"_ ".contains(*it)) {
            if !"01?".contains(digit) {
                return Err("expected 0, 1 or ? for each bit, or MATCH/MASK");
            }
            pattern.mask.set_bit(width, digit != '?');
            pattern.value.set_bit(width, digit == '1');
            width += 1;
        }
        Ok(Self { width: Some(width as u32), ..pattern })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |bit| {
            if self.mask.bit(bit) { ['0', '1'][usize::from(self.value.bit(bit))] } else { '?' }
        };
        let width = self.width.map_or(self.mask.bits(), u64::from);
        f.pad(&String::from_iter((0..width).rev().map(digit)))
    }
}

/// [`Inputs`] of a known width.
pub(super) struct Space {
    pub(super) bits: u32,
    pub(super) range: Range<BigUint>,
    pub(super) indices: Range<BigUint>,
    fixed: BigUint,
    /// The bit of an input that each bit of an index is.
    free: Vec<u64>,
}

impl Space {
    pub(super) fn new(bits: u32, inputs: &Inputs) -> Result<Self, Error> {
        let all = BigUint::from(1u8) << bits;
        let range = inputs.start.clone()..inputs.end.clone().unwrap_or(all.clone());
        let any = Pattern { mask: BigUint::ZERO, value: BigUint::ZERO, width: None };
        let pattern = inputs.pattern.clone().unwrap_or(any);
        let own = pattern.width.map_or(pattern.mask.bits().max(bits.into()), u64::from);
        let problem = if range.end > all || range.start > all {
            format!("the range goes past {all:#X}, where the inputs of {bits} bits end")
        } else if range.start > range.end {
            "the range ends before it starts".to_owned()
        } else if own != u64::from(bits) {
            format!("the pattern has {own} bits, and an input has {bits}")
        } else {
            let free = Pattern { width: Some(bits), ..pattern.clone() }.free_bits().collect();
            let (indices, fixed) = (Range::default(), pattern.value);
            let space = Self { bits, range, indices, fixed, free };
            let indices =
                space.count_below(&space.range.start)..space.count_below(&space.range.end);
            return Ok(Self { indices, ..space });
        };
        Err(Error::Inputs(problem))
    }

    /// How many numbers below this one match the pattern.
    fn count_below(&self, bound: &BigUint) -> BigUint {
        if self.fixed >= *bound {
            return BigUint::ZERO;
        }
        let (mut index, mut input) = (BigUint::ZERO, self.fixed.clone());
        for (own, &bit) in self.free.iter().enumerate().rev() {
            input.set_bit(bit, true);
            index.set_bit(own as u64, input < *bound);
            input.set_bit(bit, input < *bound);
        }
        index + 1u8
    }

    pub(super) fn input(&self, index: &BigUint) -> BigUint {
        let mut input = self.fixed.clone();
        (0..index.bits())
            .zip(&self.free)
            .for_each(|(own, &bit)| input.set_bit(bit, index.bit(own)));
        input
    }

    /// The range's inputs below an index, and the rest unless that is empty.
    pub(super) fn split_at(&self, index: &BigUint) -> (Range<BigUint>, Option<Range<BigUint>>) {
        let Range { start, end } = self.range.clone();
        match *index < self.indices.end {
            true => (start..self.input(index), Some(self.input(index)..end)),
            false => (start..end, None),
        }
    }

    /// The pattern of the inputs whose indices have no other ones than `ones`, and all of `common`.
    pub(super) fn cover(&self, common: &BigUint, ones: &BigUint) -> Pattern {
        let (value, all) = (self.input(common), (BigUint::from(1u8) << self.bits) - 1u8);
        Pattern { mask: all ^ &value ^ self.input(ones), value, width: Some(self.bits) }
    }

    /// The words of the first input of a window.
    pub(super) fn base(&self, window: &BigUint) -> Vec<u32> {
        words(&self.input(&(window << WINDOW_BITS)), self.bits)
    }

    pub(super) fn spreader(&self) -> Spreader {
        let mut moves = Vec::<Move>::new();
        for (own, &bit) in (0..WINDOW_BITS).zip(&self.free) {
            let (word, shift) = (bit as usize / 32, (bit % 32) as i32 - own as i32);
            match moves.last_mut() {
                Some(last) if (last.word, last.shift) == (word, shift) => last.mask |= 1 << own,
                _ => moves.push(Move { mask: 1 << own, word, shift }),
            }
        }
        Spreader { moves, words: self.bits.div_ceil(32) }
    }
}

/// The words of an input, lowest first.
pub(super) fn words(input: &BigUint, bits: u32) -> Vec<u32> {
    input.iter_u32_digits().chain(std::iter::repeat(0)).take(bits.div_ceil(32) as usize).collect()
}

/// Makes inputs of indices, in a kernel.
#[derive(Clone)]
pub(super) struct Spreader {
    moves: Vec<Move>,
    words: u32,
}

/// Neighbouring bits of an index, and how far left they go within a word of the input.
#[derive(Clone, Copy)]
struct Move {
    mask: u32,
    word: usize,
    shift: i32,
}

impl Spreader {
    /// Loads the [base](Space::base) of a window, and gives the input for an index within it.
    pub(super) fn from(&self, base: In<u32>) -> impl Fn(Val<u32>) -> Vec<Val<u32>> {
        let base = Vec::from_iter((0..self.words).map(|word| base.load(word)));
        move |index| {
            let mut input = base.clone();
            for &Move { mask, word, shift } in &self.moves {
                let (bits, distance) = (index & mask, shift.unsigned_abs());
                input[word] =
                    input[word] | if shift < 0 { bits >> distance } else { bits << distance };
            }
            input
        }
    }
}

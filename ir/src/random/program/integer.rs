//! Integers. No operation more than adds to their length, so a loop cannot make them huge.

use std::ops::RangeInclusive;

use num_bigint::BigInt;

use super::types::{Size, Type};
use super::{Access, Author, Value, emit, operator};

pub(super) fn number(value: impl Into<i64>) -> Value {
    Value::new(format!("({})", value.into()), Type::Int64)
}

impl Author {
    pub(super) fn integer(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.integer_literal() };
        let (name, operands) = match self.rng.u8(..14) {
            0 => return self.small_integer(depth + 1),
            1..=3 => {
                let names = self.pick(&[["iadd", "add_int"], ["isub", "sub_int"]]);
                let [a, b] = [(); 2].map(|()| self.fitting(&Type::Int, depth));
                return self.arithmetic(names, a, b);
            }
            4 => {
                let (a, b) = (self.fitting(&Type::Int, depth), self.small_integer(depth));
                return self.arithmetic(["imul", "mult_int"], a, b);
            }
            5 => {
                let names = self.pick(&[["idiv", "tdiv_int"], ["irem", "tmod_int"]]);
                let (a, b) = (self.fitting(&Type::Int, depth), self.divisor());
                return self.arithmetic(names, a, b);
            }
            6 => {
                let name = self.pick(&["ediv_int", "emod_int", "fdiv_int", "fmod_int"]);
                (name, vec![self.fitting(&Type::Int, depth), self.divisor()])
            }
            7 => {
                let name = self.pick(&["max_int", "min_int", "sub_nat"]);
                (name, vec![self.fitting(&Type::Int, depth), self.fitting(&Type::Int, depth)])
            }
            8 => (self.pick(&["neg_int", "abs_int"]), vec![self.fitting(&Type::Int, depth)]),
            9 => match self.rng.u8(..4) {
                0 => ("pow2", vec![self.within(0..=130)]),
                1 => ("pow_int", vec![self.small_integer(depth), self.within(0..=3)]),
                2 => {
                    let (length, whole) = (self.width(), self.fitting(&Type::Int, depth));
                    let part = self.fitting(&Type::Fixed(length), depth);
                    ("set_slice_int", vec![number(length), whole, self.within(0..=70), part])
                }
                _ => {
                    let name = self.pick(&["shl_int", "shr_int"]);
                    (name, vec![self.fitting(&Type::Int, depth), self.within(0..=66)])
                }
            },
            11 if !self.is_like_sail() => {
                let (ty, name) = (Type::Fixed(self.width().min(63)), self.fresh("v"));
                let [a, b] = [(); 2].map(|()| self.value(&ty, depth));
                emit!(self, "var {name}: %i128 = @signed::<128>({a}) * @unsigned::<128>({b});");
                let sum = Value::new(format!("{name} + (1: %i128)"), Type::Int);
                return self.local(&Type::Int, &sum);
            }
            10 => {
                let name = self.pick(&["length", "count_leading_zeros", "count_trailing_zeros"]);
                (name, vec![self.fitting(&Type::Bits(Size::Any), depth)])
            }
            _ => {
                let name = self.pick(&["sail_unsigned", "sail_signed"]);
                (name, vec![self.fitting(&Type::Bits(Size::Any), depth)])
            }
        };
        self.library(name, &Vec::from_iter(&operands), &Type::Int)
    }

    fn arithmetic(&mut self, names: [&str; 2], a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|operand| self.convert(operand, &Type::Int));
        self.either(names, &[&a, &b], &Type::Int)
    }

    fn divisor(&mut self) -> Value {
        let range = self.pick(&[1..=9, 1..=64, 8..=8, -5..=-1, -1..=-1]);
        self.within(range)
    }

    fn integer_literal(&mut self) -> Value {
        if !self.one_in(4) {
            return self.small_integer(0);
        }
        let edge = BigInt::from(self.pick(&[1, -1])) << self.pick(&[0, 32, 63, 64, 126, 127, 128]);
        let value = edge + self.rng.i32(-1..=1);
        if self.is_like_sail() {
            let digits = Value::new(format!("\"{value}\""), Type::String);
            return self.call_exactly("%string->%i", &[digits], &Type::Int);
        }
        Value::new(format!("({value}: %i)"), Type::Int)
    }

    /// A `%i64`.
    pub(super) fn small_integer(&mut self, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            let edges = [255, -128, 1 << 31, (1 << 32) - 1, 1 << 62, i64::MAX, i64::MIN];
            return number(if self.one_in(5) { self.pick(&edges) } else { self.rng.i64(-3..70) });
        };
        let value = match self.rng.u8(..4) {
            _ if self.slips(30) => self.integer(depth),
            0 => {
                let (name, most) = self.pick(&[("unsigned::<64>", 63), ("signed::<64>", 64)]);
                let ty = Type::Fixed(self.width().min(most));
                operator(name, &[&self.value(&ty, depth)], &Type::Int64)
            }
            1 => {
                let [a, b] = [(); 2].map(|()| {
                    let value = match self.slips(20) {
                        true => self.fitting(&Type::Int64, 0),
                        false => self.within(-(1 << 31)..=1 << 31),
                    };
                    self.convert(value, &Type::Int64)
                });
                operator(self.pick(&["iadd", "isub", "imul"]), &[&a, &b], &Type::Int64)
            }
            2 => {
                let (a, b) = (self.value(&Type::Int64, depth), self.within(1..=9));
                let b = self.convert(b, &Type::Int64);
                operator(self.pick(&["idiv", "irem"]), &[&a, &b], &Type::Int64)
            }
            _ => self.within(-300..=300),
        };
        self.convert(value, &Type::Int64)
    }

    /// An integer in the range, which is not always easy to prove.
    pub(super) fn within(&mut self, range: RangeInclusive<i64>) -> Value {
        let slack = i64::from(self.slips(40));
        let (low, high) = (range.start() - slack, range.end() + slack);
        let counters = self.variables.iter().filter(|variable| {
            matches!(&variable.access, Access::Within(own) if low <= *own.start() && *own.end() <= high)
        });
        let counter = self.rng.choice(Vec::from_iter(counters)).map(|it| it.value.clone());
        if let Some(counter) = counter.filter(|_| self.rng.bool()) {
            return counter;
        }
        let offset = match self.rng.u8(..7) {
            0 => {
                let any = self.fitting(&Type::Int, 0);
                self.library("emod_int", &[&any, &number(high - low + 1)], &Type::Int)
            }
            1 if low < high => {
                let any = self.fitting(&Type::Int, 0);
                let raised = self.library("max_int", &[&any, &number(low)], &Type::Int);
                return self.library("min_int", &[&raised, &number(high)], &Type::Int);
            }
            2 if low < high => self.unsigned((high - low + 1).ilog2()),
            _ => {
                let inner = self.rng.i64(low..=high);
                return number(self.pick(&[low, high, inner, inner]));
            }
        };
        if low == 0 { offset } else { self.arithmetic(["iadd", "add_int"], offset, number(low)) }
    }

    /// So many bits of some value.
    pub(super) fn unsigned(&mut self, width: u32) -> Value {
        let bits = self.low_bits(width);
        self.either(["unsigned::<64>", "sail_unsigned"], &[&bits], &Type::Int64)
    }

    /// An integer that equals `size`.
    pub(super) fn size(&mut self, size: Size) -> Value {
        match (size, self.body.n.clone()) {
            (Size::Known(size), _) => self.within(size.into()..=size.into()),
            (Size::Generic, Some(n)) => n,
            _ => self.within(0..=70),
        }
    }

    /// An index into a vector or a bit vector that is not empty.
    pub(super) fn index(&mut self, ty: &Type) -> Value {
        if let Some(Size::Known(length)) = ty.size() {
            return self.within(0..=i64::from(length) - 1);
        }
        let (n, any) = (self.size(Size::Generic), self.fitting(&Type::Int, 0));
        match self.rng.u8(..3) {
            0 => number(0),
            1 => self.arithmetic(["isub", "sub_int"], n, number(1)),
            _ => self.library("emod_int", &[&any, &n], &Type::Int),
        }
    }
}

//! Bit vectors.

use num_bigint::BigInt;

use super::integer::number;
use super::types::{Size, Type};
use super::{Author, Value, operator};
use crate::spell_bits;

pub(super) fn bits_literal(width: u32, value: impl Into<BigInt>) -> Value {
    let value = value.into() & ((BigInt::from(1) << width) - 1);
    let text = if width == 0 { "0b".to_owned() } else { spell_bits(width, &value) };
    Value::new(text, Type::Fixed(width))
}

impl Author {
    /// A bit vector of this width, whose type may say so or not.
    pub(super) fn bits(&mut self, size: Size, depth: u32) -> Value {
        let less = depth.saturating_sub(1);
        match size {
            Size::Any if depth > 0 && self.rng.bool() => self.of_varying_width(less),
            Size::Any => {
                let is_generic = self.body.n.is_some() && self.rng.bool();
                let size = if is_generic { Size::Generic } else { Size::Known(self.width()) };
                self.bits(size, depth)
            }
            Size::Known(width) if depth == 0 => self.constant_bits(width),
            Size::Known(width) if self.slips(150) => {
                let other = self.constant_bits(width + 1);
                self.local(&Type::Bits(size), &other)
            }
            Size::Known(width) if self.rng.bool() => self.reshaped(width, less),
            _ if depth == 0 || self.one_in(4) => self.of_size(size, less),
            _ => self.of_same_width(size, less),
        }
    }

    fn constant_bits(&mut self, width: u32) -> Value {
        let top = BigInt::from(1) << width.saturating_sub(1);
        let any = BigInt::from(self.rng.u128(..)) * 3u8;
        let edges = [0.into(), 1.into(), (-1).into(), &top - 1, top, any.clone(), any.clone(), any];
        let literal = bits_literal(width, self.pick(&edges));
        match self.one_in(8) {
            true => Value::new(format!("({literal}: %bv)"), literal.ty.widened()),
            false => literal,
        }
    }

    /// So many bits of a variable, at a fixed type.
    pub(super) fn low_bits(&mut self, width: u32) -> Value {
        let ty = Type::Fixed(width);
        let value = match self.find(|own| matches!(*own, Type::Fixed(own) if own >= width)) {
            Some(whole) => self.field_of(&whole, 0, width),
            None => self.of_size(Size::Known(width), 0),
        };
        self.convert(value, &ty)
    }

    pub(super) fn field_of(&mut self, whole: &Value, low: u32, width: u32) -> Value {
        if !self.is_like_sail() {
            return operator(
                &format!("slice::<{width}>"),
                &[whole, &number(low)],
                &Type::Fixed(width),
            );
        }
        let bounds = [number(i64::from(low + width) - 1), number(low)];
        match width {
            0 => bits_literal(0, 0),
            _ => self.library(
                "vector_subrange",
                &[whole, &bounds[0], &bounds[1]],
                &Type::Fixed(width),
            ),
        }
    }

    /// From an extern that is told the width.
    fn of_size(&mut self, size: Size, depth: u32) -> Value {
        let (ty, length) = (Type::Bits(size), self.size(size));
        match self.rng.u8(..5) {
            0 => {
                let name = self.pick(&["zeros", "ones", "undefined_bitvector"]);
                self.library(name, &[&length], &ty)
            }
            1 if size == Size::Generic => {
                let name = self.pick(&["zero_extend", "sign_extend", "replicate_bits"]);
                let bit = self.value(&Type::Fixed(1), depth);
                self.library(name, &[&bit, &length], &ty)
            }
            _ => {
                let (whole, low) = (self.fitting(&Type::Int, depth), self.pick(&[0, 0, 1, 60]));
                if let (Size::Known(width), 0, false) = (size, low, self.is_like_sail()) {
                    return operator(
                        &format!("to_bits::<{width}>"),
                        &[&whole],
                        &Type::Fixed(width),
                    );
                }
                self.library("get_slice_int", &[&length, &whole, &number(low)], &ty)
            }
        }
    }

    fn of_varying_width(&mut self, depth: u32) -> Value {
        let ty = Type::Bits(Size::Any);
        let (high, low) = (self.value(&ty, depth), self.value(&Type::Fixed(12), depth));
        match self.rng.u8(..5) {
            0 => self.of_size(Size::Any, depth),
            1 => self.either(["concat", "append"], &[&high, &low], &ty),
            2 => {
                let count = self.within(0..=7);
                self.library("replicate_bits", &[&low, &count], &ty)
            }
            _ => {
                let [start, length] = [0..=4, 0..=8].map(|range| self.within(range));
                let slice = self.either(["sslice::<64>", "slice"], &[&low, &start, &length], &ty);
                self.local(&ty, &slice)
            }
        }
    }

    fn of_same_width(&mut self, size: Size, depth: u32) -> Value {
        let ty = match size {
            Size::Known(width) if !self.one_in(4) => Type::Fixed(width),
            _ => Type::Bits(size),
        };
        let first = self.value(&ty, depth);
        let (names, other) = match self.rng.u8(..12) {
            0 => {
                let names =
                    self.pick(&[["bvnot", "not_bits"], ["bvnot", "not_bits"], ["bvreverse", ""]]);
                return self.either(names, &[&first], &ty);
            }
            1 => {
                let names = [
                    ["bvshl", "shift_bits_left"],
                    ["bvlshr", "shift_bits_right"],
                    ["bvashr", "shift_bits_right_arith"],
                ];
                let amount = Type::Fixed(self.pick(&[2, 5, 7, 65]));
                (self.pick(&names), self.value(&amount, depth))
            }
            2 | 3 => {
                let name = self.pick(&["shiftl", "shiftr", "arith_shiftr"]);
                let most = self.pick(&[3, 33, 130]);
                let amount = self.within(0..=most);
                return self.library(name, &[&first, &amount], &ty);
            }
            4 => {
                let name = self.pick(&["add_bits_int", "sub_bits_int"]);
                let amount = self.fitting(&Type::Int, depth);
                return self.library(name, &[&first, &amount], &ty);
            }
            5 if size != Size::Known(0) => {
                let (index, bit) = (self.index(&ty), self.value(&Type::Bit, depth));
                if self.rng.bool() {
                    let index = self.convert(index, &Type::Int64);
                    return self.call(
                        &format!("extern({ty}) update_fbits"),
                        &[first, index, bit],
                        &ty,
                    );
                }
                let name = self.pick(&["vector_update", "vector_update", "vector_update_inc"]);
                return self.either(["set_slice", name], &[&first, &index, &bit], &ty);
            }
            6 if let Size::Known(width @ 1..) = size => {
                let (divisor, one) =
                    (self.value(&ty, depth), bits_literal(width, !self.slips(4) as u8));
                let one = self.convert(one, &ty);
                ([self.pick(&["bvudiv", "bvurem"]), ""], operator("bvor", &[&divisor, &one], &ty))
            }
            _ => {
                let names = [
                    ["bvadd", "add_bits"],
                    ["bvsub", "sub_bits"],
                    ["bvand", "and_bits"],
                    ["bvor", "or_bits"],
                    ["bvxor", "xor_bits"],
                    ["bvmul", ""],
                ];
                (self.pick(&names), self.value(&ty, depth))
            }
        };
        self.either(names, &[&first, &other], &ty)
    }

    /// From bit vectors of other widths.
    fn reshaped(&mut self, width: u32, depth: u32) -> Value {
        let (ty, other) = (Type::Fixed(width), self.width());
        let part = if other <= width && self.rng.bool() { other } else { self.rng.u32(..=width) };
        let mut fixed = |width| self.value(&Type::Fixed(width), depth);
        if other > width && other % 3 != part % 3 {
            let whole = fixed(other);
            return self.sliced(&whole, other, width);
        }
        let narrow = fixed(part);
        match self.rng.u8(..8) {
            0 | 1 => {
                let low = self.value(&Type::Fixed(width - part), depth);
                self.either(["concat", "append"], &[&narrow, &low], &ty)
            }
            2 if part > 0 && width.is_multiple_of(part) => {
                self.sized(["replicate", "replicate_bits"], &narrow, width / part, &ty)
            }
            3 => {
                let whole = self.value(&ty, depth);
                self.spliced(&whole, width, &narrow, part)
            }
            4 if width == 32 => {
                let name = self.pick(&["count_ones", "leading_zeros", "trailing_zeros"]);
                operator(name, &[&self.fitting(&Type::Bits(Size::Any), depth)], &ty)
            }
            4 if width == 1 => {
                let (name, condition) = (self.pick(&["one_if", "zero_if"]), self.condition(depth));
                self.call_exactly(name, &[condition], &ty)
            }
            4 if width.is_multiple_of(8) => {
                let whole = self.value(&ty, depth);
                self.library("reverse_endianness", &[&whole], &ty)
            }
            5 if width.is_multiple_of(2) => {
                let [a, b] = [(); 2].map(|()| self.value(&Type::Fixed(width / 2), depth));
                let name = self.pick(&["mult_vec", "mults_vec"]);
                self.library(name, &[&a, &b], &ty)
            }
            _ => {
                let name = self.pick(&["zero_extend", "sign_extend"]);
                self.sized([name, name], &narrow, width, &ty)
            }
        }
    }

    /// An operator with a number, or the extern that takes the number last.
    fn sized(&mut self, [op, external]: [&str; 2], operand: &Value, size: u32, ty: &Type) -> Value {
        if self.is_like_sail() || self.rng.bool() {
            let size = self.size(Size::Known(size));
            return self.library(external, &[operand, &size], ty);
        }
        operator(&format!("{op}::<{size}>"), &[operand], ty)
    }

    /// Where `part` bits start among `whole`, and where they end.
    fn bounds(&mut self, whole: u32, part: u32) -> [Value; 2] {
        let low = self.within(0..=(whole - part).into());
        let high = self.library("add_int", &[&low, &number(i64::from(part) - 1)], &Type::Int);
        [low, high]
    }

    fn sliced(&mut self, whole: &Value, own: u32, width: u32) -> Value {
        let ([low, high], ty) = (self.bounds(own, width), Type::Fixed(width));
        let length = self.size(Size::Known(width));
        let (name, arguments) = match self.rng.u8(..8) {
            0 if width == 1 => {
                return self.either(["bvaccess", "vector_access"], &[whole, &low], &ty);
            }
            0 | 1 => (self.pick(&["sail_truncate", "sail_truncateLSB"]), vec![whole, &length]),
            2 | 3 if width > 0 => ("vector_subrange", vec![whole, &high, &low]),
            4 if width > 0 => ("vector_subrange_inc", vec![whole, &low, &high]),
            5 => (self.pick(&["slice", "slice_inc"]), vec![whole, &low, &length]),
            _ => return operator(&format!("slice::<{width}>"), &[whole, &low], &ty),
        };
        self.library(name, &arguments, &ty)
    }

    fn spliced(&mut self, whole: &Value, width: u32, part: &Value, length: u32) -> Value {
        let ([low, high], sizes) = (self.bounds(width, length), [width, length].map(number));
        let (name, arguments) = match self.rng.u8(..4) {
            0 if length > 0 => ("vector_update_subrange", vec![whole, &high, &low, part]),
            1 if length > 0 => ("vector_update_subrange_inc", vec![whole, &low, &high, part]),
            2 => ("set_slice", vec![&sizes[0], &sizes[1], whole, &low, part]),
            _ => return operator("set_slice", &[whole, &low, part], &whole.ty),
        };
        self.library(name, &arguments, &whole.ty)
    }
}

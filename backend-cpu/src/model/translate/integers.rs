//! Integers: in one word while they fit, and in two where a type has room for that.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I64, I128};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value};
use jibe_interp::{Conversion, Failure};
use jibe_ir::Op;

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::model::runtime::Helper;
use crate::select::{Bits, Select};

impl Translator<'_> {
    /// An integer as one word. The fast path ends here for a larger one.
    pub(super) fn small(&mut self, integer: &Words) -> Option<Value> {
        match self.kind(integer.layout) {
            Kind::Int(..=64) => {}
            Kind::Int(_) => {
                let is_large = self.exceeds_word(integer.plain[0], integer.plain[1]);
                self.slow_if(is_large);
            }
            Kind::AnyInt => self.slow_if(integer.counted[0]),
            _ => return None,
        }
        Some(integer.plain[0])
    }

    /// An integer as an `i128` if its layout has two words, and else as [`Self::small`].
    fn whole(&mut self, integer: &Words) -> Option<Value> {
        match (self.kind(integer.layout), &integer.plain[..]) {
            (Kind::Int(_), &[low, high]) => Some(self.builder.ins().iconcat(low, high)),
            _ => self.small(integer),
        }
    }

    fn widened(&mut self, value: Value) -> Value {
        match self.constant(value) {
            _ if self.type_of(value) == I128 => value,
            Some(word) => self.number(I128, i128::from(word.cast_signed()).cast_unsigned()),
            None => self.builder.ins().sextend(I128, value),
        }
    }

    /// The low and the high word of an `i128`.
    pub(super) fn halves(&mut self, value: Value) -> [Value; 2] {
        match self.definition(value) {
            Some(InstructionData::Binary { opcode: Opcode::Iconcat, args }) => args,
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => {
                [self.resize(arg, I64), self.word(0)]
            }
            _ => self.builder.ins().isplit(value).into(),
        }
    }

    fn exceeds_word(&mut self, low: Value, high: Value) -> Value {
        let sign = self.builder.ins().sshr_imm_u(low, 63);
        self.builder.ins().bxor(sign, high)
    }

    /// An `i64` or an `i128` as a value of this layout, which it must fit.
    pub(super) fn integer(&mut self, value: Value, layout: LayoutId) -> Option<Words> {
        let ty = self.type_of(value);
        let size = match *self.kind(layout) {
            Kind::Int(size) => size,
            Kind::AnyInt => 64,
            _ => return None,
        };
        if size < ty.bits() {
            let low = self.low_bits(value, size);
            let wrapped = self.signed(Bits { value: low, width: size }, ty);
            let differs = if size == 0 {
                self.word(1)
            } else {
                self.builder.ins().icmp(IntCC::NotEqual, wrapped, value)
            };
            self.overflow_if(differs, layout);
        }
        let mut words = if size > 64 {
            let wide = self.widened(value);
            Words::plain(layout, self.halves(wide))
        } else {
            Words::plain(layout, [self.resize(value, I64)])
        };
        if *self.kind(layout) == Kind::AnyInt {
            words.counted.push(self.word(0));
        }
        Some(words)
    }

    /// For a result that exceeds the words of its layout.
    fn overflow_if(&mut self, condition: Value, layout: LayoutId) {
        match *self.kind(layout) {
            Kind::Int(size) => self.fail_if(condition, Conversion::IntSize(size).failure()),
            _ => self.slow_if(condition),
        }
    }

    pub(super) fn relay_integer(&mut self, integer: &Words, layout: LayoutId) -> Option<Words> {
        let value = self.whole(integer)?;
        self.integer(value, layout)
    }

    pub(super) fn on_integers(
        &mut self,
        op: Op,
        operands: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        let (a, b) = match (op, operands) {
            (Op::ToBits(width), [n]) => return self.low_bits_of(n, width, result),
            (_, [a, b]) => (self.whole(a)?, self.whole(b)?),
            _ => return None,
        };
        let is_wide =
            [a, b].into_iter().any(|it| self.type_of(it) == I128) || self.size(result).plain == 2;
        let [a, b] = [a, b].map(|value| if is_wide { self.widened(value) } else { value });
        let condition = match op {
            Op::Eq => IntCC::Equal,
            Op::Neq => IntCC::NotEqual,
            Op::Ilt => IntCC::SignedLessThan,
            Op::Ilteq => IntCC::SignedLessThanOrEqual,
            Op::Igt => IntCC::SignedGreaterThan,
            Op::Igteq => IntCC::SignedGreaterThanOrEqual,
            _ => {
                return self
                    .arithmetic(op, a, b, result)
                    .and_then(|value| self.integer(value, result));
            }
        };
        let flag = self.builder.ins().icmp(condition, a, b);
        Some(self.truth(flag))
    }

    fn arithmetic(&mut self, op: Op, a: Value, b: Value, result: LayoutId) -> Option<Value> {
        let (value, overflows) = match (op, self.type_of(a)) {
            (Op::Iadd, _) => self.builder.ins().sadd_overflow(a, b),
            (Op::Isub, _) => self.builder.ins().ssub_overflow(a, b),
            (Op::Imul, I64) => self.builder.ins().smul_overflow(a, b),
            (Op::Idiv | Op::Irem, I64) => {
                self.check_divisor(b);
                let ins = self.builder.ins();
                return Some(if op == Op::Idiv { ins.sdiv(a, b) } else { ins.srem(a, b) });
            }
            (Op::Idiv | Op::Irem, _)
                if let (Some(a), Some(b)) = (self.natural(a), self.natural(b)) =>
            {
                let op = if op == Op::Idiv { Op::Bvudiv } else { Op::Bvurem };
                let value = self.on_bits(op, &[a, b], 64)?;
                return Some(self.resize(value, I128));
            }
            (Op::Imul, _) => return Some(self.on_pair(Helper::Multiply, a, b)),
            (Op::Idiv, _) => return Some(self.on_pair(Helper::Divide, a, b)),
            (Op::Irem, _) => return Some(self.on_pair(Helper::Remainder, a, b)),
            _ => return None,
        };
        self.overflow_if(overflows, result);
        Some(value)
    }

    /// An `i128` whose high word is known to be zero.
    fn natural(&mut self, value: Value) -> Option<Bits> {
        let [low, high] = self.halves(value);
        (self.constant(high) == Some(0)).then_some(Bits { value: low, width: 64 })
    }

    /// The processor would trap on 0, and may on -1.
    fn check_divisor(&mut self, divisor: Value) {
        if self.constant(divisor).is_none_or(|known| known.wrapping_add(1) < 2) {
            let is_zero = self.compare(IntCC::Equal, divisor, 0);
            self.fail_if(is_zero, Failure::DivisionByZero);
            let is_minus_one = self.compare(IntCC::Equal, divisor, u64::MAX);
            self.slow_if(is_minus_one);
        }
    }

    fn on_pair(&mut self, helper: Helper, a: Value, b: Value) -> Value {
        let halves = [a, b].map(|value| self.halves(value));
        let address = self.spill(halves.as_flattened(), 4);
        let has_none = self.helper(helper, &[address]);
        self.slow_if(has_none);
        let [low, high] = [0, 8].map(|offset| self.load_word(address, offset));
        self.builder.ins().iconcat(low, high)
    }

    /// So many bits of an integer, in two's complement.
    fn low_bits_of(&mut self, integer: &Words, width: u32, result: LayoutId) -> Option<Words> {
        (*self.kind(result) == Kind::Bits(width)).then_some(())?;
        let limbs = match self.kind(integer.layout) {
            Kind::Int(_) => integer.plain.to_vec(),
            _ => vec![self.small(integer)?],
        };
        let sign = self.builder.ins().sshr_imm_u(*limbs.last()?, 63);
        Some(self.limbs_of(result, |_, index| limbs.get(index).copied().unwrap_or(sign)))
    }

    /// The externs on integers that are no operator.
    pub(super) fn integer_extern(
        &mut self,
        name: &str,
        arguments: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        let operator = match name {
            "%i64->%i" | "%i->%i64" => {
                return self.small(arguments.first()?).and_then(|word| self.integer(word, result));
            }
            "add_int" => Op::Iadd,
            "sub_int" => Op::Isub,
            "mult_int" => Op::Imul,
            "tdiv_int" => Op::Idiv,
            "tmod_int" => Op::Irem,
            _ => {
                return self
                    .word_extern(name, arguments)
                    .and_then(|value| self.integer(value, result));
            }
        };
        self.on_integers(operator, arguments, result)
    }

    fn word_extern(&mut self, name: &str, arguments: &[Words]) -> Option<Value> {
        let (a, b) = match (name, arguments) {
            ("pow2", [n]) => (self.word(1), self.small(n)?),
            ("neg_int" | "abs_int", [a]) => (self.word(0), self.small(a)?),
            (
                "max_int" | "min_int" | "sub_nat" | "emod_int" | "fmod_int" | "ediv_int"
                | "fdiv_int" | "shl_int" | "shl_mach_int" | "shr_int" | "shr_mach_int",
                [a, b],
            ) => (self.small(a)?, self.small(b)?),
            _ => return None,
        };
        Some(match name {
            "max_int" => self.builder.ins().smax(a, b),
            "min_int" => self.builder.ins().smin(a, b),
            "neg_int" | "abs_int" | "sub_nat" => {
                let (difference, overflows) = self.builder.ins().ssub_overflow(a, b);
                self.slow_if(overflows);
                let least = if name == "abs_int" { b } else { self.word(0) };
                if name == "neg_int" {
                    difference
                } else {
                    self.builder.ins().smax(difference, least)
                }
            }
            // With a positive divisor, to round down is Euclid's division too.
            "emod_int" | "fmod_int" | "ediv_int" | "fdiv_int" => {
                if self.constant(b).is_none_or(|known| known.cast_signed() <= 0) {
                    let is_odd = self.compare(IntCC::SignedLessThanOrEqual, b, 0);
                    self.slow_if(is_odd);
                }
                let remainder = self.builder.ins().srem(a, b);
                let borrow = self.builder.ins().sshr_imm_u(remainder, 63);
                let (rounded, correction) = if name.contains("mod") {
                    (remainder, self.builder.ins().band(borrow, b))
                } else {
                    (self.builder.ins().sdiv(a, b), borrow)
                };
                self.builder.ins().iadd(rounded, correction)
            }
            "shr_int" | "shr_mach_int" => {
                self.slow_above(b, 63);
                self.builder.ins().sshr(a, b)
            }
            _ => {
                self.slow_above(b, 63);
                let shifted = self.builder.ins().ishl(a, b);
                let restored = self.builder.ins().sshr(shifted, b);
                let lost = self.builder.ins().bxor(restored, a);
                self.slow_if(lost);
                shifted
            }
        })
    }

    /// Gives up the fast path unless a word, read as unsigned, is at most this.
    pub(super) fn slow_above(&mut self, word: Value, most: u64) {
        if self.constant(word).is_none_or(|known| known > most) {
            let is_above = self.compare(IntCC::UnsignedGreaterThan, word, most);
            self.slow_if(is_above);
        }
    }
}

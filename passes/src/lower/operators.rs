//! Operators on data, with the checks that the interpreter makes.

use jibe_interp::Failure;
use jibe_ir::Op;
use num_bigint::BigInt;

use super::bits::Bits;
use super::datum::Datum;
use super::form::{Flaw, Form, MAX_BITS};
use super::integers::Int;
use super::walk::{Halt, Step, Walk};
use super::words::{Emitter, Flag};

/// Reading operands.
impl Walk<'_> {
    /// For a datum that is not of the kind that is due. Only one without a form should be.
    pub(super) fn misfit(&self, datum: &Datum) -> Halt {
        Halt::Unfixed(match &datum.form {
            Form::Unfixed(flaw) => flaw.clone(),
            _ => self.no_width("its operand is of the wrong kind"),
        })
    }

    pub(super) fn flag(&self, datum: &Datum) -> Step<Flag> {
        let Form::Bool = datum.form else { return Err(self.misfit(datum)) };
        Ok(self.e.is_set(datum.words[0]))
    }

    pub(super) fn bits(&self, datum: &Datum) -> Step<Bits> {
        let Form::Bits(width) = datum.form else { return Err(self.misfit(datum)) };
        Ok(Bits { width, limbs: datum.words[..].into() })
    }

    pub(super) fn int(&self, datum: &Datum) -> Step<Int> {
        let Form::Int(width) = datum.form else { return Err(self.misfit(datum)) };
        Ok(self.e.signed(&Bits { width, limbs: datum.words[..].into() }))
    }

    pub(super) fn too_wide(&self) -> Flaw {
        self.no_width(format_args!("it may have more than {MAX_BITS} bits"))
    }

    pub(super) fn width(&self, width: impl TryInto<u32>) -> Step<u32> {
        let width = width.try_into().ok().filter(|&width| width <= MAX_BITS);
        width.ok_or_else(|| Halt::Unfixed(self.too_wide()))
    }

    /// A width or a length, which must be a constant.
    pub(super) fn size(&mut self, size: &Int) -> Step<u32> {
        match size.number().map(u32::try_from) {
            Some(Ok(size)) => Ok(size),
            Some(Err(_)) => self.fail(Failure::IndexOutOfRange),
            None => self.unfixed("its size depends on the input"),
        }
    }

    /// An integer as an unsigned number, after a check that it is below `end`.
    pub(super) fn below(&mut self, index: &Int, end: impl Into<BigInt>) -> Step<Bits> {
        let (e, end) = (self.e, Int::known(end));
        let is_inside = e.all([e.not(e.sign(&index.0)), e.is_below(index, &end)]);
        self.fail_if(e.not(is_inside), Failure::IndexOutOfRange)?;
        let last = end.number().map_or(0, |end| (end - 1u32).bits() as u32);
        Ok(e.resize(&index.0, last.min(index.size())))
    }

    /// Where so many bits start within a vector.
    fn start(&mut self, vector: &Bits, start: &Int, length: u32) -> Step<Bits> {
        self.below(start, i64::from(vector.width) - i64::from(length) + 1)
    }

    pub(super) fn slice(&mut self, vector: &Bits, start: &Int, length: u32) -> Step<Datum> {
        let start = self.start(vector, start, length)?;
        Ok(self.e.resize(&self.e.shift(Op::Bvlshr, vector, &start), length).into())
    }

    pub(super) fn set_slice(&mut self, vector: &Bits, start: &Int, part: &Bits) -> Step<Datum> {
        let start = self.start(vector, start, part.width)?;
        Ok(self.e.set_slice(vector, &start, part).into())
    }

    pub(super) fn divisor(&mut self, bits: &Bits) -> Step<()> {
        self.fail_if(self.e.is_zero(bits), Failure::DivisionByZero)
    }
}

impl Walk<'_> {
    pub(super) fn operator(&mut self, op: Op, operands: &[Datum]) -> Step<Datum> {
        let e = self.e;
        let flags = || operands.iter().map(|it| self.flag(it)).collect::<Step<Vec<_>>>();
        Ok(match (op, operands) {
            (Op::Not, [a]) => e.boolean(e.not(self.flag(a)?)),
            (Op::And, _) => e.boolean(e.all(flags()?)),
            (Op::Or, _) => e.boolean(e.any(flags()?)),
            (Op::Eq | Op::StringEq | Op::Neq, [a, b]) => {
                self.fixed(a).and(self.fixed(b))?;
                e.boolean(if op == Op::Neq { e.not(e.same(a, b)) } else { e.same(a, b) })
            }
            (Op::Ite, [condition, a, b]) => self.chosen(self.flag(condition)?, a, b),
            (Op::Index(index), [vector]) => self.part(vector, index as usize)?,
            (Op::ListIsEmpty, [list]) => e.boolean(Flag::Known(self.parts(list)?.1.is_empty())),
            (Op::ListHd | Op::ListTl, [list]) => match self.parts(list)? {
                (_, items) if items.is_empty() => {
                    return self.fail(Failure::Other("the list is empty".to_owned()));
                }
                (kind, items) if op == Op::ListTl => Datum::of_parts(kind, &items[1..]),
                (_, items) => items[0].clone(),
            },
            (Op::ToBits(width), [n]) => e.resize_signed(&self.int(n)?.0, self.width(width)?).into(),
            (_, [a @ Datum { form: Form::Int(_), .. }, b]) => {
                self.on_integers(op, &self.int(a)?, &self.int(b)?)?
            }
            (_, [a, rest @ ..]) => self.on_bits(op, &self.bits(a)?, rest)?,
            (_, []) => return Err(self.misfit(&Datum::unit())),
        })
    }

    pub(super) fn on_integers(&mut self, op: Op, a: &Int, b: &Int) -> Step<Datum> {
        let e = self.e;
        Ok(match op {
            Op::Ilt => e.boolean(e.is_below(a, b)),
            Op::Igt => e.boolean(e.is_below(b, a)),
            Op::Ilteq => e.boolean(e.not(e.is_below(b, a))),
            Op::Igteq => e.boolean(e.not(e.is_below(a, b))),
            Op::Iadd => e.plus(a, b).into(),
            Op::Isub => e.minus(a, b).into(),
            Op::Imul => e.times(a, b).into(),
            Op::Idiv | Op::Irem => {
                self.divisor(&b.0)?;
                let [quotient, remainder] = e.truncating_division(a, b);
                if op == Op::Idiv { quotient } else { remainder }.into()
            }
            _ => return Err(self.misfit(&Datum::unit())),
        })
    }

    pub(super) fn on_bits(&mut self, op: Op, a: &Bits, rest: &[Datum]) -> Step<Datum> {
        let e = self.e;
        Ok(match (op, rest) {
            (Op::Unsigned(_), []) => e.unsigned(a).into(),
            (Op::Signed(_), []) => e.signed(a).into(),
            (Op::Bvnot, []) => e.invert(a).into(),
            (Op::Bvreverse, []) => e.reverse_bits(a).into(),
            (Op::ZeroExtend(width), []) => e.resize(a, self.width(width)?).into(),
            (Op::SignExtend(width), []) => e.resize_signed(a, self.width(width)?).into(),
            (Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros, []) => {
                Bits::of_word(e.count_bits(op, a)).into()
            }
            (Op::Replicate(copies), []) => {
                let (width, mut all) =
                    (self.width(u64::from(a.width) * u64::from(copies))?, a.clone());
                while all.width < width {
                    all = e.concat(&all, &all);
                }
                e.resize(&all, width).into()
            }
            (Op::Bvaccess, [start]) => self.slice(a, &self.int(start)?, 1)?,
            (Op::Slice(length), [start]) => self.slice(a, &self.int(start)?, length)?,
            (Op::Sslice(_), [start, length]) => {
                let length = self.size(&self.int(length)?)?;
                self.slice(a, &self.int(start)?, length)?
            }
            (Op::SetSlice, [start, part]) => {
                self.set_slice(a, &self.int(start)?, &self.bits(part)?)?
            }
            (_, [b]) => self.on_two_vectors(op, a, &self.bits(b)?)?,
            _ => return Err(self.misfit(&Datum::unit())),
        })
    }

    fn on_two_vectors(&mut self, op: Op, a: &Bits, b: &Bits) -> Step<Datum> {
        let e = self.e;
        let alike = || e.resize(b, a.width);
        let result = match op {
            Op::Bvult => return Ok(e.boolean(e.less(a, b))),
            Op::Bvule => return Ok(e.boolean(e.not(e.less(b, a)))),
            Op::Concat => e.concat(a, b),
            Op::Bvand => e.bitwise(a, &alike(), Emitter::and),
            Op::Bvor => e.bitwise(a, &alike(), Emitter::or),
            Op::Bvxor => e.bitwise(a, &alike(), Emitter::xor),
            Op::Bvadd => e.sum(a, b),
            Op::Bvsub => e.difference(a, b),
            Op::Bvmul => e.product(a, b),
            Op::Bvshl | Op::Bvlshr | Op::Bvashr => e.shift(op, a, b),
            Op::Bvudiv | Op::Bvurem => {
                self.divisor(b)?;
                e.resize(&e.division(a, b)[usize::from(op == Op::Bvurem)], a.width)
            }
            _ => return Err(self.misfit(&Datum::unit())),
        };
        Ok(result.into())
    }
}

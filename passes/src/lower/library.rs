//! The externs of Sail's library on data. The optimiser has made operators of most of their calls.

use jibe_interp::{Conversion, Failure, Library};
use jibe_ir::{Ctyp, Op};

use super::bits::Bits;
use super::datum::Datum;
use super::form::{Form, MAX_WORDS, PartsKind};
use super::integers::Int;
use super::walk::{Halt, Step, Walk};
use super::words::{Flag, Word};

/// Nothing, if the extern is not of this family.
type Attempt = Step<Option<Datum>>;

/// An index, a size or the amount of a shift fails from here on.
const SIZE_END: u64 = 1 << 32;

impl Walk<'_> {
    /// `result` is the type that the call claims.
    pub(super) fn library_call(
        &mut self,
        library: Library,
        name: &str,
        arguments: &[Datum],
        result: Ctyp,
    ) -> Step<Datum> {
        if let Some(op) = Library::operator(name) {
            return self.operator(op, arguments);
        }
        let families = [Self::on_state, Self::on_vector, Self::on_vector_of_bits, Self::on_numbers];
        for family in families {
            if let Some(datum) = family(self, name, arguments, result)? {
                return Ok(datum);
            }
        }
        if !library.is_pure() && result == Ctyp::Unit {
            // What it prints or announces is no part of a result.
            return Ok(Datum::unit());
        }
        let values = self.values(arguments)?;
        match values.and_then(|values| library.evaluate(&Vec::from_iter(&values))) {
            Some(Ok(value)) => Ok(self.constant(&value, result)),
            Some(Err(failure)) => self.fail(failure),
            None if library.is_pure() => self.unfixed(format_args!(
                "it is the {} that `{name}` makes of what depends on the input",
                self.subject.cx().display(result)
            )),
            None => Err(Halt::Unfixed(self.flaw(format!(
                "{} comes from outside the function, through `{name}`; give that a result with \
                 `--stub {name}=VALUE`",
                self.value_name()
            )))),
        }
    }

    fn on_state(&mut self, name: &str, arguments: &[Datum], result: Ctyp) -> Attempt {
        Ok(Some(match (name, arguments) {
            ("sail_assert" | "sail_assume", [holds, message @ ..]) => {
                let holds = self.flag(holds).map_err(Halt::needed)?;
                let message = match message {
                    [text] => text.symbol().map(|it| self.symbols.text(it)).unwrap_or_default(),
                    _ => "an assumption".to_owned(),
                };
                self.fail_if(self.e.not(holds), Failure::Assertion(message))?;
                Datum::unit()
            }
            ("sail_exit", _) => return self.fail(Failure::Exit("explicit".to_owned())),
            ("reg_deref", [reference]) => {
                let mut chosen = None;
                for (is_it, global) in self.referents(reference)? {
                    let own = self.load(global);
                    chosen =
                        Some(chosen.map_or(own.clone(), |rest| self.chosen(is_it, &own, &rest)));
                }
                chosen.ok_or(Halt::Ended)?
            }
            ("cons", [head, tail]) => {
                let items = [vec![head.clone()], self.parts(tail)?.1].concat();
                self.gathered(PartsKind::List, &items)?
            }
            ("internal_pick", _) => self.operator(Op::ListHd, arguments)?,
            ("monomorphize" | "%i64->%i" | "undefined_range", [first, ..]) => first.clone(),
            ("undefined_bit", _) => Bits::zeros(1).into(),
            ("undefined_bool" | "undefined_int" | "undefined_nat" | "undefined_string", _)
            | ("undefined_real" | "cycle_limit_reached", _) => self.default_of(result),
            _ => return Ok(None),
        }))
    }

    fn on_vector(&mut self, name: &str, arguments: &[Datum], result: Ctyp) -> Attempt {
        let e = self.e;
        if let ("undefined_vector" | "vector_init", [length, element @ ..]) = (name, arguments) {
            // The built-in leaves the element to the type.
            let element = match (element, result) {
                ([element], _) => element.clone(),
                (_, Ctyp::Vector(ty) | Ctyp::Fvector(_, ty)) => {
                    self.default_of(self.subject.cx()[ty])
                }
                _ => return Ok(Some(Bits::zeros(0).into())),
            };
            let length = (self.size(&self.int(length)?)? as usize).min(MAX_WORDS + 1);
            return self.gathered(PartsKind::Row, &vec![element; length]).map(Some);
        }
        let Some((kind, mut elements)) = arguments.first().and_then(Datum::parts) else {
            return Ok(None);
        };
        let count = elements.len();
        self.spend(count / 16)?;
        Ok(Some(match (name.trim_end_matches("_inc"), &arguments[1..]) {
            ("length", []) => Int::known(count).into(),
            ("vector_access", [index]) => {
                let index = self.below(&self.int(index)?, count)?.limb(0);
                if let Word::Known(index) = index {
                    return Ok(Some(elements.swap_remove(index as usize)));
                }
                let form = elements
                    .iter()
                    .fold(elements[0].form.clone(), |form, it| self.joined(&form, &it.form));
                let alike = elements.iter().map(|element| e.coerce(element, &form));
                e.element(alike.collect(), index).ok_or(Halt::Ended)?
            }
            ("vector_update", [index, new]) => {
                let index = self.below(&self.int(index)?, count)?.limb(0);
                for (own, element) in (0..).zip(&mut elements) {
                    *element = self.chosen(e.eq(index, Word::Known(own)), new, element);
                }
                self.gathered(kind, &elements)?
            }
            _ => return Ok(None),
        }))
    }

    /// The externs whose first argument is a bit vector.
    fn on_vector_of_bits(&mut self, name: &str, arguments: &[Datum], _: Ctyp) -> Attempt {
        let (e, [first @ Datum { form: Form::Bits(_), .. }, rest @ ..]) = (self.e, arguments)
        else {
            return Ok(None);
        };
        let v = self.bits(first)?;
        // The lowest of so many bits, where index 0 is the most significant.
        let from_top = |walk: &mut Self, index: &Datum, length: u32| {
            let index = e.unsigned(&walk.below(&walk.int(index)?, SIZE_END)?);
            Ok(e.minus(&Int::known(i64::from(v.width) - i64::from(length)), &index))
        };
        let size = |walk: &mut Self, size: &Datum| walk.size(&walk.int(size)?);
        let span = |walk: &mut Self, from: &Datum, to: &Datum| {
            let distance = e.minus(&walk.int(to)?, &walk.int(from)?);
            walk.size(&e.plus(&distance, &Int::known(1)))
        };
        Ok(Some(match (name, rest) {
            ("length", []) => Int::known(v.width).into(),
            ("sail_unsigned", []) => e.unsigned(&v).into(),
            ("sail_signed", []) => e.signed(&v).into(),
            ("count_leading_zeros" | "count_trailing_zeros", []) => {
                let op =
                    if name.contains("leading") { Op::LeadingZeros } else { Op::TrailingZeros };
                e.unsigned(&Bits::of_word(e.count_bits(op, &v))).into()
            }
            ("reverse_endianness", []) => {
                let bytes = (0..v.width / 8).map(|index| e.slice(&v, (8 * index).into(), 8));
                e.resize(&bytes.fold(Bits::zeros(0), |all, byte| e.concat(&all, &byte)), v.width)
                    .into()
            }
            ("zero_extend" | "sign_extend" | "replicate_bits", [n]) => {
                let op = match name {
                    "zero_extend" => Op::ZeroExtend,
                    "sign_extend" => Op::SignExtend,
                    _ => Op::Replicate,
                };
                let n = size(self, n)?;
                self.on_bits(op(n), &v, &[])?
            }
            ("shiftl" | "shiftr" | "arith_shiftr", [amount]) => {
                let op = match name {
                    "shiftl" => Op::Bvshl,
                    "shiftr" => Op::Bvlshr,
                    _ => Op::Bvashr,
                };
                let Int(amount) = self.int(amount)?;
                self.fail_if(e.sign(&amount), Failure::IndexOutOfRange)?;
                e.shift(op, &v, &amount).into()
            }
            ("add_bits_int", [n]) => e.sum(&v, &e.resize_signed(&self.int(n)?.0, v.width)).into(),
            ("sub_bits_int", [n]) => {
                e.difference(&v, &e.resize_signed(&self.int(n)?.0, v.width)).into()
            }
            ("mult_vec" | "mults_vec", [other]) => {
                let other = self.bits(other)?;
                let width = self.width(v.width + other.width)?;
                let [a, b] = [&v, &other].map(|bits| match name {
                    "mult_vec" => e.resize(bits, width),
                    _ => e.resize_signed(bits, width),
                });
                e.product(&a, &b).into()
            }
            ("sail_truncate" | "sail_truncateLSB", [length]) => {
                let length = size(self, length)?;
                let rest = i64::from(v.width) - i64::from(length);
                self.slice(&v, &Int::known(if name == "sail_truncate" { 0 } else { rest }), length)?
            }
            ("slice", [low, length]) => {
                let length = size(self, length)?;
                self.slice(&v, &self.int(low)?, length)?
            }
            ("slice_inc", [first, length]) => {
                let length = size(self, length)?;
                let low = from_top(self, first, length)?;
                self.slice(&v, &low, length)?
            }
            ("vector_subrange", [high, low]) => {
                self.below(&self.int(high)?, SIZE_END)?;
                let length = span(self, low, high)?;
                self.slice(&v, &self.int(low)?, length)?
            }
            ("vector_subrange_inc", [first, last]) => {
                let (length, low) = (span(self, first, last)?, from_top(self, last, 1)?);
                self.slice(&v, &low, length)?
            }
            ("vector_access", [index]) => self.slice(&v, &self.int(index)?, 1)?,
            ("vector_access_inc", [index]) => {
                let low = from_top(self, index, 1)?;
                self.slice(&v, &low, 1)?
            }
            ("vector_update" | "vector_update_subrange", [high @ .., low, part]) => {
                high.iter()
                    .try_for_each(|high| self.below(&self.int(high)?, SIZE_END).map(drop))?;
                self.set_slice(&v, &self.int(low)?, &self.bits(part)?)?
            }
            ("vector_update_inc" | "vector_update_subrange_inc", [first @ .., last, part]) => {
                first.iter().try_for_each(|first| from_top(self, first, 1).map(drop))?;
                let low = from_top(self, last, 1)?;
                self.set_slice(&v, &low, &self.bits(part)?)?
            }
            _ => return Ok(None),
        }))
    }

    /// The externs whose first argument is an integer or a Boolean.
    fn on_numbers(&mut self, name: &str, arguments: &[Datum], _: Ctyp) -> Attempt {
        let e = self.e;
        let a = match (name, arguments) {
            ("one_if", [holds]) => return Ok(Some(e.fill(self.flag(holds)?, 1).into())),
            ("zero_if", [holds]) => return Ok(Some(e.fill(e.not(self.flag(holds)?), 1).into())),
            ("set_slice", [_, _, rest @ ..]) => return self.operator(Op::SetSlice, rest).map(Some),
            (_, [first @ Datum { form: Form::Int(_), .. }, ..]) => self.int(first)?,
            _ => return Ok(None),
        };
        let result = match (name, &arguments[1..]) {
            ("%i->%i64", []) => return self.convert(&a.into(), &Conversion::IntSize(64)).map(Some),
            ("zeros" | "undefined_bitvector" | "ones" | "sail_ones", []) => {
                let width = self.size(&a)?;
                return Ok(Some(
                    e.fill(Flag::Known(name.ends_with("ones")), self.width(width)?).into(),
                ));
            }
            ("get_slice_int", [number, low]) => {
                let (width, low) = (self.size(&a)?, self.below(&self.int(low)?, SIZE_END)?);
                return Ok(Some(e.int_slice(&self.int(number)?, &low, self.width(width)?).into()));
            }
            ("set_slice_int", [number, low, part]) => {
                let (length, part) = (self.size(&a)?, self.bits(part)?);
                let ones = e.fill(Flag::Known(true), self.width(length)?);
                let low = self.int(low)?;
                let hole = self.shifted_left(&e.unsigned(&ones), &low)?;
                let (part, number) =
                    (self.shifted_left(&e.unsigned(&part), &low)?, self.int(number)?);
                let size = number.size().max(hole.size()).max(part.size());
                let [number, hole, part] =
                    [number, hole, part].map(|it| e.resize_signed(&it.0, size));
                let kept = e.bitwise(&number, &e.invert(&hole), |e, a, b| e.and(a, b));
                e.signed(&e.bitwise(&kept, &part, |e, a, b| e.or(a, b)))
            }
            ("neg_int", []) => e.negated(&a),
            ("abs_int", []) => e.magnitude(&a),
            ("pow2", []) => self.shifted_left(&Int::known(1), &a)?,
            (_, [b]) => return self.on_two_numbers(name, &a, &self.int(b)?),
            _ => return Ok(None),
        };
        Ok(Some(result.into()))
    }

    fn on_two_numbers(&mut self, name: &str, a: &Int, b: &Int) -> Attempt {
        let e = self.e;
        let result = match name {
            "add_int" => e.plus(a, b),
            "sub_int" => e.minus(a, b),
            "mult_int" => e.times(a, b),
            "tdiv_int" => return self.on_integers(Op::Idiv, a, b).map(Some),
            "tmod_int" => return self.on_integers(Op::Irem, a, b).map(Some),
            "max_int" => e.pick(e.is_below(a, b), b, a),
            "min_int" => e.pick(e.is_below(a, b), a, b),
            "sub_nat" => e.pick(e.is_below(a, b), &Int::known(0), &e.minus(a, b)),
            "fdiv_int" | "fmod_int" | "ediv_int" | "emod_int" => {
                self.divisor(&b.0)?;
                let divisor = if name.starts_with('e') { e.magnitude(b) } else { b.clone() };
                let [quotient, remainder] = e.floor_division(a, &divisor);
                match name {
                    "fdiv_int" => quotient,
                    "ediv_int" => e.pick(e.sign(&b.0), &e.negated(&quotient), &quotient),
                    _ => remainder,
                }
            }
            "shl_int" | "shl_mach_int" => self.shifted_left(a, b)?,
            "shr_int" | "shr_mach_int" => {
                e.signed(&e.shift(Op::Bvashr, &a.0, &self.below(b, SIZE_END)?))
            }
            "pow_int" if a.number() == Some(2.into()) => self.shifted_left(&Int::known(1), b)?,
            "pow_int" if a.number().is_none() => {
                let exponent = self.size(b)?;
                self.width(u64::from(a.size()) * u64::from(exponent))?;
                (0..u32::BITS).rev().fold(Int::known(1), |power, bit| {
                    let squared = e.times(&power, &power);
                    if exponent >> bit & 1 == 1 { e.times(&squared, a) } else { squared }
                })
            }
            _ => return Ok(None),
        };
        Ok(Some(result.into()))
    }

    fn shifted_left(&mut self, a: &Int, amount: &Int) -> Step<Int> {
        let (e, amount) = (self.e, self.below(amount, SIZE_END)?);
        let size = self.width(u64::from(a.size()) + u64::from(amount.limb(0).ones()))?;
        Ok(e.signed(&e.shift(Op::Bvshl, &e.resize_signed(&a.0, size), &amount)))
    }
}

//! The nodes of a body: parts, conversions, registers and calls.

use jibe_interp::{Conversion, Failure, Reach, wrong_constructor};
use jibe_ir::{Callee, Ctyp, CtypId, IdentId};

use super::datum::Datum;
use super::form::{Flaw, Form, MAX_WORDS, PartsKind};
use super::joins::Slot;
use super::subject::Target;
use super::walk::{Halt, Step, Walk};
use super::words::Flag;
use crate::ssa::{Body, Kind, Node};

impl Walk<'_> {
    pub(super) fn node(&mut self, body: &Body, node: &Node, operands: &[Datum]) -> Step<Datum> {
        let (e, cx) = (self.e, self.subject.cx());
        let ty = cx[node.ty];
        Ok(match (node.kind, operands) {
            (Kind::Convert, [datum]) => {
                let conversion = self.subject.model().conversion(cx[body[node.operands[0]].ty], ty);
                conversion.map_or(Ok(datum.clone()), |it| self.convert(datum, &it))?
            }
            (Kind::Op(op), _) => {
                let result = self.operator(op, operands)?;
                self.checked(result, ty)?
            }
            (Kind::Join, _) => {
                let kind = self.kind_of(ty);
                self.gathered(kind, operands)?
            }
            (Kind::Part(index), [whole]) => self.part(whole, index.into())?,
            (Kind::Update(path), [whole, part]) => updated(whole, &path, part),
            (Kind::Wrap(name), [payload]) => payload.wrapped(self.symbols.of_ident(cx, name)),
            (Kind::IsNot(name), [union]) => e.boolean(e.not(self.test(union, name)?)),
            (Kind::Unwrap(name), [union]) => {
                let is_built = self.test(union, name)?;
                self.fail_if(e.not(is_built), wrong_constructor(cx, name))?;
                union.payload(self.symbols.of_ident(cx, name)).ok_or(Halt::Ended)?
            }
            (Kind::Load(name), []) => self.load(self.subject.global(name)),
            (Kind::Store(name, path), [part]) => {
                self.store(Flag::Known(true), self.subject.global(name), &path, part)
            }
            (Kind::StoreThrough(path), [reference, part]) => {
                for (is_it, global) in self.referents(reference).map_err(Halt::needed)? {
                    self.store(is_it, global, &path, part);
                }
                Datum::unit()
            }
            (Kind::Call(Callee::Function(name) | Callee::Extern(_, name), _), _) => {
                self.call(name, operands, node.ty)?
            }
            (kind, _) => return self.refuse(format!("{kind:?} cannot be lowered")),
        })
    }

    pub(super) fn call(
        &mut self,
        name: IdentId,
        arguments: &[Datum],
        result: CtypId,
    ) -> Step<Datum> {
        let (subject, ty) = (self.subject, self.subject.cx()[result]);
        let unknown =
            || Halt::Refused(self.flaw(format!("{} is not defined", subject.spelling(name))));
        match subject.target(name).ok_or_else(unknown)? {
            Target::Body(body) if ty == Ctyp::String && !subject.may_write(name) => {
                self.attempt(|walk| walk.walk(name, body, arguments))
            }
            Target::Body(body) => self.walk(name, body, arguments),
            Target::Library(library, string) => {
                let result = self.library_call(*library, string, arguments, ty)?;
                self.checked(result, ty)
            }
            Target::Stub(value) => Ok(self.constant(value, ty)),
            Target::Unknown(problem) => self.refuse(problem.clone()),
        }
    }

    pub(super) fn may_fail(&self, node: &Node) -> bool {
        let Kind::Call(Callee::Function(name) | Callee::Extern(_, name), _) = node.kind else {
            return !node.is_safe;
        };
        !matches!(self.subject.target(name), Some(Target::Library(it, _)) if it.reach == Reach::Total)
    }

    /// Operators and externs compute without bounds, and then their results are held to a type.
    fn checked(&mut self, result: Datum, ty: Ctyp) -> Step<Datum> {
        if let Form::Bits(width) | Form::Int(width) = result.form {
            self.width(width)?;
        }
        match (ty, ty.width()) {
            (Ctyp::Fint(size), _) => self.convert(&result, &Conversion::IntSize(size)),
            (Ctyp::Fvector(length, _), _) => {
                self.convert(&result, &Conversion::Elements(Some(length), None))
            }
            (_, Some(width)) => self.convert(&result, &Conversion::Width(width)),
            _ => Ok(result),
        }
    }

    pub(super) fn convert(&mut self, datum: &Datum, conversion: &Conversion) -> Step<Datum> {
        let mut each = |conversions: &mut dyn Iterator<Item = Option<&Conversion>>| {
            let (kind, parts) = self.parts(datum)?;
            let convert = |(part, conversion): (&Datum, Option<_>)| match conversion
                .map_or(Ok(part.clone()), |it| self.convert(part, it))
            {
                Err(Halt::Unfixed(flaw)) => Ok(self.skip(Flaw { is_text: false, ..flaw }, true)),
                other => other,
            };
            let parts = parts.iter().zip(conversions).map(convert).collect::<Step<Vec<_>>>()?;
            Ok((Datum::of_parts(kind, &parts), parts.len()))
        };
        let (converted, fits) = match conversion {
            Conversion::Parts(all) => return Ok(each(&mut all.iter().map(Option::as_ref))?.0),
            Conversion::Items(one) => return Ok(each(&mut std::iter::repeat(Some(&**one)))?.0),
            Conversion::Elements(wanted, one) => {
                let (vector, length) = each(&mut std::iter::repeat(one.as_deref()))?;
                (vector, Flag::Known(wanted.is_none_or(|wanted| wanted as usize == length)))
            }
            &Conversion::Width(width) => {
                (datum.clone(), Flag::Known(self.bits(datum)?.width == width))
            }
            &Conversion::MostWidth(most) => {
                (datum.clone(), Flag::Known(self.bits(datum)?.width <= most))
            }
            &Conversion::IntSize(size) => {
                let (narrow, fits) = self.e.narrowed(&self.int(datum)?, size);
                (narrow.into(), fits)
            }
            Conversion::ParseInt | Conversion::ParseReal => {
                let Some([text]) = self
                    .values(std::slice::from_ref(datum))?
                    .and_then(|it| <[_; 1]>::try_from(it).ok())
                else {
                    return self.unfixed("it is read from a string that is no constant");
                };
                let number = conversion.apply(&text).or_else(|failure| self.fail(failure))?;
                return Ok(self.constant(&number, Ctyp::Lint));
            }
        };
        self.fail_if(self.e.not(fits), conversion.failure())?;
        Ok(converted)
    }

    pub(super) fn gathered(&self, kind: PartsKind, parts: &[Datum]) -> Step<Datum> {
        match parts.iter().map(|part| part.words.len().max(1)).sum() {
            ..=MAX_WORDS => Ok(Datum::of_parts(kind, parts)),
            _ => self.unfixed(format_args!("it has more than {MAX_WORDS} words")),
        }
    }

    pub(super) fn parts(&self, whole: &Datum) -> Step<(PartsKind, Vec<Datum>)> {
        whole.parts().ok_or_else(|| self.misfit(whole))
    }

    pub(super) fn part(&mut self, whole: &Datum, index: usize) -> Step<Datum> {
        let part = self.parts(whole)?.1.into_iter().nth(index);
        part.map_or_else(|| self.fail(Failure::IndexOutOfRange), Ok)
    }

    fn test(&mut self, union: &Datum, constructor: IdentId) -> Step<Flag> {
        let Form::Union(_) = union.form else { return Err(self.misfit(union)) };
        Ok(self.e.is_built(union, self.symbols.of_ident(self.subject.cx(), constructor)))
    }

    /// One of two data of any forms.
    pub(super) fn chosen(&self, condition: Flag, then: &Datum, otherwise: &Datum) -> Datum {
        if let Flag::Known(holds) = condition {
            return if holds { then } else { otherwise }.clone();
        }
        let (e, form) = (self.e, self.joined(&then.form, &otherwise.form));
        e.either(condition, &e.coerce(then, &form), &e.coerce(otherwise, &form))
    }

    /// The registers that a reference may refer to, each with whether it does.
    pub(super) fn referents(&self, reference: &Datum) -> Step<Vec<(Flag, usize)>> {
        let Form::Reference(registers) = &reference.form else {
            return Err(self.misfit(reference));
        };
        let referents = registers.iter().filter_map(|&register| {
            let global = self.subject.global_named(&self.symbols.text(register))?;
            Some((self.e.eq(reference.words[0], register.word()), global))
        });
        Ok(referents.collect())
    }

    fn store(&mut self, condition: Flag, global: usize, path: &[u16], part: &Datum) -> Datum {
        let old = self.load(global);
        let new = self.chosen(condition, &updated(&old, path, part), &old);
        self.state.insert(Slot::Global(global), new);
        Datum::unit()
    }
}

/// A whole without a form stays so.
fn updated(whole: &Datum, path: &[u16], part: &Datum) -> Datum {
    whole.updated(path, part.clone()).unwrap_or_else(|| whole.clone())
}

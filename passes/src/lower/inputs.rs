//! The arguments of a function as one number.
//!
//! The first argument, field or element has the highest bits. A member of an enum is its position,
//! and a union is the position of its constructor above its payload. So some numbers are no input.

use std::collections::BTreeSet;

use jibe_ir::{Ctyp, CtypId, MAX_NESTING, TypeDef};
use num_bigint::BigUint;

use super::LowerError;
use super::bits::Bits;
use super::datum::Datum;
use super::form::{Form, MAX_BITS, MAX_WORDS, PartsKind};
use super::subject::Subject;
use super::symbols::Symbol;
use super::walk::Walk;
use super::words::{Flag, Word};
use crate::analysis::Block;

pub(super) struct Input {
    /// A row of them.
    pub(super) arguments: Datum,
    pub(super) width: u32,
    pub(super) is_valid: Flag,
    /// Those of its enums.
    members: BTreeSet<Symbol>,
}

/// Takes values off the low end of a number.
struct Reader<'w, 'a> {
    walk: &'w mut Walk<'a>,
    number: &'w Bits,
    position: u32,
    members: BTreeSet<Symbol>,
    /// How many more parts there may be.
    room: usize,
}

/// A datum and whether the bits spell one, or else why its type cannot be an input.
type Reading = Result<(Datum, Flag), String>;

impl Walk<'_> {
    /// The input that the lowered function gets.
    pub(super) fn input(&mut self) -> Result<Input, LowerError> {
        let width = self.input_of(&Bits::zeros(0))?.width;
        let number = self.e.bits(width, |_| self.e.parameter(Block::ENTRY, u32::MAX));
        self.input_of(&number)
    }

    pub(super) fn known_input(&mut self, number: &BigUint) -> Result<Input, LowerError> {
        self.input_of(&Bits::known(MAX_BITS, number))
    }

    /// The input of another function, for this one.
    pub(super) fn input_like(
        &mut self,
        other: &Input,
        owner: &Subject,
    ) -> Result<Input, LowerError> {
        let own = self.input_of(&Bits::zeros(0))?;
        let (form, theirs) = (&own.arguments.form, &other.arguments.form);
        let holds = |a: &Form, b| a.join(b, &|_, _| Form::Omitted) == *a;
        if holds(form, theirs) && holds(theirs, form) && own.members == other.members {
            let arguments = self.e.coerce(&other.arguments, form);
            return Ok(Input { arguments, is_valid: other.is_valid, ..own });
        }
        let [first, second] = [owner, self.subject].map(Subject::heading);
        let problem = format!("the functions do not take the same inputs: {first} and {second}");
        Err(LowerError { problem, calls: Vec::new() })
    }

    fn input_of(&mut self, number: &Bits) -> Result<Input, LowerError> {
        let subject = self.subject;
        let members = BTreeSet::new();
        let mut reader = Reader { walk: self, number, position: 0, members, room: MAX_WORDS };
        let read = reader.parts(PartsKind::Row, &subject.cx()[subject.signature.parameters], 0);
        let (arguments, is_valid) = read.map_err(|why| LowerError {
            problem: format!("the inputs of {} cannot be counted: {why}", subject.heading()),
            calls: vec![subject.entrance()],
        })?;
        Ok(Input { arguments, width: reader.position, is_valid, members: reader.members })
    }
}

impl Reader<'_, '_> {
    fn take(&mut self, width: u32) -> Result<Bits, String> {
        let end = self.position.checked_add(width).filter(|&end| end <= MAX_BITS);
        let end = end.ok_or_else(|| format!("they have more than {MAX_BITS} bits"))?;
        Ok(self.walk.e.slice(self.number, std::mem::replace(&mut self.position, end).into(), width))
    }

    /// A position among so many, and whether it is one.
    fn index(&mut self, count: usize) -> Result<(Word, Flag), String> {
        let index = self.take(count.next_power_of_two().ilog2())?.limb(0);
        Ok((index, self.walk.e.lt(index, Word::Known(count as u32))))
    }

    fn parts(&mut self, kind: PartsKind, types: &[CtypId], depth: u32) -> Reading {
        let readings = types.iter().rev().map(|&ty| self.value(ty, depth));
        let (mut parts, checks): (Vec<_>, Vec<_>) = readings.collect::<Result<_, _>>()?;
        parts.reverse();
        Ok((Datum::of_parts(kind, &parts), self.walk.e.all(checks)))
    }

    fn value(&mut self, ty: CtypId, depth: u32) -> Reading {
        let (e, subject) = (self.walk.e, self.walk.subject);
        let (cx, declarations) = (subject.cx(), subject.declarations());
        let room = self.room.checked_sub(1).filter(|_| depth < MAX_NESTING);
        self.room = room.ok_or_else(|| format!("{} has too many parts", cx.display(ty)))?;
        let datum = match cx[ty] {
            Ctyp::Unit => Datum::unit(),
            Ctyp::Bool => Datum::of_word(Form::Bool, self.take(1)?.limb(0)),
            Ctyp::Fint(size) => e.signed(&self.take(size)?).into(),
            bits if let Some(width) = bits.width() => self.take(width)?.into(),
            Ctyp::Enum(name)
                if let Some(&TypeDef::Enum(_, members)) = declarations.types.get(&name) =>
            {
                let symbols = Vec::from_iter(
                    cx[members].iter().map(|&it| self.walk.symbols.of_ident(cx, it)),
                );
                self.members.extend(&symbols);
                let (index, is_valid) = self.index(symbols.len())?;
                let members = symbols.iter().map(|it| Datum::of_word(Form::Member, it.word()));
                let member = e.element(members.collect(), index);
                return Ok((member.unwrap_or_else(Datum::unit), is_valid));
            }
            union @ Ctyp::Variant(..) if let Some(cases) = declarations.members(cx, union) => {
                return self.union(cases, depth + 1);
            }
            Ctyp::Fvector(length, _) if length as usize > MAX_WORDS => {
                return Err(format!("{} has too many parts", cx.display(ty)));
            }
            whole if let Some(types) = declarations.parts(cx, whole) => {
                let kind = self.walk.kind_of(whole);
                return self.parts(kind, &types, depth + 1);
            }
            _ => return Err(format!("they hold a {}, which has no fixed width", cx.display(ty))),
        };
        Ok((datum, Flag::Known(true)))
    }

    fn union(&mut self, cases: &[(jibe_ir::IdentId, CtypId)], depth: u32) -> Reading {
        let (e, cx, start) = (self.walk.e, self.walk.subject.cx(), self.position);
        let mut built = Vec::new();
        for &(constructor, ty) in cases {
            self.position = start;
            let (payload, is_valid) = self.value(ty, depth)?;
            let union = payload.wrapped(self.walk.symbols.of_ident(cx, constructor));
            built.push((union, is_valid, self.position));
        }
        self.position = built.iter().map(|case| case.2).max().unwrap_or(start);
        let form =
            built.iter().map(|case| case.0.form.clone()).reduce(|a, b| self.walk.joined(&a, &b));
        let form = form.unwrap_or(Form::Omitted);
        let checked = built.iter().map(|(union, is_valid, end)| {
            let padding = e.slice(self.number, (*end).into(), self.position - end);
            (e.coerce(union, &form), e.boolean(e.all([*is_valid, e.is_zero(&padding)])))
        });
        let (unions, checks) = checked.unzip();
        let (index, is_case) = self.index(cases.len())?;
        let is_valid = e.element(checks, index).map(|check| e.is_set(check.words[0]));
        let union = e.element(unions, index).unwrap_or_else(Datum::unit);
        Ok((union, e.all(is_valid.into_iter().chain([is_case]))))
    }
}

//! Between the interpreter's values and data whose words are known.

use jibe_interp::Value as Constant;
use jibe_ir::{Ctyp, Literal};
use num_bigint::BigInt;

use super::bits::Bits;
use super::datum::Datum;
use super::form::{Form, MAX_BITS, MAX_WORDS, PartsKind};
use super::integers::Int;
use super::joins::Slot;
use super::subject::Subject;
use super::symbols::{Symbol, Symbols};
use super::walk::{Halt, Step, Walk};
use super::words::Flag;
use crate::ssa::{Body, Kind, Value};

impl Walk<'_> {
    /// A value that is in no block.
    pub(super) fn literal(&mut self, body: &Body, value: Value) -> Datum {
        let ty = self.subject.cx()[body[value].ty];
        match (body.as_constant(value), body[value].kind) {
            (Some(constant), _) => self.constant(constant, ty),
            (_, Kind::Literal(Literal::Ref(name))) => self.reference(self.subject.global(name)),
            (_, Kind::Literal(Literal::Undefined)) => self.default_of(ty),
            _ => Datum::zeros(Form::Unfixed(self.no_width("it is a %real"))),
        }
    }

    pub(super) fn default_of(&mut self, ty: Ctyp) -> Datum {
        match self.subject.model().default_value(ty) {
            Ok(value) => self.constant(&value, ty),
            Err(failure) => Datum::zeros(Form::Unfixed(self.no_width(failure))),
        }
    }

    pub(super) fn load(&mut self, global: usize) -> Datum {
        self.state.get(&Slot::Global(global)).cloned().unwrap_or_else(|| self.first_value(global))
    }

    /// What the set-up left in a register.
    pub(super) fn first_value(&mut self, index: usize) -> Datum {
        if !self.initial.contains_key(&index) {
            let global = &self.subject.globals[index];
            let datum = self.constant(&global.value, global.ty);
            self.initial.insert(index, datum);
        }
        self.initial[&index].clone()
    }

    fn reference(&mut self, global: usize) -> Datum {
        let symbol = self.symbols.of(&self.subject.globals[global].spelling);
        Datum::of_word(Form::Reference([symbol].into()), symbol.word())
    }

    pub(super) fn constant(&mut self, value: &Constant, ty: Ctyp) -> Datum {
        self.nested_constant(value, ty, &mut { MAX_WORDS }).unwrap_or_else(|| {
            let why = format!("it has more than {MAX_WORDS} parts");
            Datum::zeros(Form::Unfixed(self.no_width(why)))
        })
    }

    /// Nothing, once it has used up `room`.
    fn nested_constant(&mut self, value: &Constant, ty: Ctyp, room: &mut usize) -> Option<Datum> {
        let (cx, declarations) = (self.subject.cx(), self.subject.declarations());
        *room = room.checked_sub(1)?;
        let mut parts = |walk: &mut Self, parts: &mut dyn Iterator<Item = &Constant>| {
            let part = |(index, part)| {
                let own = declarations.part(cx, ty, index).map_or(Ctyp::Unit, |ty| cx[ty]);
                walk.nested_constant(part, own, room)
            };
            let parts = parts.enumerate().map(part).collect::<Option<Vec<_>>>()?;
            Some(Datum::of_parts(walk.kind_of(ty), &parts))
        };
        Some(match value {
            Constant::Unit => Datum::unit(),
            &Constant::Bool(holds) => self.e.boolean(Flag::Known(holds)),
            &Constant::Int(number) => Int::known(number).into(),
            Constant::BigInt(number) if number.bits() < MAX_BITS.into() => {
                Int::known(BigInt::clone(number)).into()
            }
            &Constant::Bits(width, bits) => Bits::known(width, &bits.into()).into(),
            Constant::WideBits(width @ ..=MAX_BITS, bits) => {
                Bits::known(*width, bits.magnitude()).into()
            }
            Constant::String(text) => self.text(&**text),
            &Constant::Member(member) => {
                Datum::of_word(Form::Member, self.symbols.of_ident(cx, member).word())
            }
            Constant::Parts(elements) => parts(self, &mut elements.iter())?,
            Constant::List(elements) => parts(self, &mut elements.iter())?,
            Constant::Union(union) => {
                let own = declarations.member(cx, ty, union.0).map_or(Ctyp::Unit, |ty| cx[ty]);
                self.nested_constant(&union.1, own, room)?
                    .wrapped(self.symbols.of_ident(cx, union.0))
            }
            &Constant::Ref(register) => {
                self.reference(self.subject.globals.iter().position(|it| it.register == register)?)
            }
            Constant::Real(_) => Datum::zeros(Form::Unfixed(self.no_width("it is a %real"))),
            _ => Datum::zeros(Form::Unfixed(self.too_wide())),
        })
    }

    pub(super) fn kind_of(&mut self, ty: Ctyp) -> PartsKind {
        let cx = self.subject.cx();
        match (ty, self.subject.declarations().fields(cx, ty)) {
            (Ctyp::List(_), _) => PartsKind::List,
            // Sail's structs for tuples have such names, and their fields are named after them.
            (Ctyp::Struct(name, _), Some(fields)) if !cx[name].0.starts_with("tuple#") => {
                PartsKind::Named(fields.iter().map(|it| self.symbols.of_ident(cx, it.0)).collect())
            }
            _ => PartsKind::Row,
        }
    }

    /// The values of some data, if all their words are known.
    pub(super) fn values(&self, data: &[Datum]) -> Step<Option<Vec<Constant>>> {
        data.iter().try_for_each(|datum| self.fixed(datum))?;
        Ok(data.iter().map(|datum| datum.to_value(self.symbols, self.subject)).collect())
    }

    /// Passes on the reason that a datum is not all there.
    pub(super) fn fixed(&self, datum: &Datum) -> Step<()> {
        datum.form.flaw().map_or(Ok(()), |flaw| Err(Halt::Unfixed(flaw.clone())))
    }
}

impl Datum {
    pub(super) fn symbol(&self) -> Option<Symbol> {
        self.words.first()?.known().map(Symbol)
    }

    /// Its value, if its words are known. What is omitted is the enum member `_`.
    pub(super) fn to_value(&self, symbols: &Symbols, subject: &Subject) -> Option<Constant> {
        let ident = || subject.cx().find_ident(&symbols.text(self.symbol()?));
        let bits = |width| Bits { width, limbs: self.words[..].into() };
        Some(match self.form {
            Form::Bool => Constant::Bool(self.words[0].known()? != 0),
            Form::Member => Constant::Member(ident()?),
            Form::Text => Constant::string(symbols.bytes(self.symbol()?)),
            Form::Reference(_) => {
                let global = subject.global_named(&symbols.text(self.symbol()?))?;
                Constant::Ref(subject.globals[global].register)
            }
            Form::Bits(width) => Constant::bits(width, bits(width).number()?.into()),
            Form::Int(size) => Constant::int(Int(bits(size)).number()?),
            Form::Parts(_) => {
                let (kind, parts) = self.parts()?;
                let parts = parts.iter().map(|part| part.to_value(symbols, subject));
                match kind {
                    PartsKind::Unit => Constant::Unit,
                    PartsKind::List => Constant::List(parts.collect::<Option<_>>()?),
                    _ => Constant::Parts(parts.collect::<Option<_>>()?),
                }
            }
            Form::Union(_) => {
                Constant::union(ident()?, self.payload(self.symbol()?)?.to_value(symbols, subject)?)
            }
            Form::Omitted => Constant::Member(subject.omitted),
            Form::Unfixed(_) => return None,
        })
    }
}

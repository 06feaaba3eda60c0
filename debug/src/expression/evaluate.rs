//! The value of an [`Expression`] in a model that waits.

use std::time::Duration;

use jibe_interp::{Failure, Inspector, Value, apply};
use jibe_ir::{Ctyp, NameKind, Op, TypeDef};

use super::operators::{Binary, integer, width};
use super::{Error, Expression, Kind, MAX_BYTES, Result};
use crate::names::Variable;
use crate::place::{EXCEPTION, Place};

/// A call gets this long, since nothing else is answered meanwhile.
const CALL_PATIENCE: Duration = Duration::from_secs(2);

/// What an expression may do besides reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effects {
    None,
    Calls,
    Assignments,
}

pub(crate) struct Evaluator<'a, 'run> {
    pub(crate) inspector: &'a mut Inspector<'run>,
    /// Those of one call.
    pub(crate) variables: Vec<Variable>,
    pub(crate) effects: Effects,
}

impl Evaluator<'_, '_> {
    pub(crate) fn place(&mut self, expression: &Expression) -> Result<Place> {
        self.place_as(expression, None)
    }

    pub(crate) fn holds(&mut self, condition: &Expression) -> Result<bool> {
        match self.value(condition)? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(condition.mistyped("true or false")),
        }
    }

    /// Stores a value in the model's notation, or that of an expression.
    pub(crate) fn set(&mut self, place: &Place, name: &str, text: &str) -> Result<()> {
        if text.len() > MAX_BYTES {
            return Err(Error::TooLong);
        }
        let value = match (self.inspector.model().parse(text, place.ty), text.parse()) {
            (Ok(value), _) => value,
            (Err(_), Ok(expression)) => self.value_as(&expression, place.ty)?,
            (Err(misfit), Err(_)) => return Err(misfit.into()),
        };
        self.store(place, name, value)
    }

    fn store(&mut self, place: &Place, name: &str, value: Value) -> Result<()> {
        let unplaced =
            || Error::Mistyped(name.to_owned(), "a variable, nor a field or an element of one");
        place.write(self.inspector, value).ok_or_else(unplaced)
    }

    /// The type that is due gives a meaning to constructors and brackets.
    fn place_as(&mut self, expression: &Expression, due: Option<Ctyp>) -> Result<Place> {
        let (model, text) = (self.inspector.model(), &expression.text);
        let read = |ty| Ok(Place::of_value(model.parse(text, ty)?, ty));
        let no_part =
            |whole: &Expression, part: &str| Error::NoSuchPart(whole.text.clone(), part.to_owned());
        match &expression.kind {
            Kind::Number if text.starts_with("0x") || text.starts_with("0b") => {
                Ok(result(model.parse(text, Ctyp::Lbits)?))
            }
            Kind::Number => read(Ctyp::Lint),
            Kind::String => read(Ctyp::String),
            Kind::Name(name) => match (self.named(name), due) {
                (Some(place), _) => Ok(place),
                (None, Some(ty @ Ctyp::Enum(_))) => read(ty),
                (None, _) => Err(Error::UnknownName(name.clone())),
            },
            Kind::Notation if text == "()" => read(Ctyp::Unit),
            Kind::Notation => read(due.ok_or_else(|| Error::Untyped(text.clone()))?),
            Kind::Call(name, arguments) => match (model.signature(name), due) {
                _ if let ("signed" | "unsigned", [bits]) = (&**name, &arguments[..]) => {
                    self.number(if name == "signed" { Op::Signed } else { Op::Unsigned }, bits)
                }
                (Ok(_), _) => self.call(expression, name, arguments),
                (Err(_), Some(ty @ Ctyp::Variant(..))) => read(ty),
                (Err(_), _) => Err(Error::UnknownName(name.clone())),
            },
            Kind::Field(whole, name) => {
                let mut fields = self.place(whole)?.fields(self.inspector).into_iter();
                Ok(fields.find(|field| field.0 == *name).ok_or_else(|| no_part(whole, name))?.1)
            }
            Kind::Index(operands) => {
                let [whole, index] = &**operands;
                let (place, at) = (self.place(whole)?, self.index(index)?);
                match place.read(self.inspector).filter(|it| width(it).is_some()) {
                    Some(bits) => Ok(result(apply(Op::Bvaccess, &[bits, &Value::Int(at.into())])?)),
                    None => (place.element(self.inspector.model(), at as usize))
                        .ok_or_else(|| no_part(whole, &at.to_string())),
                }
            }
            Kind::Slice(operands) => self.slice(operands).map(result),
            Kind::Not(operand) => match self.value(operand)? {
                Value::Bool(truth) => Ok(result(Value::Bool(!truth))),
                bits if width(&bits).is_some() => Ok(result(apply(Op::Bvnot, &[&bits])?)),
                _ => Err(operand.mistyped("a truth value or a bit vector")),
            },
            Kind::Negate(operand) => {
                let subtract = Binary::Arithmetic(Some(Op::Isub), Op::Bvsub);
                let negated = subtract.apply(&Value::Int(0), &self.value(operand)?);
                Ok(result(negated.ok_or_else(|| operand.mistyped("a number"))??))
            }
            Kind::Binary(operator, operands) => {
                self.binary(expression, *operator, operands).map(result)
            }
            Kind::Assign(operands) => {
                self.permit(Effects::Assignments, expression)?;
                let [target, source] = &**operands;
                let place = self.place(target)?;
                let value = self.value_as(source, place.ty)?;
                self.store(&place, &target.text, value).map(|()| place)
            }
        }
    }

    fn named(&self, name: &str) -> Option<Place> {
        let (model, cx) = (self.inspector.model(), self.inspector.model().context());
        let named = self.variables.iter().filter(|variable| variable.name == name);
        if let Some(variable) = named.max_by_key(|variable| !variable.is_temporary) {
            return Some(variable.place.clone());
        }
        let ident = match name {
            "true" | "false" => return Some(result(Value::Bool(name == "true"))),
            "bitzero" | "bitone" => return Some(result(Value::Bits(1, (name == "bitone").into()))),
            EXCEPTION => return Some(Place::of_exception(model)),
            _ => cx.find_ident(name)?,
        };
        let global = model.globals().find(|&(_, name, _)| cx[name].kind == NameKind::Source(ident));
        global.map(|(register, _, ty)| Place::of_register(register, ty)).or_else(|| {
            let has_it = |ty: &&TypeDef| matches!(**ty, TypeDef::Enum(_, members) if cx[members].contains(&ident));
            let owner = model.declarations().types.values().find(has_it)?;
            Some(Place::of_value(Value::Member(ident), Ctyp::Enum(owner.name())))
        })
    }

    fn call(&mut self, call: &Expression, name: &str, arguments: &[Expression]) -> Result<Place> {
        self.permit(Effects::Calls, call)?;
        let (cx, signature) =
            (self.inspector.model().context(), self.inspector.model().signature(name)?);
        let (types, ty) = (
            Vec::from_iter(cx[signature.parameters].iter().map(|&ty| cx[ty])),
            cx[signature.result],
        );
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            values.push(match types.get(index) {
                Some(&ty) => self.value_as(argument, ty)?,
                None => self.value(argument)?,
            });
        }
        Ok(Place::of_value(self.inspector.call(name, &values, CALL_PATIENCE)?, ty))
    }

    /// A model may lack `signed` and `unsigned`, and a hover may not call its functions.
    fn number(&mut self, op: fn(u32) -> Op, bits: &Expression) -> Result<Place> {
        let value = self.value(bits)?;
        let width = width(&value).ok_or_else(|| bits.mistyped("a bit vector"))?;
        Ok(result(apply(op(width), &[&value])?))
    }

    fn slice(&mut self, [whole, high, low]: &[Expression; 3]) -> Result<Value> {
        let (bits, high, low) = (self.value(whole)?, self.index(high)?, self.index(low)?);
        let width = width(&bits).ok_or_else(|| whole.mistyped("a bit vector"))?;
        if low > high || high >= width {
            return Err(Failure::IndexOutOfRange.into());
        }
        Ok(apply(Op::Slice(high - low + 1), &[&bits, &Value::Int(low.into())])?)
    }

    fn binary(
        &mut self,
        whole: &Expression,
        operator: Binary,
        [left, right]: &[Expression; 2],
    ) -> Result<Value> {
        let place = self.place(left)?;
        let a = self.read(&place, left)?;
        if matches!(operator, Binary::Logic(decisive, _) if a == Value::Bool(decisive)) {
            return Ok(a);
        }
        let other = self.place_as(right, Some(place.ty))?;
        let value = operator.apply(&a, &self.read(&other, right)?);
        Ok(value.ok_or_else(|| whole.mistyped("defined for operands of these types"))??)
    }

    fn index(&mut self, expression: &Expression) -> Result<u32> {
        match integer(&self.value(expression)?) {
            Some(Value::Int(index)) if let Ok(index) = index.try_into() => Ok(index),
            _ => Err(expression.mistyped("an index")),
        }
    }

    fn value(&mut self, expression: &Expression) -> Result<Value> {
        let place = self.place(expression)?;
        self.read(&place, expression)
    }

    /// It converts as it would if it were typed: `5` fits any bit vector that can hold it.
    fn value_as(&mut self, expression: &Expression, ty: Ctyp) -> Result<Value> {
        let place = self.place_as(expression, Some(ty))?;
        let (value, model) = (self.read(&place, expression)?, self.inspector.model());
        Ok(if place.ty == ty { value } else { model.parse(&model.show(&value, place.ty), ty)? })
    }

    fn read(&self, place: &Place, expression: &Expression) -> Result<Value> {
        place.read(self.inspector).cloned().ok_or_else(|| Error::NoValue(expression.text.clone()))
    }

    fn permit(&self, effects: Effects, expression: &Expression) -> Result<()> {
        if effects <= self.effects {
            Ok(())
        } else {
            Err(Error::Forbidden(expression.text.clone()))
        }
    }
}

/// A truth value, an integer or a bit vector.
fn result(value: Value) -> Place {
    let ty = match value {
        Value::Bool(_) => Ctyp::Bool,
        _ => width(&value).map_or(Ctyp::Lint, Ctyp::Fbits),
    };
    Place::of_value(value, ty)
}

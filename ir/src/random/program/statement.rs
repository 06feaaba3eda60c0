//! Statements that store, call and print.

use super::definition::Heading;
use super::types::{Size, Type};
use super::{Access, Author, Exceptions, Value, Variable, emit, operator};

/// A function runs about so many instructions at most.
const MAX_COST: u64 = 3000;

impl Author {
    pub(super) fn statements(&mut self, most: u32, depth: u32) {
        for _ in 0..self.rng.u32(1..=most) {
            match self.rng.u8(..if depth == 0 { 12 } else { 19 }) {
                0..=2 => self.new_variable(),
                3..=6 => self.assignment(),
                7 | 8 => self.some_call(),
                9 => {
                    let value = self.find(|_| true);
                    value.iter().for_each(|value| self.show(value));
                }
                10 => self.rarity(),
                11 => self.departure(),
                _ => self.control(depth - 1),
            }
        }
    }

    pub(super) fn remember(&mut self, value: &Value, access: Access) {
        if value.ty != Type::Unit {
            self.variables.push(Variable { value: value.clone(), access });
        }
    }

    fn new_variable(&mut self) {
        let ty = self.any_type();
        let variable = if ty.has_default() && self.one_in(6) {
            self.declare(&ty)
        } else {
            let value = self.operand(&ty, 2);
            self.local(&ty, &value)
        };
        self.remember(&variable, Access::Local);
        if self.rng.bool() {
            self.show(&variable);
        }
    }

    fn place(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Value> {
        let is_writable = |variable: &&Variable| {
            variable.access == Access::Local
                || (variable.access == Access::Register && !self.body.heading.is_quiet)
        };
        let mut places = Vec::new();
        for Variable { value, .. } in self.variables.iter().filter(is_writable) {
            places.extend(value.with_parts());
            if let (Type::Ref(target), false) = (&value.ty, self.body.heading.is_quiet) {
                places.extend(Value::new(format!("{value}.*"), *target.clone()).with_parts());
            }
        }
        places.retain(|place| fits(&place.ty));
        self.rng.choice(places)
    }

    fn assignment(&mut self) {
        let Some(place) = self.place(|_| true) else { return };
        let value = match &place.ty {
            Type::Array(_, element) | Type::Vector(_, element) if !place.text.contains('*') => {
                let new = self.value(element, 1);
                self.updated(place.clone(), new)
            }
            ty => self.operand(ty, 2),
        };
        emit!(self, "{place} = {value};");
    }

    pub(super) fn may_throw(&self) -> bool {
        self.body.heading.throws || self.body.handlers.len() > 1
    }

    pub(super) fn some_call(&mut self) {
        let is_possible = |callee: &&Heading| {
            self.body.cost + self.body.repeats * callee.cost < MAX_COST
                && (callee.is_quiet || !self.body.heading.is_quiet)
                && (!callee.throws || self.may_throw())
        };
        let callees = Vec::from_iter(self.functions.iter().filter(is_possible));
        if let Some(callee) = self.rng.choice(callees).cloned() {
            self.call_function(&callee, None);
        }
    }

    /// `measure` is the argument that makes a recursive call end.
    pub(super) fn call_function(&mut self, callee: &Heading, measure: Option<Value>) {
        let stays_generic = self.body.n.is_some() && (measure.is_some() || self.rng.bool());
        let n = if stays_generic { Size::Generic } else { Size::Known(self.width().max(1)) };
        let mut arguments = Vec::new();
        for (index, ty) in callee.parameters.iter().enumerate() {
            let depth = self.rng.u32(..2);
            arguments.push(match &measure {
                Some(measure) if index + 1 == callee.parameters.len() => measure.clone(),
                _ if index == 0 && callee.takes_n => self.size(n),
                _ if index + 1 == callee.parameters.len() && callee.counts_down => {
                    self.within(0..=3)
                }
                _ => self.operand(&ty.instance(n), depth),
            });
        }
        let ty = callee.result.instance(n);
        // A call that throws leaves a default value, which might not convert.
        let fits =
            |own: &Type| if callee.throws { *own == ty && ty.has_default() } else { ty.fits(own) };
        self.body.cost += self.body.repeats * callee.cost;
        let result = match self.place(fits).filter(|_| self.one_in(3)) {
            Some(place) => {
                emit!(self, "{place} = {}({});", callee.name, super::joined(&arguments));
                None
            }
            None => Some(self.call(&callee.name, &arguments, &ty)),
        };
        if callee.throws && self.exceptions == Exceptions::Flags {
            emit!(self, "jump @have_exception goto {};", self.handler());
        }
        if let Some(result) = result {
            self.remember(&result, Access::Local);
            self.show(&result);
        }
    }

    fn rarity(&mut self) {
        match self.rng.u8(..5) {
            0 | 1 if !self.body.heading.is_quiet => {
                let argument = self.value(&Type::Fixed(8), 1);
                let result = self.call_exactly("host", &[argument], &Type::Fixed(8));
                self.remember(&result, Access::Local);
                self.registers.clone().iter().take(2).for_each(|register| self.show(register));
            }
            2 if !self.body.hides_a_register
                && let Some(register) = self.rng.choice(&self.registers).cloned() =>
            {
                self.body.hides_a_register = true;
                let value = self.operand(&register.ty, 1);
                emit!(self, "var {register}: {} = {value};", register.ty);
            }
            3 if let Some(place) =
                self.place(Type::has_default).filter(|it| !it.text.contains('.')) =>
            {
                emit!(self, "reset {place}: {};", place.ty);
            }
            _ => {
                let (condition, message) = (self.condition(1), self.fresh("check "));
                let opposite = operator("not", &[&condition], &Type::Bool);
                let holds = if self.slips(2) { &condition } else { &opposite };
                emit!(self, "extern(%unit) sail_assert(@or({condition}, {holds}), {message:?});");
            }
        }
    }

    /// Prints a value, unless the function is to have no effects.
    pub(super) fn show(&mut self, value: &Value) {
        if self.body.heading.is_quiet {
            return;
        }
        let label = Value::new(format!("\"{} \"", self.fresh("#")), Type::String);
        let print =
            |this: &mut Self, name, value| _ = this.library(name, &[&label, value], &Type::Unit);
        match &value.ty {
            Type::Unit | Type::Ref(_) => {}
            Type::Int | Type::Int64 => print(self, "print_int", value),
            Type::Bit | Type::Fixed(_) | Type::Bits(_) => print(self, "print_bits", value),
            Type::String => print(self, "print_string", value),
            Type::Bool => self.when(value, |this| print(this, "print_string", &label)),
            Type::Enum => {
                let member = Value::new(self.pick(&super::types::MEMBERS), Type::Enum);
                self.show(&operator("eq", &[value, &member], &Type::Bool));
            }
            Type::Struct(..) | Type::Tuple(_) => value.fields().iter().for_each(|it| self.show(it)),
            Type::Union(..) => self.match_union(value, Self::show),
            Type::List(element) => {
                let has_head = Value::new(format!("!@is_empty({value})"), Type::Bool);
                self.when(&has_head, |this| this.show(&operator("hd", &[value], element)));
            }
            Type::Array(_, element) | Type::Vector(_, element) => {
                let parameters = [value.ty.widened(), Type::Int];
                let callee = self.declare_extern("vector_access", &parameters, element);
                let index = self.index(&value.ty);
                let found = self.call(&callee, &[value.clone(), index], element);
                self.show(&found);
            }
        }
    }
}

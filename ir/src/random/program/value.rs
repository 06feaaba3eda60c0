//! Values of any type. The instructions that one needs are written before it is returned.

use super::types::{MEMBERS, Size, Type};
use super::{Author, Value, emit, joined, operator};

impl Author {
    /// A value of exactly this type.
    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> Value {
        let value = self.fitting(ty, depth);
        self.convert(value, ty)
    }

    /// A value to store or to pass as a `ty`. Sail would convert it first.
    pub(super) fn operand(&mut self, ty: &Type, depth: u32) -> Value {
        if self.is_like_sail() { self.value(ty, depth) } else { self.fitting(ty, depth) }
    }

    /// A value of some type that converts to `ty`.
    pub(super) fn fitting(&mut self, ty: &Type, depth: u32) -> Value {
        if (depth == 0 && !self.one_in(4) || self.one_in(5))
            && let Some(found) = self.find(|own| own.fits(ty))
        {
            return found;
        }
        let less = depth.saturating_sub(1);
        if depth > 0
            && self.one_in(4)
            && let Some(found) = self.extracted(ty, less)
        {
            return found;
        }
        match ty {
            Type::Unit => Value::new("()", Type::Unit),
            Type::Bool if depth == 0 => Value::new(self.rng.bool().to_string(), Type::Bool),
            Type::Bool => self.condition(less),
            Type::String => self.string(depth),
            Type::Int => self.integer(depth),
            Type::Int64 => self.small_integer(depth),
            Type::Bit => self.bits(Size::Known(1), depth),
            Type::Fixed(width) => self.bits(Size::Known(*width), depth),
            Type::Bits(size) => self.bits(*size, depth),
            Type::Enum => Value::new(self.pick(&MEMBERS), Type::Enum),
            _ if ty.has_default() && self.one_in(12) => {
                Value::new(format!("(undefined: {ty})"), ty.clone())
            }
            _ => self.compound(ty, less),
        }
    }

    /// A variable or a part of one; more often a recent one.
    pub(super) fn find(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Value> {
        let parts = self.variables.iter().flat_map(|variable| variable.value.with_parts());
        let parts = Vec::from_iter(parts.filter(|part| fits(&part.ty)));
        let last = parts.len().checked_sub(1)?;
        Some(parts[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone())
    }

    /// A value that is taken out of another, in one of the ways that suit every type.
    fn extracted(&mut self, ty: &Type, depth: u32) -> Option<Value> {
        match self.rng.u8(..6) {
            0 => {
                let [condition, a, b] = [&Type::Bool, ty, ty].map(|ty| self.value(ty, depth));
                let is_generic = self.is_polymorphic && self.rng.bool();
                Some(if is_generic {
                    self.call(&format!("choose::<{ty}>"), &[condition, a, b], ty)
                } else {
                    operator("ite", &[&condition, &a, &b], ty)
                })
            }
            1 => {
                let reference = self.find(|own| matches!(own, Type::Ref(it) if **it == *ty))?;
                Some(self.call_exactly("reg_deref", &[reference], ty))
            }
            2 if self.slips(4) => {
                let whole = self.find(|own| matches!(own, Type::Union(..) | Type::List(_)))?;
                match &whole.ty {
                    Type::List(element) if **element == *ty => Some(operator("hd", &[&whole], ty)),
                    Type::Union(_, constructors) => {
                        let (name, _) = constructors.iter().find(|(_, payload)| payload == ty)?;
                        Some(Value::new(format!("({whole} as {name})"), ty.clone()))
                    }
                    _ => None,
                }
            }
            _ => {
                let vector = self.find(
                    |own| matches!(own.widened(), Type::Vector(_, element) if *element == *ty),
                )?;
                if let Type::Array(length, _) = vector.ty
                    && !self.is_like_sail()
                {
                    let name = format!("index::<{}>", self.rng.u32(..length));
                    return Some(operator(&name, &[&vector], ty));
                }
                let arguments = [vector.ty.widened(), Type::Int];
                let (callee, index) =
                    (self.declare_extern("vector_access", &arguments, ty), self.index(&vector.ty));
                Some(self.call(&callee, &[vector, index], ty))
            }
        }
    }

    fn compound(&mut self, ty: &Type, depth: u32) -> Value {
        let text = match ty {
            Type::Struct(..) | Type::Tuple(_) if self.rng.bool() => {
                let whole = self.declare(ty);
                for field in whole.fields() {
                    let value = self.operand(&field.ty, depth);
                    emit!(self, "{field} = {value};");
                }
                return whole;
            }
            Type::Struct(_, fields) => {
                let field = |(name, ty): &_| format!("{name} = {}", self.operand(ty, depth));
                format!("({ty} {{{}}})", joined(fields.iter().map(field)))
            }
            Type::Tuple(elements) => {
                format!("([{}]: {ty})", joined(elements.iter().map(|ty| self.operand(ty, depth))))
            }
            Type::Union(_, constructors) => {
                let (name, payload) = self.pick(constructors);
                let payload = self.operand(&payload, depth);
                return self.call(&name, &[payload], ty);
            }
            Type::List(element) if depth > 0 || self.rng.bool() => {
                let arguments = [self.value(element, depth), self.value(ty, depth)];
                return self.call_exactly("cons", &arguments, ty);
            }
            Type::List(element) => self.elements(2, element, ty),
            Type::Array(length @ ..=5, element) if !self.is_like_sail() => {
                self.elements(*length, element, ty)
            }
            Type::Array(_, element) | Type::Vector(_, element) => {
                return self.vector(ty, element, depth);
            }
            _ => {
                let is_target = |own: &&Value| Type::Ref(own.ty.clone().into()) == *ty;
                let targets = Vec::from_iter(self.registers.iter().filter(is_target).cloned());
                format!("(&{}: {ty})", self.pick(&targets))
            }
        };
        Value::new(text, ty.clone())
    }

    fn elements(&mut self, most: u32, element: &Type, ty: &Type) -> String {
        let count = if matches!(ty, Type::List(_)) { self.rng.u32(..=most) } else { most };
        format!("([{}]: {ty})", joined((0..count).map(|_| self.operand(element, 0))))
    }

    fn vector(&mut self, ty: &Type, element: &Type, depth: u32) -> Value {
        let (wide, new) = (ty.widened(), self.value(element, depth));
        if let Some(old) = self.find(|own| own.fits(ty)) {
            return self.updated(old, new);
        }
        let length = self.size(ty.size().unwrap_or(Size::Any));
        if self.rng.bool() {
            let length = self.convert(length, &Type::Int);
            return self.call_exactly("undefined_vector", &[length, new], &wide);
        }
        let vector = self.call(&format!("extern({ty}) internal_vector_init"), &[length], ty);
        let index = self.index(ty);
        emit!(self, "{vector} = extern({ty}) internal_vector_update({vector}, {index}, {new});");
        vector
    }

    /// A vector with one element replaced.
    pub(super) fn updated(&mut self, vector: Value, new: Value) -> Value {
        let (wide, index) = (vector.ty.widened(), self.index(&vector.ty));
        let arguments = [self.convert(vector, &wide), self.convert(index, &Type::Int), new];
        self.call_exactly("vector_update", &arguments, &wide)
    }

    pub(super) fn condition(&mut self, depth: u32) -> Value {
        let like = |this: &mut Self| this.find(|_| true).map_or(Type::Int, |found| found.ty);
        let (ty, names) = match self.rng.u8(..12) {
            0 => (
                Type::Bool,
                self.pick(&[["and", "and_bool"], ["or", "or_bool"], ["eq", "eq_bool"]]),
            ),
            1 => {
                let operand = self.value(&Type::Bool, depth);
                return self.either(["not", "not"], &[&operand], &Type::Bool);
            }
            2 => {
                let [a, b, c] = [(); 3].map(|()| self.value(&Type::Bool, depth));
                return operator(self.pick(&["and", "or"]), &[&a, &b, &c], &Type::Bool);
            }
            3 if let Some(union @ Value { ty: Type::Union(_, constructors), .. }) =
                &self.find(|ty| matches!(ty, Type::Union(..))) =>
            {
                return Value::new(
                    format!("({union} isnt {})", self.pick(constructors).0),
                    Type::Bool,
                );
            }
            4 => match like(self) {
                Type::String => (Type::String, ["string_eq", "eq_string"]),
                ty => (ty, ["eq", "eq_anything"]),
            },
            5 | 6 => {
                let names = [["eq", "eq_bits"], ["neq", "neq_bits"], ["bvult", ""], ["bvule", ""]];
                (Type::Fixed(self.width()), self.pick(&names))
            }
            7 => (Type::Enum, self.pick(&[["eq", ""], ["neq", ""]])),
            _ => {
                let name = self.pick(&["lt", "lteq", "gt", "gteq", "eq", "neq"]);
                let (a, b) = (self.fitting(&Type::Int, depth), self.fitting(&Type::Int, 0));
                let external = match name {
                    "eq" => "eq_int",
                    "neq" => "",
                    _ => name,
                };
                return self.either([name, external], &[&a, &b], &Type::Bool);
            }
        };
        let [a, b] = [depth, 0].map(|depth| self.value(&ty, depth));
        self.either(names, &[&a, &b], &Type::Bool)
    }

    /// Applies an operator, or calls the extern that does the same, if there is one.
    pub(super) fn either(
        &mut self,
        [op, external]: [&str; 2],
        operands: &[&Value],
        result: &Type,
    ) -> Value {
        if !external.is_empty() && (self.is_like_sail() || self.one_in(4)) {
            self.library(external, operands, result)
        } else {
            operator(op, operands, result)
        }
    }

    fn string(&mut self, depth: u32) -> Value {
        let texts = ["\"\"", "\"a\"", "\"0x1F\"", "\"two words\"", "\"\\\"\\n\""];
        let literal = Value::new(self.pick(&texts), Type::String);
        let (name, ty) = match self.rng.u8(..5) {
            _ if depth == 0 => return literal,
            0 => (self.pick(&["dec_str", "hex_str"]), Type::Int),
            1 => ("string_of_bits", Type::Bits(Size::Any)),
            kind => {
                let text = self.value(&Type::String, depth - 1);
                let (name, other) = match kind {
                    2 => (self.pick(&["string_take", "string_drop"]), self.within(-1..=5)),
                    _ => ("concat_str", literal),
                };
                return self.library(name, &[&text, &other], &Type::String);
            }
        };
        let operand = self.fitting(&ty, depth - 1);
        self.library(name, &[&operand], &Type::String)
    }
}

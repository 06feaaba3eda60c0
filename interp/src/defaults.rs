//! What a variable holds before it is written, and what `undefined` is.

use hashbrown::HashMap;
use jibe_ir::{Ctyp, MAX_NESTING, TypeDef};
use jibe_kernel::Failure;

use crate::code::Code;
use crate::{List, Parts, Real, Value};

/// Types are followed by recursion. A type in text nests so deep, and so do the definitions in it.
pub(crate) const MAX_TYPE_DEPTH: u32 = 2 * MAX_NESTING;

/// Builds each compound value once and shares it, since a type may hold another exponentially often.
pub(crate) struct Defaults<'code> {
    code: &'code Code,
    built: HashMap<Ctyp, Value>,
}

impl Code {
    pub(crate) fn default_value(&self, ty: Ctyp) -> Result<Value, Failure> {
        Defaults::new(self).of(ty)
    }
}

impl<'code> Defaults<'code> {
    pub(crate) fn new(code: &'code Code) -> Self {
        Self { code, built: HashMap::new() }
    }

    pub(crate) fn of(&mut self, ty: Ctyp) -> Result<Value, Failure> {
        self.nested(ty, 0)
    }

    fn nested(&mut self, ty: Ctyp, depth: u32) -> Result<Value, Failure> {
        let Code { cx, declarations, .. } = self.code;
        Ok(match ty {
            Ctyp::Bool => Value::Bool(false),
            Ctyp::String => Value::string(""),
            Ctyp::Real => Value::Real(Real::default().into()),
            Ctyp::Constant(value) => Value::int(cx[value].0.clone()),
            Ctyp::Lint | Ctyp::Fint(_) => Value::Int(0),
            Ctyp::Float(size) => Value::bits(size, 0.into()),
            _ if ty.is_bits() => Value::bits(ty.width().unwrap_or(0), 0.into()),
            Ctyp::List(_) => Value::List(List::default()),
            Ctyp::Vector(_) => Value::parts([]),
            Ctyp::Enum(name)
                if let Some(&TypeDef::Enum(_, members)) = declarations.types.get(&name) =>
            {
                cx[members].first().map_or(Value::Unit, |&member| Value::Member(member))
            }
            Ctyp::Fvector(..) | Ctyp::Variant(..) | Ctyp::Struct(..) | Ctyp::Tup(_) => {
                if let Some(value) = self.built.get(&ty) {
                    return Ok(value.clone());
                }
                let value = self.compound(ty, depth + 1)?;
                self.built.entry(ty).or_insert(value).clone()
            }
            _ => Value::Unit,
        })
    }

    fn compound(&mut self, ty: Ctyp, depth: u32) -> Result<Value, Failure> {
        if depth > MAX_TYPE_DEPTH {
            return Err(Failure::Other(format!(
                "a type nests deeper than the limit of {MAX_TYPE_DEPTH}"
            )));
        }
        let Code { cx, declarations, .. } = self.code;
        let mut inner = |ty| self.nested(cx[ty], depth);
        Ok(match ty {
            Ctyp::Fvector(length, element) => {
                Value::Parts(Parts::repeat(inner(element)?, length as usize))
            }
            Ctyp::Variant(..) => match declarations.members(cx, ty).and_then(<[_]>::first) {
                Some(&(constructor, payload)) => Value::union(constructor, inner(payload)?),
                None => Value::Unit,
            },
            _ => {
                let unknown = || {
                    Failure::Other("a struct is not defined, or has too many instances".to_owned())
                };
                let parts = declarations.parts(cx, ty).ok_or_else(unknown)?;
                Value::Parts(parts.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
        })
    }
}

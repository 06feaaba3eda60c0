//! Values, locals and stores.

use jibe_ir::{ClexpId, Ctyp, Cval, CvalId, Literal, NameId, Op};
use jibe_kernel::{Result, Scalar};
use rspirv::spirv::{self, Word};

use super::Translator;

/// A translated value.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) ty: Ctyp,
    pub(super) scalars: Vec<Word>,
    /// Its number, if it is a literal. Integers, which are only ever indices, have nothing else.
    pub(super) known: Option<u64>,
}

impl Value {
    pub(super) fn new(ty: Ctyp, scalars: Vec<Word>) -> Self {
        Self { ty, scalars, known: None }
    }
}

pub(super) enum Local {
    Fixed(Value),
    /// The pointers to its scalars.
    Variable(Ctyp, Vec<Word>),
}

impl Translator<'_> {
    /// Declares a local. Without a value it is zero.
    pub(super) fn declare(&mut self, name: NameId, ty: Ctyp, value: Option<Value>) -> Result<()> {
        let value = match value {
            Some(value) if value.ty != ty => return Err(self.unsupported("a conversion")),
            Some(value) => value,
            None => self.zero(ty)?,
        };
        if !self.assigned.contains(&name) {
            self.locals.insert(name, Local::Fixed(value));
            return Ok(());
        }
        let pointers: Vec<_> =
            self.scalars_of(ty)?.into_iter().map(|scalar| self.asm.variable(scalar)).collect();
        pointers
            .iter()
            .zip(value.scalars)
            .for_each(|(&pointer, scalar)| self.asm.store(pointer, scalar));
        self.locals.insert(name, Local::Variable(ty, pointers));
        Ok(())
    }

    pub(super) fn store(&mut self, place: ClexpId, value: &Value) -> Result<()> {
        let Some((name, first_scalar)) = self.layouts.place(place)? else { return Ok(()) };
        if self.type_of_place(place)? != value.ty {
            return Err(self.unsupported("a conversion"));
        }
        self.assign(name, first_scalar, value)
    }

    pub(super) fn assign(
        &mut self,
        name: NameId,
        first_scalar: usize,
        value: &Value,
    ) -> Result<()> {
        let Some(Local::Variable(_, pointers)) = self.locals.get(&name) else {
            return Err(self.unsupported(format!("a store to `{}`", self.cx.display(name))));
        };
        for (&pointer, &scalar) in pointers[first_scalar..].iter().zip(&value.scalars) {
            self.asm.store(pointer, scalar);
        }
        Ok(())
    }

    pub(super) fn value(&mut self, value: CvalId) -> Result<Value> {
        let cx = self.cx;
        cx.fold_cval(value, |cval, operands| self.node(cval, operands))
    }

    /// A value that is one scalar.
    pub(super) fn scalar(&mut self, value: CvalId) -> Result<Word> {
        match self.value(value)?.scalars[..] {
            [scalar] => Ok(scalar),
            _ => Err(self.unsupported(format!("`{}`", self.cx.display(value)))),
        }
    }

    fn node(&mut self, cval: Cval, operands: &[Value]) -> Result<Value> {
        let cx = self.cx;
        let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
        let ty = cx.type_given(cval, &types).map_err(|error| self.unsupported(error))?;
        match (cval, operands) {
            (Cval::Id(name, _), _) => self.read(name),
            (Cval::Lit(literal, _), _) => self.literal(literal, ty),
            (Cval::Tuple(..), _) => self.join(ty, operands.iter()),
            (Cval::Struct(fields, _), _) => {
                let mut ordered: Vec<_> = cx[fields].iter().zip(operands).collect();
                ordered
                    .sort_by_key(|((field, _), _)| self.declarations.field_index(cx, ty, *field));
                self.join(ty, ordered.into_iter().map(|(_, value)| value))
            }
            (Cval::TupleMember(_, index) | Cval::Call(Op::Index(index), _), [whole]) => Ok(
                Value::new(ty, whole.scalars[self.layouts.part(whole.ty, index as usize)?].into()),
            ),
            (Cval::Field(_, field, _), [whole]) => {
                Ok(Value::new(ty, whole.scalars[self.layouts.field(whole.ty, field)?].into()))
            }
            (Cval::Call(op, _), _) => Ok(Value::new(ty, self.apply(op, ty, operands)?)),
            _ => Err(self.unsupported("an enum or a union")),
        }
    }

    fn read(&mut self, name: NameId) -> Result<Value> {
        match self.locals.get(&name) {
            Some(Local::Fixed(value)) => Ok(value.clone()),
            Some(&Local::Variable(ty, ref pointers)) => {
                let pointers = pointers.clone();
                let loads = self.scalars_of(ty)?.into_iter().zip(pointers);
                Ok(Value::new(
                    ty,
                    loads
                        .map(|(scalar, pointer)| self.asm.op(spirv::Op::Load, scalar, [pointer]))
                        .collect(),
                ))
            }
            None => Err(self.unsupported(format!("this use of `{}`", self.cx.display(name)))),
        }
    }

    fn literal(&mut self, literal: Literal, ty: Ctyp) -> Result<Value> {
        let known = match literal {
            Literal::Unit | Literal::Undefined => return self.zero(ty),
            Literal::Bool(value) => Some(value.into()),
            Literal::Bits { value, .. } | Literal::Int(value) => {
                u64::try_from(&self.cx[value].0).ok()
            }
            _ => None,
        };
        let bits = known.ok_or_else(|| {
            self.unsupported(format!("this literal of type {}", self.cx.display(ty)))
        })?;
        let scalars = if ty.is_int() { Vec::new() } else { self.scalars_of(ty)? };
        Ok(Value {
            ty,
            scalars: scalars.into_iter().map(|scalar| self.asm.constant(scalar, bits)).collect(),
            known,
        })
    }

    pub(super) fn zero(&mut self, ty: Ctyp) -> Result<Value> {
        Ok(Value::new(
            ty,
            self.scalars_of(ty)?.into_iter().map(|scalar| self.asm.constant(scalar, 0)).collect(),
        ))
    }

    fn join<'v>(&mut self, ty: Ctyp, parts: impl Iterator<Item = &'v Value>) -> Result<Value> {
        self.layouts.of(ty)?;
        Ok(Value::new(ty, parts.flat_map(|part| &part.scalars).copied().collect()))
    }

    pub(super) fn scalars_of(&mut self, ty: Ctyp) -> Result<Vec<Scalar>> {
        Ok(self.layouts.of(ty)?.leaves.iter().map(|leaf| leaf.scalar).collect())
    }

    pub(super) fn type_of_place(&self, place: ClexpId) -> Result<Ctyp> {
        self.cx.type_of_place(place).map_err(|error| self.unsupported(error))
    }
}

//! Values and operators.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value};
use jibe_ir::{ClexpId, Ctyp, Cval, CvalId, Literal, Op};
use jibe_kernel::{Result, Scalar};
use smallvec::{SmallVec, smallvec};

use super::Translator;
use crate::select::{Bits, Select};

pub(super) type Scalars = SmallVec<[Value; 4]>;

/// A translated value.
#[derive(Clone)]
pub(super) struct Typed {
    pub(super) ty: Ctyp,
    pub(super) scalars: Scalars,
}

pub(super) fn register(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool => I8,
        Scalar::Bits32 => I32,
        Scalar::Bits64 => I64,
    }
}

impl Translator<'_> {
    pub(super) fn value(&mut self, value: CvalId) -> Result<Typed> {
        let cx = self.cx;
        cx.fold_cval(value, |cval, operands| self.node(cval, operands))
    }

    /// A value that is one scalar.
    pub(super) fn scalar(&mut self, value: CvalId) -> Result<Value> {
        match self.value(value)?.scalars[..] {
            [scalar] => Ok(scalar),
            _ => Err(self.unsupported(format!("`{}`", self.cx.display(value)))),
        }
    }

    /// The scalars of a value that is stored as a `ty`.
    pub(super) fn exactly(&self, ty: Ctyp, value: Typed) -> Result<Scalars> {
        if value.ty == ty { Ok(value.scalars) } else { Err(self.unsupported("a conversion")) }
    }

    fn node(&mut self, cval: Cval, operands: &[Typed]) -> Result<Typed> {
        let cx = self.cx;
        let types: SmallVec<[_; 3]> = operands.iter().map(|operand| operand.ty).collect();
        let ty = cx.type_given(cval, &types).map_err(|error| self.unsupported(error))?;
        let scalars = match (cval, operands) {
            (Cval::Id(name, _), _) => self.read(name, ty)?,
            (Cval::Lit(literal, _), _) => self.literal(literal, ty)?,
            (Cval::Tuple(..), _) => self.join(ty, operands.iter())?,
            (Cval::Struct(fields, _), _) => {
                let mut ordered: Vec<_> = cx[fields].iter().zip(operands).collect();
                ordered.sort_by_key(|((name, _), _)| self.declarations.field_index(cx, ty, *name));
                self.join(ty, ordered.into_iter().map(|(_, value)| value))?
            }
            (Cval::TupleMember(_, index) | Cval::Call(Op::Index(index), _), [whole]) => {
                whole.scalars[self.layouts.part(whole.ty, index as usize)?].into()
            }
            (Cval::Field(_, field, _), [whole]) => {
                whole.scalars[self.layouts.field(whole.ty, field)?].into()
            }
            (Cval::Call(op, _), _) => self.apply(op, ty, operands)?,
            _ => return Err(self.unsupported("an enum or a union")),
        };
        Ok(Typed { ty, scalars })
    }

    fn literal(&mut self, literal: Literal, ty: Ctyp) -> Result<Scalars> {
        let number = match literal {
            Literal::Unit | Literal::Undefined => return self.zero(ty),
            Literal::Bool(value) => Some(value.into()),
            Literal::Bits { value, .. } | Literal::Int(value) => {
                u64::try_from(&self.cx[value].0).ok()
            }
            _ => None,
        };
        // An integer is only ever an index.
        let registers = if ty.is_int() { smallvec![I64] } else { self.registers(ty)? };
        match (number, &registers[..]) {
            (Some(number), &[register]) => Ok(smallvec![self.number(register, number.into())]),
            _ => Err(self.unsupported(format!("this literal of type {}", self.cx.display(ty)))),
        }
    }

    /// A buffer's is empty, so no access to it passes its check.
    pub(super) fn zero(&mut self, ty: Ctyp) -> Result<Scalars> {
        Ok(self.registers(ty)?.into_iter().map(|register| self.number(register, 0)).collect())
    }

    fn join<'v>(&mut self, ty: Ctyp, parts: impl Iterator<Item = &'v Typed>) -> Result<Scalars> {
        let scalars: Scalars = parts.flat_map(|part| &part.scalars).copied().collect();
        let registers = self.registers(ty)?;
        let fits = scalars.iter().map(|&scalar| self.type_of(scalar)).eq(registers);
        if fits { Ok(scalars) } else { Err(self.unsupported("a conversion")) }
    }

    fn apply(&mut self, op: Op, ty: Ctyp, operands: &[Typed]) -> Result<Scalars> {
        self.registers(ty)?;
        let firsts = operands.iter().filter_map(|operand| operand.scalars.first().copied());
        let result = match (op, operands) {
            (Op::Ite, [condition, a, b]) => {
                let select = |(&a, &b)| self.choose(condition.scalars[0], a, b);
                return Ok(a.scalars.iter().zip(&b.scalars).map(select).collect());
            }
            (Op::Eq | Op::Neq, [a, b]) => Some(self.compare_all(op == Op::Eq, a, b)),
            (Op::Not, [a]) => Some(self.compare(IntCC::Equal, a.scalars[0], 0)),
            (Op::And, _) => firsts.reduce(|a, b| self.binary(Opcode::Band, a, b)),
            (Op::Or, _) => firsts.reduce(|a, b| self.binary(Opcode::Bor, a, b)),
            _ => {
                let bits = |(operand, value): (&Typed, _)| {
                    let width = operand.ty.width().or(operand.ty.is_int().then_some(64))?;
                    Some(Bits { value, width })
                };
                let bits: Option<SmallVec<[_; 3]>> =
                    operands.iter().zip(firsts).map(bits).collect();
                bits.and_then(|bits| self.on_bits(op, &bits, ty.width().unwrap_or(1)))
            }
        };
        (result.map(|result| smallvec![result]))
            .ok_or_else(|| self.unsupported(format!("this use of `@{}`", op.spelling().0)))
    }

    fn choose(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let register = self.type_of(a);
        match (self.constant(a), self.constant(b)) {
            (Some(1), Some(0)) => self.resize(condition, register),
            _ => self.b.ins().select(condition, a, b),
        }
    }

    fn compare_all(&mut self, wants_equal: bool, a: &Typed, b: &Typed) -> Value {
        let (condition, connective) = match wants_equal {
            true => (IntCC::Equal, Opcode::Band),
            false => (IntCC::NotEqual, Opcode::Bor),
        };
        let test = |(&a, &b)| self.b.ins().icmp(condition, a, b);
        let tests: Scalars = a.scalars.iter().zip(&b.scalars).map(test).collect();
        let all = tests.into_iter().reduce(|a, b| self.binary(connective, a, b));
        all.unwrap_or_else(|| self.number(I8, wants_equal.into()))
    }

    /// The type of each scalar of a `ty`.
    pub(super) fn registers(&mut self, ty: Ctyp) -> Result<SmallVec<[Type; 8]>> {
        if ty.buffer_element(self.cx).is_some() {
            return Ok(smallvec![I64, I32]);
        }
        Ok(self.layouts.of(ty)?.leaves.iter().map(|leaf| register(leaf.scalar)).collect())
    }

    pub(super) fn type_of_place(&self, place: ClexpId) -> Result<Ctyp> {
        self.cx.type_of_place(place).map_err(|error| self.unsupported(error))
    }
}

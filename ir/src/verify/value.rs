//! The rules for values and places.

use num_bigint::Sign;

use super::Problem;
use super::body::BodyChecker;
use crate::*;

impl BodyChecker<'_> {
    pub(super) fn value(&self, value: CvalId) -> Result<Ctyp, Problem> {
        self.cx.fold_cval(value, |cval, operands| {
            let ty = self.cx.type_given(cval, operands)?;
            self.node(cval, ty, operands).map(|()| ty)
        })
    }

    /// Checks one level of a value that claims the type `ty`.
    fn node(&self, cval: Cval, ty: Ctyp, operands: &[Ctyp]) -> Result<(), Problem> {
        let cx = self.cx;
        match (cval, operands) {
            (Cval::Id(name, _), _) => self.variable(name, ty),
            (Cval::Member(member, _), _) => self.member(member, ty),
            (Cval::Lit(literal, _), _) => self.literal(literal, ty),
            (Cval::Tuple(..), _) => {
                let (expected, element): (_, &dyn Fn(usize) -> CtypId) = match ty {
                    Ctyp::Tup(types) => (cx[types].len(), &move |index| cx[types][index]),
                    Ctyp::Fvector(length, element) => (length as usize, &move |_| element),
                    Ctyp::List(element) => (operands.len(), &move |_| element),
                    _ => return Err(Problem::Literal(cx.display(ty).to_string())),
                };
                Problem::check_count("elements", expected, operands.len())?;
                (operands.iter().enumerate())
                    .try_for_each(|(index, &found)| self.convert(found, cx[element(index)]))
            }
            // Sail emits literals of structs that it never defines, to take one field of them.
            (Cval::Struct(..), _) if matches!(ty, Ctyp::Struct(name, _) if !self.declarations.types.contains_key(&name)) => {
                Ok(())
            }
            (Cval::Field(record, field, _), _)
                if cx.undeclared_field(self.declarations, record, field).is_some() =>
            {
                Ok(())
            }
            (Cval::Struct(fields, _), _) => {
                for (&(field, _), &found) in cx[fields].iter().zip(operands) {
                    self.convert(found, self.field(ty, field)?)?;
                }
                let distinct: hashbrown::HashSet<_> =
                    cx[fields].iter().map(|field| field.0).collect();
                let expected = self.declarations.fields(cx, ty).map_or(0, <[_]>::len);
                Problem::check_count("fields", expected, operands.len())?;
                Problem::check_count("distinct fields", expected, distinct.len())
            }
            (Cval::CtorKind(_, constructor, _), &[union]) => {
                self.payload(union, constructor).map(drop)
            }
            (Cval::CtorUnwrap(_, constructor, ..), &[union]) => {
                self.convert(self.payload(union, constructor)?, ty)
            }
            (Cval::Field(_, field, _), &[record]) => self.convert(self.field(record, field)?, ty),
            (
                Cval::Call(Op::Iadd | Op::Isub | Op::Imul | Op::Idiv | Op::Irem, _),
                &[Ctyp::Lint, fixed @ Ctyp::Fint(_)] | &[fixed @ Ctyp::Fint(_), Ctyp::Lint],
            ) => {
                self.note_loose(fixed, Ctyp::Lint);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn place(&self, place: ClexpId) -> Result<Ctyp, Problem> {
        let cx = self.cx;
        let inner = |clexp: &Clexp| match *clexp {
            Clexp::Field(inner, ..) | Clexp::Addr(inner) | Clexp::Tuple(inner, _) => {
                Some(cx[inner])
            }
            Clexp::Id(..) | Clexp::Rmw(..) | Clexp::Void(_) => None,
        };
        let chain: smallvec::SmallVec<[_; 2]> =
            std::iter::successors(Some(cx[place]), inner).collect();
        for &clexp in chain.iter().rev() {
            match clexp {
                Clexp::Id(name, ty) => self.variable(name, cx[ty])?,
                Clexp::Rmw(read, write, ty) => {
                    self.variable(read, cx[ty]).and(self.variable(write, cx[ty]))?
                }
                Clexp::Field(record, field, ty) => {
                    self.convert(self.field(cx.type_of_place(record)?, field)?, cx[ty])?
                }
                Clexp::Addr(_) | Clexp::Tuple(..) | Clexp::Void(_) => {}
            }
        }
        Ok(cx.type_of_place(place)?)
    }

    pub(super) fn literal(&self, literal: Literal, ty: Ctyp) -> Result<(), Problem> {
        let cx = self.cx;
        let fits = match (literal, ty) {
            (Literal::Bits { width, value }, _) => {
                cx[value].0.sign() != Sign::Minus
                    && cx[value].0.bits() <= width.into()
                    && ty.is_bits()
                    && ty.width().is_none_or(|own| own == width)
                    && !matches!(ty, Ctyp::Sbits(most) if width > most)
            }
            (Literal::Int(value), Ctyp::Fint(size)) => {
                let value = &cx[value].0;
                let magnitude =
                    if value.sign() == Sign::Minus { (!value).bits() } else { value.bits() };
                magnitude < size.into()
            }
            (Literal::Int(value), Ctyp::Constant(known)) => value == known,
            (Literal::Enum(member), _) => return self.member(member, ty),
            (Literal::Ref(register), Ctyp::Ref(target)) => {
                match self.declarations.globals.get(&register) {
                    Some(&declared) => declared == target,
                    None => return Err(self.unknown_variable(register)),
                }
            }
            (Literal::Int(_), Ctyp::Lint)
            | (Literal::Bool(_), Ctyp::Bool)
            | (Literal::Unit, Ctyp::Unit)
            | (Literal::String(_), Ctyp::String)
            | (Literal::Real(_), Ctyp::Real)
            | (Literal::Undefined, _) => true,
            _ => false,
        };
        if fits { Ok(()) } else { Err(Problem::Literal(cx.display(ty).to_string())) }
    }

    pub(super) fn convert(&self, from: Ctyp, to: Ctyp) -> Result<(), Problem> {
        if self.cx.converts(from, to) { Ok(()) } else { Err(Problem::mismatch(self.cx, to, from)) }
    }

    fn member(&self, member: IdentId, ty: Ctyp) -> Result<(), Problem> {
        let members = match ty {
            Ctyp::Enum(name)
                if let Some(&TypeDef::Enum(_, members)) = self.declarations.types.get(&name) =>
            {
                &self.cx[members][..]
            }
            _ => &[],
        };
        if ty == Ctyp::RoundingMode || members.contains(&member) {
            return Ok(());
        }
        Err(Problem::not_part_of(self.cx, "member", member, ty, members.iter().copied()))
    }

    fn field(&self, record: Ctyp, field: IdentId) -> Result<Ctyp, Problem> {
        self.part(
            "field",
            record,
            field,
            self.declarations.fields(self.cx, record).unwrap_or_default(),
        )
    }

    pub(super) fn payload(&self, union: Ctyp, constructor: IdentId) -> Result<Ctyp, Problem> {
        let is_union = matches!(union, Ctyp::Variant(..));
        let constructors = self.declarations.members(self.cx, union).filter(|_| is_union);
        self.part("constructor", union, constructor, constructors.unwrap_or_default())
    }

    fn part(
        &self,
        kind: &'static str,
        whole: Ctyp,
        name: IdentId,
        parts: &[(IdentId, CtypId)],
    ) -> Result<Ctyp, Problem> {
        let found = parts.iter().find(|part| part.0 == name).map(|&(_, ty)| self.cx[ty]);
        let declared = found.ok_or_else(|| {
            Problem::not_part_of(self.cx, kind, name, whole, parts.iter().map(|part| part.0))
        })?;
        let mut arguments = self.declarations.type_arguments(self.cx, whole);
        let instance = arguments.find(|&(variable, _)| declared == Ctyp::Poly(variable));
        Ok(instance.map_or(declared, |(_, ty)| self.cx[ty]))
    }
}

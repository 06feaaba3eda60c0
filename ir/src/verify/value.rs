//! The rules for values and places.

use jibe_visit::Ir;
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
                    _ => return Err(Problem::Literal(cx.display(ty).to_string())),
                };
                Problem::check_count("elements", expected, operands.len())?;
                (operands.iter().enumerate())
                    .try_for_each(|(index, &found)| self.convert(found, cx[element(index)]))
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
            _ => Ok(()),
        }
    }

    pub(super) fn place(&self, place: ClexpId) -> Result<Ctyp, Problem> {
        let cx = self.cx;
        for clexp in cx.walk(place).ids::<Clexp>() {
            match cx[clexp] {
                Clexp::Id(name, ty) => self.variable(name, cx[ty])?,
                Clexp::Rmw(read, write, ty) => {
                    self.variable(read, cx[ty])?;
                    self.variable(write, cx[ty])?;
                }
                Clexp::Field(record, field, ty) => {
                    self.convert(self.field(cx.type_of_place(record)?, field)?, cx[ty])?;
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
                self.declarations.globals.get(&register) == Some(&target)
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
        let belongs = match ty {
            Ctyp::Enum(name) => matches!(
                self.declarations.types.get(&name),
                Some(&TypeDef::Enum(_, members)) if self.cx[members].contains(&member),
            ),
            _ => ty == Ctyp::RoundingMode,
        };
        if belongs { Ok(()) } else { Err(Problem::not_part_of(self.cx, "member", member, ty)) }
    }

    fn field(&self, record: Ctyp, field: IdentId) -> Result<Ctyp, Problem> {
        let fields = self.declarations.fields(self.cx, record).unwrap_or_default();
        let found = fields.iter().find(|&&(name, _)| name == field);
        found
            .map(|&(_, ty)| self.cx[ty])
            .ok_or_else(|| Problem::not_part_of(self.cx, "field", field, record))
    }

    pub(super) fn payload(&self, union: Ctyp, constructor: IdentId) -> Result<Ctyp, Problem> {
        match (union, self.declarations.constructors.get(&constructor)) {
            (Ctyp::Variant(name, _), Some(&(owner, payload))) if name == owner => {
                Ok(self.cx[payload])
            }
            _ => Err(Problem::not_part_of(self.cx, "constructor", constructor, union)),
        }
    }
}

//! Lifting expressions.

use jibe_interp::Value as Constant;
use jibe_ir::*;
use jibe_visit::Ir;
use smallvec::SmallVec;

use super::Lifter;
use crate::ssa::variables::Held;
use crate::ssa::*;

impl Lifter<'_> {
    pub(super) fn value(&mut self, root: CvalId) -> Option<Value> {
        // Each open value, and how many of its operands are done.
        let (mut open, mut done) = (SmallVec::<[(Cval, usize); 4]>::new(), Values::new());
        let (mut cval, mut count) = (self.cx[root], 0);
        loop {
            if let Some(operand) = cval.operand(self.cx, count) {
                open.push((cval, count + 1));
                (cval, count) = (self.cx[operand], 0);
                continue;
            }
            let operands = Values::from_slice(&done[done.len() - count..]);
            done.truncate(done.len() - count);
            let value = self.node(cval, operands)?;
            let Some(parent) = open.pop() else { return Some(value) };
            done.push(value);
            (cval, count) = parent;
        }
    }

    fn node(&mut self, cval: Cval, mut operands: Values) -> Option<Value> {
        Some(match cval {
            Cval::Id(name, ty) => self.read(name, ty),
            Cval::Member(member, ty) => self.body.constant(Constant::Member(member), ty),
            Cval::Lit(literal, ty) => self.literal(literal, ty),
            // The type of Sail's `NULL` is not known, so it must never need a variable.
            Cval::Tuple(_, ty) if operands.is_empty() && matches!(self.cx[ty], Ctyp::List(_)) => {
                self.literal(Literal::Undefined, ty)
            }
            Cval::Tuple(_, ty) => self.join(ty, operands),
            Cval::Struct(fields, ty) => {
                let record = self.cx[ty];
                if self.declarations.fields(self.cx, record).is_none() {
                    // Sail builds structs that it never defines, only to take one field of them.
                    let types = operands.iter().map(|&field| self.body[field].ty);
                    let tuple = Ctyp::Tup(self.cx.list(types));
                    let ty = self.cx.add(tuple);
                    return Some(self.emit(Kind::Join, ty, operands));
                }
                let names = self.cx[fields].iter().map(|field| self.field_index(record, field.0));
                let mut ordered: SmallVec<[_; 8]> = names.zip(operands).collect();
                ordered.sort_unstable();
                self.join(ty, ordered.into_iter().map(|(_, value)| value).collect())
            }
            Cval::Field(record, field, _) => {
                match self.cx.undeclared_field(self.declarations, record, field) {
                    Some((index, _)) => self.body[operands[0]].operands[index],
                    None => {
                        let index = self.field_index(self.cx[self.body[operands[0]].ty], field)?;
                        self.part(operands[0], index)?
                    }
                }
            }
            Cval::TupleMember(_, index) => self.part(operands[0], index.try_into().ok()?)?,
            Cval::CtorKind(_, constructor, _) => {
                let ty = self.cx.add(Ctyp::Bool);
                self.emit(Kind::IsNot(constructor), ty, operands)
            }
            Cval::CtorUnwrap(_, constructor, _, ty) => {
                self.emit(Kind::Unwrap(constructor), ty, operands)
            }
            Cval::Call(op, _) => {
                let mut types = SmallVec::<[_; 3]>::new();
                operands.iter().for_each(|&operand| types.push(self.cx[self.body[operand].ty]));
                let plain = op.result_type(self.cx, &types);
                let ty = self.type_like(
                    operands[0],
                    plain.or_else(|| self.cx.type_given(cval, &types).ok())?,
                );
                if plain.is_none() {
                    // Sail wrote the literal on the right with 64 bits.
                    let low = Op::Slice(self.cx[ty].width()?);
                    let operand = [self.body.as_constant(operands[1])?, &Constant::Int(0)];
                    operands[1] = self.body.constant(jibe_interp::apply(low, &operand).ok()?, ty);
                }
                match matches!(op, Op::Neq | Op::Ilteq | Op::Igteq).then(|| negation(op)).flatten()
                {
                    Some(opposite) => {
                        let opposite = self.emit(Kind::Op(opposite), ty, operands);
                        self.emit(Kind::Op(Op::Not), ty, [opposite])
                    }
                    None => self.emit(Kind::Op(op), ty, operands),
                }
            }
        })
    }

    pub(super) fn literal(&mut self, literal: Literal, ty: CtypId) -> Value {
        match literal {
            Literal::Undefined => default_value(self.cx, self.declarations, &mut self.body, ty),
            Literal::Real(_) | Literal::Ref(_) => {
                self.body.add(Node::new(Kind::Literal(literal), ty, [], None))
            }
            _ => {
                let constant = Constant::of_constant(self.cx, Cval::Lit(literal, ty));
                self.body.constant(constant.unwrap_or_default(), ty)
            }
        }
    }

    fn join(&mut self, ty: CtypId, mut parts: Values) -> Value {
        for (index, part) in parts.iter_mut().enumerate() {
            let wanted = self.declarations.part(self.cx, self.cx[ty], index);
            *part = wanted.map_or(*part, |ty| self.convert(*part, ty));
        }
        self.emit(Kind::Join, ty, parts)
    }

    pub(super) fn part(&mut self, whole: Value, index: u16) -> Option<Value> {
        let ty = self.declarations.part(self.cx, self.cx[self.body[whole].ty], index.into())?;
        Some(self.emit(Kind::Part(index), ty, [whole]))
    }

    pub(super) fn field_index(&self, record: Ctyp, field: IdentId) -> Option<u16> {
        self.declarations.field_index(self.cx, record, field)?.try_into().ok()
    }

    /// A constant of this very type, or an operator on two that gives a small one.
    pub(super) fn evaluate(&mut self, value: CvalId, ty: CtypId) -> Option<Constant> {
        let (cx, mut has_operator) = (&*self.cx, false);
        let leaf = |value: CvalId| match cx[value] {
            Cval::Id(name, ty) => {
                match self.variables.held(self.block, *self.visible.get(name)?)? {
                    Held::Constant(constant) => Some((constant.clone(), cx[ty])),
                    Held::Value(_) => None,
                }
            }
            cval @ (Cval::Lit(Literal::Bool(_) | Literal::Int(_) | Literal::Bits { .. }, ty)
            | Cval::Member(_, ty)) => Some((Constant::of_constant(cx, cval)?, cx[ty])),
            _ => None,
        };
        let (constant, own) = match cx[value] {
            Cval::Call(op, operands) if let [a, b] = cx[operands][..] => {
                let (a, b) = (leaf(a)?, leaf(b)?);
                let result =
                    (jibe_interp::apply(op, &[&a.0, &b.0]).ok()?, op.result_type(cx, &[a.1, b.1])?);
                has_operator = true;
                // Nothing else is sure to be small, and to fit its type.
                Some(result).filter(|result| {
                    matches!(
                        result,
                        (Constant::Bool(_) | Constant::Bits(..), _)
                            | (Constant::Int(_), Ctyp::Lint | Ctyp::Fint(64..))
                    )
                })?
            }
            _ => leaf(value)?,
        };
        let is_whole = own == cx[ty];
        self.body.is_folded |= is_whole && has_operator;
        is_whole.then_some(constant)
    }
}

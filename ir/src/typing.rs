//! The types of values and places.

use crate::{Clexp, ClexpId, Context, Ctyp, Cval, CvalId, Op};

/// Why a value or a place has no type. Types are spelled out, so the error outlives its context.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum TypeError {
    /// The operands do not fit the operator or primitive.
    #[error("`{operation}` does not apply to ({operands})")]
    Operands {
        /// Its name.
        operation: String,
        /// The types that it was given.
        operands: String,
    },
    /// A projection from what is no tuple, or past its end.
    #[error("{0} has no element {1}")]
    NoElement(String, u32),
    /// A store through what is no reference.
    #[error("{0} is not a reference")]
    NotReference(String),
}

impl TypeError {
    pub(crate) fn operands(cx: &Context, operation: &str, operands: &[Ctyp]) -> Self {
        let types: Vec<_> = operands.iter().map(|&ty| cx.display(ty).to_string()).collect();
        Self::Operands {
            operation: operation.escape_debug().to_string(),
            operands: types.join(", "),
        }
    }
}

impl Context {
    /// The type of a value.
    pub fn type_of(&self, value: CvalId) -> Result<Ctyp, TypeError> {
        match self[value] {
            Cval::Call(..) | Cval::TupleMember(..) => {
                self.fold_cval(value, |cval, operands| self.type_given(cval, operands))
            }
            cval => self.type_given(cval, &[]),
        }
    }

    /// The type of a value whose operands have the given types.
    pub fn type_given(&self, cval: Cval, operands: &[Ctyp]) -> Result<Ctyp, TypeError> {
        match cval {
            Cval::Id(_, ty)
            | Cval::Member(_, ty)
            | Cval::Lit(_, ty)
            | Cval::Tuple(_, ty)
            | Cval::Struct(_, ty)
            | Cval::CtorUnwrap(.., ty)
            | Cval::Field(.., ty) => Ok(self[ty]),
            Cval::CtorKind(..) => Ok(Ctyp::Bool),
            Cval::TupleMember(_, index) => {
                self.element_type(operands.first().copied().unwrap_or(Ctyp::Unit), index)
            }
            // Sail may write a literal on the right with 64 bits, whatever the width on the left.
            Cval::Call(Op::Bvadd | Op::Bvsub | Op::Bvand | Op::Bvor | Op::Bvxor, values)
                if let [left @ Ctyp::Fbits(..64), Ctyp::Fbits(64)] = *operands
                    && matches!(self[self[values][1]], Cval::Lit(..)) =>
            {
                Ok(left)
            }
            Cval::Call(op, _) => (op.result_type(self, operands))
                .ok_or_else(|| TypeError::operands(self, op.spelling().0, operands)),
        }
    }

    /// Whether an infix symbol after this value has its meaning on bit vectors. If the value is well
    /// typed, that is whether it is one. It looks only at the operands that the type comes from, so
    /// asking at each level of a nest is linear, as [`Context::type_of`] would not be.
    pub(crate) fn reads_as_bits(&self, mut value: CvalId) -> bool {
        // The index of each element of a tuple, or nothing for one of a list or a vector.
        let mut projections = Vec::new();
        let base = loop {
            let (cval, mut source) = (self[value], 0);
            match cval {
                Cval::TupleMember(_, index) => projections.push(Some(index)),
                Cval::Call(Op::ListHd | Op::Index(_), _) => projections.push(None),
                Cval::Call(Op::ListTl, _) => {}
                Cval::Call(Op::Ite, _) => source = 1,
                Cval::Call(op, _) => return op.makes_bits(),
                _ => break self.type_given(cval, &[]).ok(),
            }
            let Some(operand) = cval.operand(self, source) else { return false };
            value = operand;
        };
        let project = |whole, projection| match (projection, whole?) {
            (Some(index), Ctyp::Tup(elements)) => Some(self[*self[elements].get(index as usize)?]),
            (None, Ctyp::List(element) | Ctyp::Vector(element) | Ctyp::Fvector(_, element)) => {
                Some(self[element])
            }
            _ => None,
        };
        projections.into_iter().rev().fold(base, project).is_some_and(Ctyp::is_bits)
    }

    /// The type of what a place holds.
    pub fn type_of_place(&self, mut place: ClexpId) -> Result<Ctyp, TypeError> {
        let mut projections = Vec::new();
        let base = loop {
            match self[place] {
                Clexp::Id(_, ty) | Clexp::Rmw(.., ty) | Clexp::Field(.., ty) | Clexp::Void(ty) => {
                    break self[ty];
                }
                projection @ (Clexp::Addr(inner) | Clexp::Tuple(inner, _)) => {
                    projections.push(projection);
                    place = inner;
                }
            }
        };
        projections.into_iter().rev().try_fold(base, |ty, projection| match (projection, ty) {
            (Clexp::Tuple(_, index), _) => self.element_type(ty, index),
            (_, Ctyp::Ref(target)) => Ok(self[target]),
            _ => Err(TypeError::NotReference(self.display(ty).to_string())),
        })
    }

    fn element_type(&self, tuple: Ctyp, index: u32) -> Result<Ctyp, TypeError> {
        if let Ctyp::Tup(elements) = tuple
            && let Some(&element) = self[elements].get(index as usize)
        {
            return Ok(self[element]);
        }
        Err(TypeError::NoElement(self.display(tuple).to_string(), index))
    }

    /// Whether a store converts a `from` into a `to`, as Sail's do. A type variable fits anything.
    pub fn converts(&self, from: Ctyp, to: Ctyp) -> bool {
        use Ctyp::*;
        let mut pending = Vec::new();
        let mut next = Some((from, to));
        while let Some(pair) = next {
            match pair {
                (Poly(_), _) | (_, Poly(_)) => {}
                (a, b) if a == b || (a.is_int() && b.is_int()) => {}
                // How dialect S writes numbers that no literal can hold.
                (String, Lint | Real) => {}
                (a, b) if a.is_bits() && b.is_bits() => {
                    if a.width().zip(b.width()).is_some_and(|(a, b)| a != b) {
                        return false;
                    }
                }
                (Fvector(m, _), Fvector(n, _)) if m != n => return false,
                (Vector(a) | Fvector(_, a), Vector(b) | Fvector(_, b))
                | (List(a), List(b))
                | (Ref(a), Ref(b)) => pending.push((a, b)),
                (Struct(a, _), Struct(b, _)) | (Variant(a, _), Variant(b, _)) if a != b => {
                    return false;
                }
                (Tup(a), Tup(b))
                | (Struct(_, a), Struct(_, b))
                | (Variant(_, a), Variant(_, b))
                    if self[a].len() == self[b].len() =>
                {
                    pending.extend(self[a].iter().copied().zip(self[b].iter().copied()));
                }
                _ => return false,
            }
            next = pending.pop().map(|(a, b)| (self[a], self[b]));
        }
        true
    }
}

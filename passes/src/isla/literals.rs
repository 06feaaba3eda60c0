//! Literals. Isla's have at most 64 bits, and none is a real, a vector or a list.

use jibe_ir::*;
use jibe_visit::Ir;

use super::values::{Lowering, Operand};
use super::widen;

impl Lowering<'_> {
    pub(super) fn literal(&mut self, own: Operand, literal: Literal) -> Option<Operand> {
        Some(match literal {
            Literal::Int(value) if i64::try_from(&self.cx[value].0).is_err() => {
                let digits = self.string(&self.cx[value].0.to_string());
                self.call_extern("%string->%i", &[digits], &[Ctyp::String], [Ctyp::Lint, own.ty])
            }
            Literal::Int(value) if own.ty == Ctyp::Fint(64) && self.is_least(value) => {
                self.int(i64::MIN)
            }
            Literal::Real(digits) => {
                let digits = self.leaf(Literal::String(digits), Ctyp::String);
                self.local(digits, Ctyp::Real)
            }
            Literal::Bits { width: width @ 65.., value } => {
                let words = self.cx[value].0.to_u64_digits().1;
                let word = |index| {
                    self.bits(
                        64.min(width - index * 64),
                        words.get(index as usize).map_or(0, |&it| it),
                    )
                };
                let words = Vec::from_iter((0..width.div_ceil(64)).rev().map(word));
                let whole = self.balanced(Op::Concat, &words)?;
                if whole.ty == own.ty { whole } else { self.local(whole, own.ty) }
            }
            // Isla takes the backslash for the escape of the closing quote.
            Literal::String(text) if self.cx[text].0.ends_with('\\') => {
                let length = self.int(self.cx[text].to_bytes().len() as i64);
                let padded = self.string(&format!("{} ", self.cx[text].0));
                self.library("string_take", &[padded, length], Ctyp::String)
            }
            Literal::Undefined => self.default_value(own)?,
            _ => own,
        })
    }

    /// Isla makes a symbolic value of most types. For these it has only poison.
    fn default_value(&mut self, undefined: Operand) -> Option<Operand> {
        Some(match widen(undefined.ty) {
            Ctyp::List(_) => self.empty_list(undefined.ty),
            Ctyp::String => self.string(""),
            Ctyp::Lbits => {
                let value = self.cx.number(0);
                self.leaf(Literal::Bits { width: 0, value }, undefined.ty)
            }
            Ctyp::Vector(_) => {
                let length = self.int(0);
                self.new_vector(length, undefined.ty)?
            }
            Ctyp::Variant(..) => {
                let &(constructor, payload) =
                    self.declarations.members(self.cx, undefined.ty)?.first()?;
                let payload = self.undefined(self.cx[payload])?;
                let (union, place) = self.declare(undefined.ty);
                self.emit_call(place, Callee::Function(constructor), &[payload]);
                union
            }
            _ => undefined,
        })
    }

    fn undefined(&mut self, ty: Ctyp) -> Option<Operand> {
        let undefined = self.leaf(Literal::Undefined, ty);
        self.default_value(undefined).map(|value| Operand { ty, ..self.retyped(value, ty) })
    }

    pub(super) fn new_vector(&mut self, length: Operand, ty: Ctyp) -> Option<Operand> {
        let (Ctyp::Vector(element) | Ctyp::Fvector(_, element)) = ty else { return None };
        let declared = Ctyp::Vector(element);
        let (length, element) = (self.unfailing(length), self.undefined(self.cx[element])?);
        Some(self.call_extern(
            "undefined_vector",
            &[length, element],
            &[Ctyp::Lint, element.ty],
            [declared, ty],
        ))
    }

    /// A list or a fixed vector, by its elements.
    pub(super) fn sequence(&mut self, mut elements: Vec<Operand>, ty: Ctyp) -> Option<Operand> {
        let (Ctyp::List(element) | Ctyp::Fvector(_, element)) = ty else { return None };
        let element = self.cx[element];
        // All are computed before any converts.
        elements.iter_mut().for_each(|it| *it = self.unfailing(*it));
        for it in &mut elements {
            *it = self.retyped(*it, element);
            *it = self.unfailing(Operand { ty: element, ..*it });
        }
        if let Ctyp::List(_) = ty {
            let empty = self.empty_list(ty);
            return Some(elements.into_iter().rfold(empty, |tail, head| self.cons(head, tail)));
        }
        let (vector, place) = self.declare(ty);
        let callee = Callee::Extern(self.cx.add(ty), self.cx.ident("internal_vector_update"));
        for (index, element) in (0..).zip(elements) {
            let index = self.int(index);
            self.emit_call(place, callee, &[vector, index, element]);
        }
        Some(vector)
    }

    pub(super) fn cons(&mut self, head: Operand, tail: Operand) -> Operand {
        self.call_extern("cons", &[head, tail], &[head.ty, tail.ty], [tail.ty; 2])
    }

    /// The same, but a literal that is to be stored as a `to` then needs no local to convert it.
    pub(super) fn retyped(&mut self, operand: Operand, to: Ctyp) -> Operand {
        let Cval::Lit(literal, _) = self.cx[operand.value] else { return operand };
        let ty = match literal {
            Literal::Int(_) if widen(to) == Ctyp::Lint => to,
            Literal::Int(value) if to == Ctyp::Fint(64) && !self.is_least(value) => to,
            Literal::Bits { width, .. } if operand.ty.width().is_none() && to.is_bits() => {
                Some(Ctyp::Fbits(width))
                    .filter(|&own| self.cx.converts(own, to))
                    .unwrap_or(operand.ty)
            }
            _ => operand.ty,
        };
        if ty == operand.ty { operand } else { self.leaf(literal, ty) }
    }

    pub(super) fn empty_list(&mut self, ty: Ctyp) -> Operand {
        let empty = Cval::Tuple(self.cx.list([]), self.cx.add(ty));
        Operand { value: self.cx.add(empty), ty, depth: 1 }
    }

    fn is_least(&self, value: NumberId) -> bool {
        self.cx[value].0 == i64::MIN.into()
    }

    pub(super) fn int(&mut self, value: i64) -> Operand {
        // Isla reads the digits without their sign, and these would not fit.
        if value == i64::MIN {
            let operands = [value + 1, 1].map(|operand| self.cx.int(operand));
            return Operand { value: self.cx.op(Op::Isub, operands), ty: Ctyp::Fint(64), depth: 2 };
        }
        Operand { value: self.cx.int(value), ty: Ctyp::Fint(64), depth: 1 }
    }

    pub(super) fn bits(&mut self, width: u32, value: u64) -> Operand {
        Operand { value: self.cx.bits(width, value), ty: Ctyp::Fbits(width), depth: 1 }
    }

    fn string(&mut self, text: &str) -> Operand {
        let text = self.cx.text(text);
        self.leaf(Literal::String(text), Ctyp::String)
    }

    pub(super) fn leaf(&mut self, literal: Literal, ty: Ctyp) -> Operand {
        Operand { value: self.cx.literal(literal, ty), ty, depth: 1 }
    }
}

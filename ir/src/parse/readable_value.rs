//! The values, places and names of the readable form.

use jibe_visit::Ir;

use super::{Parser, Result};
use crate::*;

impl Parser<'_, '_> {
    /// Operands with one kind of operator between them; there is no precedence.
    pub(super) fn readable_value(&mut self) -> Result<CvalId> {
        let first = self.prefixed()?;
        let Some(symbol) = self.infix_symbol() else { return Ok(first) };
        let mut operands = vec![first];
        while let Some(next) = self.infix_symbol() {
            if next != symbol {
                return Err(self.text.error(&format!(
                    "`{symbol}` and `{next}` have no precedence; add parentheses"
                )));
            }
            self.text.eat(symbol);
            operands.push(self.prefixed()?);
        }

        let on_bits = self.cx.reads_as_bits(first);
        let meanings = Op::INFIX.iter().find(|(own, ..)| *own == symbol);
        let op =
            meanings.map_or(Op::Eq, |&(_, usual, of_bits)| if on_bits { of_bits } else { usual });
        if matches!(op, Op::And | Op::Or) {
            return Ok(self.cx.op(op, operands));
        }
        let pair = |left, right| match (op, on_bits) {
            (Op::Igt, true) => self.cx.op(Op::Bvult, [right, left]),
            (Op::Igteq, true) => self.cx.op(Op::Bvule, [right, left]),
            _ => self.cx.op(op, [left, right]),
        };
        Ok(operands.into_iter().reduce(pair).unwrap_or(first))
    }

    fn infix_symbol(&self) -> Option<&'static str> {
        Op::INFIX.iter().map(|&(symbol, ..)| symbol).find(|symbol| self.text.is_at(symbol))
    }

    fn prefixed(&mut self) -> Result<CvalId> {
        self.text.descend()?;
        let value = match [("!", Op::Not), ("~", Op::Bvnot)]
            .into_iter()
            .find(|(symbol, _)| self.text.eat(symbol))
        {
            Some((_, op)) => self.prefixed().map(|operand| self.cx.op(op, [operand]))?,
            None => self.postfixed()?,
        };
        self.text.ascend();
        Ok(value)
    }

    fn postfixed(&mut self) -> Result<CvalId> {
        let mut value = self.readable_atom()?;
        for _ in 0..MAX_NESTING {
            value = if self.text.keyword("isnt") {
                let test = Cval::CtorKind(value, self.ident()?, self.type_arguments()?);
                self.cx.add(test)
            } else if self.text.keyword("as") {
                let (constructor, types) = (self.ident()?, self.type_arguments()?);
                self.scope.payload(self.cx, value, constructor, types)
            } else if !self.text.eat(".") {
                return Ok(value);
            } else if self.text.is_at_digit() {
                self.cx.add(Cval::TupleMember(value, self.text.number()?))
            } else {
                let field = self.ident()?;
                self.scope.field(self.cx, value, field)
            };
        }
        Err(self.text.error(&format!("this nests deeper than the limit of {MAX_NESTING}")))
    }

    fn readable_atom(&mut self) -> Result<CvalId> {
        if let Some(literal) = self.plain_literal()? {
            return Ok(literal);
        }
        let unknown = self.scope.unknown;
        let cval = if self.text.eat("(") {
            return self.parenthesised();
        } else if self.text.eat("[") {
            let elements = self.list("]", Self::readable_value)?;
            let ty = elements.first().map_or(Ctyp::List(unknown), |&first| {
                Ctyp::Fvector(elements.len() as u32, self.scope.type_of_value(self.cx, first))
            });
            Cval::Tuple(self.cx.list(elements), self.cx.add(ty))
        } else if self.text.is_at("%") {
            let ty = self.ctyp()?;
            return self.struct_literal(ty, Self::readable_value);
        } else if self.text.keyword("undefined") {
            Cval::Lit(Literal::Undefined, unknown)
        } else if self.text.keyword("enum") {
            Cval::Lit(Literal::Enum(self.ident()?), unknown)
        } else if self.text.keyword("real") {
            Cval::Lit(Literal::Real(self.string()?), self.cx.add(Ctyp::Real))
        } else if self.is_at_operator() {
            let op = self.builtin("operator", Op::from_spelling)?;
            self.text.expect("(")?;
            let operands = self.list(")", Self::readable_value)?;
            Cval::Call(op, self.cx.list(operands))
        } else {
            let name = self.readable_name()?;
            let (NameKind::Source(ty), true) = (self.cx[name].kind, self.text.eat("::")) else {
                return Ok(self.scope.value(self.cx, name));
            };
            Cval::Member(self.ident()?, self.cx.add(Ctyp::Enum(ty)))
        };
        Ok(self.cx.add(cval))
    }

    /// Takes the `@` of an operator, but not that of a built-in name.
    fn is_at_operator(&mut self) -> bool {
        let start = self.text.position();
        let is_operator = self.text.eat("@")
            && self.text.word().is_some_and(|word| word != "abstract")
            && (self.text.is_at("(") || self.text.is_at("::<"));
        self.text.seek(start + usize::from(is_operator));
        is_operator
    }

    /// After `(`: a tuple, a value with its type, a member of a type that is no enum, or a value.
    fn parenthesised(&mut self) -> Result<CvalId> {
        if self.text.is_at("%") {
            let (start, ty) = (self.text.position(), self.ctyp()?);
            if self.text.eat(")::") {
                return self.ident().map(|member| self.cx.add(Cval::Member(member, ty)));
            }
            self.text.seek(start);
        }
        let (start, first) = (self.text.position(), self.readable_value()?);
        if self.text.eat(",") {
            let elements: Vec<_> =
                [first].into_iter().chain(self.list(")", Self::readable_value)?).collect();
            let types: Vec<_> = elements
                .iter()
                .map(|&element| self.scope.type_of_value(self.cx, element))
                .collect();
            let ty = Ctyp::Tup(self.cx.list(types));
            let tuple = Cval::Tuple(self.cx.list(elements), self.cx.add(ty));
            return Ok(self.cx.add(tuple));
        }
        let typed = match (self.text.eat(":"), self.cx[first]) {
            (false, _) => return self.text.expect(")").map(|()| first),
            (true, Cval::Lit(literal, _)) => Cval::Lit(literal, self.ctyp()?),
            (true, Cval::Tuple(elements, _)) => Cval::Tuple(elements, self.ctyp()?),
            (true, _) => {
                return Err(self
                    .text
                    .error_at(start, "only a literal or a list of values can be given a type"));
            }
        };
        self.text.expect(")").map(|()| self.cx.add(typed))
    }

    pub(super) fn readable_place(&mut self) -> Result<ClexpId> {
        let mut place = if self.text.keyword("void") {
            self.type_in_parentheses().map(|ty| self.cx.add(Clexp::Void(ty)))?
        } else if self.text.keyword("rmw") {
            self.text.expect("(")?;
            let [read, write] = self.list(")", Self::readable_name)?[..] else {
                return Err(self.text.error("`rmw` takes two names"));
            };
            self.cx.add(Clexp::Rmw(read, write, self.scope.type_of(write)))
        } else {
            self.readable_name().map(|name| self.scope.place(self.cx, name))?
        };
        while self.text.eat(".") {
            place = if self.text.eat("*") {
                self.cx.add(Clexp::Addr(place))
            } else if self.text.is_at_digit() {
                self.cx.add(Clexp::Tuple(place, self.text.number()?))
            } else {
                self.ident().map(|field| self.scope.field_place(self.cx, place, field))?
            };
        }
        Ok(place)
    }

    pub(super) fn readable_name(&mut self) -> Result<NameId> {
        let (start, is_builtin) = (self.text.position(), self.text.eat("@"));
        let word = self.text.word();
        let kind = match (is_builtin, word) {
            (true, Some("abstract")) => {
                self.text.expect("(")?;
                let name = self.ident()?;
                self.text.expect(")").map(|()| NameKind::Abstract(name))?
            }
            (true, _) => {
                let known = NameKind::BUILT_IN.iter().find(|(spelling, _)| Some(*spelling) == word);
                known.ok_or_else(|| self.text.error_at(start, "unknown built-in name"))?.1
            }
            (false, Some(word)) => {
                match word.strip_prefix('_').and_then(|number| number.parse().ok()) {
                    Some(number) => NameKind::Generated(number),
                    None => NameKind::Source(self.intern(word)),
                }
            }
            (false, None) => NameKind::Source(self.ident()?),
        };
        let ssa = (!self.text.is_at("#[") && self.text.eat("#"))
            .then(|| self.text.number())
            .transpose()?;
        Ok(self.cx.add(Name { kind, ssa }))
    }
}

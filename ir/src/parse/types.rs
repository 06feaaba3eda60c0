//! The grammar that both forms share: types, type definitions, literals and operators.

use jibe_visit::{Ir, ListId};

use super::cursor::Numeral;
use super::{Form, Parser, Result};
use crate::*;

impl Parser<'_, '_> {
    pub(super) fn ctyp(&mut self) -> Result<CtypId> {
        let ty = if self.text.eat("%") {
            let (start, word) = (self.text.position(), self.text.word().unwrap_or_default());
            if let Some(&known) = self.plain_types.get(word) {
                return Ok(known);
            }
            let (after_word, ty) = (self.text.position(), self.named_type(start, word)?);
            let ty = self.cx.add(ty);
            self.plain_types.extend((self.text.position() == after_word).then_some((word, ty)));
            return Ok(ty);
        } else if self.text.eat("&") {
            Ctyp::Ref(self.type_in_parentheses()?)
        } else if self.text.eat("(") {
            Ctyp::Tup(self.types(")")?)
        } else if self.text.eat("'") {
            Ctyp::Poly(self.ident()?)
        } else {
            return Err(self.text.expected("a type"));
        };
        Ok(self.cx.add(ty))
    }

    fn named_type(&mut self, start: usize, word: &str) -> Result<Ctyp> {
        let (stem, size) =
            word.split_at(word.trim_end_matches(|last: char| last.is_ascii_digit()).len());
        Ok(match (stem, size.parse().ok().filter(|&size| size <= Ctyp::MAX_SIZE)) {
            ("i", Some(size)) => Ctyp::Fint(size),
            ("bv", Some(width)) => Ctyp::Fbits(width),
            ("sbv", Some(width)) => Ctyp::Sbits(width),
            ("f", Some(size)) => Ctyp::Float(size),
            _ => match word {
                "i" => Ctyp::Lint,
                "bv" => Ctyp::Lbits,
                "bit" => Ctyp::Bit,
                "bool" => Ctyp::Bool,
                "unit" => Ctyp::Unit,
                "string" => Ctyp::String,
                "real" => Ctyp::Real,
                "rounding_mode" => Ctyp::RoundingMode,
                "memory_writes" => Ctyp::MemoryWrites,
                "json" => Ctyp::Json,
                "json_key" => Ctyp::JsonKey,
                "enum" => Ctyp::Enum(self.ident()?),
                "struct" => Ctyp::Struct(self.ident()?, self.type_arguments()?),
                "union" => Ctyp::Variant(self.ident()?, self.type_arguments()?),
                "vec" => Ctyp::Vector(self.type_in_parentheses()?),
                "list" => Ctyp::List(self.type_in_parentheses()?),
                "fvec" | "constant" => self.type_with_number(word)?,
                _ => {
                    let message = format!(
                        "unknown type `%{word}`, or one of more than {} bits",
                        Ctyp::MAX_SIZE
                    );
                    return Err(self.text.error_at(start, &message));
                }
            },
        })
    }

    fn type_with_number(&mut self, word: &str) -> Result<Ctyp> {
        self.text.expect("(")?;
        self.text.descend()?;
        let ty = if word == "constant" {
            let (Numeral::Int(value) | Numeral::Bits(_, value)) = self.text.numeral()?;
            Ctyp::Constant(self.cx.number(value))
        } else {
            let length = self.text.number()?;
            self.text.expect(",")?;
            Ctyp::Fvector(length, self.ctyp()?)
        };
        self.text.ascend();
        self.text.expect(")").map(|()| ty)
    }

    pub(super) fn type_in_parentheses(&mut self) -> Result<CtypId> {
        self.text.expect("(")?;
        self.text.descend()?;
        let ty = self.ctyp()?;
        self.text.ascend();
        self.text.expect(")").map(|()| ty)
    }

    pub(super) fn types(&mut self, close: &str) -> Result<ListId<CtypId>> {
        let types = self.list(close, Self::ctyp)?;
        Ok(self.cx.list(types))
    }

    pub(super) fn type_arguments(&mut self) -> Result<ListId<CtypId>> {
        if self.text.eat("::<") { self.types(">") } else { Ok(self.scope.no_types) }
    }

    pub(super) fn type_variables(&mut self) -> Result<ListId<IdentId>> {
        let variable = |this: &mut Self| this.text.expect("'").and_then(|()| this.ident());
        let variables =
            if self.text.eat("::<") { self.list(">", variable)? } else { Default::default() };
        Ok(self.cx.list(variables))
    }

    pub(super) fn annotated_type(&mut self) -> Result<CtypId> {
        self.text.expect(":")?;
        self.ctyp()
    }

    fn name(&mut self) -> Result<NameId> {
        match self.form {
            Form::Sail => self.sail_name(),
            Form::Readable => self.readable_name(),
        }
    }

    /// The definitions that both forms spell alike, after their keyword, and whether a body follows.
    pub(super) fn common_definition(&mut self, keyword: &str) -> Result<Option<(CdefKind, bool)>> {
        let empty = self.cx.list([]);
        Ok(Some(match keyword {
            "enum" => {
                let name = self.ident()?;
                self.text.expect("{")?;
                let members = self.list("}", Self::ident)?;
                (CdefKind::Type(TypeDef::Enum(name, self.cx.list(members))), false)
            }
            "struct" | "union" => {
                let (name, variables) = (self.ident()?, self.type_variables()?);
                self.text.expect("{")?;
                let members = self.list("}", |this| Ok((this.ident()?, this.annotated_type()?)))?;
                let define = if keyword == "struct" { TypeDef::Struct } else { TypeDef::Variant };
                (CdefKind::Type(define(name, variables, self.cx.list(members))), false)
            }
            "register" => (
                CdefKind::Register(self.name()?, self.annotated_type()?, empty),
                self.text.is_at("{"),
            ),
            "let" => {
                let number = if self.text.is_at_digit() { self.text.number()? } else { 0 };
                self.text.expect("(")?;
                let bindings = self.list(")", |this| Ok((this.name()?, this.annotated_type()?)))?;
                (CdefKind::Let(number, self.cx.list(bindings), empty), true)
            }
            "fn" => {
                let name = self.ident()?;
                self.text.expect("(")?;
                let parameters = self.list(")", Self::name)?;
                let return_via = self.text.eat("->").then(|| self.name()).transpose()?;
                (
                    CdefKind::Fundef(Function {
                        name,
                        return_via,
                        parameters: self.cx.list(parameters),
                        body: empty,
                    }),
                    true,
                )
            }
            _ => return Ok(None),
        }))
    }

    /// `: (T, U) -> V`.
    pub(super) fn signature(
        &mut self,
        name: IdentId,
        type_variables: ListId<IdentId>,
    ) -> Result<Signature> {
        self.text.expect(":")?;
        self.text.expect("(")?;
        let parameters = self.types(")")?;
        self.text.expect("->")?;
        Ok(Signature {
            name,
            type_variables,
            parameters,
            result: self.ctyp()?,
            external_name: None,
        })
    }

    /// A literal that needs no type written with it, or a reference.
    pub(super) fn plain_literal(&mut self) -> Result<Option<CvalId>> {
        let word = match self.text.peek() {
            Some(b'0'..=b'9' | b't' | b'f') => self.text.run(),
            _ if self.text.is_at("()") => "()",
            Some(b'a'..=b'z') => return Ok(None),
            _ => return self.new_literal(),
        };
        if let Some(&known) = self.plain_literals.get(word) {
            self.text.seek(self.text.position() + word.len());
            return Ok(Some(known));
        }
        let literal = self.new_literal()?;
        self.plain_literals.extend(literal.map(|literal| (word, literal)));
        Ok(literal)
    }

    fn new_literal(&mut self) -> Result<Option<CvalId>> {
        let (literal, ty) = match self.text.peek() {
            Some(b'0'..=b'9' | b'-' | b'#') => match self.text.numeral()? {
                Numeral::Bits(width, value) => return Ok(Some(self.cx.bits(width, value))),
                Numeral::Int(value) => {
                    let ty =
                        if i64::try_from(&value).is_ok() { Ctyp::Fint(64) } else { Ctyp::Lint };
                    (Literal::Int(self.cx.number(value)), ty)
                }
            },
            Some(b'"') => (Literal::String(self.string()?), Ctyp::String),
            Some(b'(') if self.text.eat("()") => (Literal::Unit, Ctyp::Unit),
            Some(b't') if self.text.keyword("true") => (Literal::Bool(true), Ctyp::Bool),
            Some(b'f') if self.text.keyword("false") => (Literal::Bool(false), Ctyp::Bool),
            Some(b'&') if self.text.eat("&") => {
                let register = self.name()?;
                let ty = self.scope.declarations.globals.get(&register).copied();
                (Literal::Ref(register), Ctyp::Ref(ty.unwrap_or(self.scope.unknown)))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.cx.literal(literal, ty)))
    }

    /// A built-in's name and its number, after the `@` or `$`.
    pub(super) fn builtin<T>(
        &mut self,
        what: &str,
        find: fn(&str, Option<u32>) -> Option<T>,
    ) -> Result<T> {
        let (start, name) = (self.text.position(), self.text.word().unwrap_or_default());
        let mut number = None;
        if self.text.eat("::<") {
            number = Some(self.text.number()?);
            self.text.expect(">")?;
        }
        find(name, number).ok_or_else(|| {
            self.text
                .error_at(start, &format!("unknown {what} `{name}`, or a wrong `::<N>` after it"))
        })
    }

    /// `{a = x, b = y}`.
    pub(super) fn struct_literal(
        &mut self,
        ty: CtypId,
        value: fn(&mut Self) -> Result<CvalId>,
    ) -> Result<CvalId> {
        self.text.expect("{")?;
        let fields = self.list("}", |this| {
            Ok((this.ident()?, this.text.expect("=").and_then(|()| value(this))?))
        })?;
        let fields = self.cx.list(fields);
        Ok(self.cx.add(Cval::Struct(fields, ty)))
    }
}

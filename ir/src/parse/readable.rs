//! The definitions and instructions of the readable form.

use jibe_visit::Ir;

use super::escape::unescape;
use super::{Parser, Result};
use crate::*;

impl Parser<'_, '_> {
    pub(super) fn version(&mut self) -> Result<()> {
        self.text.skips_comments = true;
        match (self.text.position(), self.text.number()?) {
            (_, READABLE_VERSION) => Ok(()),
            (start, other) => {
                let message = format!(
                    "this is version {other} of readable Jib; this Jibe reads version {READABLE_VERSION}"
                );
                Err(self.text.error_at(start, &message))
            }
        }
    }

    /// A definition, and whether a body follows.
    pub(super) fn readable_definition(&mut self) -> Result<(Cdef, bool)> {
        let mut annotations = Vec::new();
        while self.text.eat("#[") {
            annotations.push((self.string()?, self.string()?));
            self.text.expect("]")?;
        }
        let (start, keyword, empty) =
            (self.text.position(), self.text.word().unwrap_or_default(), self.cx.list([]));
        let (kind, has_body) = match (self.common_definition(keyword)?, keyword) {
            (Some(common), _) => common,
            (_, "val") => {
                let (name, variables) = (self.ident()?, self.type_variables()?);
                let signature = self.signature(name, variables)?;
                let external_name = self.text.eat("=").then(|| self.string()).transpose()?;
                (CdefKind::Val(Signature { external_name, ..signature }), false)
            }
            (_, "type") => {
                let name = self.ident()?;
                self.text.expect("=")?;
                (CdefKind::Type(TypeDef::Abbrev(name, self.ctyp()?)), false)
            }
            (_, "abstract") => (
                CdefKind::Type(TypeDef::Abstract(self.ident()?, self.annotated_type()?, None)),
                self.text.is_at("{"),
            ),
            (_, "startup") => (CdefKind::Startup(self.ident()?, empty), true),
            (_, "finish") => (CdefKind::Finish(self.ident()?, empty), true),
            (_, "pragma") => (CdefKind::Pragma(self.string()?, self.string()?), false),
            _ => {
                self.text.seek(start);
                return Err(self.text.expected("a definition, such as `val` or `fn`"));
            }
        };
        Ok((self.definition(kind, &annotations), has_body))
    }

    pub(super) fn readable_body(&mut self) -> Result<BodyId> {
        self.text.descend()?;
        self.before_instruction("{")?;
        let (mut instrs, mut hidden) = (Vec::new(), Vec::new());
        while !self.text.is_at("}") {
            let start = self.text.position();
            let (kind, location) = self.readable_instruction()?;
            if let InstrKind::Decl(ty, name) | InstrKind::Init(ty, name, _) = kind {
                hidden.push((name, self.scope.declare(name, ty)));
            }
            instrs.push(self.instr(start, kind, location));
        }
        hidden.into_iter().rev().for_each(|(name, meaning)| self.scope.restore(name, meaning));
        self.before_instruction("}")?;
        self.text.ascend();
        Ok(self.cx.list(instrs))
    }

    /// Takes a symbol after which a comment is an instruction, and so is not skipped.
    fn before_instruction(&mut self, symbol: &str) -> Result<()> {
        self.keeping_comments(|this| this.text.expect(symbol))
    }

    fn keeping_comments<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.text.skips_comments = false;
        let result = read(self);
        self.text.skips_comments = true;
        result
    }

    /// Takes a word that goes on with an instruction, after any comments.
    fn continues_with(&mut self, keyword: &str) -> bool {
        let start = self.text.position();
        self.text.seek(start);
        self.text.keyword(keyword) || {
            self.keeping_comments(|this| this.text.seek(start));
            false
        }
    }

    fn readable_instruction(&mut self) -> Result<(InstrKind, Option<LocationId>)> {
        let location = self.keeping_comments(Self::readable_location)?;
        if self.text.is_at("//") {
            let line = &self.keeping_comments(|this| this.text.take_line())[2..];
            let text = self.cx.text(&unescape(line.strip_prefix(' ').unwrap_or(line), true));
            return Ok((InstrKind::Comment(text), location));
        }
        if self.text.is_at("{") {
            return Ok((InstrKind::Block(self.readable_body()?), location));
        }

        let (start, word) = (self.text.position(), self.text.word().unwrap_or_default());
        if let "if" | "switch" | "loop" | "try" = word {
            return self.compound_instruction(word);
        }
        let is_label = self.text.is_at(":") && !self.text.is_at("::");
        let label = label_named(word).filter(|_| is_label || self.text.is_at("at "));
        let kind = match (label, self.keyword_instruction(word)?) {
            (Some(label), _) => InstrKind::Label(label),
            (_, Some(kind)) => kind,
            _ => {
                self.text.seek(start);
                self.readable_store()?
            }
        };
        let location = self.readable_location()?;
        self.before_instruction(if label.is_some() { ":" } else { ";" })?;
        Ok((kind, location))
    }

    fn compound_instruction(&mut self, keyword: &str) -> Result<(InstrKind, Option<LocationId>)> {
        let value =
            matches!(keyword, "if" | "switch").then(|| self.readable_value()).transpose()?;
        let (location, empty) = (self.readable_location()?, self.cx.list([]));
        let kind = match (keyword, value) {
            ("if", Some(condition)) => {
                let then = self.readable_body()?;
                let otherwise =
                    if self.continues_with("else") { self.readable_body()? } else { empty };
                InstrKind::If(condition, then, otherwise)
            }
            (_, Some(value)) => {
                self.text.expect("{")?;
                let mut cases = Vec::new();
                while self.continues_with("case") {
                    cases.push((self.readable_value()?, self.readable_body()?));
                }
                let default =
                    if self.continues_with("default") { self.readable_body()? } else { empty };
                self.text.seek(self.text.position());
                self.before_instruction("}")?;
                InstrKind::Switch(value, self.cx.list(cases), default)
            }
            ("loop", _) => InstrKind::Loop(self.readable_body()?),
            _ => InstrKind::TryBlock(self.readable_body()?),
        };
        Ok((kind, location))
    }

    fn keyword_instruction(&mut self, keyword: &str) -> Result<Option<InstrKind>> {
        Ok(Some(match keyword {
            "var" | "clear" | "reset" | "reinit" => {
                let (name, ty) = (self.readable_name()?, self.annotated_type()?);
                match keyword {
                    "var" if self.text.eat("=") => InstrKind::Init(ty, name, self.initialiser()?),
                    "var" => InstrKind::Decl(ty, name),
                    "clear" => InstrKind::Clear(ty, name),
                    "reset" => InstrKind::Reset(ty, name),
                    _ => InstrKind::Reinit(
                        ty,
                        name,
                        self.text.expect("=").and_then(|()| self.readable_value())?,
                    ),
                }
            }
            "jump" => InstrKind::Jump(
                self.readable_value()?,
                self.text.expect("goto").and_then(|()| self.label())?,
            ),
            "goto" => InstrKind::Goto(self.label()?),
            "arbitrary" => InstrKind::Undefined(self.ctyp()?),
            "exit" => InstrKind::Exit(self.string()?),
            "raw" => InstrKind::Raw(self.string()?),
            "end" => InstrKind::End(self.readable_name()?),
            "throw" => InstrKind::Throw(self.readable_value()?),
            "return" => InstrKind::Return(self.readable_value()?),
            "break" => InstrKind::Break,
            "continue" => InstrKind::Continue,
            _ => return Ok(None),
        }))
    }

    fn initialiser(&mut self) -> Result<Init> {
        if self.text.keyword("json_key") {
            self.text.expect("(")?;
            let path = self.list(")", Self::string)?;
            return Ok(Init::JsonKey(self.cx.list(path)));
        }
        let (is_static, start, value) =
            (self.text.keyword("static"), self.text.position(), self.readable_value()?);
        match (is_static, self.cx[value]) {
            (false, _) => Ok(Init::Cval(value)),
            (true, Cval::Lit(literal, _)) => Ok(Init::Static(literal)),
            (true, _) => Err(self.text.error_at(start, "a `static` value must be a literal")),
        }
    }

    fn label(&mut self) -> Result<Label> {
        let start = self.text.position();
        self.text
            .word()
            .and_then(label_named)
            .ok_or_else(|| self.text.error_at(start, "expected a label, such as `L1`"))
    }

    /// A copy or a call.
    fn readable_store(&mut self) -> Result<InstrKind> {
        let destination = if self.is_at_call() {
            let unit = self.cx.add(Ctyp::Unit);
            Destination::One(self.cx.add(Clexp::Void(unit)))
        } else if self.text.eat("(") {
            let places = self.list(")", Self::readable_place)?;
            self.text.expect("=")?;
            Destination::Several(self.cx.list(places))
        } else {
            let place = self.readable_place()?;
            self.text.expect("=")?;
            if !self.is_at_call() {
                return Ok(InstrKind::Copy(place, self.readable_value()?));
            }
            Destination::One(place)
        };
        let callee = if self.text.eat("$") {
            Callee::Primitive(self.builtin("primitive", Primitive::from_spelling)?)
        } else if self.text.keyword("extern") {
            Callee::Extern(self.type_in_parentheses()?, self.ident()?)
        } else {
            Callee::Function(self.ident()?)
        };
        let type_arguments = self.type_arguments()?;
        self.text.expect("(")?;
        let arguments = self.list(")", Self::readable_value)?;
        Ok(InstrKind::Funcall(Call {
            destination,
            callee,
            type_arguments,
            arguments: self.cx.list(arguments),
        }))
    }

    fn is_at_call(&mut self) -> bool {
        let start = self.text.position();
        let is_named = self.text.verbatim(b'`').is_ok()
            || self.text.word().is_some_and(|word| !matches!(word, "void" | "rmw"));
        let is_call = if is_named {
            self.text.is_at("(") || self.text.is_at("::<")
        } else {
            self.text.is_at("$")
        };
        self.text.seek(start);
        is_call
    }

    fn readable_location(&mut self) -> Result<Option<LocationId>> {
        let mut chain = Vec::new();
        while self.text.keyword(if chain.is_empty() { "at" } else { "from" }) {
            if self.text.is_at("\"") {
                self.last_file = Some(self.string()?);
                self.text.expect(":")?;
            }
            let file = self.last_file.ok_or_else(|| self.text.expected("a file name"))?;
            chain.push(self.span(file)?);
        }
        Ok(chain
            .into_iter()
            .rev()
            .fold(None, |inlined_at, inner| Some(self.cx.add(Location { inlined_at, ..inner }))))
    }
}

fn label_named(word: &str) -> Option<Label> {
    word.strip_prefix('L')?.parse().ok().map(Label)
}

//! Sail's `.ir` text. One grammar covers all four dialects.

use jibe_visit::Ir;

use super::cursor::Cursor;
use super::{Parser, Result};
use crate::*;

impl<'text> Parser<'_, 'text> {
    /// A definition, and whether a body follows; nothing for the table of files.
    pub(super) fn sail_definition(&mut self) -> Result<Option<(Cdef, bool)>> {
        if self.text.peek() == Some(b'#') {
            let line = &self.text.take_line()[1..];
            let (name, text) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            let kind = CdefKind::Pragma(self.cx.text(name), self.cx.text(text.trim_end()));
            return Ok(Some((self.definition(kind, &[]), false)));
        }
        let (start, keyword) = (self.text.position(), self.text.word().unwrap_or_default());
        if let Some((kind, has_body)) = self.common_definition(keyword)? {
            return Ok(Some((self.definition(kind, &[]), has_body)));
        }
        match keyword {
            "files" => {
                while self.text.is_at("\"") {
                    self.files.push(self.cx.text(self.text.verbatim(b'"')?));
                }
                Ok(None)
            }
            "val" | "abstract" => {
                let (name, variables) = (self.ident()?, self.cx.list([]));
                let external = self.text.eat("=").then(|| self.text.verbatim(b'"')).transpose()?;
                let external_name = external.map(|name| self.cx.text(name));
                let kind =
                    CdefKind::Val(Signature { external_name, ..self.signature(name, variables)? });
                let mark = (keyword == "abstract")
                    .then(|| (self.cx.text(Cdef::ABSTRACT), self.cx.text("")));
                Ok(Some((self.definition(kind, mark.as_slice()), false)))
            }
            _ => {
                self.text.seek(start);
                Err(self.text.expected("a Jib definition, such as `val` or `fn`"))
            }
        }
    }

    /// Jumps name instructions by index. The label of each target gets that number.
    pub(super) fn sail_body(&mut self) -> Result<BodyId> {
        self.text.expect("{")?;
        let (mut instrs, mut targets) = (Vec::new(), Vec::new());
        while !self.text.is_at("}") {
            let (start, kind) = (self.text.position(), self.sail_instruction()?);
            if let InstrKind::Jump(_, Label(target)) | InstrKind::Goto(Label(target)) = kind {
                targets.push(target);
            }
            let location = self.sail_location()?;
            instrs.push(self.instr(start, kind, location));
            if !self.text.is_at("}") {
                self.text.expect(";")?;
            }
        }
        let end = self.text.position();
        self.text.expect("}")?;
        targets.sort_unstable();
        targets.dedup();
        let first_offset = self.offsets.instrs.len() - instrs.len();
        let mut body = Vec::with_capacity(instrs.len() + targets.len());
        let mut done = 0;
        for target in targets.into_iter().filter(|&target| target as usize <= instrs.len()) {
            let index = target as usize;
            body.extend(&instrs[std::mem::replace(&mut done, index)..index]);
            let next =
                self.offsets.instrs.get(first_offset + index).filter(|_| index < instrs.len());
            let start = next.map_or(end, |&start| start as usize);
            body.push(self.instr(start, InstrKind::Label(Label(target)), None));
        }
        body.extend(&instrs[done..]);
        drop(instrs);
        Ok(self.cx.list(body))
    }

    fn sail_instruction(&mut self) -> Result<InstrKind> {
        let word = self.text.word().ok_or_else(|| self.text.expected("an instruction"))?;
        Ok(match word {
            "jump" => {
                let condition = self.sail_value()?;
                self.text.expect("goto")?;
                InstrKind::Jump(condition, Label(self.text.number()?))
            }
            "goto" => InstrKind::Goto(Label(self.text.number()?)),
            "end" => InstrKind::End(self.cx.name(NameKind::Return)),
            "arbitrary" => InstrKind::Undefined(self.scope.result),
            "failure" => InstrKind::Exit(self.cx.text("match")),
            "exit" => {
                let words: Vec<_> = std::iter::from_fn(|| self.text.word()).collect();
                InstrKind::Exit(self.cx.text(&words.join(" ")))
            }
            // A hint for symbolic execution, with no effect on concrete values.
            "mono" => {
                let (name, _) = (self.ident()?, self.annotated_type()?);
                InstrKind::Comment(self.cx.text(&format!("mono {}", self.cx[name].0)))
            }
            _ => {
                let name = self.name_of(word);
                if !self.text.eat(":") {
                    return self.sail_store(name);
                }
                let ty = self.ctyp()?;
                let value = self.text.eat("=").then(|| self.sail_value()).transpose()?;
                self.scope.declare(name, ty);
                value.map_or(InstrKind::Decl(ty, name), |value| {
                    InstrKind::Init(ty, name, Init::Cval(value))
                })
            }
        })
    }

    fn sail_store(&mut self, name: NameId) -> Result<InstrKind> {
        let mut place = self.scope.place(self.cx, name);
        while !self.text.eat("=") {
            place = if self.text.eat("*") {
                self.cx.add(Clexp::Addr(place))
            } else if !self.text.eat(".") {
                return Err(self.text.expected("`=` or `:`"));
            } else if self.text.is_at_digit() {
                self.cx.add(Clexp::Tuple(place, self.text.number()?))
            } else {
                let field = self.ident()?;
                self.scope.field_place(self.cx, place, field)
            };
        }

        let (start, is_primitive) = (self.text.position(), self.text.eat("$"));
        let word = self
            .text
            .word()
            .filter(|&word| word != "UINT64_C" && matches!(self.text.peek(), Some(b'(' | b'<')));
        let Some(word) = word else {
            self.text.seek(start);
            return Ok(InstrKind::Copy(place, self.sail_value()?));
        };
        let callee = match (self.intern(word), is_primitive) {
            (name, false) => Callee::Function(name),
            (name, true) => Callee::Extern(
                self.cx.type_of_place(place).map_or(self.scope.unknown, |ty| self.cx.add(ty)),
                name,
            ),
        };
        let type_arguments =
            if self.text.eat("<") { self.types(">")? } else { self.scope.no_types };
        self.text.expect("(")?;
        let arguments = self.list(")", Self::sail_value)?;
        let arguments = self.cx.list(arguments);
        Ok(InstrKind::Funcall(Call {
            destination: Destination::One(place),
            callee,
            type_arguments,
            arguments,
        }))
    }

    fn sail_value(&mut self) -> Result<CvalId> {
        let mut value = self.sail_atom()?;
        for _ in 0..MAX_NESTING {
            value = match self.text.peek() {
                Some(b'.') if self.text.eat(".") => {
                    let field = self.ident()?;
                    let index =
                        self.cx[field].0.strip_prefix("tup").and_then(|index| index.parse().ok());
                    match index.filter(|_| matches!(self.cx.type_of(value), Ok(Ctyp::Tup(_)))) {
                        Some(index) => self.cx.add(Cval::TupleMember(value, index)),
                        None => self.scope.field(self.cx, value, field),
                    }
                }
                Some(b'i') if self.text.keyword("is") => {
                    let constructor = self.ident()?;
                    self.cx.add(Cval::CtorKind(value, constructor, self.scope.no_types))
                }
                Some(b'a') if self.text.keyword("as") => {
                    let constructor = self.ident()?;
                    self.scope.payload(self.cx, value, constructor, self.scope.no_types)
                }
                _ => return Ok(value),
            };
        }
        Err(self.text.error(&format!("this nests deeper than the limit of {MAX_NESTING}")))
    }

    fn sail_atom(&mut self) -> Result<CvalId> {
        if let Some(literal) = self.plain_literal()? {
            let (Cval::Lit(number @ Literal::Int(_), _), true) =
                (self.cx[literal], self.text.eat(":"))
            else {
                return Ok(literal);
            };
            let ty = self.ctyp()?;
            return Ok(self.cx.literal(
                number,
                if self.cx[ty] == Ctyp::Fint(128) { Ctyp::Lint } else { self.cx[ty] },
            ));
        }
        if self.text.eat("@") {
            return self.sail_operator();
        }
        let word = self.text.word().ok_or_else(|| self.text.expected("a value"))?;
        Ok(match word {
            "bitzero" | "bitone" => {
                let value = self.cx.number(u8::from(word == "bitone"));
                self.cx.literal(Literal::Bits { width: 1, value }, Ctyp::Bit)
            }
            "UINT64_C" => self.text.expect("(0)").map(|()| self.cx.bits(0, 0))?,
            "NULL" => {
                let (elements, ty) =
                    (self.cx.list([]), self.cx.add(Ctyp::List(self.scope.unknown)));
                self.cx.add(Cval::Tuple(elements, ty))
            }
            "undefined" => {
                self.annotated_type().map(|ty| self.cx.add(Cval::Lit(Literal::Undefined, ty)))?
            }
            "struct" => {
                let ty = Ctyp::Struct(self.ident()?, self.scope.no_types);
                let ty = self.cx.add(ty);
                self.struct_literal(ty, Self::sail_value)?
            }
            _ => {
                let name = self.name_of(word);
                self.scope.value(self.cx, name)
            }
        })
    }

    fn sail_operator(&mut self) -> Result<CvalId> {
        let op = self.builtin("operator", Op::from_spelling)?;
        self.text.expect("(")?;
        let operands = self.list(")", Self::sail_value)?;
        Ok(self.cx.op(op, operands))
    }

    pub(super) fn sail_name(&mut self) -> Result<NameId> {
        let word = self.text.word().ok_or_else(|| self.text.expected("a name"))?;
        Ok(self.name_of(word))
    }

    fn name_of(&mut self, word: &'text str) -> NameId {
        *self.names.entry(word).or_insert_with(|| {
            let kind = match word {
                "return" => NameKind::Return,
                "have_exception" => NameKind::HaveException,
                "current_exception" => NameKind::CurrentException,
                "throw_location" => NameKind::ThrowLocation,
                _ => NameKind::Source(self.cx.ident(zencode::decode(word, &mut self.decoded))),
            };
            self.cx.name(kind)
        })
    }

    /// An unknown location is a second backtick, a counter, or a string that is no span.
    fn sail_location(&mut self) -> Result<Option<LocationId>> {
        if !self.text.eat("`") || self.text.eat("`") {
            return Ok(None);
        }
        let location = if self.text.is_at("\"") {
            let text = self.text.verbatim(b'"')?;
            self.location_in_string(text)
        } else {
            let (start, index) = (self.text.position(), self.text.number()?);
            let file = self.files.get(index as usize).copied();
            match (self.text.is_at_digit(), file) {
                (false, _) => None,
                (true, Some(file)) => Some(self.span(file)?),
                (true, None) if self.files.is_empty() => {
                    return Err(self.text.error_at(
                        start,
                        "the `files` table is missing; the file may be cut short",
                    ));
                }
                (true, None) => {
                    return Err(self.text.error_at(start, "the `files` table has no such entry"));
                }
            }
        };
        Ok(location.map(|location| self.cx.add(location)))
    }

    /// `f.sail 3:2 - 3:9`.
    fn location_in_string(&mut self, text: &str) -> Option<Location> {
        let (rest, end) = text.rsplit_once(" - ")?;
        let (file, start) = rest.rsplit_once(' ')?;
        let [start, end] =
            [start, end].map(|position| Cursor::new(position).line_and_column().ok());
        Some(Location { start: start?, end: end?, file: self.cx.text(file), inlined_at: None })
    }
}

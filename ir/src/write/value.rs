//! Types, values, places and names. They recurse, so they are held to [`MAX_NESTING`].

use std::fmt::Write;

use jibe_visit::ListId;

use super::{Result, Writer};
use crate::*;

fn deeper(depth: u32) -> Result<u32> {
    if depth < MAX_NESTING {
        Ok(depth + 1)
    } else {
        Err(format!("a nest deeper than {MAX_NESTING}"))
    }
}

impl Writer<'_> {
    pub(super) fn encoded(&mut self, name: &str) -> Result<&mut Self> {
        zencode::encode(name, &mut self.out).ok_or_else(|| format!("the name {name:?}"))?;
        Ok(self)
    }

    pub(super) fn ident(&mut self, ident: IdentId) -> Result<&mut Self> {
        self.encoded(&self.cx[ident].0)
    }

    pub(super) fn name(&mut self, name: NameId) -> Result<&mut Self> {
        match self.cx[name] {
            Name { kind: NameKind::Source(ident), ssa: None } => self.ident(ident),
            Name { kind: NameKind::Source(_) | NameKind::Generated(_), .. } => {
                self.encoded(&format!("jibe#{}", self.cx.display(name)))
            }
            Name { kind: NameKind::Return, .. } => Ok(self.put("return")),
            Name { kind: NameKind::HaveException, .. } => Ok(self.put("have_exception")),
            Name { kind: NameKind::CurrentException, .. } => Ok(self.put("current_exception")),
            Name { kind: NameKind::ThrowLocation, .. } => Ok(self.put("throw_location")),
            _ => Err(format!("`{}`", self.cx.display(name))),
        }
    }

    pub(super) fn ctyp(&mut self, ty: Ctyp) -> Result<&mut Self> {
        self.nested_type(ty, 0)
    }

    fn nested_type(&mut self, ty: Ctyp, depth: u32) -> Result<&mut Self> {
        let (cx, depth) = (self.cx, deeper(depth)?);
        Ok(match ty {
            Ctyp::Lint | Ctyp::Constant(_) => self.put("%i"),
            Ctyp::Fint(..=64) => self.put("%i64"),
            Ctyp::Fint(_) => self.put("%i"),
            Ctyp::Lbits | Ctyp::Sbits(_) => self.put("%bv"),
            Ctyp::Fbits(width) => self.put("%bv").number(width),
            Ctyp::Bit => self.put("%bit"),
            Ctyp::Unit => self.put("%unit"),
            Ctyp::Bool => self.put("%bool"),
            Ctyp::String => self.put("%string"),
            Ctyp::Real => self.put("%real"),
            Ctyp::Float(size) => self.put("%f").number(size),
            Ctyp::RoundingMode => self.put("%rounding_mode"),
            Ctyp::Enum(name) => self.put("%enum ").ident(name)?,
            Ctyp::Struct(name, arguments) if cx[arguments].is_empty() => {
                self.put("%struct ").ident(name)?
            }
            Ctyp::Variant(name, arguments) if cx[arguments].is_empty() => {
                self.put("%union ").ident(name)?
            }
            Ctyp::Tup(elements) => {
                let name = self.tuple_struct(elements, depth)?;
                self.put("%struct ").encoded(&name)?
            }
            Ctyp::Fvector(length, element) => self
                .put("%fvec(")
                .number(length)
                .put(", ")
                .nested_type(cx[element], depth)?
                .put(")"),
            Ctyp::Vector(element) => self.put("%vec(").nested_type(cx[element], depth)?.put(")"),
            Ctyp::List(element) => self.put("%list(").nested_type(cx[element], depth)?.put(")"),
            Ctyp::Ref(target) => self.put("&(").nested_type(cx[target], depth)?.put(")"),
            Ctyp::Poly(_) | Ctyp::Struct(..) | Ctyp::Variant(..) => {
                return Err(format!("the polymorphic type {}", cx.display(ty)));
            }
            Ctyp::MemoryWrites | Ctyp::Json | Ctyp::JsonKey => {
                return Err(format!("the type {}", cx.display(ty)));
            }
        })
    }

    /// The name of the struct for a tuple type. A field is that name and its index.
    fn tuple_struct(&mut self, elements: ListId<CtypId>, depth: u32) -> Result<String> {
        if !self.tuples.contains_key(&elements) {
            // The structs of the elements must be defined first.
            let (cx, length) = (self.cx, self.out.len());
            self.each(&cx[elements], "", |w, &ty| w.nested_type(cx[ty], depth).map(drop))?
                .out
                .truncate(length);
            let name = format!("tuple#{}_", self.tuples.len());
            self.tuples.insert(elements, name);
        }
        Ok(self.tuples[&elements].clone())
    }

    fn tuple_field(&mut self, tuple: Ctyp, index: usize) -> Result<&mut Self> {
        let Ctyp::Tup(elements) = tuple else {
            return Err("an element of what is no tuple".into());
        };
        let name = self.tuple_struct(elements, 0)?;
        self.encoded(&format!("{name}{index}"))
    }

    /// A struct literal for a tuple, whose elements `element` writes.
    fn tuple(
        &mut self,
        elements: ListId<CtypId>,
        mut element: impl FnMut(&mut Self, usize, Ctyp) -> Result,
    ) -> Result<&mut Self> {
        let (cx, name) = (self.cx, self.tuple_struct(elements, 0)?);
        let indices = Vec::from_iter(0..cx[elements].len());
        self.put("struct ").encoded(&name)?.put(" {").each(&indices, ", ", |w, &index| {
            element(
                w.tuple_field(Ctyp::Tup(elements), index)?.put(" = "),
                index,
                cx[cx[elements][index]],
            )
        })?;
        Ok(self.put("}"))
    }

    /// A value that is stored as a `to`. A tuple of another type is rebuilt, since the fields of a
    /// struct literal convert and whole structs do not.
    pub(super) fn converted(&mut self, value: CvalId, to: Ctyp) -> Result<&mut Self> {
        match to {
            Ctyp::Tup(_) => {
                self.rebuilt(self.type_of(value)?, to, &|w| w.value(value).map(drop)).map(|()| self)
            }
            _ => self.value(value),
        }
    }

    fn rebuilt(&mut self, from: Ctyp, to: Ctyp, source: &dyn Fn(&mut Self) -> Result) -> Result {
        let cx = self.cx;
        let (Ctyp::Tup(own), Ctyp::Tup(elements), true) = (from, to, from != to) else {
            return source(self);
        };
        let part = |w: &mut Self, index| {
            source(w).and_then(|()| w.put(".").tuple_field(from, index).map(drop))
        };
        self.tuple(elements, |w, index, ty| w.rebuilt(cx[cx[own][index]], ty, &|w| part(w, index)))
            .map(drop)
    }

    pub(super) fn value(&mut self, value: CvalId) -> Result<&mut Self> {
        self.nested_value(value, 0)
    }

    fn nested_value(&mut self, value: CvalId, depth: u32) -> Result<&mut Self> {
        let (cx, depth) = (self.cx, deeper(depth)?);
        match cx[value] {
            Cval::Id(name, _) => self.name(name),
            Cval::Member(member, _) => self.ident(member),
            Cval::Lit(literal, ty) => self.literal(literal, cx[ty]),
            Cval::Tuple(values, ty) => match cx[ty] {
                Ctyp::Tup(elements) => self.tuple(elements, |w, index, _| {
                    w.nested_value(cx[values][index], depth).map(drop)
                }),
                Ctyp::List(_) if cx[values].is_empty() => Ok(self.put("NULL")),
                _ => Err("a literal vector or list".into()),
            },
            Cval::Struct(fields, ty) => {
                let Ctyp::Struct(name, _) = cx[ty] else {
                    return Err("a struct literal of another type".into());
                };
                let field = |w: &mut Self, &(name, value): &_| {
                    w.ident(name)?.put(" = ").nested_value(value, depth).map(drop)
                };
                Ok(self
                    .put("struct ")
                    .ident(name)?
                    .put(" {")
                    .each(&cx[fields], ", ", field)?
                    .put("}"))
            }
            Cval::CtorKind(union, constructor, _) => {
                self.nested_value(union, depth)?.put(" is ").ident(constructor)
            }
            Cval::CtorUnwrap(union, constructor, ..) => {
                self.nested_value(union, depth)?.put(" as ").ident(constructor)
            }
            Cval::Field(record, field, _) => {
                self.nested_value(record, depth)?.put(".").ident(field)
            }
            Cval::TupleMember(tuple, index) => {
                let ty = self.type_of(tuple)?;
                self.nested_value(tuple, depth)?.put(".").tuple_field(ty, index as usize)
            }
            Cval::Call(op, _) if !op.is_sails() => {
                Err(format!("the operator `@{}`", op.spelling().0))
            }
            Cval::Call(op, operands) => {
                let (name, number) = op.spelling();
                self.put("@").put(name);
                number.into_iter().for_each(|number| _ = self.put("::<").number(number).put(">"));
                Ok(self
                    .put("(")
                    .each(&cx[operands], ", ", |w, &operand| {
                        w.nested_value(operand, depth).map(drop)
                    })?
                    .put(")"))
            }
        }
    }

    fn literal(&mut self, literal: Literal, ty: Ctyp) -> Result<&mut Self> {
        let cx = self.cx;
        Ok(match literal {
            Literal::Bits { value, .. } if ty == Ctyp::Bit => {
                self.put(if cx[value].0.bit(0) { "bitone" } else { "bitzero" })
            }
            Literal::Bits { width: 0, .. } => self.put("UINT64_C(0)"),
            Literal::Bits { width: width @ ..=64, value } => {
                self.put(&spell_bits(width, &cx[value].0))
            }
            Literal::Bool(value) => self.put(if value { "true" } else { "false" }),
            Literal::Unit => self.put("()"),
            Literal::Int(value) if let Ok(value) = i64::try_from(&cx[value].0) => self
                .number(value)
                .put(if matches!(ty, Ctyp::Fint(..=64)) { "" } else { " : %i128" }),
            Literal::String(text) => self.string(&cx[text].0),
            Literal::Enum(member) => self.ident(member)?,
            Literal::Ref(register) => self.put("&").name(register)?,
            Literal::Undefined => self.put("undefined : ").ctyp(ty)?,
            Literal::Real(_) => return Err("a real literal".into()),
            Literal::Bits { .. } | Literal::Int(_) => {
                return Err("a literal of more than 64 bits".into());
            }
        })
    }

    /// With OCaml's escapes.
    fn string(&mut self, text: &str) -> &mut Self {
        self.put("\"");
        for byte in text.bytes() {
            match b"\\\"\n\t\r\x08".iter().position(|&special| special == byte) {
                Some(index) => self.out.extend(['\\', b"\\\"ntrb"[index].into()]),
                None if matches!(byte, b' '..=b'~') => self.out.push(byte.into()),
                None => _ = write!(self.out, "\\{byte:03}"),
            }
        }
        self.put("\"")
    }

    pub(super) fn place(&mut self, place: ClexpId, depth: u32) -> Result<&mut Self> {
        let depth = deeper(depth)?;
        match self.cx[place] {
            Clexp::Id(name, _) => self.name(name),
            Clexp::Field(record, field, _) => self.place(record, depth)?.put(".").ident(field),
            Clexp::Addr(reference) => Ok(self.place(reference, depth)?.put("*")),
            Clexp::Tuple(tuple, index) => {
                let ty = self.type_of_place(tuple)?;
                self.place(tuple, depth)?.put(".").tuple_field(ty, index as usize)
            }
            Clexp::Rmw(..) | Clexp::Void(_) => {
                Err(format!("the place `{}`", self.cx.display(place)))
            }
        }
    }

    fn type_of(&self, value: CvalId) -> Result<Ctyp> {
        self.cx.type_of(value).map_err(|error| error.to_string())
    }

    pub(super) fn type_of_place(&self, place: ClexpId) -> Result<Ctyp> {
        self.cx.type_of_place(place).map_err(|error| error.to_string())
    }
}

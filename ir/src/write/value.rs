//! Types, values and places. They recurse, so they are held to [`MAX_NESTING`].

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
    pub(super) fn ctyp(&mut self, ty: Ctyp) -> Result<&mut Self> {
        self.nested_type(ty, 0)
    }

    fn nested_type(&mut self, ty: Ctyp, depth: u32) -> Result<&mut Self> {
        let (cx, depth) = (self.cx, deeper(depth)?);
        Ok(match ty {
            Ctyp::Lint => self.put("%i"),
            Ctyp::Fint(64) => self.put("%i64"),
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
            Ctyp::Fint(_) | Ctyp::Constant(_) | Ctyp::MemoryWrites | Ctyp::Json | Ctyp::JsonKey => {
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
            let name = self.fresh("tuple");
            self.tuples.insert(elements, name);
        }
        Ok(self.tuples[&elements].clone())
    }

    pub(super) fn tuple_field(&mut self, tuple: Ctyp, index: usize) -> Result<&mut Self> {
        let Ctyp::Tup(elements) = tuple else {
            return Err("an element of what is no tuple".into());
        };
        let name = self.tuple_struct(elements, 0)?;
        self.encoded(&format!("{name}{index}"))
    }

    /// A struct literal for a tuple, whose elements `element` writes.
    pub(super) fn tuple(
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

    pub(super) fn value(&mut self, value: CvalId) -> Result<&mut Self> {
        self.nested_value(value, 0)
    }

    fn nested_value(&mut self, value: CvalId, depth: u32) -> Result<&mut Self> {
        let (cx, depth) = (self.cx, deeper(depth)?);
        match cx[value] {
            Cval::Id(name, _) => self.name(name),
            Cval::Member(member, ty) => self.member(member, cx[ty]),
            // The literal alone would have a fixed width.
            Cval::Lit(literal @ Literal::Bits { .. }, ty) if cx[ty].width().is_none() => {
                let name = self.temporary(cx[ty], &|w| w.literal(literal, cx[ty]).map(drop))?;
                self.encoded(&name)
            }
            Cval::Lit(literal, ty) => self.literal(literal, cx[ty]),
            Cval::Tuple(values, ty) => match cx[ty] {
                Ctyp::Tup(elements) => self.tuple(elements, |w, index, to| {
                    w.field_value(cx[values][index], Some(to), depth)
                }),
                Ctyp::List(_) if cx[values].is_empty() => Ok(self.put("NULL")),
                _ => Err("a literal vector or list".into()),
            },
            Cval::Struct(fields, ty) => {
                let Ctyp::Struct(name, _) = cx[ty] else {
                    return Err("a struct literal of another type".into());
                };
                let field = |w: &mut Self, &(name, value): &_| {
                    let to = w.declarations.member(cx, cx[ty], name).map(|to| cx[to]);
                    w.ident(name)?.put(" = ").field_value(value, to, depth)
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
            Cval::Call(Op::Unsigned(size) | Op::Signed(size), _) if size != 64 => {
                Err(format!("the type %i{size}"))
            }
            Cval::Call(op, operands) => {
                let (name, number) = op.spelling();
                self.put("@").put(name);
                number.into_iter().for_each(|number| _ = self.put("::<").number(number).put(">"));
                Ok(self
                    .put("(")
                    .each(&cx[operands], ", ", |w, &operand| w.operand(op, operand, depth))?
                    .put(")"))
            }
        }
    }

    /// `NULL` has no type, so an operator that takes its own from a list gets a variable.
    fn operand(&mut self, op: Op, value: CvalId, depth: u32) -> Result {
        let (cx, source) = (self.cx, |w: &mut Self| w.nested_value(value, depth).map(drop));
        if let (Op::ListHd | Op::ListTl | Op::Ite, Cval::Tuple(_, ty)) = (op, cx[value])
            && matches!(cx[ty], Ctyp::List(element) if !matches!(cx[element], Ctyp::Poly(_)))
        {
            let name = self.temporary(cx[ty], &source)?;
            return self.encoded(&name).map(drop);
        }
        source(self)
    }

    fn field_value(&mut self, value: CvalId, to: Option<Ctyp>, depth: u32) -> Result {
        let source = |w: &mut Self| w.nested_value(value, depth).map(drop);
        let Some(to) = to else { return source(self) };
        self.field(self.source_type(value, to)?, to, &source)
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
            Literal::Int(_) if !matches!(ty, Ctyp::Lint | Ctyp::Fint(64)) => {
                return Err(format!("the type {}", cx.display(ty)));
            }
            Literal::Int(value) if let Ok(value) = i64::try_from(&cx[value].0) => {
                self.number(value).put(if ty == Ctyp::Fint(64) { "" } else { " : %i128" })
            }
            Literal::String(text) => self.string(&cx[text].to_bytes()),
            Literal::Enum(member) => self.member(member, ty)?,
            Literal::Ref(register) => self.put("&").own_name(register)?,
            Literal::Undefined => self.put("undefined : ").ctyp(ty)?,
            Literal::Real(_) => return Err("a real literal".into()),
            Literal::Bits { .. } | Literal::Int(_) => {
                return Err("a literal of more than 64 bits".into());
            }
        })
    }

    /// With OCaml's escapes.
    pub(super) fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.put("\"");
        for &byte in bytes {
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

    pub(super) fn type_of(&self, value: CvalId) -> Result<Ctyp> {
        self.cx.type_of(value).map_err(|error| error.to_string())
    }

    pub(super) fn type_of_place(&self, place: ClexpId) -> Result<Ctyp> {
        self.cx.type_of_place(place).map_err(|error| error.to_string())
    }
}

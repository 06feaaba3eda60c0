//! A module as `Rc` trees, with the same sharing.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail};
use jibe::ir::*;
use jibe_visit::ListId;

use super::rc;

pub fn to_rc(cx: &Context, module: ModuleId) -> Result<rc::Module> {
    let (ctyps, cvals, clexps) = Default::default();
    Converter { cx, ctyps, cvals, clexps, no_types: Rc::default() }.all(module, Converter::cdef)
}

struct Converter<'cx> {
    cx: &'cx Context,
    ctyps: HashMap<CtypId, Rc<rc::Ctyp>>,
    cvals: HashMap<CvalId, Rc<rc::Cval>>,
    clexps: HashMap<ClexpId, Rc<rc::Clexp>>,
    no_types: Rc<[Rc<rc::Ctyp>]>,
}

impl Converter<'_> {
    fn all<T: Copy, U>(
        &mut self,
        list: ListId<T>,
        convert: impl Fn(&mut Self, T) -> Result<U>,
    ) -> Result<Rc<[U]>>
    where
        Context: std::ops::Index<ListId<T>, Output = jibe_visit::List<T>>,
    {
        self.cx[list].iter().map(|&item| convert(self, item)).collect()
    }

    fn ident(&self, ident: IdentId) -> rc::Symbol {
        rc::symbol(&self.cx[ident].0)
    }

    fn name(&self, name: NameId) -> rc::Name {
        match self.cx[name].kind {
            NameKind::Source(ident) => rc::Name::Source(self.ident(ident)),
            _ => rc::Name::Other(self.cx[name]),
        }
    }

    fn ctyps(&mut self, types: ListId<CtypId>) -> Result<Rc<[Rc<rc::Ctyp>]>> {
        if self.cx[types].is_empty() {
            Ok(self.no_types.clone())
        } else {
            self.all(types, Self::ctyp)
        }
    }

    fn ctyp(&mut self, id: CtypId) -> Result<Rc<rc::Ctyp>> {
        use rc::Ctyp::*;
        if let Some(known) = self.ctyps.get(&id) {
            return Ok(known.clone());
        }
        let ty = match self.cx[id] {
            Ctyp::Enum(name) | Ctyp::Poly(name) => Named(self.ident(name), self.no_types.clone()),
            Ctyp::Struct(name, types) | Ctyp::Variant(name, types) => {
                Named(self.ident(name), self.ctyps(types)?)
            }
            Ctyp::Tup(types) => Tuple(self.ctyps(types)?),
            Ctyp::Fvector(length, ty) => Container(Some(length), self.ctyp(ty)?),
            Ctyp::Vector(ty) | Ctyp::List(ty) | Ctyp::Ref(ty) => Container(None, self.ctyp(ty)?),
            plain => Plain(plain),
        };
        Ok(self.ctyps.entry(id).or_insert(Rc::new(ty)).clone())
    }

    fn cval(&mut self, id: CvalId) -> Result<Rc<rc::Cval>> {
        use rc::Cval::*;
        if let Some(known) = self.cvals.get(&id) {
            return Ok(known.clone());
        }
        let value = match self.cx[id] {
            Cval::Id(name, ty) => Id(self.name(name), self.ctyp(ty)?),
            Cval::Member(name, ty) => Member(self.ident(name), self.ctyp(ty)?),
            Cval::Lit(Literal::Ref(name), ty) => Ref(self.name(name), self.ctyp(ty)?),
            Cval::Lit(literal, ty) => Lit(literal, self.ctyp(ty)?),
            Cval::Tuple(values, ty) => Tuple(self.all(values, Self::cval)?, self.ctyp(ty)?),
            Cval::Struct(fields, ty) => {
                let fields =
                    self.all(fields, |it, (name, value)| Ok((it.ident(name), it.cval(value)?)));
                Struct(fields?, self.ctyp(ty)?)
            }
            Cval::CtorKind(whole, name, _) => CtorKind(self.cval(whole)?, self.ident(name)),
            Cval::CtorUnwrap(whole, name, _, ty) => {
                CtorUnwrap(self.cval(whole)?, self.ident(name), self.ctyp(ty)?)
            }
            Cval::TupleMember(whole, index) => TupleMember(self.cval(whole)?, index),
            Cval::Call(op, operands) => Call(op, self.all(operands, Self::cval)?),
            Cval::Field(whole, name, ty) => {
                Field(self.cval(whole)?, self.ident(name), self.ctyp(ty)?)
            }
        };
        Ok(self.cvals.entry(id).or_insert(Rc::new(value)).clone())
    }

    fn clexp(&mut self, id: ClexpId) -> Result<Rc<rc::Clexp>> {
        use rc::Clexp::*;
        if let Some(known) = self.clexps.get(&id) {
            return Ok(known.clone());
        }
        let place = match self.cx[id] {
            Clexp::Id(name, ty) => Id(self.name(name), self.ctyp(ty)?),
            Clexp::Field(whole, name, ty) => {
                Field(self.clexp(whole)?, self.ident(name), self.ctyp(ty)?)
            }
            Clexp::Addr(reference) => Addr(self.clexp(reference)?),
            Clexp::Tuple(whole, index) => Tuple(self.clexp(whole)?, index),
            other => bail!("the peer has no {other:?}"),
        };
        Ok(self.clexps.entry(id).or_insert(Rc::new(place)).clone())
    }

    fn instr(&mut self, id: InstrId) -> Result<Rc<rc::Instr>> {
        use InstrKind::*;
        let at = self.cx[id].location;
        Ok(Rc::new(match self.cx[id].kind {
            Decl(ty, name) => rc::Instr::Decl(self.ctyp(ty)?, self.name(name), at),
            Init(ty, name, jibe::ir::Init::Cval(value)) => {
                rc::Instr::Init(self.ctyp(ty)?, self.name(name), self.cval(value)?, at)
            }
            Jump(condition, label) => rc::Instr::Jump(self.cval(condition)?, (label, at)),
            Funcall(call @ Call { destination: Destination::One(place), .. }) => {
                let (place, types) = (self.clexp(place)?, self.ctyps(call.type_arguments)?);
                let values = self.all(call.arguments, Self::cval)?;
                match call.callee {
                    Callee::Function(name) => {
                        rc::Instr::Funcall(place, self.ident(name), types, values, at)
                    }
                    Callee::Extern(ty, name) => rc::Instr::Extern(
                        place,
                        self.ctyp(ty)?,
                        self.ident(name),
                        types,
                        values,
                        at,
                    ),
                    other => bail!("the peer has no {other:?}"),
                }
            }
            Copy(place, value) => rc::Instr::Copy(self.clexp(place)?, self.cval(value)?, at),
            Undefined(ty) => rc::Instr::Undefined(self.ctyp(ty)?, at),
            End(name) => rc::Instr::End(self.name(name), at),
            Goto(_) | Label(_) | Exit(_) | Comment(_) => rc::Instr::Plain(self.cx[id]),
            other => bail!("the peer has no {other:?}"),
        }))
    }

    fn body(&mut self, body: BodyId) -> Result<rc::Body> {
        self.all(body, Self::instr).map(rc::Body)
    }

    fn cdef(&mut self, id: CdefId) -> Result<Rc<rc::Cdef>> {
        use rc::Cdef::*;
        Ok(Rc::new(match self.cx[id].kind {
            CdefKind::Register(name, ty, body) => {
                Register(self.name(name), self.ctyp(ty)?, self.body(body)?)
            }
            CdefKind::Type(TypeDef::Enum(name, members)) => {
                Enum(self.ident(name), self.all(members, |it, member| Ok(it.ident(member)))?)
            }
            CdefKind::Type(
                TypeDef::Struct(name, _, members) | TypeDef::Variant(name, _, members),
            ) => {
                let members =
                    self.all(members, |it, (name, ty)| Ok((it.ident(name), it.ctyp(ty)?)));
                Aggregate(self.ident(name), members?)
            }
            CdefKind::Let(_, bindings, body) => {
                let bindings =
                    self.all(bindings, |it, (name, ty)| Ok((it.name(name), it.ctyp(ty)?)));
                Let(bindings?, self.body(body)?)
            }
            CdefKind::Val(Signature { name, parameters, result, .. }) => {
                Val(self.ident(name), self.ctyps(parameters)?, self.ctyp(result)?)
            }
            CdefKind::Fundef(Function { name, parameters, body, .. }) => {
                let parameters = self.all(parameters, |it, name| Ok(it.name(name)));
                Fundef(self.ident(name), parameters?, self.body(body)?)
            }
            pragma @ CdefKind::Pragma(..) => Pragma(pragma),
            other => bail!("the peer has no {other:?}"),
        }))
    }
}

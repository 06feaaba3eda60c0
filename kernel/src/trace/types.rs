//! The types of Rust values, in the kernel being built.

use jibe_ir::{CdefKind, Ctyp, CtypId, IdentId, TypeDef};
use jibe_visit::Ir;

use super::{Trace, build, current};
use crate::Extent;

/// A struct, or one variant of an enum.
pub struct Case {
    /// That of a variant.
    pub name: &'static str,
    /// Whether its fields have names.
    pub is_named: bool,
    /// Those that are sent.
    pub fields: Vec<(&'static str, CtypId)>,
}

pub(crate) fn add(ty: Ctyp) -> CtypId {
    build(|b| b.add(ty))
}

pub(crate) fn tuple(parts: &[CtypId]) -> CtypId {
    let parts = build(|b| b.list(parts.iter().copied()));
    add(Ctyp::Tup(parts))
}

/// The type of the struct `T`.
pub fn record_type<T>(case: impl FnOnce() -> Case) -> CtypId {
    once::<T, _>(case, |trace, name, case| trace.record(name, &case))
}

/// The type of the enum `T`: a union if any variant has fields.
pub fn union_type<T>(cases: impl FnOnce() -> Vec<Case>) -> CtypId {
    once::<T, _>(cases, |trace, name, cases| {
        // Jib's constructors and members share one space of names.
        let full = |case: &Case| format!("{name}::{}", case.name);
        let (own, names) = (
            trace.builder.ident(name),
            Vec::from_iter(cases.iter().map(|it| trace.builder.ident(&full(it)))),
        );
        if cases.iter().all(|case| case.fields.is_empty()) {
            let members = trace.builder.list(names);
            return trace.define(TypeDef::Enum(own, members), Ctyp::Enum(own));
        }
        let payloads = Vec::from_iter(cases.iter().map(|case| match case.fields[..] {
            [(_, only)] if !case.is_named => only,
            _ => trace.record(&full(case), case),
        }));
        let b = &mut trace.builder;
        let (variables, members, arguments) =
            (b.list([]), b.list(names.into_iter().zip(payloads)), b.list([]));
        trace.define(TypeDef::Variant(own, variables, members), Ctyp::Variant(own, arguments))
    })
}

/// Defines the type of `T` on its first use in a kernel.
fn once<T, Parts>(
    parts: impl FnOnce() -> Parts,
    define: impl FnOnce(&mut Trace, &str, Parts) -> CtypId,
) -> CtypId {
    let path = std::any::type_name::<T>();
    if let Some(known) = current(|trace| trace.rust_types.get(path).copied()) {
        return known;
    }
    let parts = parts();
    current(|trace| {
        // The bare name reads better in a dump, but only the path tells two types apart.
        let bare = path.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(path);
        let name = if trace.builder.find_ident(bare).is_some() { path } else { bare };
        let ty = define(trace, name, parts);
        *trace.rust_types.entry(path).or_insert(ty)
    })
}

/// A type that every back end has, with the same layout. A narrow number, an enum's member and a
/// union's tag are each a word, and a union's payload is an array of words.
pub(crate) fn core_type(ty: CtypId) -> CtypId {
    current(|trace| trace.core_type(ty))
}

impl Trace {
    fn record(&mut self, name: &str, case: &Case) -> CtypId {
        let b = &mut self.builder;
        if case.fields.is_empty() {
            return b.add(Ctyp::Unit);
        }
        if !case.is_named {
            let parts = b.list(case.fields.iter().map(|field| field.1));
            return b.add(Ctyp::Tup(parts));
        }
        let fields: Vec<(IdentId, _)> =
            case.fields.iter().map(|&(name, ty)| (b.ident(name), ty)).collect();
        let (name, variables, fields, arguments) =
            (b.ident(name), b.list([]), b.list(fields), b.list([]));
        self.define(TypeDef::Struct(name, variables, fields), Ctyp::Struct(name, arguments))
    }

    fn define(&mut self, definition: TypeDef, ty: Ctyp) -> CtypId {
        self.builder.define(CdefKind::Type(definition));
        self.declarations.add(&self.builder, CdefKind::Type(definition));
        self.builder.add(ty)
    }

    fn core_type(&mut self, id: CtypId) -> CtypId {
        if let Some(&known) = self.core_types.get(&id) {
            return known;
        }
        let (ty, word) = (self.builder[id], Ctyp::Fbits(32));
        let core = match ty {
            Ctyp::Unit | Ctyp::Bool => ty,
            Ctyp::Fbits(..=32) | Ctyp::Enum(_) => word,
            Ctyp::Fbits(_) | Ctyp::Fint(_) => Ctyp::Fbits(64),
            Ctyp::Fvector(length, element) => Ctyp::Fvector(length, self.core_type(element)),
            Ctyp::Variant(..) => {
                let (extent, b) =
                    (Extent::of(&self.builder, &self.declarations, ty), &mut self.builder);
                let length = (extent.size - extent.payload_offset()) / extent.align;
                let element = b.add(Ctyp::Fbits(8 * extent.align as u32));
                let parts = [word, Ctyp::Fvector(length as u32, element)].map(|part| b.add(part));
                Ctyp::Tup(b.list(parts))
            }
            _ => {
                let parts = self.declarations.parts(&self.builder, ty).unwrap_or_default();
                let cores = Vec::from_iter(parts.iter().map(|&part| self.core_type(part)));
                if cores == parts { ty } else { Ctyp::Tup(self.builder.list(cores)) }
            }
        };
        let core = self.builder.add(core);
        *self.core_types.entry(id).or_insert(core)
    }
}

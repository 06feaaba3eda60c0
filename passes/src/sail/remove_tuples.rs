//! Tuples as structs, named as Sail names them.
//!
//! ```text
//! var p: (%i, %bool) = (n, true);        var p: %struct `tuple#%i_%bool` = %struct ... {...};
//! b = p.1;                          =>   b = p.`tuple#%i_%bool1`;
//! ```
//!
//! One struct never converts to another, so a tuple that converts is first rebuilt from its
//! elements. A module is left alone if its tuples convert inside a list or a vector, or are given to
//! a polymorphic definition; specialise it first.

use indexmap::IndexMap;
use jibe_ir::*;
use jibe_visit::{Ir, ListId};

use super::sort_ctype_defs;
use super::tuple_conversions::spell_out_conversions;
use crate::tree::*;

/// Replaces each tuple type by a struct, and each call with several results by one with a struct.
pub fn remove_tuples(cx: &mut Context, module: ModuleId) -> ModuleId {
    if !cx.walk(module).ids::<Ctyp>().any(|ty| matches!(cx[ty], Ctyp::Tup(_))) {
        return module;
    }
    let (explicit, mut structs) = (spell_out_conversions(cx, module), Structs::default());
    let mut idents = FreshIdents::new(&Declarations::of(cx, explicit));
    let typed = cx.transform_up(explicit, |cx, ty| structs.ctyp(cx, &mut idents, ty).unwrap_or(ty));
    let typed = cx.transform_up(typed, |cx, value| structs.cval(cx, value).unwrap_or(value));
    let typed = cx.transform_up(typed, |cx, place| structs.clexp(cx, place).unwrap_or(place));
    if structs.fields.is_empty() {
        return module;
    }

    let mut cdefs = cx[typed].to_vec();
    for (&name, &fields) in &structs.fields {
        let none = cx.list([]);
        cdefs.push(define(cx, CdefKind::Type(TypeDef::Struct(name, none, fields))));
    }
    let unsorted = cx.list(cdefs);
    let sorted = sort_ctype_defs(cx, unsorted);
    let mut cdefs = Vec::new();
    for &cdef in cx[sorted].clone().iter() {
        cdefs.extend(structs.pragma(cx, cdef).into_iter().chain([cdef]));
    }
    let result = cx.list(cdefs);
    if_valid(cx, result, module)
}

type Field = (IdentId, CtypId);

#[derive(Default)]
struct Structs {
    /// The struct for each list of element types.
    names: IndexMap<ListId<CtypId>, IdentId>,
    fields: IndexMap<IdentId, ListId<Field>>,
}

impl Structs {
    fn ctyp(&mut self, cx: &mut Context, idents: &mut FreshIdents, ty: CtypId) -> Option<CtypId> {
        let Ctyp::Tup(elements) = cx[ty] else { return None };
        if is_polymorphic(cx, ty) {
            return None;
        }
        let name = *self.names.entry(elements).or_insert_with(|| {
            let name = idents.like(cx, &format!("tuple#{}", spell_types(cx, &cx[elements], "_")));
            let types = cx[elements].clone();
            let fields = types.iter().copied().enumerate();
            let fields =
                fields.map(|(index, ty)| (cx.ident(&format!("{}{index}", cx[name].0)), ty));
            let fields = Vec::from_iter(fields);
            self.fields.insert(name, cx.list(fields));
            name
        });
        let none = cx.list([]);
        Some(cx.add(Ctyp::Struct(name, none)))
    }

    fn cval(&self, cx: &mut Context, value: CvalId) -> Option<CvalId> {
        let cval = match cx[value] {
            Cval::Tuple(elements, ty) => {
                let names = self.fields_of(cx, cx[ty])?.iter().map(|&(name, _)| name);
                let fields: Vec<_> = names.zip(cx[elements].iter().copied()).collect();
                Cval::Struct(cx.list(fields), ty)
            }
            Cval::TupleMember(tuple, index) => {
                let (name, ty) =
                    *self.fields_of(cx, cx.type_of(tuple).ok()?)?.get(index as usize)?;
                Cval::Field(tuple, name, ty)
            }
            _ => return None,
        };
        Some(cx.add(cval))
    }

    fn clexp(&self, cx: &mut Context, place: ClexpId) -> Option<ClexpId> {
        let Clexp::Tuple(tuple, index) = cx[place] else { return None };
        let (name, ty) = *self.fields_of(cx, cx.type_of_place(tuple).ok()?)?.get(index as usize)?;
        Some(cx.add(Clexp::Field(tuple, name, ty)))
    }

    fn fields_of<'cx>(&self, cx: &'cx Context, ty: Ctyp) -> Option<&'cx [Field]> {
        let Ctyp::Struct(name, _) = ty else { return None };
        Some(&cx[*self.fields.get(&name)?])
    }

    /// The `#tuplestruct` that tells Isla the order of the fields, if this defines one of the structs.
    fn pragma(&self, cx: &mut Context, cdef: CdefId) -> Option<CdefId> {
        let CdefKind::Type(definition) = cx[cdef].kind else { return None };
        let fields = cx[*self.fields.get(&definition.name())?].iter().map(|&(name, _)| name);
        let mut text = String::new();
        for name in [definition.name()].into_iter().chain(fields) {
            zencode::encode(&cx[name].0, &mut text)?;
            text.push(' ');
        }
        let kind = CdefKind::Pragma(cx.text("tuplestruct"), cx.text(text.trim_end()));
        Some(define(cx, kind))
    }
}

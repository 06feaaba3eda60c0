//! One copy of a polymorphic union or struct for each list of type arguments.
//!
//! ```text
//! union Option::<'a> {None: %unit, Some: 'a}        union `Option<%i>` {`None<%i>`: %unit, ...}
//! var x: %union Option::<%i>;                 =>    var x: %union `Option<%i>`;
//! x = Some(n);                                      x = `Some<%i>`(n);
//! ```
//!
//! Functions are specialised first, since a polymorphic one could not take the copies. The original
//! stays, for those functions. A module is left alone if it stores one instance as another.

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::{Ir, ListId};

use super::instances::{Instances, substitute};
use super::{sort_ctype_defs, specialize_functions_for};
use crate::Interface;
use crate::tree::{if_valid, with_kind};

/// Replaces each union or struct that has type arguments by a monomorphic copy.
pub fn specialize_variants(cx: &mut Context, module: ModuleId) -> ModuleId {
    specialize_variants_for(cx, module, &Interface::default())
}

/// As [`specialize_variants`], but the calls of what the host overrides stay.
pub fn specialize_variants_for(
    cx: &mut Context,
    original: ModuleId,
    interface: &Interface,
) -> ModuleId {
    if cx[original].iter().all(|&cdef| polymorphic_type(cx, cx[cdef].kind).is_none()) {
        return original;
    }
    let module = specialize_functions_for(cx, original, interface);
    let mut instances = Instances::new(&Declarations::of(cx, module));
    // The type arguments of each copy.
    let mut arguments = HashMap::new();
    let renamed = cx.transform_up(module, |cx, ty| {
        name_type(cx, &mut instances, &mut arguments, ty).unwrap_or(ty)
    });
    if renamed == module {
        return module;
    }
    let name_of = |kind| if let CdefKind::Type(it) = kind { Some(it.name()) } else { None };
    let defined = instances.define(cx, renamed, name_of, |instances, cx, cdef, types, name| {
        let Some((variables, members)) = polymorphic_type(cx, cx[cdef].kind) else { return cdef };
        let members = substitute(cx, members, variables, types);
        let members = cx.transform_up(members, |cx, ty| {
            name_type(cx, instances, &mut arguments, ty).unwrap_or(ty)
        });
        let none = cx.list([]);
        let definition = if let CdefKind::Type(TypeDef::Struct(..)) = cx[cdef].kind {
            TypeDef::Struct(name, none, members)
        } else {
            let mut constructors = cx[members].to_vec();
            constructors.iter_mut().for_each(|(it, _)| *it = instances.name(cx, (*it, types)));
            TypeDef::Variant(name, none, cx.list(constructors))
        };
        with_kind(cx, cdef, CdefKind::Type(definition))
    });
    let Some(defined) = defined else { return module };
    let constructors = Declarations::of(cx, module).constructors;
    let result = name_constructors(cx, defined, |cx, union, name| {
        let Ctyp::Variant(union, _) = union else { return None };
        let types = *arguments.get(&union).filter(|_| constructors.contains_key(&name))?;
        Some(instances.name(cx, (name, types)))
    });
    let result = sort_ctype_defs(cx, result);
    if_valid(cx, result, module)
}

type Members = ListId<(IdentId, CtypId)>;

fn polymorphic_type(cx: &Context, definition: CdefKind) -> Option<(ListId<IdentId>, Members)> {
    let CdefKind::Type(
        TypeDef::Struct(_, variables, members) | TypeDef::Variant(_, variables, members),
    ) = definition
    else {
        return None;
    };
    (!cx[variables].is_empty()).then_some((variables, members))
}

/// The copy that stands for `ty`, if it needs one.
fn name_type(
    cx: &mut Context,
    instances: &mut Instances,
    arguments: &mut HashMap<IdentId, ListId<CtypId>>,
    ty: CtypId,
) -> Option<CtypId> {
    let (Ctyp::Struct(name, types) | Ctyp::Variant(name, types)) = cx[ty] else { return None };
    cx[types].first()?;
    let (name, none) = (instances.request(cx, (name, types))?, cx.list([]));
    arguments.insert(name, types);
    let is_struct = matches!(cx[ty], Ctyp::Struct(..));
    Some(cx.add(if is_struct { Ctyp::Struct(name, none) } else { Ctyp::Variant(name, none) }))
}

/// Renames a constructor wherever `rename` knows it for the type that is built or taken apart.
fn name_constructors(
    cx: &mut Context,
    module: ModuleId,
    mut rename: impl FnMut(&mut Context, Ctyp, IdentId) -> Option<IdentId>,
) -> ModuleId {
    let none = cx.list([]);
    let module = cx.transform_up(module, |cx, value: CvalId| {
        let mut cval = cx[value];
        if let Cval::CtorKind(union, name, types) | Cval::CtorUnwrap(union, name, types, _) =
            &mut cval
            && let Some(new) = cx.type_of(*union).ok().and_then(|ty| rename(cx, ty, *name))
        {
            (*name, *types) = (new, none);
            return cx.add(cval);
        }
        value
    });
    cx.transform_up(module, |cx, instr: InstrId| {
        if let InstrKind::Funcall(call) = cx[instr].kind
            && let (Callee::Function(name), &[place]) = (call.callee, call.destination.places(cx))
            && let Some(name) = cx.type_of_place(place).ok().and_then(|ty| rename(cx, ty, name))
        {
            let call = Call { callee: Callee::Function(name), type_arguments: none, ..call };
            return cx.replacement(instr, InstrKind::Funcall(call));
        }
        instr
    })
}

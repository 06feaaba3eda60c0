//! Calls that do nothing but call: temporaries take over their conversions and references.
//!
//! ```text
//! n = length(byte);   =>   var _0: %bv = byte; var _1: %i64; _1 = length(_0); n = _1;
//! r.* = f();          =>   var _0: %bv8; _0 = f(); r.* = _0;
//! ```
//!
//! A polymorphic function keeps its conversions, since they depend on its instance.

use jibe_ir::*;
use jibe_visit::Ir;

use super::with_explicit_exceptions;
use crate::analysis::callee_name;
use crate::tree::*;

/// Gives each argument the type of its parameter, and each destination that of its result.
pub fn make_calls_precise(cx: &mut Context, module: ModuleId) -> ModuleId {
    expand_calls(cx, module, |cx, fresh, declarations, mut call| {
        let val = declarations.signatures.get(&callee_name(&InstrKind::Funcall(call))?);
        if val.is_some_and(|val| !cx[val.type_variables].is_empty()) {
            return None;
        }
        let mut kinds = convert_arguments(cx, fresh, declarations, &mut call);
        if result_types(cx, declarations, call)? != place_types(cx, call)? {
            kinds.extend(through_temporaries(cx, fresh, declarations, call)?);
        } else {
            kinds.first()?;
            kinds.push(InstrKind::Funcall(call));
        }
        Some(kinds)
    })
}

/// Makes each call that stores through a reference store to a temporary first.
pub fn remove_functions_to_references(cx: &mut Context, module: ModuleId) -> ModuleId {
    expand_calls(cx, module, |cx, fresh, declarations, call| {
        let parts = call.destination.places(cx).iter().flat_map(|&it| cx.walk(it).ids::<Clexp>());
        { parts }.find(|&part| matches!(cx[part], Clexp::Addr(_)))?;
        through_temporaries(cx, fresh, declarations, call)
    })
}

/// Replaces the calls that `expand` answers.
pub(super) fn expand_calls(
    cx: &mut Context,
    module: ModuleId,
    mut expand: impl FnMut(&mut Context, &mut Fresh, &Declarations, Call) -> Option<Vec<InstrKind>>,
) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        let mut declarations = Declarations::of(cx, module);
        declarations.instantiate(cx, module);
        rewrite_bodies(cx, module, |cx, fresh, _, body| {
            expand_instrs(cx, body, |cx, kind| match kind {
                InstrKind::Funcall(call) => expand(cx, fresh, &declarations, call),
                _ => None,
            })
        })
    })
}

/// Declares a temporary for each argument that converts, and passes that.
fn convert_arguments(
    cx: &mut Context,
    fresh: &mut Fresh,
    declarations: &Declarations,
    call: &mut Call,
) -> Vec<InstrKind> {
    let (mut arguments, mut kinds) = (cx[call.arguments].to_vec(), Vec::new());
    let (parameters, _) = declarations.types_of_call(cx, *call);
    let converted = |cx: &Context, index: usize, value| {
        let (from, to) = (cx.type_of(value).ok()?, (*parameters.get(index)?)?);
        (from != to && cx.converts(from, to)).then_some(to)
    };
    let mut indices = 0..arguments.len();
    let Some(last) = indices.rfind(|&index| converted(cx, index, arguments[index]).is_some())
    else {
        return kinds;
    };
    for (index, argument) in arguments[..=last].iter_mut().enumerate() {
        // One that can fail must still do so before a later one converts.
        let own = || cx.type_of(*argument).ok().filter(|_| can_fail(cx, *argument));
        if let Some(ty) = converted(cx, index, *argument).or_else(own) {
            let (ty, name) = (cx.add(ty), fresh.name(cx));
            kinds.push(InstrKind::Init(ty, name, Init::Cval(*argument)));
            *argument = cx.add(Cval::Id(name, ty));
        }
    }
    call.arguments = cx.list(arguments);
    kinds
}

/// A call into temporaries that have the types of its results, and the copies from those.
pub(super) fn through_temporaries(
    cx: &mut Context,
    fresh: &mut Fresh,
    declarations: &Declarations,
    call: Call,
) -> Option<Vec<InstrKind>> {
    let (mut kinds, mut copies) = (Vec::new(), Vec::new());
    let mut places = call.destination.places(cx).to_vec();
    for (place, ty) in places.iter_mut().zip(result_types(cx, declarations, call)?) {
        let (ty, name) = (cx.add(ty), fresh.name(cx));
        kinds.push(InstrKind::Decl(ty, name));
        copies.push(InstrKind::Copy(*place, cx.add(Cval::Id(name, ty))));
        *place = cx.add(Clexp::Id(name, ty));
    }
    let destination = match call.destination {
        Destination::One(_) => Destination::One(places[0]),
        Destination::Several(_) => Destination::Several(cx.list(places)),
    };
    kinds.push(InstrKind::Funcall(Call { destination, ..call }));
    kinds.extend(copies);
    Some(kinds)
}

pub(super) fn place_types(cx: &Context, call: Call) -> Option<Vec<Ctyp>> {
    call.destination.places(cx).iter().map(|&place| cx.type_of_place(place).ok()).collect()
}

/// The type of what goes to each place, before it converts.
pub(super) fn result_types(
    cx: &Context,
    declarations: &Declarations,
    call: Call,
) -> Option<Vec<Ctyp>> {
    let results = match (declarations.types_of_call(cx, call).1, call.destination) {
        (Some(Ctyp::Tup(elements)), Destination::Several(_)) => {
            cx[elements].iter().map(|&it| cx[it]).collect()
        }
        (result, _) => Vec::from_iter(result),
    };
    let places = place_types(cx, call)?;
    // An extern's call may claim another type than its `val` does.
    let fits = results.len() == places.len()
        && results.iter().zip(&places).all(|(&from, &to)| cx.converts(from, to));
    Some(if fits { results } else { places })
}

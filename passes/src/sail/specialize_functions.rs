//! One copy of a polymorphic function for each list of types that it is called with.
//!
//! ```text
//! val id::<'a>: ('a) -> 'a          val `id<%i>`: (%i) -> %i
//! y = id::<%i>(x);            =>    y = `id<%i>`(x);
//! ```
//!
//! A call without type arguments gets them from its arguments and its destination. The original
//! stays, for the host to call. A module is left alone if some copy would be ill typed, and a call
//! if its types are open or past the limits.

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::{Holds, Id, Ir, ListId};

use super::instances::{Instances, substitute};
use crate::Interface;
use crate::analysis::callee_name;
use crate::tree::{if_valid, with_kind};

/// Makes each call of a polymorphic function or extern call a monomorphic copy.
pub fn specialize_functions(cx: &mut Context, module: ModuleId) -> ModuleId {
    specialize_functions_for(cx, module, &Interface::default())
}

/// As [`specialize_functions`], but the calls of what the host overrides stay.
pub fn specialize_functions_for(
    cx: &mut Context,
    module: ModuleId,
    interface: &Interface,
) -> ModuleId {
    let is_polymorphic = |&cdef: &CdefId| matches!(cx[cdef].kind, CdefKind::Val(val) if !cx[val.type_variables].is_empty());
    if !cx[module].iter().any(is_polymorphic) {
        return module;
    }
    let mut declarations = Declarations::of(cx, module);
    let mut instances = Instances::new(&declarations);
    declarations.signatures.retain(|name, _| !interface.overridden.contains(name));
    let redirected = redirect_calls(cx, &declarations, &mut instances, module);
    let result =
        instances.define(cx, redirected, function_name, |instances, cx, cdef, types, name| {
            let Some(val) =
                function_name(cx[cdef].kind).and_then(|it| declarations.signatures.get(&it))
            else {
                return cdef;
            };
            let copy = substitute(cx, cdef, val.type_variables, types);
            let kind = match cx[copy].kind {
                CdefKind::Val(own) => {
                    // The host knows an extern that has no string by the name that it had.
                    let own_name = (!declarations.functions.contains_key(&val.name))
                        .then(|| cx.text(&cx[val.name].0.clone()));
                    let external_name = own.external_name.or(own_name);
                    CdefKind::Val(Signature {
                        name,
                        type_variables: cx.list([]),
                        external_name,
                        ..own
                    })
                }
                CdefKind::Fundef(own) => CdefKind::Fundef(Function { name, ..own }),
                other => other,
            };
            let copy = with_kind(cx, copy, kind);
            redirect_calls(cx, &declarations, instances, copy)
        });
    if_valid(cx, result.unwrap_or(module), module)
}

fn function_name(definition: CdefKind) -> Option<IdentId> {
    match definition {
        CdefKind::Val(Signature { name, .. }) | CdefKind::Fundef(Function { name, .. }) => {
            Some(name)
        }
        _ => None,
    }
}

fn redirect_calls<N>(
    cx: &mut Context,
    declarations: &Declarations,
    instances: &mut Instances,
    root: Id<N>,
) -> Id<N>
where
    Context: Holds<N>,
{
    let mut redirect = |cx: &mut Context, kind| {
        let (InstrKind::Funcall(call), name) = (kind, callee_name(&kind)?) else { return None };
        let val = *declarations.signatures.get(&name)?;
        if cx[val.type_variables].is_empty() || declarations.constructors.contains_key(&name) {
            return None;
        }
        let types = type_arguments(cx, val, call)?;
        let name = instances.request(cx, (name, types))?;
        let callee = match call.callee {
            Callee::Extern(result, _) => Callee::Extern(result, name),
            _ => Callee::Function(name),
        };
        Some(InstrKind::Funcall(Call { callee, type_arguments: cx.list([]), ..call }))
    };
    cx.transform_up::<Instr, N>(root, |cx, instr| {
        redirect(cx, cx[instr].kind).map_or(instr, |kind| cx.replacement(instr, kind))
    })
}

/// The types that a call gives, or else those that it implies.
fn type_arguments(cx: &mut Context, val: Signature, call: Call) -> Option<ListId<CtypId>> {
    if cx[call.type_arguments].len() == cx[val.type_variables].len() {
        return Some(call.type_arguments);
    }
    let arguments = cx[call.arguments].iter().map(|&value| cx.type_of(value).ok());
    let mut pairs: Vec<_> = cx[val.parameters].iter().copied().zip(arguments).collect();
    let results = match (call.destination, cx[val.result]) {
        (Destination::Several(_), Ctyp::Tup(elements)) => &cx[elements][..],
        _ => &[val.result],
    };
    let places = call.destination.places(cx).iter().map(|&place| cx.type_of_place(place).ok());
    pairs.extend(results.iter().copied().zip(places));

    let mut bound = HashMap::new();
    while let Some((formal, actual)) = pairs.pop() {
        use Ctyp::*;
        match (cx[formal], actual?) {
            (Poly(variable), actual) => {
                bound
                    .entry(variable)
                    .and_modify(|old| *old = widest(*old, actual))
                    .or_insert(actual);
            }
            (
                Vector(a) | Fvector(_, a) | List(a) | Ref(a),
                Vector(b) | Fvector(_, b) | List(b) | Ref(b),
            ) => {
                pairs.push((a, Some(cx[b])));
            }
            (Tup(a) | Struct(_, a) | Variant(_, a), Tup(b) | Struct(_, b) | Variant(_, b)) => {
                pairs.extend(cx[a].iter().zip(cx[b].iter()).map(|(&a, &b)| (a, Some(cx[b]))));
            }
            _ => {}
        }
    }
    // A variable that the signature does not use holds nothing.
    let types: Vec<_> = cx[val.type_variables]
        .iter()
        .map(|it| bound.get(it).copied().unwrap_or(Ctyp::Unit))
        .collect();
    let types: Vec<_> = types.into_iter().map(|ty| cx.add(ty)).collect();
    Some(cx.list(types))
}

/// A type that holds the values of both, if they are numbers or bit vectors.
fn widest(a: Ctyp, b: Ctyp) -> Ctyp {
    match a {
        _ if a == b => a,
        _ if a.is_int() => Ctyp::Lint,
        _ if a.is_bits() => Ctyp::Lbits,
        Ctyp::Poly(_) => a,
        _ => b,
    }
}

//! The edits of definitions.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use jibe_ir::*;
use jibe_passes::analysis::{CallGraph, callee_name};
use jibe_passes::inline_calls;
use jibe_visit::Ir;

use super::edit::Sites;
use super::instructions::without;

/// What goes as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    /// Its `val` and its body.
    Function(IdentId),
    Other(CdefId),
}

fn item(cx: &Context, cdef: CdefId) -> Item {
    match cx[cdef].kind {
        CdefKind::Val(Signature { name, .. }) | CdefKind::Fundef(Function { name, .. }) => {
            Item::Function(name)
        }
        _ => Item::Other(cdef),
    }
}

fn without_items(cx: &mut Context, module: ModuleId, items: &[Item]) -> ModuleId {
    let items = HashSet::<_>::from_iter(items.iter().copied());
    let kept = cx[module].iter().copied().filter(|&cdef| !items.contains(&item(cx, cdef)));
    cx.list(Vec::from_iter(kept))
}

/// Anything but a type goes, with the instructions that use it.
pub(super) fn remove(cx: &Context, module: ModuleId) -> Sites {
    let others = cx[module].iter().filter(|&&cdef| !matches!(cx[cdef].kind, CdefKind::Type(_)));
    let items = IndexSet::<_>::from_iter(others.map(|&cdef| item(cx, cdef)));
    Sites::new(items, move |cx, chosen| {
        let smaller = without_items(cx, module, chosen);
        let [old, new] = [module, smaller].map(|module| Declarations::of(cx, module));
        let is_gone_function =
            |name| old.signatures.contains_key(&name) && !new.signatures.contains_key(&name);
        let is_gone_global =
            |name: NameId| old.globals.contains_key(&name) && !new.globals.contains_key(&name);
        let users = cx.all_instructions(smaller).filter(|&instr| {
            let kind = &cx[instr].kind;
            let mut reads = kind.operands(cx).iter().flat_map(|&it| cx.walk(it).ids::<Name>());
            callee_name(kind).is_some_and(is_gone_function)
                || kind.assigned(cx).any(is_gone_global)
                || reads.any(is_gone_global)
        });
        without(cx, smaller, &Vec::from_iter(users))
    })
}

/// How often each identifier occurs.
fn mentions(cx: &Context, module: ModuleId) -> HashMap<IdentId, usize> {
    let mut counts = HashMap::new();
    cx.walk(module).ids::<Ident>().for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn types(cx: &Context, module: ModuleId) -> impl Iterator<Item = (CdefId, TypeDef)> {
    cx[module].iter().filter_map(|&cdef| {
        if let CdefKind::Type(definition) = cx[cdef].kind { Some((cdef, definition)) } else { None }
    })
}

/// A type that nothing else names.
pub(super) fn remove_types(cx: &Context, module: ModuleId) -> Sites {
    let mentions = mentions(cx, module);
    let unused = types(cx, module).filter(|(_, ty)| mentions.get(&ty.name()) == Some(&1));
    let items = unused.map(|(cdef, _)| Item::Other(cdef));
    Sites::new(items, move |cx, chosen| without_items(cx, module, chosen))
}

/// An enum member, a field or a constructor that nothing else names. A type keeps at least one.
pub(super) fn remove_members(cx: &Context, module: ModuleId) -> Sites {
    let mentions = mentions(cx, module);
    let members = types(cx, module).flat_map(|(_, definition)| match definition {
        TypeDef::Enum(_, members) => cx[members].to_vec(),
        TypeDef::Struct(.., members) | TypeDef::Variant(.., members) => {
            cx[members].iter().map(|&(name, _)| name).collect()
        }
        TypeDef::Abbrev(..) | TypeDef::Abstract(..) => Vec::new(),
    });
    Sites::new(members.filter(|name| mentions.get(name) == Some(&1)), move |cx, chosen| {
        let gone = HashSet::<_>::from_iter(chosen.iter().copied());
        cx.transform_down(module, |cx, cdef: CdefId| {
            let CdefKind::Type(mut definition) = cx[cdef].kind else { return cdef };
            match &mut definition {
                TypeDef::Enum(_, members) => {
                    *members = cx.list(at_least_one(&cx[*members], |name| !gone.contains(name)))
                }
                TypeDef::Struct(.., members) | TypeDef::Variant(.., members) => {
                    *members = cx.list(at_least_one(&cx[*members], |it| !gone.contains(&it.0)))
                }
                TypeDef::Abbrev(..) | TypeDef::Abstract(..) => {}
            }
            cx.add(Cdef { kind: CdefKind::Type(definition), ..cx[cdef] })
        })
    })
}

fn at_least_one<T: Copy>(items: &[T], keeps: impl FnMut(&T) -> bool) -> Vec<T> {
    let kept = Vec::from_iter(items.iter().copied().filter(keeps));
    if kept.is_empty() { Vec::from_iter(items.first().copied()) } else { kept }
}

/// A function that is called in one place moves there.
pub(super) fn inline(cx: &Context, module: ModuleId) -> Sites {
    let mut calls = HashMap::<IdentId, usize>::new();
    let callees = cx.all_instructions(module).filter_map(|instr| callee_name(&cx[instr].kind));
    callees.for_each(|name| *calls.entry(name).or_default() += 1);
    // The pass takes only a module that verifies.
    let functions = verify(cx, module).map(|()| Declarations::of(cx, module).functions);
    let once = functions.unwrap_or_default().into_keys().filter(|name| calls.get(name) == Some(&1));
    Sites::new(once, move |cx, chosen| {
        chosen.iter().fold(module, |module, &name| inline_one(cx, module, name).unwrap_or(module))
    })
}

fn inline_one(cx: &mut Context, module: ModuleId, name: IdentId) -> Option<ModuleId> {
    let CallGraph { routines, graph, .. } = &CallGraph::of(cx, module);
    let is_callee = |cdef| item(cx, cdef) == Item::Function(name);
    let (caller, callee) = graph.edges().find(|&(_, callee)| is_callee(routines[callee]))?;
    let pair = [caller, callee].map(|routine| routines[routine]);
    // The pass expands every call of a function with a body, so it sees only these two bodies.
    let is_shown = |cdef: &CdefId| !matches!(cx[*cdef].kind, CdefKind::Fundef(_));
    let shown = cx[module].iter().copied().filter(is_shown).chain(pair.into_iter().rev());
    let shown = cx.list(Vec::from_iter(shown));
    let inlined = inline_calls(cx, shown);
    let new = *cx[inlined].last()?;
    let module = cx.transform_down(module, |_, cdef| if cdef == pair[0] { new } else { cdef });
    Some(without_items(cx, module, &[Item::Function(name)]))
}

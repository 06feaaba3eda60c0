//! Removing the definitions that no run can use.
//!
//! ```text
//! enum Unused {A}
//! fn helper() { ... }      =>    fn main() { ... }
//! fn main() { ... }
//! ```
//!
//! These stay, with all that they mention: the roots, `initialize_registers`, what the host
//! overrides, the union `exception`, abstract types, `startup` and `finish`, each register or `let`
//! that the host may use or whose initialiser may have an effect, and pragmas about nothing removed.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;

use crate::Interface;
use crate::analysis::callee_name;
use crate::sail::fix_exception;
use crate::tree::{Mentions, Symbol, globals, store_can_fail, with_definitions};

/// Removes the functions, `val`s, types, registers and `let`s that nothing kept mentions.
///
/// Without [`Interface::roots`], every function is one, but for the optimiser's clones, whose names
/// have `@(`.
pub fn remove_unreachable_definitions(
    cx: &mut Context,
    module: ModuleId,
    interface: &Interface,
) -> ModuleId {
    let (kept, mentions) = reachable(cx, module, interface);
    let kept = with_definitions(cx, module, kept);
    // A `throw` anywhere makes every call heed the flag, so the last one cannot just go.
    let flag = Symbol::Variable(cx.name(NameKind::HaveException));
    if kept != module && mentions.contains(flag) && cx.has_throws(module) && !cx.has_throws(kept) {
        let explicit = fix_exception(cx, module);
        return remove_unreachable_definitions(cx, explicit, interface);
    }
    kept
}

/// The definitions to keep, in order, and what they mention.
fn reachable(cx: &mut Context, module: ModuleId, interface: &Interface) -> (Vec<CdefId>, Mentions) {
    let (cdefs, declarations) = (cx[module].to_vec(), Declarations::of(cx, module));
    let (mut definers, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (index, &cdef) in cdefs.iter().enumerate() {
        let kind = cx[cdef].kind;
        // A repeated `val` is never reached.
        for symbol in symbols(cx, kind) {
            let known = definers.entry(symbol).or_default();
            if known.iter().all(|&other: &usize| cx[cdefs[other]].kind != kind) {
                known.push(index);
            }
        }
        if is_always_kept(cx, &declarations, interface, kind) {
            pending.push(index);
        }
    }

    let mut mentions = Mentions::default();
    mentions.add(Symbol::Type(cx.ident("exception")));
    mentions.add(Symbol::Callee(cx.ident("initialize_registers")));
    let roots = declarations.signatures.keys().filter(|&name| match &interface.roots {
        Some(roots) => roots.contains(name),
        None => (cx[*name].0.split_once("@(").and_then(|(original, _)| cx.find_ident(original)))
            .is_none_or(|original| !declarations.signatures.contains_key(&original)),
    });
    roots.chain(&interface.overridden).for_each(|&name| mentions.add(Symbol::Callee(name)));
    interface.touches.values().flatten().for_each(|&name| mentions.add(Symbol::Variable(name)));

    let mut is_kept = vec![false; cdefs.len()];
    loop {
        pending.extend(mentions.found.drain(..).filter_map(|it| definers.get(&it)).flatten());
        let Some(index) = pending.pop() else { break };
        if !std::mem::replace(&mut is_kept[index], true) {
            mentions.search(cx, cdefs[index]);
        }
    }

    let is_gone = |name| {
        let symbols = [Symbol::Type(name), Symbol::Callee(name)];
        let indices = symbols.iter().filter_map(|symbol| definers.get(symbol)).flatten();
        indices.map(|&index| is_kept[index]).max() == Some(false)
    };
    let kept = cdefs.iter().zip(&is_kept).filter(|&(&cdef, &is_kept)| {
        is_kept && !subject_of_pragma(cx, cx[cdef].kind).is_some_and(is_gone)
    });
    (kept.map(|(&cdef, _)| cdef).collect(), mentions)
}

/// What a definition defines.
fn symbols(cx: &Context, definition: CdefKind) -> Vec<Symbol> {
    match definition {
        CdefKind::Val(Signature { name, .. }) | CdefKind::Fundef(Function { name, .. }) => {
            vec![Symbol::Callee(name)]
        }
        CdefKind::Type(TypeDef::Variant(name, _, constructors)) => {
            let constructors = cx[constructors].iter().map(|&(name, _)| Symbol::Callee(name));
            constructors.chain([Symbol::Type(name)]).collect()
        }
        CdefKind::Type(definition) => vec![Symbol::Type(definition.name())],
        _ => globals(cx, definition).map(Symbol::Variable).collect(),
    }
}

fn is_always_kept(
    cx: &Context,
    declarations: &Declarations,
    interface: &Interface,
    definition: CdefKind,
) -> bool {
    match definition {
        CdefKind::Register(.., body) | CdefKind::Let(.., body) => {
            globals(cx, definition).any(|name| !interface.left_alone.contains(&name))
                || !only_initialises(cx, declarations, interface, definition, body)
        }
        CdefKind::Type(definition) => matches!(definition, TypeDef::Abstract(..)),
        CdefKind::Val(_) | CdefKind::Fundef(_) => false,
        CdefKind::Startup(..) | CdefKind::Finish(..) | CdefKind::Pragma(..) => true,
    }
}

/// Whether an initialiser is sure to run straight through, and to change only its own variables.
fn only_initialises(
    cx: &Context,
    declarations: &Declarations,
    interface: &Interface,
    definition: CdefKind,
    body: BodyId,
) -> bool {
    let mut own: HashSet<_> = globals(cx, definition).collect();
    let is_safe_store = |own: &HashSet<_>, place, value| {
        cx.written_variable(place).is_some_and(|name| own.contains(&name))
            && cx.type_of_place(place).is_ok_and(|ty| !store_can_fail(cx, value, ty))
    };
    cx[body].iter().all(|&instr| {
        let kind = cx[instr].kind;
        own.extend(kind.declared());
        match kind {
            InstrKind::Decl(..) | InstrKind::Clear(..) | InstrKind::Comment(_) => true,
            InstrKind::Init(ty, _, Init::Cval(value)) => !store_can_fail(cx, value, cx[ty]),
            InstrKind::Copy(place, value) => is_safe_store(&own, place, value),
            // This is how Sail writes an integer constant.
            InstrKind::Funcall(Call {
                destination: Destination::One(place), arguments, ..
            }) if let (Some(name), &[value]) = (callee_name(&kind), &cx[arguments][..])
                && let Some(external) =
                    declarations.signatures.get(&name).and_then(|it| it.external_name) =>
            {
                &*cx[external].0 == "%i64->%i"
                    && !interface.overridden.contains(&name)
                    && cx.type_of(value) == Ok(Ctyp::Fint(64))
                    && is_safe_store(&own, place, value)
            }
            _ => false,
        }
    })
}

/// The struct of a `#tuplestruct`, or the instance of a `#mangled`.
fn subject_of_pragma(cx: &Context, definition: CdefKind) -> Option<IdentId> {
    let CdefKind::Pragma(name, text) = definition else { return None };
    let position = ["tuplestruct", "mangled"].iter().position(|&known| known == &*cx[name].0)?;
    let word = cx[text].0.split_whitespace().nth(position)?;
    cx.find_ident(zencode::decode(word, &mut String::new()))
}

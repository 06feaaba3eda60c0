//! Mutual recursion as plain recursion.
//!
//! ```text
//! fn even(n) { ... odd(m) ... }           fn even(n) { ... { ... even(k) ... } ... }
//! fn odd(n) { ... even(k) ... }     =>    fn odd(n) { ... even(k) ... }
//! ```
//!
//! A cycle stays if it is one of functions that each call themselves too, or that the inliner leaves
//! alone.

use cranelift_entity::{EntitySet, SecondaryMap};
use jibe_ir::*;

use super::with_explicit_exceptions;
use crate::Interface;
use crate::analysis::{CallGraph, Graph};
use crate::inline::{inlinable, inline_along};

/// Inlines within each cycle of the call graph, until its functions call only themselves.
pub fn remove_mutrec(cx: &mut Context, module: ModuleId) -> ModuleId {
    remove_mutrec_for(cx, module, &Interface::default())
}

/// As [`remove_mutrec`], but the calls of what the host overrides stay.
pub fn remove_mutrec_for(cx: &mut Context, module: ModuleId, interface: &Interface) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, mut module| {
        loop {
            let inlined = shorten_cycles(cx, module, interface);
            if inlined == std::mem::replace(&mut module, inlined) {
                return module;
            }
        }
    })
}

/// Picks *heads* that every cycle passes, and inlines the other functions of the cycles.
fn shorten_cycles(cx: &mut Context, module: ModuleId, interface: &Interface) -> ModuleId {
    let (calls, declarations) = (CallGraph::of(cx, module), Declarations::of(cx, module));
    let (graph, mut heads) = (&calls.graph, EntitySet::new());
    heads.extend(graph.vertices().filter(|&routine| {
        graph[routine].contains(&routine)
            || inlinable(cx, &declarations, calls.routines[routine])
                .is_none_or(|val| interface.overridden.contains(&val.name))
    }));

    // In the order that a search leaves functions, only a call that closes a cycle goes forward.
    let rest = Graph::new(calls.routines.len(), |caller| {
        graph[caller].iter().copied().filter(|&callee| !heads.contains(callee))
    });
    let mut rank = SecondaryMap::new();
    rest.components().concat().into_iter().enumerate().for_each(|(index, it)| rank[it] = index);
    heads.extend(rest.edges().filter(|&(from, to)| rank[from] < rank[to]).map(|(_, to)| to));

    let mut cycle = SecondaryMap::new();
    for (index, component) in graph.components().into_iter().enumerate() {
        component.into_iter().for_each(|routine| cycle[routine] = index);
    }
    inline_along(cx, module, &calls, |caller, callee| {
        cycle[caller] == cycle[callee] && !heads.contains(callee)
    })
}

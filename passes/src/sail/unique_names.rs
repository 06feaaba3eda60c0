//! A name of its own for each local.
//!
//! ```text
//! { var x: %i = 1; }          { var x: %i = 1; }
//! { var x: %bool; }     =>    { var _0: %bool; }
//! ```
//!
//! The first local of a name keeps it, unless it hides a register or a `let`.

use hashbrown::HashSet;
use jibe_ir::*;

use crate::tree::*;

/// Renames locals, so that within a definition each name means one variable.
pub fn unique_names(cx: &mut Context, module: ModuleId) -> ModuleId {
    let mut fresh = Fresh::new(cx, module);
    rewrite_routines(cx, module, |cx, routine, _| {
        fresh.enter([routine]);
        distinguish_locals(cx, &mut fresh, routine, &mut HashSet::new())
    })
}

/// Renames locals and parameters, so that in the whole module each name means one variable.
pub fn unique_per_function_ids(cx: &mut Context, module: ModuleId) -> ModuleId {
    let (mut fresh, mut taken) = (Fresh::new(cx, module), HashSet::new());
    fresh.enter(cx[module].iter().map(|&cdef| cx[cdef].kind));
    rewrite_routines(cx, module, |cx, routine, _| {
        distinguish_locals(cx, &mut fresh, routine, &mut taken)
    })
}

//! Edits of definitions and instructions. Each gives the same id if it changes nothing.

use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

/// Replaces each definition that has instructions by what `rewrite` makes of it and its body.
pub(crate) fn rewrite_routines(
    cx: &mut Context,
    module: ModuleId,
    mut rewrite: impl FnMut(&mut Context, CdefKind, BodyId) -> CdefKind,
) -> ModuleId {
    let mut cdefs = cx[module].to_vec();
    for cdef in &mut cdefs {
        let kind = cx[*cdef].kind;
        if let Some(body) = kind.body() {
            let kind = rewrite(cx, kind, body);
            *cdef = with_kind(cx, *cdef, kind);
        }
    }
    with_definitions(cx, module, cdefs)
}

/// A definition with the annotations of `cdef`.
pub(crate) fn with_kind(cx: &mut Context, cdef: CdefId, kind: CdefKind) -> CdefId {
    if cx[cdef].kind == kind { cdef } else { cx.add(Cdef { kind, ..cx[cdef] }) }
}

/// A module of these definitions, which is `module` if it has them already.
pub(crate) fn with_definitions(cx: &mut Context, module: ModuleId, cdefs: Vec<CdefId>) -> ModuleId {
    if cx[module][..] == cdefs { module } else { cx.list(cdefs) }
}

/// Instructions to stand in for `old`, whose location they inherit.
pub(crate) fn replacements(
    cx: &mut Context,
    old: InstrId,
    kinds: impl IntoIterator<Item = InstrKind>,
) -> Vec<InstrId> {
    kinds.into_iter().map(|kind| cx.replacement(old, kind)).collect()
}

/// `body`, and then more instructions at the location of its last.
pub(crate) fn extended(
    cx: &mut Context,
    body: BodyId,
    kinds: impl IntoIterator<Item = InstrKind>,
) -> BodyId {
    let mut instrs = cx[body].to_vec();
    let location = instrs.last().and_then(|&last| cx[last].location);
    instrs.extend(kinds.into_iter().map(|kind| cx.add(Instr { kind, location })));
    if instrs.len() == cx[body].len() { body } else { cx.list(instrs) }
}

/// Whether the last instruction of `body` never passes control on.
pub(crate) fn ends_in_terminator(cx: &Context, body: BodyId) -> bool {
    cx[body].last().is_some_and(|&last| cx[last].kind.is_terminator())
}

/// Shows `expand` each instruction from top to bottom, and puts any number of others in the place
/// of those that it answers. It does not see what they nest, nor its own answers.
pub(crate) fn expand_instrs(
    cx: &mut Context,
    body: BodyId,
    mut expand: impl FnMut(&mut Context, InstrKind) -> Option<Vec<InstrKind>>,
) -> BodyId {
    cx.visit(&mut Expander(&mut expand), body)
}

struct Expander<'f>(&'f mut dyn FnMut(&mut Context, InstrKind) -> Option<Vec<InstrKind>>);

impl Visitor for Expander<'_> {
    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        let Some(&instr) = suffix.first() else { return DoChildren };
        let Some(kinds) = self.0(cx, cx[instr].kind) else { return DoChildren };
        Replace(Splice::replace(1, replacements(cx, instr, kinds)))
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        if cx[instr].kind.arm(cx, 0).is_some() { DoChildren } else { SkipChildren }
    }
}

/// `new` if it is valid, or else `old`. A type variable fits any type, so the types that take its
/// place need not fit each other.
pub(crate) fn if_valid(cx: &Context, new: ModuleId, old: ModuleId) -> ModuleId {
    if new == old || verify(cx, new).is_ok() { new } else { old }
}

//! Edits of definitions and instructions. Each gives the same id if it changes nothing.

use hashbrown::HashSet;
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use super::{Fresh, distinguish_locals};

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

/// As [`rewrite_routines`], for a pass that changes only bodies and may need new locals.
pub(crate) fn rewrite_bodies(
    cx: &mut Context,
    module: ModuleId,
    mut rewrite: impl FnMut(&mut Context, &mut Fresh, CdefKind, BodyId) -> BodyId,
) -> ModuleId {
    let mut fresh = Fresh::new(cx, module);
    rewrite_routines(cx, module, |cx, routine, body| {
        fresh.enter([routine]);
        routine.with_body(rewrite(cx, &mut fresh, routine, body))
    })
}

/// As [`rewrite_bodies`], for a pass that needs each name to mean one variable. Locals are renamed
/// only in the definitions that it changes.
pub(crate) fn rewrite_distinct_bodies(
    cx: &mut Context,
    module: ModuleId,
    mut rewrite: impl FnMut(&mut Context, &mut Fresh, CdefKind, BodyId) -> BodyId,
) -> ModuleId {
    let mut fresh = Fresh::new(cx, module);
    rewrite_routines(cx, module, |cx, original, _| {
        fresh.enter([original]);
        let routine = distinguish_locals(cx, &mut fresh, original, &mut HashSet::new());
        let Some(body) = routine.body() else { return original };
        let rewritten = rewrite(cx, &mut fresh, routine, body);
        if rewritten == body { original } else { routine.with_body(rewritten) }
    })
}

/// A definition with the annotations of `cdef`.
pub(crate) fn with_kind(cx: &mut Context, cdef: CdefId, kind: CdefKind) -> CdefId {
    if cx[cdef].kind == kind { cdef } else { cx.add(Cdef { kind, ..cx[cdef] }) }
}

/// A definition without annotations.
pub(crate) fn define(cx: &mut Context, kind: CdefKind) -> CdefId {
    let annotations = cx.list([]);
    cx.add(Cdef { kind, annotations })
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
        enter_bodies(cx, instr)
    }
}

/// Shows `keep` each instruction with its position in [`Context::instructions`], and puts its
/// answer there, or nothing. Nested instructions are done before the one that holds them.
pub(crate) fn filter_instrs(
    cx: &mut Context,
    body: BodyId,
    mut keep: impl FnMut(&mut Context, usize, InstrId) -> Option<InstrId>,
) -> BodyId {
    cx.visit(&mut Filter { keep: &mut keep, next: 0, open: Vec::new() }, body)
}

struct Filter<'f> {
    keep: &'f mut dyn FnMut(&mut Context, usize, InstrId) -> Option<InstrId>,
    next: usize,
    /// The positions of the instructions that wait for their turn.
    open: Vec<usize>,
}

impl Visitor for Filter<'_> {
    fn instrs(&mut self, _: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        if suffix.is_empty() {
            return DoChildren;
        }
        self.open.push(self.next);
        self.next += 1;
        Action::change_then(Splice::keep(), |filter: &mut Self, cx, visited: &[InstrId]| {
            let kept =
                filter.open.pop().and_then(|position| (filter.keep)(cx, position, visited[0]));
            Ok(if kept == Some(visited[0]) { Splice::keep() } else { Splice::replace(1, kept) })
        })
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        enter_bodies(cx, instr)
    }
}

/// Skips an instruction that nests no others.
pub(crate) fn enter_bodies<V>(cx: &Context, instr: InstrId) -> Action<V, InstrId> {
    if cx[instr].kind.arm(cx, 0).is_some() { DoChildren } else { SkipChildren }
}

/// `new` if it is valid, or else `old`. A type variable fits any type, so the types that take its
/// place need not fit each other.
pub(crate) fn if_valid(cx: &Context, new: ModuleId, old: ModuleId) -> ModuleId {
    if new == old || verify(cx, new).is_ok() { new } else { old }
}

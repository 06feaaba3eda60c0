//! Inlining.
//!
//! ```text
//! y = double(x + 1);   =>   { var _0: %i64 = x + 1; y = _0 + _0; }
//! ```
//!
//! A `return` becomes a store to the call's destination, and a `goto` past the inlined body unless
//! it is the last instruction. Callees are finished before their callers. Externs, polymorphic
//! functions and calls with several destinations are left alone, and so is each call that would
//! take the module past [`MAX_INLINED_SIZE`].

use std::convert::Infallible;

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use crate::analysis::{CallGraph, Graph, Routine};
use crate::sail::with_explicit_exceptions;
use crate::tree::*;

/// Inlining never grows a module beyond so many instructions.
pub const MAX_INLINED_SIZE: usize = 1 << 20;

/// Replaces each call of a function that is not recursive by its body.
pub fn inline_calls(cx: &mut Context, module: ModuleId) -> ModuleId {
    inline_chosen(cx, module, |_| true)
}

/// Replaces each call of a chosen function by its body, unless it calls itself through chosen ones.
pub fn inline_chosen(
    cx: &mut Context,
    module: ModuleId,
    is_chosen: impl Fn(IdentId) -> bool,
) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        let (calls, declarations) = (CallGraph::of(cx, module), Declarations::of(cx, module));
        let chosen = calls
            .routines
            .values()
            .map(|&cdef| inlinable(cx, &declarations, cdef).is_some_and(|val| is_chosen(val.name)));
        let chosen: Vec<_> = chosen.collect();
        inline_along(cx, module, &calls, |_, callee| chosen[callee.as_u32() as usize])
    })
}

/// The signature of a function whose body is all that a call of it means.
pub(crate) fn inlinable(
    cx: &Context,
    declarations: &Declarations,
    cdef: CdefId,
) -> Option<Signature> {
    let CdefKind::Fundef(Function { name, .. }) = cx[cdef].kind else { return None };
    declarations.signatures.get(&name).copied().filter(|val| {
        val.external_name.is_none()
            && cx[val.type_variables].is_empty()
            && !declarations.constructors.contains_key(&name)
    })
}

/// Inlines along the edges from a caller to a callee that are wanted, except into a cycle of those.
/// The module has no `throw` or `try`.
pub(crate) fn inline_along(
    cx: &mut Context,
    module: ModuleId,
    calls: &CallGraph,
    is_wanted: impl Fn(Routine, Routine) -> bool,
) -> ModuleId {
    let edges = calls.graph.edges().filter(|&(caller, callee)| is_wanted(caller, callee));
    let wanted = Graph::of_edges(calls.routines.len(), Vec::from_iter(edges).into_iter());
    let (declarations, callers) = (Declarations::of(cx, module), wanted.reversed());
    let mut room = MAX_INLINED_SIZE.saturating_sub(cx.all_instructions(module).count());
    let (mut fresh, mut routines) = (Fresh::new(cx, module), calls.routines.clone());
    let mut templates = HashMap::<Routine, Template>::new();
    for component in wanted.components() {
        for &routine in &component {
            let callees = wanted[routine].iter().filter_map(|callee| templates.get(callee));
            let callees: HashMap<_, _> = callees.map(|it| (it.signature.name, it)).collect();
            let (cdef, room) = (routines[routine], &mut room);
            if !callees.is_empty() {
                let kind = Inliner { callees, fresh: &mut fresh, room }.run(cx, cx[cdef].kind);
                routines[routine] = with_kind(cx, cdef, kind);
            }
        }
        if let [routine] = component[..]
            && !wanted.is_cyclic(&component)
            && !callers[routine].is_empty()
            && let Some(signature) = inlinable(cx, &declarations, routines[routine])
        {
            let definition = cx[routines[routine]].kind;
            templates.extend(
                Template::new(cx, &mut fresh, signature, definition).map(|it| (routine, it)),
            );
        }
    }
    let mut finished = routines.values();
    rewrite_routines(cx, module, |cx, old, _| finished.next().map_or(old, |&cdef| cx[cdef].kind))
}

/// A function that is ready to be copied.
struct Template {
    signature: Signature,
    function: Function,
    /// At most how many instructions a copy has.
    size: usize,
    uses_result: bool,
}

impl Template {
    fn new(
        cx: &mut Context,
        fresh: &mut Fresh,
        signature: Signature,
        routine: CdefKind,
    ) -> Option<Self> {
        fresh.enter([routine]);
        let CdefKind::Fundef(function) =
            distinguish_locals(cx, fresh, routine, &mut HashSet::new())
        else {
            return None;
        };
        // Each run of a copy must start with new locals, as a call does.
        let body = hoist_skipped_declarations(cx, function.body);
        let result = cx.name(NameKind::Return);
        let (mut size, mut uses_result) = (cx[function.parameters].len() + 4, false);
        for instr in cx.instructions(body) {
            let kind = &cx[instr].kind;
            size += if kind.is_terminator() { 3 } else { 1 };
            uses_result = uses_result
                || variables(cx, kind).any(|name| name == result)
                || matches!(*kind, InstrKind::Return(value) if cx.type_of(value) != Ok(cx[signature.result]));
        }
        Some(Self { signature, function: Function { body, ..function }, size, uses_result })
    }
}

struct Inliner<'a> {
    callees: HashMap<IdentId, &'a Template>,
    fresh: &'a mut Fresh,
    /// How many instructions the module may still gain.
    room: &'a mut usize,
}

impl Visitor for Inliner<'_> {
    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        let InstrKind::Funcall(call) = cx[instr].kind else { return DoChildren };
        if let (Callee::Function(name), Destination::One(place)) = (call.callee, call.destination)
            && let Some(&callee) = self.callees.get(&name)
            && callee.size <= *self.room
        {
            let arguments = cx[call.arguments].to_vec();
            return ChangeTo(self.expand(cx, instr, place, callee, arguments));
        }
        SkipChildren
    }
}

impl Inliner<'_> {
    fn run(mut self, cx: &mut Context, original: CdefKind) -> CdefKind {
        self.fresh.enter([original]);
        let caller = unhide_globals(cx, self.fresh, original);
        let Some(body) = caller.body() else { return original };
        let inlined = cx.visit(&mut self, body);
        if inlined == body { original } else { caller.with_body(inlined) }
    }

    /// The block that does what a call does.
    fn expand(
        &mut self,
        cx: &mut Context,
        call: InstrId,
        destination: ClexpId,
        callee: &Template,
        arguments: Vec<CvalId>,
    ) -> InstrId {
        let (&Template { signature, function, .. }, fresh) = (callee, &mut *self.fresh);
        let result = cx.name(NameKind::Return);
        let own =
            locals(cx, CdefKind::Fundef(function)).chain(callee.uses_result.then_some(result));
        let names: HashMap<_, _> =
            Vec::from_iter(own).into_iter().map(|name| (name, fresh.name(cx))).collect();

        let parameters = cx[function.parameters].iter().zip(cx[signature.parameters].iter());
        let passed = (parameters.zip(arguments))
            .map(|((name, &ty), value)| InstrKind::Init(ty, names[name], Init::Cval(value)));
        let results = function.return_via.iter().chain([&result]).filter_map(|it| names.get(it));
        let entry: Vec<_> =
            passed.chain(results.map(|&name| InstrKind::Decl(signature.result, name))).collect();
        let mut block = replacements(cx, call, entry);

        let (end, result) = (fresh.label(cx), (names.get(&result).copied(), signature.result));
        let (labels, locations) = Default::default();
        let mut copier =
            Copier { names, labels, locations, fresh, call, destination, result, end, returns: 0 };
        let body = cx.visit(&mut copier, function.body);
        block.extend(cx[body].iter());
        let last_return = block.pop_if(|last| cx[*last].kind == InstrKind::Goto(end));
        if copier.returns > last_return.iter().len() {
            block.push(cx.replacement(call, InstrKind::Label(end)));
        }
        let block = cx.list(block);
        *self.room = self.room.saturating_sub(cx.instructions(block).count());
        cx.replacement(call, InstrKind::Block(block))
    }
}

/// Copies a callee's body for one call: new names, new labels, and no returns.
struct Copier<'a> {
    names: HashMap<NameId, NameId>,
    labels: HashMap<Label, Label>,
    locations: HashMap<LocationId, LocationId>,
    fresh: &'a mut Fresh,
    call: InstrId,
    destination: ClexpId,
    /// What stands for `@return`, if it is needed, and its type.
    result: (Option<NameId>, CtypId),
    end: Label,
    returns: usize,
}

impl Visitor for Copier<'_> {
    fn name(&mut self, _: &mut Context, name: NameId) -> Action<Self, NameId> {
        self.names.get(&name).map_or(SkipChildren, |&fresh| ChangeTo(fresh))
    }

    fn leave_instr(&mut self, cx: &mut Context, instr: InstrId) -> Result<InstrId, Infallible> {
        let Instr { mut kind, location } = cx[instr];
        if let InstrKind::Jump(_, label) | InstrKind::Goto(label) | InstrKind::Label(label) =
            &mut kind
        {
            *label = *self.labels.entry(*label).or_insert_with(|| self.fresh.label(cx));
        }
        let location = match (location, cx[self.call].location) {
            (Some(own), Some(call)) => {
                Some(*self.locations.entry(own).or_insert_with(|| cx.inlined(own, call)))
            }
            (own, call) => own.or(call),
        };
        Ok(cx.add(Instr { kind, location }))
    }

    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        if !suffix.first().is_some_and(|&instr| cx[instr].kind.is_terminator()) {
            return DoChildren;
        }
        // Afterwards, since the destination has the caller's names.
        Action::change_then(Splice::keep(), |copier: &mut Self, cx, renamed: &[InstrId]| {
            let Some(kinds) = copier.leave(cx, cx[renamed[0]].kind) else {
                return Ok(Splice::keep());
            };
            Ok(Splice::replace(1, replacements(cx, renamed[0], kinds)))
        })
    }
}

impl Copier<'_> {
    /// What takes the place of a return.
    fn leave(&mut self, cx: &mut Context, kind: InstrKind) -> Option<Vec<InstrKind>> {
        let ((result, ty), mut kinds) = (self.result, Vec::new());
        let value = match (kind, result) {
            // It converts to the callee's type first.
            (InstrKind::Return(value), Some(name)) if cx.type_of(value) != Ok(cx[ty]) => {
                kinds.push(InstrKind::Copy(cx.add(Clexp::Id(name, ty)), value));
                cx.add(Cval::Id(name, ty))
            }
            (InstrKind::Return(value), _) => value,
            (InstrKind::End(name), _) => cx.add(Cval::Id(name, ty)),
            (InstrKind::Undefined(_), _) => cx.add(Cval::Lit(Literal::Undefined, ty)),
            _ => return None,
        };
        self.returns += 1;
        kinds.extend([InstrKind::Copy(self.destination, value), InstrKind::Goto(self.end)]);
        Some(kinds)
    }
}

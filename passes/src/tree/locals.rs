//! Listing and renaming the locals of a definition.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use super::Fresh;

/// The parameters and the locals of a definition, once for each declaration.
pub(crate) fn locals(cx: &Context, definition: CdefKind) -> impl Iterator<Item = NameId> {
    let instrs = definition.body().into_iter().flat_map(|body| cx.instructions(body));
    parameters(cx, definition).chain(instrs.filter_map(|instr| cx[instr].kind.declared()))
}

/// The locals that a definition has from its start.
pub(crate) fn parameters(cx: &Context, definition: CdefKind) -> impl Iterator<Item = NameId> {
    let function = if let CdefKind::Fundef(function) = definition { Some(function) } else { None };
    function.into_iter().flat_map(|it| cx[it.parameters].iter().copied().chain(it.return_via))
}

/// The type of the result, if the definition is a function.
pub(crate) fn result_type(declarations: &Declarations, definition: CdefKind) -> Option<CtypId> {
    let CdefKind::Fundef(function) = definition else { return None };
    Some(declarations.signatures.get(&function.name)?.result)
}

/// The variables that an instruction reads or writes, apart from its nested bodies.
pub(crate) fn variables<'a>(cx: &'a Context, kind: &'a InstrKind) -> impl Iterator<Item = NameId> {
    let named = match *kind {
        InstrKind::End(name)
        | InstrKind::Clear(_, name)
        | InstrKind::Reset(_, name)
        | InstrKind::Reinit(_, name, _) => Some(name),
        _ => None,
    };
    let read = kind.operands(cx).iter().flat_map(|&value| cx.read_variables(value));
    read.chain(kind.places(cx).iter().flat_map(|&place| cx.walk(place).ids::<Name>())).chain(named)
}

/// Renames the locals that hide a global.
pub(crate) fn unhide_globals(cx: &mut Context, fresh: &mut Fresh, routine: CdefKind) -> CdefKind {
    if !locals(cx, routine).any(|name| fresh.is_global(cx, name)) {
        return routine;
    }
    rename_locals(
        cx,
        routine,
        |cx, name| if fresh.is_global(cx, name) { fresh.name(cx) } else { name },
    )
}

/// Renames locals, so that each name means one variable throughout the definition, and none is
/// among `taken`, which gains the names that are kept.
pub(crate) fn distinguish_locals(
    cx: &mut Context,
    fresh: &mut Fresh,
    routine: CdefKind,
    taken: &mut HashSet<NameId>,
) -> CdefKind {
    let keeps = locals(cx, routine).map(|name| taken.insert(name) && !fresh.is_global(cx, name));
    let keeps = Vec::from_iter(keeps);
    if !keeps.contains(&false) {
        return routine;
    }
    let mut keeps = keeps.into_iter();
    rename_locals(
        cx,
        routine,
        |cx, name| if keeps.next() == Some(true) { name } else { fresh.name(cx) },
    )
}

/// Gives each of the [`locals`], in their order, the name that `choose` answers.
pub(crate) fn rename_locals(
    cx: &mut Context,
    mut routine: CdefKind,
    mut choose: impl FnMut(&mut Context, NameId) -> NameId,
) -> CdefKind {
    let mut renamer = Renamer { choose: &mut choose, visible: HashMap::new() };
    if let CdefKind::Fundef(function) = &mut routine {
        let mut parameters = cx[function.parameters].to_vec();
        for name in parameters.iter_mut().chain(&mut function.return_via) {
            *name = renamer.declare(cx, *name);
        }
        function.parameters = cx.list(parameters);
    }
    routine.body().map_or(routine, |body| routine.with_body(cx.visit(&mut renamer, body)))
}

struct Renamer<'f> {
    choose: &'f mut dyn FnMut(&mut Context, NameId) -> NameId,
    /// No local hides another, so this needs no stack.
    visible: HashMap<NameId, NameId>,
}

impl Renamer<'_> {
    fn declare(&mut self, cx: &mut Context, name: NameId) -> NameId {
        let new = (self.choose)(cx, name);
        self.visible.insert(name, new);
        new
    }
}

impl Visitor for Renamer<'_> {
    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        let declared = suffix.first().and_then(|&instr| cx[instr].kind.declared());
        let Some(name) = declared else { return DoChildren };
        // The suffix that starts with a declaration is its scope.
        Action::then(move |renamer: &mut Self, _| {
            renamer.visible.remove(&name);
            Ok(())
        })
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        let kind = match cx[instr].kind {
            InstrKind::Decl(ty, name) => InstrKind::Decl(ty, self.declare(cx, name)),
            InstrKind::Init(ty, name, mut init) => {
                // The first value does not see its own variable.
                if let Init::Cval(value) = &mut init {
                    *value = cx.visit(self, *value);
                }
                InstrKind::Init(ty, self.declare(cx, name), init)
            }
            _ => return DoChildren,
        };
        if kind == cx[instr].kind { SkipChildren } else { ChangeTo(cx.replacement(instr, kind)) }
    }

    fn cval(&mut self, cx: &mut Context, value: CvalId) -> Action<Self, CvalId> {
        // `&r` is the register, whatever hides it.
        if matches!(cx[value], Cval::Lit(..)) { SkipChildren } else { DoChildren }
    }

    fn name(&mut self, _: &mut Context, name: NameId) -> Action<Self, NameId> {
        self.visible.get(&name).map_or(SkipChildren, |&new| ChangeTo(new))
    }
}

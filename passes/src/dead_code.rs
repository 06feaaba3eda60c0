//! Removing what no run can observe: unused locals, code that nothing reaches, and empty blocks.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

use crate::tree::can_fail;

/// Removes dead instructions. Those that can fail stay, so the same runs fail.
///
/// A local is *live* if an instruction with an effect reads it, or a store to a live local does.
/// So a variable that only feeds itself around a loop is dead too.
pub fn remove_dead_code(cx: &mut Context, module: ModuleId) -> ModuleId {
    let globals = Declarations::of(cx, module).globals.into_keys().collect();
    cx.visit(&mut Sweeper { globals, live: HashSet::new() }, module)
}

struct Sweeper {
    globals: HashSet<NameId>,
    live: HashSet<NameId>,
}

impl Visitor for Sweeper {
    fn cdef(&mut self, cx: &mut Context, cdef: CdefId) -> Action<Self, CdefId> {
        let CdefKind::Fundef(function) = cx[cdef].kind else { return SkipChildren };
        self.live = self.live_variables(cx, function);
        DoChildren
    }

    fn instrs(&mut self, cx: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        let [first, rest @ ..] = suffix else { return DoChildren };
        if cx[*first].kind.is_terminator() && !rest.iter().any(|&instr| holds_label(cx, instr)) {
            return ChangeTo(Splice::replace(suffix.len(), [*first]));
        }
        // Afterwards, since a block is empty only once its own dead code is gone.
        Action::change_then(Splice::keep(), |sweeper: &mut Self, cx, swept: &[InstrId]| {
            Ok(Splice::remove(sweeper.is_dead(cx, &cx[swept[0]].kind).into()))
        })
    }

    fn cval(&mut self, _: &mut Context, _: CvalId) -> Action<Self, CvalId> {
        SkipChildren
    }
}

impl Sweeper {
    fn is_dead(&self, cx: &Context, kind: &InstrKind) -> bool {
        match *kind {
            InstrKind::Block(body) => cx[body].is_empty(),
            InstrKind::If(condition, then, otherwise) => {
                cx[then].is_empty() && cx[otherwise].is_empty() && !can_fail(cx, condition)
            }
            _ => only_changes(cx, kind).is_some_and(|name| !self.live.contains(&name)),
        }
    }

    fn live_variables(&self, cx: &Context, function: Function) -> HashSet<NameId> {
        let mut feeds: HashMap<NameId, Vec<NameId>> = HashMap::new();
        let mut roots: Vec<_> = function.return_via.into_iter().collect();
        for instr in cx.instructions(function.body) {
            let kind = &cx[instr].kind;
            let reads = kind.operands(cx).iter().flat_map(|&value| cx.read_variables(value));
            let in_places = kind.places(cx).iter().flat_map(|&place| cx.walk(place).ids::<Name>());
            let own = match *kind {
                InstrKind::End(name) => Some(name),
                _ => kind.declared().or(kind.assigned(cx).next()),
            };
            let mentioned = reads.chain(in_places).chain(own);
            match only_changes(cx, kind).filter(|&name| self.is_local(cx, name)) {
                Some(local) => feeds.entry(local).or_default().extend(mentioned),
                None => roots.extend(mentioned),
            }
        }
        closure(roots, |name| feeds.get(&name).into_iter().flatten().copied())
    }

    fn is_local(&self, cx: &Context, name: NameId) -> bool {
        matches!(cx[name].kind, NameKind::Source(_) | NameKind::Generated(_))
            && !self.globals.contains(&name)
    }
}

/// The variable whose change is all that the instruction does.
fn only_changes(cx: &Context, kind: &InstrKind) -> Option<NameId> {
    let (name, ty) = match *kind {
        InstrKind::Decl(_, name) | InstrKind::Reset(_, name) | InstrKind::Clear(_, name) => {
            return Some(name);
        }
        InstrKind::Init(ty, name, _) | InstrKind::Reinit(ty, name, _) => (name, cx[ty]),
        InstrKind::Copy(place, _) => (cx.written_variable(place)?, cx.type_of_place(place).ok()?),
        InstrKind::Funcall(Call {
            callee: Callee::Primitive(primitive),
            destination: Destination::One(place),
            ..
        }) if primitive.is_pure() => {
            return cx.written_variable(place);
        }
        _ => return None,
    };
    // A conversion to a narrower type can fail too.
    let is_safe = |&value: &CvalId| !can_fail(cx, value) && cx.type_of(value) == Ok(ty);
    kind.operands(cx).iter().all(is_safe).then_some(name)
}

fn holds_label(cx: &Context, instr: InstrId) -> bool {
    cx.walk(instr).ids::<Instr>().any(|instr| matches!(cx[instr].kind, InstrKind::Label(_)))
}

/// All that can be reached from `roots`.
fn closure<T: Copy + Eq + std::hash::Hash, I: Iterator<Item = T>>(
    roots: impl IntoIterator<Item = T>,
    successors: impl Fn(T) -> I,
) -> HashSet<T> {
    let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(roots));
    while let Some(item) = pending.pop() {
        if reached.insert(item) {
            pending.extend(successors(item));
        }
    }
    reached
}

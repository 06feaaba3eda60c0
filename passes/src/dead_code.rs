//! Removing what no run can observe: unused locals, code that nothing reaches, empty blocks, and
//! functions that nothing calls.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

/// Removes dead instructions. Those that can fail stay, so the same runs fail.
///
/// A local is *live* if an instruction with an effect reads it, or a store to a live local does.
/// So a variable that only feeds itself around a loop is dead too.
pub fn remove_dead_code(cx: &mut Context, module: ModuleId) -> ModuleId {
    let globals = Declarations::of(cx, module).globals.into_keys().collect();
    cx.visit(&mut Sweeper { globals, live: HashSet::new() }, module)
}

/// Removes the functions that neither `roots` nor an initialiser can call, and their `val`s.
pub fn remove_unreachable_functions(
    cx: &mut Context,
    module: ModuleId,
    roots: &[IdentId],
) -> ModuleId {
    let functions = Declarations::of(cx, module).functions;
    let callees = |body| {
        cx.instructions(body).filter_map(|instr| match cx[instr].kind {
            InstrKind::Funcall(Call {
                callee: Callee::Function(name) | Callee::Extern(_, name),
                ..
            }) => Some(name),
            _ => None,
        })
    };
    let initialisers = cx[module].iter().filter_map(|&cdef| match cx[cdef].kind {
        CdefKind::Fundef(_) => None,
        other => other.body(),
    });
    let reached = closure(initialisers.flat_map(callees).chain(roots.iter().copied()), |name| {
        functions.get(&name).into_iter().flat_map(|function| callees(function.body))
    });
    let kept: Vec<_> = (cx[module].iter().copied())
        .filter(|&cdef| match cx[cdef].kind {
            CdefKind::Fundef(Function { name, .. }) | CdefKind::Val(Signature { name, .. }) => {
                reached.contains(&name)
            }
            _ => true,
        })
        .collect();
    if kept.len() == cx[module].len() { module } else { cx.list(kept) }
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

fn can_fail(cx: &Context, value: CvalId) -> bool {
    cx.walk(value).ids::<Cval>().any(|cval| match cx[cval] {
        Cval::Call(op, operands) => op.can_fail() && !is_in_range(cx, op, &cx[operands]),
        cval => matches!(cval, Cval::CtorUnwrap(..)),
    })
}

/// Whether the types and constants show that an operator which can fail does not.
fn is_in_range(cx: &Context, op: Op, operands: &[CvalId]) -> bool {
    let number = |operand: CvalId| match cx[operand] {
        Cval::Lit(Literal::Int(value) | Literal::Bits { value, .. }, _) => {
            u64::try_from(&cx[value].0).ok()
        }
        _ => None,
    };
    match (op, operands) {
        (Op::Index(_), &[vector]) => matches!(cx.type_of(vector), Ok(Ctyp::Fvector(..))),
        (Op::Slice(length), &[vector, start]) => {
            let width = cx.type_of(vector).ok().and_then(Ctyp::width);
            number(start)
                .zip(width)
                .is_some_and(|(start, width)| start.saturating_add(length.into()) <= width.into())
        }
        (Op::Bvudiv | Op::Bvurem, &[_, divisor]) => {
            number(divisor).is_some_and(|divisor| divisor != 0)
        }
        _ => false,
    }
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

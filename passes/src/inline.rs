//! Inlining.
//!
//! ```text
//! y = double(x + 1);   =>   { var _0: %i64 = x + 1; y = _0 + _0; }
//! ```
//!
//! A `return` becomes a store to the call's destination, and a `goto` past the inlined body unless
//! it is the last instruction. Calls that are recursive or polymorphic, or that return through a
//! name or to several places, are left alone. So is a callee that uses a global which a local of
//! the caller would hide.

use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir, Splice};

/// Replaces every call that can be inlined by the body of its callee.
pub fn inline_calls(cx: &mut Context, module: ModuleId) -> ModuleId {
    let labels = cx.walk(module).ids::<Instr>().filter_map(|instr| match cx[instr].kind {
        InstrKind::Label(Label(number)) => Some(number.saturating_add(1)),
        _ => None,
    });
    let mut inliner = Inliner {
        declarations: Declarations::of(cx, module),
        next_label: labels.max().unwrap_or(0),
        next_name: cx.next_generated(module),
        open: HashSet::new(),
        hidden_globals: HashSet::new(),
    };
    cx.visit(&mut inliner, module)
}

struct Inliner {
    declarations: Declarations,
    next_label: u32,
    next_name: u32,
    /// The function being rewritten, and those being inlined into it.
    open: HashSet<IdentId>,
    /// The globals that share a name with a local of that function.
    hidden_globals: HashSet<NameId>,
}

impl Visitor for Inliner {
    fn cdef(&mut self, cx: &mut Context, cdef: CdefId) -> Action<Self, CdefId> {
        let CdefKind::Fundef(function) = cx[cdef].kind else { return SkipChildren };
        self.open = HashSet::from([function.name]);
        self.hidden_globals = locals(cx, function)
            .filter(|name| self.declarations.globals.contains_key(name))
            .collect();
        DoChildren
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        let InstrKind::Funcall(call) = cx[instr].kind else { return DoChildren };
        let Some((callee, block)) = self.expand(cx, instr, call) else { return SkipChildren };
        self.open.insert(callee);
        Action::change_then(block, move |inliner: &mut Self, _, &block| {
            inliner.open.remove(&callee);
            Ok(block)
        })
    }

    fn cval(&mut self, _: &mut Context, _: CvalId) -> Action<Self, CvalId> {
        SkipChildren
    }
}

impl Inliner {
    /// The callee, and the block that does what the call does.
    fn expand(
        &mut self,
        cx: &mut Context,
        instr: InstrId,
        call: Call,
    ) -> Option<(IdentId, InstrId)> {
        let (Callee::Function(name), Destination::One(destination)) =
            (call.callee, call.destination)
        else {
            return None;
        };
        let callee = *self.declarations.functions.get(&name)?;
        let signature = *self.declarations.signatures.get(&name)?;
        let parameters = self.declarations.parameters(cx, name)?;
        let is_plain = callee.return_via.is_none() && cx[signature.type_variables].is_empty();
        if !is_plain
            || self.open.contains(&name)
            || cx.walk(callee.body).ids::<Name>().any(|name| self.hidden_globals.contains(&name))
        {
            return None;
        }

        let result = cx.name(NameKind::Return);
        let own: Vec<_> = locals(cx, callee).chain([result]).collect();
        let names: HashMap<_, _> =
            own.into_iter().map(|name| (name, self.fresh_name(cx))).collect();
        let mut block = Vec::new();
        for (&(parameter, ty), argument) in parameters.iter().zip(cx[call.arguments].to_vec()) {
            block.push(
                cx.replacement(instr, InstrKind::Init(ty, names[&parameter], Init::Cval(argument))),
            );
        }
        if cx.walk(callee.body).ids::<Name>().any(|name| name == result) {
            block.push(cx.replacement(instr, InstrKind::Decl(signature.result, names[&result])));
        }

        let end = Label(self.next_label);
        self.next_label += 1;
        let mut copier = Copier {
            names,
            labels: HashMap::new(),
            next_label: &mut self.next_label,
            call: cx[instr].location,
            destination,
            result: signature.result,
            last: cx[callee.body].last().copied(),
            end,
            returns_early: false,
        };
        let body = cx.visit(&mut copier, callee.body);
        block.extend(cx[body].iter());
        if copier.returns_early {
            block.push(cx.replacement(instr, InstrKind::Label(end)));
        }
        let block = cx.list(block);
        Some((name, cx.replacement(instr, InstrKind::Block(block))))
    }

    fn fresh_name(&mut self, cx: &mut Context) -> NameId {
        self.next_name += 1;
        cx.name(NameKind::Generated(self.next_name - 1))
    }
}

fn locals(cx: &Context, function: Function) -> impl Iterator<Item = NameId> {
    let declared = cx.instructions(function.body).filter_map(|instr| cx[instr].kind.declared());
    cx[function.parameters].iter().copied().chain(declared)
}

/// Copies a callee's body for one call: new names, new labels, and no returns.
struct Copier<'a> {
    names: HashMap<NameId, NameId>,
    labels: HashMap<Label, Label>,
    next_label: &'a mut u32,
    call: Option<LocationId>,
    destination: ClexpId,
    result: CtypId,
    /// The callee's last instruction, which needs no jump to get to the end.
    last: Option<InstrId>,
    end: Label,
    returns_early: bool,
}

impl Visitor for Copier<'_> {
    fn name(&mut self, _: &mut Context, name: NameId) -> Action<Self, NameId> {
        self.names.get(&name).map_or(SkipChildren, |&fresh| ChangeTo(fresh))
    }

    fn instrs(&mut self, _: &mut Context, suffix: &[InstrId]) -> Action<Self, Splice<InstrId>> {
        let Some(&original) = suffix.first() else { return DoChildren };
        Action::change_then(Splice::keep(), move |copier: &mut Self, cx, renamed: &[InstrId]| {
            let is_last = copier.last == Some(original);
            Ok(Splice::replace(1, copier.adapt(cx, cx[renamed[0]], is_last)))
        })
    }
}

impl Copier<'_> {
    fn adapt(
        &mut self,
        cx: &mut Context,
        Instr { kind, location }: Instr,
        is_last: bool,
    ) -> Vec<InstrId> {
        let returned = match kind {
            InstrKind::Return(value) => Some(value),
            InstrKind::End(name) => Some(cx.add(Cval::Id(name, self.result))),
            InstrKind::Undefined(_) => Some(cx.add(Cval::Lit(Literal::Undefined, self.result))),
            _ => None,
        };
        let mut kinds = vec![match (kind, returned) {
            (_, Some(value)) => InstrKind::Copy(self.destination, value),
            (InstrKind::Jump(condition, label), _) => InstrKind::Jump(condition, self.label(label)),
            (InstrKind::Goto(label), _) => InstrKind::Goto(self.label(label)),
            (InstrKind::Label(label), _) => InstrKind::Label(self.label(label)),
            _ => kind,
        }];
        if returned.is_some() && !is_last {
            self.returns_early = true;
            kinds.push(InstrKind::Goto(self.end));
        }
        let location = match (location, self.call) {
            (Some(own), Some(call)) => Some(cx.inlined(own, call)),
            (own, call) => own.or(call),
        };
        kinds.into_iter().map(|kind| cx.add(Instr { kind, location })).collect()
    }

    fn label(&mut self, label: Label) -> Label {
        *self.labels.entry(label).or_insert_with(|| {
            *self.next_label += 1;
            Label(*self.next_label - 1)
        })
    }
}

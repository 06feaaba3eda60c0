//! From a [`Nest`] to instructions.

use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use jibe_ir::*;
use jibe_visit::Ir;

use super::nest::{Jump, JumpId, Made, Nest, Piece, Selector, Way};
use crate::tree::{Fresh, declared_locals, hoist_declarations, variables};

/// The new body for `original`, whose locals have distinct names.
pub(super) fn body(cx: &mut Context, fresh: &mut Fresh, original: BodyId, nest: Nest) -> BodyId {
    let ty = cx.add(Ctyp::Fbits(32));
    let mut writer = Writer { cx, fresh, jumps: nest.jumps, selectors: IndexMap::new(), ty };
    let instrs = writer.list(nest.pieces);
    let selectors = Vec::from_iter(writer.selectors.values().map(|&name| (name, ty)));
    let body = cx.list(instrs);
    let mut hoisted = out_of_scope(cx, original, body);
    hoisted.extend(selectors);
    hoist_declarations(cx, body, &hoisted)
}

/// The locals of `original` that `body` uses where they are not visible.
fn out_of_scope(cx: &Context, original: BodyId, body: BodyId) -> IndexMap<NameId, CtypId> {
    let (types, mut found) =
        (HashMap::<_, _>::from_iter(declared_locals(cx, original)), IndexMap::new());
    let (mut visible, mut scopes) = (IndexSet::new(), Vec::new());
    for statement in cx.statements(body) {
        match statement {
            Statement::Instr(instr) => {
                let unseen = variables(cx, &cx[instr].kind).filter(|name| !visible.contains(name));
                found.extend(unseen.filter_map(|name| Some((name, *types.get(&name)?))));
                visible.extend(cx[instr].kind.declared());
            }
            Statement::Arm(_, 0) => scopes.push(visible.len()),
            Statement::Arm(..) => visible.truncate(scopes.last().copied().unwrap_or(0)),
            Statement::End(_) => visible.truncate(scopes.pop().unwrap_or(0)),
        }
    }
    found
}

struct Writer<'a> {
    cx: &'a mut Context,
    fresh: &'a mut Fresh,
    jumps: PrimaryMap<JumpId, Jump>,
    selectors: IndexMap<Selector, NameId>,
    ty: CtypId,
}

impl Writer<'_> {
    fn list(&mut self, pieces: Vec<Piece>) -> Vec<InstrId> {
        let mut instrs = Vec::with_capacity(pieces.len());
        for piece in pieces {
            match piece {
                Piece::Instr(instr) => instrs.push(instr),
                Piece::Made(made, location) => {
                    let (kind, rest) = self.made(made, location);
                    instrs.extend(kind.map(|kind| self.cx.add(Instr { kind, location })));
                    instrs.extend(rest);
                }
            }
        }
        instrs
    }

    fn body(&mut self, pieces: Vec<Piece>) -> BodyId {
        let instrs = self.list(pieces);
        self.cx.list(instrs)
    }

    /// An instruction, and those that follow it.
    fn made(
        &mut self,
        made: Made,
        location: Option<LocationId>,
    ) -> (Option<InstrKind>, Vec<InstrId>) {
        let kind = match made {
            Made::Jump(jump) => {
                let Jump { way, breaks, .. } = self.jumps[jump];
                let rest = Vec::from_iter(
                    breaks.then(|| self.cx.add(Instr { kind: InstrKind::Break, location })),
                );
                return match way {
                    Way::Silently => (None, rest),
                    Way::Selecting(value) => (Some(self.set(Selector::Target, value)), rest),
                    Way::Continuing => (Some(InstrKind::Continue), rest),
                    Way::Copying(instr) => (None, vec![instr]),
                };
            }
            Made::Set(selector, value) => self.set(selector, value),
            Made::Break => InstrKind::Break,
            Made::Continue => InstrKind::Continue,
            Made::If(condition, arms) => {
                let arms = arms.map(|arm| self.list(arm));
                return self.branch(condition, arms);
            }
            Made::Switch(value, cases, arms) => self.switch(value, cases, arms),
            Made::Select(_, values, mut arms) if values.is_empty() => {
                return (None, self.list(arms.remove(0)));
            }
            Made::Select(selector, values, arms) => {
                let name = self.selector(selector);
                let value = self.cx.add(Cval::Id(name, self.ty));
                let cases = Vec::from_iter(values.into_iter().map(|it| self.cx.bits(32, it)));
                match <[_; 2]>::try_from(arms) {
                    Ok(arms) => {
                        let condition = self.cx.op(Op::Eq, [value, cases[0]]);
                        return self.made(Made::If(condition, arms), location);
                    }
                    Err(arms) => self.switch(value, cases, arms),
                }
            }
            Made::Loop(body) => InstrKind::Loop(self.body(body)),
        };
        (Some(kind), Vec::new())
    }

    /// An arm that control never falls out of goes first, and the other then needs no `else`.
    fn branch(
        &mut self,
        mut condition: CvalId,
        mut arms: [Vec<InstrId>; 2],
    ) -> (Option<InstrKind>, Vec<InstrId>) {
        let cx = &mut *self.cx;
        while let Cval::Call(Op::Not, operand) = cx[condition] {
            condition = cx[operand][0];
            arms.reverse();
        }
        let ends = |arm: &[InstrId]| arm.last().is_some_and(|&last| cx[last].kind.is_terminator());
        let [first_ends, second_ends] = [ends(&arms[0]), ends(&arms[1])];
        if (second_ends && !first_ends) || (arms[0].is_empty() && !arms[1].is_empty()) {
            arms.reverse();
            condition = match cx[condition] {
                Cval::Call(Op::Eq, operands) => cx.add(Cval::Call(Op::Neq, operands)),
                Cval::Call(Op::Neq, operands) => cx.add(Cval::Call(Op::Eq, operands)),
                _ => cx.op(Op::Not, [condition]),
            };
        }
        let rest =
            if first_ends || second_ends { std::mem::take(&mut arms[1]) } else { Vec::new() };
        let [then, otherwise] = arms.map(|arm| cx.list(arm));
        (Some(InstrKind::If(condition, then, otherwise)), rest)
    }

    fn switch(
        &mut self,
        value: CvalId,
        cases: Vec<CvalId>,
        mut arms: Vec<Vec<Piece>>,
    ) -> InstrKind {
        let default = self.body(arms.pop().unwrap_or_default());
        let cases =
            Vec::from_iter(cases.into_iter().zip(arms.into_iter().map(|arm| self.body(arm))));
        InstrKind::Switch(value, self.cx.list(cases), default)
    }

    fn set(&mut self, selector: Selector, value: u32) -> InstrKind {
        let name = self.selector(selector);
        InstrKind::Copy(self.cx.add(Clexp::Id(name, self.ty)), self.cx.bits(32, value))
    }

    fn selector(&mut self, selector: Selector) -> NameId {
        *self.selectors.entry(selector).or_insert_with(|| self.fresh.name(self.cx))
    }
}

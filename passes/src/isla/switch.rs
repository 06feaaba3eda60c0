//! A `switch` on a number as a binary search, which leaves `switch`es of a few cases.

use std::convert::Infallible;

use jibe_ir::*;
use jibe_visit::Ir;

use crate::tree::*;

/// So many cases are tested one by one.
const FEW: usize = 3;

pub(super) fn bisect_switches(cx: &mut Context, module: ModuleId) -> ModuleId {
    rewrite_bodies(cx, module, |cx, fresh, _, body| cx.visit(&mut Bisector(fresh), body))
}

struct Bisector<'a>(&'a mut Fresh);

impl Visitor for Bisector<'_> {
    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        enter_bodies(cx, instr)
    }

    fn leave_instr(&mut self, cx: &mut Context, instr: InstrId) -> Result<InstrId, Infallible> {
        let InstrKind::Switch(mut value, cases, default) = cx[instr].kind else { return Ok(instr) };
        let (Ok(ty), mut kinds) = (cx.type_of(value), Vec::new()) else { return Ok(instr) };
        // Each test reads the value again.
        if cx[value].operand(cx, 0).is_some() {
            let (ty, name) = (cx.add(ty), self.0.name(cx));
            kinds.push(InstrKind::Init(ty, name, Init::Cval(value)));
            value = cx.add(Cval::Id(name, ty));
        }
        let mut sorted = cx[cases].to_vec();
        let number = |case: &Case| match cx[case.0] {
            Cval::Lit(Literal::Int(value) | Literal::Bits { value, .. }, own) => {
                (cx[own].width() == ty.width()).then_some(&cx[value].0)
            }
            _ => None,
        };
        let is_ordered =
            (ty.is_int() || ty.width().is_some()) && sorted.iter().all(|it| number(it).is_some());
        if is_ordered && sorted.len() > FEW {
            sorted.sort_by_key(number);
            let [other, end] = [(); 2].map(|()| self.0.label(cx));
            let less = if ty.is_int() { Op::Ilt } else { Op::Bvult };
            kinds.push(Search { instr, value, less, other }.among(cx, &sorted));
            kinds.extend([InstrKind::Goto(end), InstrKind::Label(other)]);
            kinds.extend([InstrKind::Block(default), InstrKind::Label(end)]);
        } else {
            kinds.push(InstrKind::Switch(value, cases, default));
        }
        let body = body_of(cx, instr, kinds);
        Ok(cx.replacement(instr, InstrKind::Block(body)))
    }
}

struct Search {
    instr: InstrId,
    value: CvalId,
    less: Op,
    /// Where the default is.
    other: Label,
}

impl Search {
    fn among(&self, cx: &mut Context, cases: &[Case]) -> InstrKind {
        if cases.len() <= FEW {
            let default = body_of(cx, self.instr, vec![InstrKind::Goto(self.other)]);
            return InstrKind::Switch(self.value, cx.list(cases.iter().copied()), default);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        let [below, above] = [low, high].map(|half| {
            let kind = self.among(cx, half);
            body_of(cx, self.instr, vec![kind])
        });
        InstrKind::If(cx.op(self.less, [self.value, high[0].0]), below, above)
    }
}

fn body_of(cx: &mut Context, old: InstrId, kinds: Vec<InstrKind>) -> BodyId {
    let instrs = replacements(cx, old, kinds);
    cx.list(instrs)
}

//! The edits of values.

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::Ir;

use super::edit::Sites;
use super::instructions::without;

/// A computed value becomes the plainest literal of its type.
pub(super) fn zero(cx: &Context, module: ModuleId) -> Sites {
    replace_values(module, computed(cx, module), |cx, ty| {
        let literal = match ty {
            Ctyp::Fbits(width @ ..=64) => Literal::Bits { width, value: cx.number(0) },
            Ctyp::Fint(_) | Ctyp::Lint => Literal::Int(cx.number(0)),
            Ctyp::String => Literal::String(cx.text("")),
            Ctyp::Bool => Literal::Bool(false),
            Ctyp::Unit => Literal::Unit,
            _ => Literal::Undefined,
        };
        cx.literal(literal, ty)
    })
}

/// A condition becomes `true`.
pub(super) fn make_true(cx: &Context, module: ModuleId) -> Sites {
    let conditions = computed(cx, module).filter(|&(_, ty)| ty == Ctyp::Bool);
    replace_values(module, conditions, |cx, _| cx.bool(true))
}

/// An operator becomes an operand of the same type.
pub(super) fn keep_operands(cx: &Context, module: ModuleId) -> Sites {
    let pairs = computed(cx, module).flat_map(|(value, ty)| {
        let operands = (0..).map_while(move |index| cx[value].operand(cx, index));
        operands.filter(move |&it| cx.type_of(it) == Ok(ty)).map(move |operand| (value, operand))
    });
    replace_values(module, pairs, |_, operand| operand)
}

fn computed(cx: &Context, module: ModuleId) -> impl Iterator<Item = (CvalId, Ctyp)> {
    let values = cx.walk(module).distinct().ids::<Cval>();
    let computed = values.filter(|&value| !matches!(cx[value], Cval::Lit(..) | Cval::Member(..)));
    computed.filter_map(|value| Some((value, cx.type_of(value).ok()?)))
}

fn replace_values<T: Copy + 'static>(
    module: ModuleId,
    sites: impl Iterator<Item = (CvalId, T)>,
    new: fn(&mut Context, T) -> CvalId,
) -> Sites {
    Sites::new(sites, move |cx, chosen| {
        let chosen = HashMap::<_, _>::from_iter(chosen.iter().copied());
        cx.transform_down(module, |cx, old: CvalId| chosen.get(&old).map_or(old, |&it| new(cx, it)))
    })
}

/// A store to a variable goes, and the reads in its definition get the stored value.
pub(super) fn forward_copies(cx: &Context, module: ModuleId) -> Sites {
    let copies = cx[module].iter().enumerate().flat_map(|(position, &cdef)| {
        let instrs = cx[cdef].kind.body().into_iter().flat_map(|body| cx.instructions(body));
        instrs.filter_map(move |instr| match cx[instr].kind {
            InstrKind::Copy(place, value) if let Clexp::Id(name, _) = cx[place] => {
                Some((position, instr, (name, value)))
            }
            InstrKind::Init(_, name, Init::Cval(value)) => Some((position, instr, (name, value))),
            _ => None,
        })
    });
    Sites::new(copies, move |cx, chosen| {
        let stores = Vec::from_iter(chosen.iter().map(|&(_, instr, _)| instr));
        let module = without(cx, module, &stores);
        let mut definitions = cx[module].to_vec();
        for group in chosen.chunk_by(|a, b| a.0 == b.0) {
            let stored = HashMap::<_, _>::from_iter(group.iter().map(|&(.., copy)| copy));
            let cdef = &mut definitions[group[0].0];
            *cdef = cx.transform_up(*cdef, |cx, value: CvalId| match cx[value] {
                Cval::Id(name, _) => stored.get(&name).copied().unwrap_or(value),
                _ => value,
            });
        }
        cx.list(definitions)
    })
}

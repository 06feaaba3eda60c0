//! Conversions between tuple types as literals, whose elements convert one by one.
//!
//! ```text
//! wide = narrow;     =>    wide = ([narrow.0, narrow.1]: (%i, %i));
//! (a, b) = f();      =>    var _0: (%i, %i); _0 = f(); a = _0.0; b = _0.1;
//! ```

use jibe_ir::*;
use jibe_visit::Ir;

use super::calls::{expand_calls, place_types, result_types, through_temporaries};
use crate::tree::*;

/// Makes each tuple go only where its very type is due.
pub(super) fn spell_out_conversions(cx: &mut Context, module: ModuleId) -> ModuleId {
    let module = expand_calls(cx, module, receive_whole_tuple);
    let mut declarations = Declarations::of(cx, module);
    declarations.instantiate(cx, module);
    rewrite_bodies(cx, module, |cx, _, routine, body| {
        let result = result_type(&declarations, routine).map(|ty| cx[ty]);
        let body = cx
            .transform_up(body, |cx, value| in_literal(cx, &declarations, value).unwrap_or(value));
        cx.transform_up(body, |cx, instr: InstrId| {
            let kind = in_instruction(cx, &declarations, result, cx[instr].kind);
            if kind == cx[instr].kind { instr } else { cx.replacement(instr, kind) }
        })
    })
}

fn receive_whole_tuple(
    cx: &mut Context,
    fresh: &mut Fresh,
    declarations: &Declarations,
    call: Call,
) -> Option<Vec<InstrKind>> {
    let tuple @ Ctyp::Tup(_) = declarations.types_of_call(cx, call).1? else { return None };
    let Destination::Several(places) = call.destination else {
        let converts = result_types(cx, declarations, call)? != place_types(cx, call)?;
        return converts.then(|| through_temporaries(cx, fresh, declarations, call))?;
    };
    let (ty, name) = (cx.add(tuple), fresh.name(cx));
    let (destination, whole) =
        (Destination::One(cx.add(Clexp::Id(name, ty))), cx.add(Cval::Id(name, ty)));
    let mut kinds =
        vec![InstrKind::Decl(ty, name), InstrKind::Funcall(Call { destination, ..call })];
    for (index, place) in (0..).zip(cx[places].to_vec()) {
        kinds.push(InstrKind::Copy(place, cx.add(Cval::TupleMember(whole, index))));
    }
    Some(kinds)
}

fn in_instruction(
    cx: &mut Context,
    declarations: &Declarations,
    result: Option<Ctyp>,
    mut kind: InstrKind,
) -> InstrKind {
    match &mut kind {
        InstrKind::Init(ty, _, Init::Cval(value)) | InstrKind::Reinit(ty, _, value) => {
            *value = converted(cx, *value, Some(cx[*ty]));
        }
        InstrKind::Copy(place, value) => {
            *value = converted(cx, *value, cx.type_of_place(*place).ok())
        }
        InstrKind::Return(value) => *value = converted(cx, *value, result),
        InstrKind::Funcall(call) => {
            let (parameters, _) = declarations.types_of_call(cx, *call);
            let mut arguments = cx[call.arguments].to_vec();
            arguments.iter_mut().zip(parameters).for_each(|(it, ty)| *it = converted(cx, *it, ty));
            if arguments != cx[call.arguments][..] {
                call.arguments = cx.list(arguments);
            }
        }
        _ => {}
    }
    kind
}

fn in_literal(cx: &mut Context, declarations: &Declarations, value: CvalId) -> Option<CvalId> {
    let cval = match cx[value] {
        Cval::Tuple(elements, ty) => {
            let mut elements = cx[elements].to_vec();
            for (index, element) in elements.iter_mut().enumerate() {
                let due = match cx[ty] {
                    Ctyp::Tup(types) => cx[types].get(index).copied(),
                    Ctyp::List(due) | Ctyp::Fvector(_, due) => Some(due),
                    _ => None,
                };
                *element = converted(cx, *element, due.map(|it| cx[it]));
            }
            Cval::Tuple(cx.list(elements), ty)
        }
        Cval::Struct(fields, ty) => {
            let mut fields = cx[fields].to_vec();
            for (name, field) in &mut fields {
                *field =
                    converted(cx, *field, declarations.member(cx, cx[ty], *name).map(|it| cx[it]));
            }
            Cval::Struct(cx.list(fields), ty)
        }
        _ => return None,
    };
    Some(cx.add(cval))
}

/// `value`, or a literal of the type `to` if it is a tuple of another type.
fn converted(cx: &mut Context, value: CvalId, to: Option<Ctyp>) -> CvalId {
    // The literals that are being built, each with its tuple, its types and its elements so far.
    let (mut open, mut next) = (Vec::new(), (value, to));
    loop {
        let mut done = match (next, cx.type_of(next.0)) {
            ((tuple, Some(Ctyp::Tup(types))), Ok(Ctyp::Tup(own)))
                if own != types && cx[own].len() == cx[types].len() =>
            {
                open.push((tuple, types, Vec::new()));
                None
            }
            ((value, _), _) => Some(value),
        };
        next = loop {
            let Some((tuple, types, elements)) = open.last_mut() else {
                return done.unwrap_or(value);
            };
            elements.extend(done);
            if let Some(&due) = cx[*types].get(elements.len()) {
                break (element(cx, *tuple, elements.len()), Some(cx[due]));
            }
            let literal = Cval::Tuple(cx.list(elements.drain(..)), cx.add(Ctyp::Tup(*types)));
            done = Some(cx.add(literal));
            open.pop();
        };
    }
}

/// An element of a literal stands for itself, unless the literal converts it.
fn element(cx: &mut Context, tuple: CvalId, index: usize) -> CvalId {
    if let Cval::Tuple(elements, ty) = cx[tuple]
        && let Ctyp::Tup(types) = cx[ty]
        && cx[elements].iter().zip(cx[types].iter()).all(|(&it, &ty)| cx.type_of(it) == Ok(cx[ty]))
    {
        return cx[elements][index];
    }
    cx.add(Cval::TupleMember(tuple, index as u32))
}

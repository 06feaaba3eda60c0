//! A chain of comparisons of one value with constants becomes a `switch`.
//!
//! If the cases cover the whole type, the default is dead, and the last case takes its place. That
//! is how the `exit "match"` of a complete match goes away.

use hashbrown::HashSet;
use jibe_interp::Value as Constant;
use jibe_ir::{Ctyp, Op, TypeDef};

use super::Program;
use crate::ssa::*;

pub(super) fn form_switches(program: &mut Program<'_>, body: &mut Body) -> bool {
    let (shape, mut uses, mut changed) = (body.shape(), None, false);
    for block in body.blocks.keys() {
        let first = &body.blocks[block].exit;
        let Some((tested, mut cases, mut default)) = comparisons(program, body, first) else {
            continue;
        };
        let (own_cases, location, mut absorbed) = (cases.len(), first.location, Vec::new());
        while let [_] = shape.predecessors[default.target]
            && let BlockData { nodes, exit, .. } = &body.blocks[default.target]
            && let Some((_, more, last)) =
                comparisons(program, body, exit).filter(|next| next.0 == tested)
            && nodes.iter().all(|&it| {
                it == exit.operands[0] && uses.get_or_insert_with(|| body.use_counts())[it] == 1
            })
        {
            absorbed.push(std::mem::replace(&mut default, last).target);
            cases.extend(more);
        }
        let mut seen = HashSet::new();
        cases.retain(|&(case, _)| seen.insert(case));
        let is_complete = Some(cases.len()) == size_of_type(program, program.cx[body[tested].ty]);
        if cases.len() == own_cases && absorbed.is_empty() && !is_complete {
            continue;
        }
        if is_complete && let Some((_, last)) = cases.pop() {
            default = last;
        }
        let (cases, edges): (Values, Edges) = cases.into_iter().unzip();
        let edges = edges.into_iter().chain([default]);
        body.blocks[block].exit = match cases[..] {
            [case] => {
                let equal =
                    Node::new(Kind::Op(Op::Eq), program.bool_type(), [tested, case], location);
                Exit::new(ExitKind::Branch, [body.append(block, equal)], edges, location)
            }
            _ => Exit::new(ExitKind::Switch, [tested].into_iter().chain(cases), edges, location),
        };
        absorbed.into_iter().for_each(|block| body.blocks[block].exit = Exit::default());
        changed = true;
    }
    if changed {
        body.tidy();
    }
    changed
}

/// The value that an exit compares, each constant of its very type with its edge, and the other edge.
fn comparisons(
    program: &Program<'_>,
    body: &Body,
    exit: &Exit,
) -> Option<(Value, Vec<(Value, Edge)>, Edge)> {
    let operands = match exit.kind {
        ExitKind::Branch if body[exit.operands[0]].kind == Kind::Op(Op::Eq) => {
            &body[exit.operands[0]].operands
        }
        ExitKind::Switch => &exit.operands,
        _ => return None,
    };
    let ((&tested, cases), (default, edges)) = (operands.split_first()?, exit.edges.split_last()?);
    let is_key = |&case: &Value| {
        body[case].ty == body[tested].ty
            && !matches!(body.as_constant(case), None | Some(Constant::String(_)))
    };
    let ty = program.cx[body[tested].ty];
    (cases.iter().all(is_key)
        && (ty.width().is_some() || matches!(ty, Ctyp::Enum(_) | Ctyp::Lint | Ctyp::Fint(_))))
    .then(|| (tested, cases.iter().copied().zip(edges.iter().cloned()).collect(), default.clone()))
}

fn size_of_type(program: &Program<'_>, ty: Ctyp) -> Option<usize> {
    match ty {
        Ctyp::Enum(name)
            if let Some(&TypeDef::Enum(_, members)) = program.declarations.types.get(&name) =>
        {
            Some(program.cx[members].len())
        }
        _ => 1usize.checked_shl(ty.width()?),
    }
}

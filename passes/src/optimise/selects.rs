//! A small test that only chooses between values becomes an expression.
//!
//! ```text
//! if c { x = a; } else { x = b; }        =>   x = @ite(c, a, b);
//! if c { return true; } return false;    =>   return c;
//! ```

use jibe_interp::Value as Constant;
use jibe_ir::Op;

use super::Program;
use super::fact::is_scalar;
use crate::analysis::Block;
use crate::ssa::*;

/// A test stays if it would take more `@ite`s than this.
const MAX_SELECTS: usize = 3;

pub(super) fn form_selects(program: &mut Program<'_>, body: &mut Body) -> bool {
    let mut changed = false;
    for block in body.blocks.keys() {
        if (2..=MAX_SELECTS + 1).contains(&body.blocks[block].exit.edges.len()) {
            changed |= convert(program, body, block).is_some();
        }
    }
    if changed {
        body.tidy();
    }
    changed
}

fn convert(program: &mut Program<'_>, body: &mut Body, block: Block) -> Option<()> {
    let exit = &body.blocks[block].exit;
    // What each edge comes down to. They may differ only in the values that they use.
    let outcome = |edge: &Edge| match &body.blocks[edge.target] {
        BlockData {
            parameters, nodes, exit: last @ Exit { kind: ExitKind::Return, .. }, ..
        } if parameters.is_empty()
            && nodes.is_empty()
            && exit.kind == ExitKind::Branch
            && matches!(body.as_constant(last.operands[0]), Some(Constant::Bool(_))) =>
        {
            last.clone()
        }
        _ => Exit::goto(edge.clone(), exit.location),
    };
    let mut last = outcome(exit.edges.last()?);
    exit.edges.iter().all(|edge| outcome(edge).targets().eq(last.targets())).then_some(())?;
    let rows: Vec<Values> = exit.edges.iter().map(|edge| outcome(edge).uses().collect()).collect();
    let differing: Vec<_> = (0..rows[0].len())
        .filter(|&column| rows.iter().any(|row| row[column] != rows[0][column]))
        .collect();
    let are_scalars =
        differing.iter().all(|&column| is_scalar(program.cx, body[rows[0][column]].ty));
    let (Exit { kind, operands, location, .. }, boolean) = (exit.clone(), program.bool_type());
    let are_comparable = operands[1..].iter().all(|&case| body[case].ty == body[operands[0]].ty);
    (are_scalars && are_comparable && differing.len() * (rows.len() - 1) <= MAX_SELECTS)
        .then_some(())?;

    let mut chosen = rows[rows.len() - 1].clone();
    for (index, row) in rows.iter().enumerate().rev().skip(1) {
        let condition = match kind {
            ExitKind::Branch => operands[0],
            _ => body.append(
                block,
                Node::new(Kind::Op(Op::Eq), boolean, [operands[0], operands[index + 1]], location),
            ),
        };
        for &column in &differing {
            let select = Node::new(
                Kind::Op(Op::Ite),
                body[row[column]].ty,
                [condition, row[column], chosen[column]],
                location,
            );
            chosen[column] = body.append(block, select);
        }
    }
    last.uses_mut().zip(chosen).for_each(|(old, new)| *old = new);
    body.blocks[block].exit = last;
    Some(())
}

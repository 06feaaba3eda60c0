//! Out of SSA: from a [`Body`] to the code that a person would write.
//!
//! 1. [`trees`] folds each value that is used once into the expression that uses it.
//! 2. [`coalesce`] gives the rest variables, sharing one where that saves a copy.
//! 3. [`layout`] nests the blocks along the dominator tree.
//! 4. [`statements`] spells each block.

mod coalesce;
mod layout;
mod statements;
mod trees;

use jibe_ir::*;
use jibe_visit::Ir;

use self::statements::Speller;
use self::trees::Trees;
use super::Body;
use crate::analysis::Block;

/// `definition`, with a tidy body in place of its own.
pub fn write(
    cx: &mut Context,
    declarations: &Declarations,
    mut body: Body,
    definition: CdefKind,
) -> CdefKind {
    let trees = Trees::new(cx, declarations, &mut body);
    let variables = coalesce::variables(cx, &body, &trees);
    let result = match definition {
        CdefKind::Fundef(function) => {
            declarations.signatures.get(&function.name).map(|val| val.result)
        }
        _ => None,
    };
    let mut speller = Speller::new(cx, declarations, &body, &trees, &variables, result);
    let parameters: Vec<_> =
        body.blocks[Block::ENTRY].parameters.iter().map(|&it| speller.declare(it)).collect();
    let instrs = layout::lay_out(&mut speller);
    let (body, parameters) = (cx.list(instrs), cx.list(parameters));
    match definition {
        CdefKind::Fundef(Function { name, .. }) => {
            CdefKind::Fundef(Function { name, return_via: None, parameters, body })
        }
        _ => definition.with_body(body),
    }
}

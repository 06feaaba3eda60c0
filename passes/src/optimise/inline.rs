//! Inlining, by a cost model.
//!
//! Callees are optimised before their callers, so the size that is weighed is the final one. A
//! recursive function is not inlined, but a clone of one is if its recursion has unfolded.

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::Program;
use crate::analysis::Block;
use crate::ssa::*;

/// A callee of this size costs about as much as its call.
const FREE_SIZE: usize = 10;
/// Each argument that is constant or narrow is expected to remove so much of it.
const SAVING: usize = 8;
const MAX_SIZE: usize = 40;

/// About how many instructions and operators a body has.
pub(super) fn size(program: &Program<'_>, body: &Body) -> usize {
    let nodes = body.placed().filter(|&value| body.unwidened(program.cx, value) == value);
    let arms = body.blocks.values().map(|block| block.exit.edges.chunk_by(|a, b| a == b).count());
    nodes.count() + arms.map(|arms| arms.saturating_sub(1)).sum::<usize>()
}

pub(super) fn inline_calls(program: &mut Program<'_>, body: &mut Body) -> bool {
    let mut changed = false;
    for first in body.blocks.keys() {
        if !body.blocks[first].nodes.iter().any(|&value| chosen(program, body, value).is_some()) {
            continue;
        }
        let mut block = first;
        for value in std::mem::take(&mut body.blocks[first].nodes) {
            match chosen(program, body, value) {
                Some(callee) => block = expand(program, body, block, value, &callee),
                None => body.blocks[block].nodes.push(value),
            }
        }
        changed = true;
    }
    if changed {
        body.tidy();
    }
    changed
}

fn chosen(program: &Program<'_>, body: &Body, value: Value) -> Option<std::rc::Rc<Body>> {
    let Kind::Call(callee, _) = body[value].kind else { return None };
    let source = program.summary(callee).source.as_ref().filter(|source| source.can_inline)?;
    let is_known = |&&argument: &&Value| match program.cx[body[argument].ty] {
        jibe_ir::Ctyp::Unit => false,
        _ => {
            body[argument].kind.floats()
                || matches!(body[argument].kind, Kind::Join | Kind::Wrap(_))
                || body.unwidened(program.cx, argument) != argument
        }
    };
    let budget = FREE_SIZE + SAVING * body[value].operands.iter().filter(is_known).count();
    (source.size <= budget.min(MAX_SIZE)).then(|| source.body.clone())
}

/// Ends `block` with a copy of the callee, and gives the block that its returns lead to.
fn expand(
    program: &mut Program<'_>,
    body: &mut Body,
    block: Block,
    call: Value,
    callee: &Body,
) -> Block {
    let Node { ty, operands: arguments, location: site, .. } = body[call].clone();
    let mut locations = HashMap::new();
    let entry =
        Copier::new(callee).copy_blocks(body, Some(block), |location| match location.zip(site) {
            Some((own, site)) => {
                Some(*locations.entry(own).or_insert_with(|| program.cx.inlined(own, site)))
            }
            None => location.or(site),
        });
    let exit = std::mem::replace(
        &mut body.blocks[block].exit,
        Exit::goto(Edge { target: entry, arguments }, site),
    );
    let after = body.add_block(block, exit);
    let result = body.add_parameter(after, ty);
    body.replace(call, result);

    for copy in (entry.index()..after.index()).map(Block::new) {
        let Exit { kind, ref operands, location, .. } = body.blocks[copy].exit;
        let returned = match kind {
            ExitKind::Return => operands[0],
            ExitKind::Leave => default_value(program.cx, &program.declarations, body, ty),
            _ => continue,
        };
        let edge = Edge { target: after, arguments: Values::from_elem(returned, 1) };
        body.blocks[copy].exit = Exit::goto(edge, location);
    }
    after
}

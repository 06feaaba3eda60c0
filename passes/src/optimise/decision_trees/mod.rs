//! Decision trees: a chain of tests on bits of one value, as every decoder is, becomes a tree.
//!
//! A *region* is a test and all the tests that only it leads to, as far as nothing between them
//! has an effect or can fail. It is a pure function from bits to one of the edges that leave it, so
//! any [`diagram`] of the same function can stand for it, and the first match still wins.
//!
//! What a region computes on the way is cheap. It is computed again wherever it is used, and a
//! register is read once, at the top.

mod diagram;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use jibe_interp::Value as Constant;
use jibe_ir::{Ctyp, Op};
use jibe_visit::Ir;
use smallvec::SmallVec;

use self::diagram::{Decision, Diagram, Question};
use super::Program;
use super::facts::plain_fact;
use super::transfer::transfer;
use crate::analysis::Block;
use crate::ssa::*;

/// No larger expression is computed again.
const MAX_RECOMPUTED: u32 = 8;
/// A region with fewer tests of one value is left alone.
const MIN_TESTS: usize = 4;

pub(super) fn build_trees(program: &mut Program<'_>, body: &mut Body) -> bool {
    if body.blocks.values().filter(|block| block.exit.edges.len() > 1).count() < MIN_TESTS {
        return false;
    }
    let (mut loose, mut changed) = (body.table(false), false);
    for region in regions(program, body) {
        if rebuild(program, body, &region).is_none() {
            continue;
        }
        for &block in &region[1..] {
            body.blocks[block].exit = Exit::default();
            for value in std::mem::take(&mut body.blocks[block].nodes) {
                match body[value].kind {
                    Kind::Load(_) => body.blocks[region[0]].nodes.push(value),
                    _ => loose[value] = true,
                }
            }
        }
        changed = true;
    }
    if changed {
        body.blocks.keys().for_each(|block| recompute(body, block, &loose));
        body.tidy();
    }
    changed
}

/// The blocks of each region, in order.
fn regions(program: &Program<'_>, body: &Body) -> Vec<Vec<Block>> {
    let (shape, mut sizes) = (body.shape(), body.table(0));
    let (mut regions, mut region_of) =
        (Vec::<Vec<Block>>::new(), SecondaryMap::<Block, Option<usize>>::new());
    for (block, data) in body.blocks.iter().filter(|(_, data)| data.exit.edges.len() > 1) {
        let mut is_cheap = |&value: &Value| {
            let node = &body[value];
            sizes[value] = node.operands.iter().map(|&operand| sizes[operand]).sum::<u32>() + 1;
            // Its safety must not rest on a test that may now come after it.
            let operands: SmallVec<[_; 3]> =
                node.operands.iter().map(|&it| plain_fact(program.cx, body, it)).collect();
            let is_pure = match node.kind {
                Kind::Call(callee, _) => program.summary(callee).effects.is_pure(),
                kind => !matches!(kind, Kind::Store(..) | Kind::StoreThrough(_)),
            };
            is_pure && sizes[value] <= MAX_RECOMPUTED && transfer(program, body, node, &operands).1
        };
        let mut above = shape.predecessors[block].iter().map(|&from| region_of[from]);
        let shared =
            above.next().flatten().filter(|&first| above.all(|other| other == Some(first)));
        let index = shared
            .filter(|_| data.parameters.is_empty() && data.nodes.iter().all(&mut is_cheap))
            .unwrap_or_else(|| {
                data.nodes.iter().for_each(|&value| sizes[value] = 0);
                regions.push(Vec::new());
                regions.len() - 1
            });
        regions[index].push(block);
        region_of[block] = Some(index);
    }
    regions
}

/// A test of some bits of a value: the value, the mask, and each case in the place of those bits.
fn bit_test(program: &Program<'_>, body: &Body, exit: &Exit) -> Option<(Value, u64, Vec<u64>)> {
    let operands = match body[exit.operands[0]].kind {
        _ if exit.kind == ExitKind::Switch => &exit.operands,
        Kind::Op(Op::Eq) => &body[exit.operands[0]].operands,
        _ => return None,
    };
    let width =
        |value: Value| program.cx[body[value].ty].width().filter(|width| (1..=64).contains(width));
    let (tested, ones) = (&body[operands[0]], u64::MAX >> (64 - width(operands[0])?));
    let (subject, mask, shift) =
        match (tested.kind, tested.operands.get(1).and_then(|&it| body.as_constant(it))) {
            (Kind::Op(Op::Slice(length)), Some(&Constant::Int(start @ 0..64)))
                if width(tested.operands[0]) >= Some(start as u32 + length) =>
            {
                (tested.operands[0], ones << start, start)
            }
            (Kind::Op(Op::Bvand), Some(&Constant::Bits(_, mask))) => (tested.operands[0], mask, 0),
            _ => (operands[0], ones, 0),
        };
    let case = |&case: &Value| match body.as_constant(case)? {
        &Constant::Bits(own, bits)
            if Some(own) == width(operands[0]) && bits << shift & !mask == 0 =>
        {
            Some(bits << shift)
        }
        _ => None,
    };
    Some((subject, mask, operands[1..].iter().map(case).collect::<Option<_>>()?))
}

/// Gives the first block a better tree of new blocks, if there is one.
fn rebuild(program: &mut Program<'_>, body: &mut Body, region: &[Block]) -> Option<()> {
    (region.len() >= MIN_TESTS).then_some(())?;
    let tests: Vec<_> =
        region.iter().map(|&block| bit_test(program, body, &body.blocks[block].exit)).collect();
    let mut counts = IndexMap::<Value, usize>::new();
    tests.iter().flatten().for_each(|test| *counts.entry(test.0).or_default() += 1);
    let (subject, _) = counts
        .into_iter()
        .max_by_key(|&(_, count)| count)
        .filter(|&(_, count)| count >= MIN_TESTS)?;

    let (mut diagram, mut decisions, mut leaves) =
        (Diagram::default(), HashMap::new(), IndexSet::new());
    let mut others = IndexSet::new();
    for (&block, test) in region.iter().zip(tests).rev() {
        let exit = &body.blocks[block].exit;
        let mut outcomes: Vec<_> = (exit.edges.iter())
            .map(|edge| {
                decisions
                    .get(&edge.target)
                    .copied()
                    .unwrap_or_else(|| diagram.leaf(leaves.insert_full(edge.clone()).0))
            })
            .collect();
        let default = outcomes.pop()?;
        let (question, cases) = match test {
            Some((own, mask, cases)) if own == subject => (Question::Bits(mask), cases),
            _ => (
                Question::Other(others.insert_full((exit.kind, exit.operands.clone())).0),
                (0..outcomes.len() as u64).collect(),
            ),
        };
        decisions.insert(
            block,
            diagram.decide(question, cases.into_iter().zip(outcomes).collect(), default),
        );
    }
    let root = diagram.improve(decisions[&region[0]])?;

    let (order, location) = (diagram.below(root), body.blocks[region[0]].exit.location);
    let mut edges = HashMap::<Decision, Edge>::new();
    for decision in order {
        let (question, cases, default) = diagram.parts(decision);
        let targets: Edges = cases
            .iter()
            .map(|case| case.1)
            .chain([default])
            .filter_map(|it| edges.get(&it).cloned())
            .collect();
        if let Question::Leaf(index) = question {
            edges.insert(decision, leaves[index].clone());
            continue;
        }
        let block = body.add_block(region[0], Exit::default());
        let (kind, operands) = match question {
            Question::Bits(mask) => {
                compare_bits(program, body, block, subject, mask, cases.iter().map(|case| case.0))
            }
            Question::Other(index) | Question::Leaf(index) => {
                let (kind, ref operands) = others[index];
                let kept = cases.iter().filter_map(|case| operands.get(case.0 as usize + 1));
                (kind, operands[..1].iter().chain(kept).copied().collect())
            }
        };
        body.blocks[block].exit = Exit::new(kind, operands, targets, location);
        edges.insert(decision, Edge::to(block));
    }
    body.blocks[region[0]].exit = Exit::goto(edges.remove(&root)?, location);
    Some(())
}

/// The kind and the operands of an exit that tests some bits.
fn compare_bits(
    program: &mut Program<'_>,
    body: &mut Body,
    block: Block,
    subject: Value,
    mask: u64,
    cases: impl Iterator<Item = u64>,
) -> (ExitKind, Values) {
    let full = program.cx[body[subject].ty].width().unwrap_or(64);
    let is_field = (mask >> mask.trailing_zeros()).trailing_ones() == mask.count_ones();
    let (shift, width) =
        if is_field { (mask.trailing_zeros(), mask.count_ones()) } else { (0, full) };
    let [ty, int] = [Ctyp::Fbits(width), Ctyp::Fint(64)].map(|ty| program.cx.add(ty));
    let (op, operand) = match is_field {
        true => (Op::Slice(width), body.constant(Constant::Int(shift.into()), int)),
        false => (Op::Bvand, body.constant(Constant::Bits(width, mask), ty)),
    };
    let tested = body.append(block, Node::new(Kind::Op(op), ty, [subject, operand], None));
    let cases = cases.map(|case| body.constant(Constant::Bits(width, case >> shift), ty));
    let operands: Values = [tested].into_iter().chain(cases).collect();
    if operands.len() > 2 {
        return (ExitKind::Switch, operands);
    }
    let equal =
        body.append(block, Node::new(Kind::Op(Op::Eq), program.bool_type(), operands, None));
    (ExitKind::Branch, Values::from_elem(equal, 1))
}

/// Computes each loose value that a block uses, just before that use.
fn recompute(body: &mut Body, block: Block, loose: &SecondaryMap<Value, bool>) {
    fn copy(
        body: &mut Body,
        block: Block,
        loose: &SecondaryMap<Value, bool>,
        value: Value,
    ) -> Value {
        if !loose[value] {
            return value;
        }
        let mut node = body[value].clone();
        node.operands.iter_mut().for_each(|operand| *operand = copy(body, block, loose, *operand));
        body.append(block, node)
    }
    if body.uses(block).any(|value| loose[value]) {
        body.map_uses(block, |body, value| copy(body, block, loose, value));
    }
}

//! Decision trees: a chain of tests on bits of one value, as every decoder is, becomes a tree.
//!
//! A [`region`] is a pure function from bits to one of the ways out of it. So any [`diagram`] of the
//! same function can stand for it, and the first match still wins.
//!
//! What a region computes on the way is cheap. It is computed again wherever it is used, and a
//! register is read once, at the top.

mod diagram;
mod region;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use jibe_interp::Value as Constant;
use jibe_ir::{Ctyp, Op};
use jibe_visit::Ir;

use self::diagram::{Decision, Diagram, Question};
use self::region::{Region, Regions, State, bound};
use super::Program;
use crate::analysis::Block;
use crate::ssa::*;

/// Fewer tests of one value are left alone.
const MIN_TESTS: usize = 4;

pub(super) fn build_trees(program: &mut Program<'_>, body: &mut Body) -> bool {
    let tests = body
        .blocks
        .values()
        .map(|block| bit_test(program, body, block.exit.kind, &block.exit.operands));
    if most_tested(tests.flatten().map(|test| test.0)).is_none() {
        return false;
    }
    let Some(Regions { all, made, .. }) = Regions::of(program, body) else { return false };
    let (mut loose, mut definitions, mut changed) = (body.table(false), Vec::new(), false);
    made.into_values().for_each(|value| loose[value] = true);
    for region in all {
        if rebuild(program, body, &region, &mut definitions).is_none() {
            continue;
        }
        for &block in &region.blocks[1..] {
            body.blocks[block].exit = Exit::default();
            for value in std::mem::take(&mut body.blocks[block].nodes) {
                match body[value].kind {
                    Kind::Load(_) => body.blocks[region.blocks[0]].nodes.push(value),
                    _ => loose[value] = true,
                }
            }
        }
        changed = true;
    }
    if changed {
        definitions.iter().for_each(|definition| loose[definition.original] = false);
        body.blocks.keys().for_each(|block| recompute(body, block, &loose));
        body.merge_definitions(definitions);
        body.tidy();
    }
    changed
}

fn most_tested(subjects: impl Iterator<Item = Value>) -> Option<Value> {
    let mut counts = IndexMap::<Value, usize>::new();
    subjects.for_each(|subject| *counts.entry(subject).or_default() += 1);
    Some(
        counts
            .into_iter()
            .max_by_key(|&(_, count)| count)
            .filter(|&(_, count)| count >= MIN_TESTS)?
            .0,
    )
}

/// A test of some bits of a value: the value, the mask, and each case in the place of those bits.
fn bit_test(
    program: &Program<'_>,
    body: &Body,
    kind: ExitKind,
    operands: &[Value],
) -> Option<(Value, u64, Vec<u64>)> {
    let operands = match kind {
        ExitKind::Switch => operands,
        ExitKind::Branch if body[operands[0]].kind == Kind::Op(Op::Eq) => {
            &body[operands[0]].operands
        }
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

/// Gives the root a better tree of new blocks, if there is one.
fn rebuild(
    program: &mut Program<'_>,
    body: &mut Body,
    region: &Region,
    definitions: &mut Vec<Definition>,
) -> Option<()> {
    let (top, tests) = (region.blocks[0], region.tests.iter());
    let bit_tests: Vec<_> =
        tests.clone().map(|test| bit_test(program, body, test.kind, &test.operands)).collect();
    let subject = most_tested(bit_tests.iter().flatten().map(|test| test.0))?;

    let (mut diagram, mut decisions) = (Diagram::default(), HashMap::new());
    let (mut leaves, mut others) = (IndexSet::<State>::new(), IndexSet::new());
    for (test, bit_test) in tests.zip(bit_tests).rev() {
        let outcome = |next: &State| {
            decisions
                .get(next)
                .copied()
                .unwrap_or_else(|| diagram.leaf(leaves.insert_full(*next).0))
        };
        let mut outcomes: Vec<_> = test.next.iter().map(outcome).collect();
        let default = outcomes.pop()?;
        let (question, cases) = match bit_test {
            Some((own, mask, cases)) if own == subject => (Question::Bits(mask), cases),
            _ => (
                Question::Other(others.insert_full((test.kind, &test.operands)).0),
                (0..outcomes.len() as u64).collect(),
            ),
        };
        let decision = diagram.decide(question, cases.into_iter().zip(outcomes).collect(), default);
        decisions.insert(test.state, decision);
    }
    let root = diagram.improve(decisions[&(top, 0)])?;

    let (mut blocks, location) =
        (HashMap::<Decision, Block>::new(), body.blocks[top].exit.location);
    for decision in diagram.below(root) {
        let (question, cases, default) = diagram.parts(decision);
        let near = if let Question::Leaf(index) = question { leaves[index].0 } else { top };
        let block = body.add_block(near, Exit::default());
        let edges =
            cases.iter().map(|case| case.1).chain([default]).map(|next| Edge::to(blocks[&next]));
        body.blocks[block].exit = match question {
            Question::Leaf(index) => {
                Exit::goto(way_out(body, region, leaves[index], block, definitions), location)
            }
            Question::Bits(mask) => {
                let (kind, operands) = compare_bits(
                    program,
                    body,
                    block,
                    subject,
                    mask,
                    cases.iter().map(|case| case.0),
                );
                Exit::new(kind, operands, edges, location)
            }
            Question::Other(index) => {
                let (kind, operands) = others[index];
                let kept = cases.iter().filter_map(|case| operands.get(case.0 as usize + 1));
                Exit::new(kind, operands[..1].iter().chain(kept).copied(), edges, location)
            }
        };
        blocks.insert(decision, block);
    }
    body.blocks[top].exit = Exit::goto(Edge::to(blocks[&root]), location);
    Some(())
}

/// The edge to a state outside the region. Its other bindings become definitions in `block`.
fn way_out(
    body: &mut Body,
    region: &Region,
    (target, state): State,
    block: Block,
    definitions: &mut Vec<Definition>,
) -> Edge {
    let (bindings, parameters) =
        (&region.states[&target][state], body.blocks[target].parameters.clone());
    for &(original, meant) in bindings.iter().filter(|binding| !parameters.contains(&binding.0)) {
        let value = body.append(block, Node::new(Kind::Alias, body[meant].ty, [meant], None));
        definitions.push(Definition { original, block, value });
    }
    Edge {
        target,
        arguments: parameters.iter().map(|&parameter| bound(bindings, parameter)).collect(),
    }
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

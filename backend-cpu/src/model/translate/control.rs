//! Blocks, and the ways out of them.

use std::rc::Rc;

use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Switch;
use hashbrown::{HashMap, HashSet};
use jibe_interp::Failure;
use jibe_ir::{IdentId, Op};
use jibe_passes::analysis;
use jibe_passes::ssa::{self, Body, Edge, Exit, ExitKind};

use super::arms::{Arm, Lifted};
use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};

/// So many tests of one union's constructor become a table.
const MIN_TABLE_TESTS: usize = 4;

/// A table has at most so many rows for each case.
const MAX_SPARSENESS: u64 = 4;

/// A branch on whether a union has one constructor.
struct ConstructorTest<'body> {
    union: ssa::Value,
    constructor: IdentId,
    if_so: &'body Edge,
    if_not: &'body Edge,
}

impl Translator<'_> {
    /// Translates all that a block leads to, in order. Nothing if a constant does not fit its type.
    pub(super) fn blocks_from(
        &mut self,
        function: &Rc<Lifted>,
        start: analysis::Block,
        arguments: &[Words],
    ) -> Option<()> {
        let body = &function.body;
        let first = self.block(body, start);
        self.jump(first, arguments);
        while let Some((block, own)) = self.pending.pop_first() {
            let data = &body.blocks[block];
            let layouts = self.layouts_of(body, &data.parameters);
            let parameters = self.enter(own, &layouts);
            self.values.extend(data.parameters.iter().copied().zip(parameters));
            self.lent.clear();
            for (index, &node) in data.nodes.iter().enumerate() {
                self.location = body[node].location.or(self.location);
                self.vacate_row(function, &data.nodes[index..]);
                let words = self.node(body, &data.nodes[index..])?;
                self.values.insert(node, words);
            }
            self.location = data.exit.location.or(self.location);
            self.exit(function, block)?;
        }
        Some(())
    }

    fn exit(&mut self, function: &Rc<Lifted>, block: analysis::Block) -> Option<()> {
        let (body, result) = (&function.body, function.result);
        let exit = &body.blocks[block].exit;
        match exit.kind {
            ExitKind::Goto => self.follow(body, &exit.edges[0])?,
            ExitKind::Branch if self.constructor_table(function, block)? => {}
            ExitKind::Branch => {
                let (condition, [yes, no]) = without_negation(body, exit);
                let condition = self.operand(body, condition)?.plain[0];
                self.fork(
                    body,
                    [yes, no],
                    |_| None,
                    |this, to| _ = this.builder.ins().brif(condition, to[0], [], to[1], []),
                )?;
            }
            ExitKind::Switch => self.switch(function, block)?,
            ExitKind::Return => {
                let value = self.operand(body, exit.operands[0])?;
                let value = self.coerce(value, result);
                self.give_back(&value);
            }
            ExitKind::Leave => {
                let value = self.default_result(result)?;
                self.give_back(&value);
            }
            ExitKind::Stop(reason) => {
                let reason = self.runtime.store.model.context()[reason].0.to_string();
                self.builder.current_block().inspect(|&block| self.builder.set_cold_block(block));
                self.stop(Some(Failure::Exit(reason)));
            }
        }
        Some(())
    }

    fn default_result(&mut self, result: LayoutId) -> Option<Words> {
        let (jibe_ir::CdefKind::Fundef(function), model) =
            (self.definition?, &self.runtime.store.model)
        else {
            return None;
        };
        let ty = model.declarations().signatures.get(&function.name)?.result;
        self.literal(&model.default_value(model.context()[ty]).ok()?, result)
    }

    pub(super) fn give_back(&mut self, value: &Words) {
        self.give(value);
        let status = self.word(0);
        self.builder.ins().return_(&Vec::from_iter([status].into_iter().chain(value.all())));
    }

    fn switch(&mut self, function: &Rc<Lifted>, block: analysis::Block) -> Option<()> {
        let (body, exit) = (&function.body, &function.body.blocks[block].exit);
        let (tested, cases) = (self.operand(body, exit.operands[0])?, &exit.operands[1..]);
        if let ([word], []) = (&tested.plain[..], &tested.counted[..]) {
            let mut key = |(&case, edge)| {
                let mut key = [0];
                self.runtime.store.pack(tested.layout, body.as_constant(case)?, &mut key).ok()?;
                Some((key[0], edge))
            };
            let mut keyed = Vec::from_iter(cases.iter().zip(&exit.edges).filter_map(&mut key));
            let mut seen = HashSet::new();
            keyed.retain(|case| seen.insert(case.0));
            if let Some((rest, like)) =
                self.index_registers(body, (exit.operands[0], *word), &mut keyed)
            {
                self.exit(function, like)?;
                self.builder.switch_to_block(rest);
            }
            return self.table(function, block, *word, &keyed, exit.edges.last()?);
        }
        for (&case, edge) in cases.iter().zip(&exit.edges) {
            let operands = [tested.clone(), self.operand(body, case)?];
            let (boolean, next) =
                (self.runtime.store.layouts.add(Kind::Bool), self.builder.create_block());
            let is_equal = self.operator(Op::Eq, &operands, boolean).plain[0];
            self.fork(
                body,
                [edge],
                |_| None,
                |this, to| _ = this.builder.ins().brif(is_equal, to[0], [], next, []),
            )?;
            self.builder.switch_to_block(next);
        }
        self.follow(body, exit.edges.last()?)
    }

    /// Jib cannot switch on a constructor, so an `execute` tests hundreds in turn. This takes all
    /// those tests at once, and says whether there were any.
    fn constructor_table(&mut self, function: &Rc<Lifted>, block: analysis::Block) -> Option<bool> {
        let (body, uses, exit) =
            (&function.body, &function.uses, &function.body.blocks[block].exit);
        let Some(first) = ConstructorTest::of(body, exit) else { return Some(false) };
        let (union, shape) = (self.operand(body, first.union)?, body.shape());
        let Kind::Union(members) = self.kind(union.layout).clone() else { return Some(false) };
        let next = |test: &ConstructorTest<'_>| {
            let (block, data) = (test.if_not.target, &body.blocks[test.if_not.target]);
            let only_tests = data.parameters.is_empty()
                && shape.predecessors[block].len() == 1
                && data.nodes.iter().all(|&node| uses[node] == 1)
                && data.nodes.iter().rev().copied().eq(tested_by(body, &data.exit));
            ConstructorTest::of(body, &data.exit).filter(|it| only_tests && it.union == test.union)
        };
        let tests = Vec::from_iter(std::iter::successors(Some(first), next));
        if tests.len() < MIN_TABLE_TESTS {
            return Some(false);
        }
        // Of two tests for one constructor, the first counts.
        let mut tags: HashMap<_, _> = members.iter().map(|member| member.0).zip(0..).collect();
        let keyed =
            tests.iter().filter_map(|test| Some((tags.remove(&test.constructor)?, test.if_so)));
        self.table(function, block, union.plain[0], &Vec::from_iter(keyed), tests.last()?.if_not)
            .map(|()| true)
    }

    /// No two cases may have one key.
    fn table(
        &mut self,
        function: &Rc<Lifted>,
        block: analysis::Block,
        word: Value,
        cases: &[(u64, &Edge)],
        otherwise: &Edge,
    ) -> Option<()> {
        let edges = cases.iter().map(|case| case.1).chain([otherwise]);
        self.fork(
            &function.body,
            edges,
            |edge| Arm::at(function, block, edge),
            |this, to| {
                let mut switch = Switch::new();
                cases
                    .iter()
                    .zip(to)
                    .for_each(|(case, &block)| switch.set_entry(case.0.into(), block));

                // Cranelift would make a table of each run of keys, and search among the tables.
                let (otherwise, last) =
                    (to[cases.len()], cases.iter().map(|case| case.0).max().unwrap_or(0));
                if cases.len() >= MIN_TABLE_TESTS && last < MAX_SPARSENESS * cases.len() as u64 {
                    let holes = Vec::from_iter(
                        (0..last.into()).filter(|key| !switch.entries().contains_key(key)),
                    );
                    holes.into_iter().for_each(|key| switch.set_entry(key, otherwise));
                }
                switch.emit(&mut this.builder, word, otherwise);
            },
        )
    }

    /// Ends the block with `branch`, which gets a block without parameters for each edge.
    fn fork<'body>(
        &mut self,
        body: &Body,
        edges: impl IntoIterator<Item = &'body Edge>,
        as_arm: impl Fn(&Edge) -> Option<Arm>,
        branch: impl FnOnce(&mut Self, &[Block]),
    ) -> Option<()> {
        let (mut known, mut pending) = (HashMap::new(), Vec::new());
        let targets = Vec::from_iter(edges.into_iter().map(|edge| {
            *known.entry(edge).or_insert_with(|| match as_arm(edge) {
                None if edge.arguments.is_empty() => self.block(body, edge.target),
                arm => {
                    let middle = self.builder.create_block();
                    pending.push((middle, edge, arm));
                    middle
                }
            })
        }));
        branch(self, &targets);
        pending.into_iter().try_for_each(|(middle, edge, arm)| {
            self.builder.switch_to_block(middle);
            match arm {
                Some(arm) => self.take_arm(arm, edge),
                None => self.follow(body, edge),
            }
        })
    }

    fn follow(&mut self, body: &Body, edge: &Edge) -> Option<()> {
        let layouts = self.layouts_of(body, &body.blocks[edge.target].parameters);
        let arguments = self.operands_as(body, &edge.arguments, &layouts)?;
        let target = self.block(body, edge.target);
        self.jump(target, &arguments);
        Some(())
    }

    fn block(&mut self, body: &Body, block: analysis::Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or_else(|| {
            let layouts = self.layouts_of(body, &body.blocks[block].parameters);
            let own = self.block_for(&layouts);
            self.pending.insert(block, own);
            *self.blocks.entry(block).or_insert(own)
        })
    }

    fn layouts_of(&mut self, body: &Body, values: &[ssa::Value]) -> Vec<LayoutId> {
        values.iter().map(|&value| self.layout(body[value].ty)).collect()
    }
}

impl<'body> ConstructorTest<'body> {
    fn of(body: &Body, exit: &'body Exit) -> Option<Self> {
        (exit.kind == ExitKind::Branch).then_some(())?;
        let (condition, [if_not, if_so]) = without_negation(body, exit);
        let ssa::Kind::IsNot(constructor) = body[condition].kind else { return None };
        Some(Self { union: body[condition].operands[0], constructor, if_so, if_not })
    }
}

/// The condition of a branch, and then the operand of each negation.
fn tested_by(body: &Body, exit: &Exit) -> impl Iterator<Item = ssa::Value> {
    std::iter::successors(exit.operands.first().copied(), |&value| {
        (body[value].kind == ssa::Kind::Op(Op::Not)).then(|| body[value].operands[0])
    })
}

/// What a branch tests, and its edges if that is true and if it is false.
fn without_negation<'body>(body: &Body, exit: &'body Exit) -> (ssa::Value, [&'body Edge; 2]) {
    let (negations, condition) =
        tested_by(body, exit).enumerate().last().unwrap_or((0, exit.operands[0]));
    (condition, [&exit.edges[negations % 2], &exit.edges[1 - negations % 2]])
}

//! The arms of a large function's tables, which are compiled only when they are taken.
//!
//! A model's `execute` has an arm for every instruction, and a program uses few of them. Each such
//! arm becomes a function of the values that it needs, with its own copy of the short way from its
//! end to a return. The table jumps to it by a tail call, so it is no frame of its own.

use std::rc::Rc;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use jibe_ir::CdefKind;
use jibe_passes::analysis::Block;
use jibe_passes::ssa::{Body, Edge, Value};

use super::{Translator, Words, build, signature};
use crate::model::layout::LayoutId;
use crate::model::runtime::{Runtime, Unit};

/// A smaller function is compiled whole, and a smaller arm with its table.
const MIN_FUNCTION_NODES: usize = 1000;
const MIN_ARM_NODES: usize = 24;
/// How much an arm may copy of what it shares with others.
const MAX_SHARED_NODES: usize = 64;

/// A function in SSA form.
pub(in crate::model) struct Lifted {
    pub(super) definition: CdefKind,
    pub(super) body: Body,
    pub(super) uses: SecondaryMap<Value, u32>,
    pub(super) result: LayoutId,
    /// The blocks that may lie in a cycle; all of them if the function is too small to split.
    stays_whole: SecondaryMap<Block, bool>,
}

#[derive(Clone)]
pub(in crate::model) struct Arm {
    function: Rc<Lifted>,
    start: Block,
    /// The parameters of its first block, and then what it uses of the blocks before.
    inputs: Vec<Value>,
}

impl Lifted {
    pub(super) fn new(definition: CdefKind, body: Body, result: LayoutId) -> Self {
        let is_small = body.placed().count() < MIN_FUNCTION_NODES;
        let (mut stays_whole, mut loop_start) = (SecondaryMap::with_default(is_small), None);
        for (block, data) in body.blocks.iter().rev().filter(|_| !is_small) {
            loop_start = data.exit.targets().chain(loop_start).filter(|&to| to <= block).min();
            stays_whole[block] = loop_start.is_some();
        }
        Self { definition, uses: body.use_counts(), body, result, stays_whole }
    }
}

impl Arm {
    /// What follows an edge of the table in `from`, if that is worth putting off.
    pub(super) fn at(function: &Rc<Lifted>, from: Block, edge: &Edge) -> Option<Self> {
        (!function.stays_whole[from]).then_some(())?;
        let (body, start) = (&function.body, edge.target);
        let shape = body.shape();
        let (mut blocks, mut seen, mut own, mut shared) =
            (vec![start], HashSet::<Block>::from([start]), 0, 0);
        for next in 0.. {
            let Some(&block) = blocks.get(next) else { break };
            let count =
                if shape.dominators.dominates(start, block) { &mut own } else { &mut shared };
            *count += body.blocks[block].nodes.len() + 1;
            (shared <= MAX_SHARED_NODES).then_some(())?;
            blocks.extend(body.blocks[block].exit.targets().filter(|&target| seen.insert(target)));
        }
        (own >= MIN_ARM_NODES).then_some(())?;

        let defined = blocks
            .iter()
            .flat_map(|&block| [&body.blocks[block].parameters[..], &body.blocks[block].nodes]);
        let mut known: HashSet<_> = defined.flatten().copied().collect();
        let used = blocks.iter().flat_map(|&block| body.uses(block));
        let earlier = used.filter(|&value| !body[value].kind.floats() && known.insert(value));
        let inputs = body.blocks[start].parameters.iter().copied().chain(earlier).collect();
        Some(Self { function: function.clone(), start, inputs })
    }

    pub(super) fn definition(&self) -> CdefKind {
        self.function.definition
    }

    fn layouts(&self, runtime: &mut Runtime) -> (Vec<LayoutId>, cranelift_codegen::ir::Signature) {
        let (model, layouts, body) =
            (&runtime.store.model, &mut runtime.store.layouts, &self.function.body);
        let inputs = Vec::from_iter(
            self.inputs.iter().map(|&it| layouts.of(model, model.context()[body[it].ty])),
        );
        let words = inputs.iter().map(|&layout| layouts[layout].size.words()).sum::<usize>();
        let results = layouts[self.function.result].size.words();
        (inputs, signature(CallConv::Tail, 1 + words, 1 + results))
    }

    pub(super) fn translate(
        &self,
        runtime: &mut Runtime,
    ) -> Option<cranelift_codegen::ir::Function> {
        let (layouts, signature) = self.layouts(runtime);
        build(runtime, &signature, Some(self.function.definition), |this, words| {
            this.depth = Some(words[0]);
            let mut rest = words[1..].iter().copied();
            let inputs =
                Vec::from_iter(layouts.iter().map(|&layout| this.owned(layout, &mut rest)));
            let parameters =
                inputs[..self.function.body.blocks[self.start].parameters.len()].to_vec();
            this.values.extend(self.inputs.iter().copied().zip(inputs));
            this.blocks_from(&self.function, self.start, &parameters)
        })
    }
}

impl Translator<'_> {
    /// Ends the block with a jump to an arm, along this edge.
    pub(super) fn take_arm(&mut self, arm: Arm, edge: &Edge) -> Option<()> {
        let (layouts, signature) = arm.layouts(self.runtime);
        let values = [&edge.arguments, &arm.inputs[edge.arguments.len()..]].concat();
        let inputs = self.operands_as(&arm.function.body, &values, &layouts)?;
        let unit = self.runtime.add_unit(Unit::Arm(arm));
        let (address, signature) = (self.code_of(unit), self.builder.import_signature(signature));
        inputs.iter().for_each(|input| self.give(input));
        let words = [self.depth?].into_iter().chain(inputs.iter().flat_map(Words::all));
        self.builder.ins().return_call_indirect(signature, address, &Vec::from_iter(words));
        Some(())
    }
}

//! One walk that folds constants and applies rules, to the nodes that the rules make too.

use jibe_interp::Value as Constant;
use jibe_ir::{Ctyp, CtypId, LocationId, Op};
use jibe_visit::Ir;
use smallvec::SmallVec;

use super::fact::is_scalar;
use super::facts::Facts;
use super::{Fact, Program};
use crate::analysis::Block;
use crate::ssa::*;

/// Gives a value that can stand for a node, once it is converted to the node's type. The node is
/// then dropped, so the new nodes must fail if it did. Its operands stay, until they are dead.
pub(super) type Rule = fn(&mut Rewriter<'_, '_>, &Node, &Fact) -> Option<Value>;

/// The rules apply to so many new nodes for each old one.
const FUEL: u32 = 64;

pub(super) struct Rewriter<'r, 'a> {
    pub(super) program: &'r mut Program<'a>,
    pub(super) body: &'r mut Body,
    facts: Facts,
    rules: &'r [Rule],
    block: Block,
    /// Of that block, so far.
    nodes: Vec<Value>,
    location: Option<LocationId>,
    fuel: u32,
    changed: bool,
}

/// Says whether anything changed.
pub(super) fn rewrite(program: &mut Program<'_>, body: &mut Body, rules: &[Rule]) -> bool {
    let facts = program.take_facts(body);
    let (block, nodes, location, fuel) = (Block::ENTRY, Vec::new(), None, 0);
    let mut rewriter =
        Rewriter { program, body, facts, rules, block, nodes, location, fuel, changed: false };
    rewriter.body.blocks.keys().for_each(|block| rewriter.rewrite_block(block));
    let Rewriter { facts, changed, .. } = rewriter;
    if changed {
        body.tidy();
    } else {
        program.facts = Some(facts);
    }
    changed
}

impl Rewriter<'_, '_> {
    fn rewrite_block(&mut self, block: Block) {
        self.block = block;
        if !self.facts.is_reached(block) {
            let (facts, cx) = (&self.facts, &*self.program.cx);
            return self.body.map_uses(block, |body, value| {
                match facts.defined(value).constant() {
                    Some(constant) if is_scalar(cx, body[value].ty) => {
                        body.constant(constant.clone(), body[value].ty)
                    }
                    _ => value,
                }
            });
        }
        let mut old = std::mem::take(&mut self.body.blocks[block].nodes);
        for value in old.drain(..) {
            if self.body.resolve_operands(value) && self.facts.defined(value).constant().is_none() {
                self.facts.work_out(self.program, self.body, value, block);
            }
            // Each use of it will become the constant, so a long chain makes none of its own.
            if self.folded(value).is_some() {
                self.changed = true;
                continue;
            }
            (self.location, self.fuel) = (self.body[value].location, FUEL);
            let new = self.place(value);
            if new != value {
                self.body.replace(value, new);
                self.changed = true;
            }
        }
        self.body.blocks[block].nodes = std::mem::replace(&mut self.nodes, old);

        let mut exit = std::mem::take(&mut self.body.blocks[block].exit);
        let tested = exit.operands.len();
        for (index, value) in exit.uses_mut().enumerate() {
            *value = self.body.resolve(*value);
            // An argument that is constant only on its own edge would make a copy where there was none.
            let is_local =
                || self.facts.defined(*value).constant().is_none() && self.ty(*value) != Ctyp::Bool;
            if index < tested || !is_local() {
                *value = self.propagated(*value);
            }
        }
        self.body.blocks[block].exit = exit;
    }

    /// The constant that a value is here, or else the value.
    fn propagated(&mut self, value: Value) -> Value {
        let Node { kind, ty, .. } = self.body[value];
        if !kind.floats()
            && is_scalar(self.program.cx, ty)
            && let Fact::Constant(constant) = self.fact(value)
        {
            self.changed = true;
            return self.body.constant(constant, ty);
        }
        value
    }

    /// The constant that a node gives, if it does nothing else.
    fn folded(&self, value: Value) -> Option<&Constant> {
        let node = &self.body[value];
        self.facts
            .defined(value)
            .constant()
            .filter(|_| is_scalar(self.program.cx, node.ty) && self.program.is_removable(node))
    }

    /// Puts a node at the end of the block, or gives what stands for it.
    fn place(&mut self, value: Value) -> Value {
        let fact = self.facts.defined(value).clone();
        for index in 0..self.body[value].operands.len() {
            self.body[value].operands[index] = self.propagated(self.body[value].operands[index]);
        }
        if self.fuel > 0 && !self.rules.is_empty() {
            self.fuel -= 1;
            let (node, before, changed) =
                (self.body[value].clone(), self.nodes.len(), self.changed);
            for rule in self.rules {
                if let Some(new) = rule(self, &node, &fact) {
                    return self.convert(new, node.ty);
                }
                self.nodes.truncate(before);
                self.changed = changed;
            }
        }
        self.nodes.push(value);
        value
    }

    pub(super) fn add(
        &mut self,
        kind: Kind,
        ty: CtypId,
        operands: impl IntoIterator<Item = Value>,
    ) -> Value {
        let value = self.body.add(Node::new(kind, ty, operands, self.location));
        self.facts.work_out(self.program, self.body, value, self.block);
        match self.folded(value).cloned() {
            Some(constant) => self.body.constant(constant, ty),
            None => self.place(value),
        }
    }

    /// Nothing if the operator does not apply to such operands.
    pub(super) fn op<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Option<Value> {
        self.op_on(op, &operands)
    }

    pub(super) fn op_on(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        if matches!(op, Op::Neq | Op::Ilteq | Op::Igteq) {
            let opposite = self.op_on(negation(op)?, operands)?;
            return self.op(Op::Not, [opposite]);
        }
        let types: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.ty(operand)).collect();
        let ty = op.result_type(self.program.cx, &types)?;
        let ty = if types[0] == ty { self.body[operands[0]].ty } else { self.program.cx.add(ty) };
        Some(self.add(Kind::Op(op), ty, operands.iter().copied()))
    }

    pub(super) fn convert(&mut self, value: Value, ty: CtypId) -> Value {
        let own = self.body[value].ty;
        if own == ty {
            return value;
        }
        // Two widths that differ have no conversion. Through `%bv`, it fails at run time.
        if !self.program.cx.converts(self.program.cx[own], self.program.cx[ty])
            && self.ty(value).is_bits()
        {
            let wide = self.convert_to(value, Ctyp::Lbits);
            return self.add(Kind::Convert, ty, [wide]);
        }
        self.add(Kind::Convert, ty, [value])
    }

    pub(super) fn convert_to(&mut self, value: Value, ty: Ctyp) -> Value {
        let ty = self.program.cx.add(ty);
        self.convert(value, ty)
    }

    pub(super) fn constant(&mut self, constant: Constant, ty: Ctyp) -> Value {
        let ty = self.program.cx.add(ty);
        self.body.constant(constant, ty)
    }

    pub(super) fn int(&mut self, value: impl Into<i64>) -> Value {
        self.constant(Constant::Int(value.into()), Ctyp::Fint(64))
    }

    /// What holds of a value here.
    pub(super) fn fact(&self, value: Value) -> Fact {
        self.facts.at(self.program.cx, self.body, value, self.block)
    }

    pub(super) fn ty(&self, value: Value) -> Ctyp {
        self.program.cx[self.body[value].ty]
    }

    /// The operator of a value that a lossless conversion may hide, and its operands.
    pub(super) fn as_op(&self, value: Value) -> Option<(Op, Values)> {
        let node = &self.body[self.body.unwidened(self.program.cx, value)];
        let Kind::Op(op) = node.kind else { return None };
        Some((op, node.operands.clone()))
    }

    /// An integer as a base and a constant that is added to it.
    pub(super) fn offset(&self, value: Value) -> (Value, i128) {
        let small = |value| {
            if let Some(&Constant::Int(it)) = self.body.as_constant(value) {
                Some(i128::from(it))
            } else {
                None
            }
        };
        let unwidened = |value| self.body.unwidened(self.program.cx, value);
        match self.as_op(value) {
            Some((Op::Iadd, operands)) if let Some(step) = small(operands[1]) => {
                (unwidened(operands[0]), step)
            }
            Some((Op::Isub, operands)) if let Some(step) = small(operands[1]) => {
                (unwidened(operands[0]), -step)
            }
            _ => (unwidened(value), 0),
        }
    }
}

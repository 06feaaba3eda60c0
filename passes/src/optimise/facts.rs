//! Sparse conditional propagation of constants, ranges, widths, lengths and constructors.
//!
//! Every value starts as [`Fact::Never`], and grows only along edges that can be taken. A range
//! that keeps growing round a loop loses its bound. Two more sweeps then win back what the loop's
//! own test says, so the counter of `for i in 0..32` ends up in `0..=32`.

use cranelift_entity::{EntitySet, SecondaryMap};
use jibe_interp::Value as Constant;
use jibe_ir::{Context, Ctyp, Literal};
use smallvec::SmallVec;

use super::guards::{Constraint, Guards};
use super::transfer::transfer;
use super::{Fact, Program};
use crate::analysis::{Block, solve};
use crate::ssa::*;

/// A parameter's range may change so often before it is widened.
const PATIENCE: u8 = 2;

/// After so many trips round one loop, its parameters are known only by their types.
const MAX_TRIPS: u32 = 16;

/// What is known about each value of a body, in each block.
pub(super) struct Facts {
    /// Where each value is defined.
    facts: SecondaryMap<Value, Fact>,
    guards: Guards,
    shape: std::rc::Rc<Shape>,
    reached: EntitySet<Block>,
}

impl Facts {
    /// It also works out which nodes are safe.
    pub(super) fn of(program: &Program<'_>, body: &mut Body) -> Self {
        let shape = body.shape();
        let (facts, guards) = (body.table(Fact::Never), Guards::of(program, body, &shape));
        let mut this = Self { facts, guards, shape: shape.clone(), reached: EntitySet::new() };
        for &parameter in &body.blocks[Block::ENTRY].parameters {
            this.facts[parameter] = Fact::of_type(program.cx[body[parameter].ty]);
        }
        this.reached.insert(Block::ENTRY);

        let (mut changes, mut has_widened) = (SecondaryMap::<Value, u8>::new(), false);
        let mut trips = SecondaryMap::<Block, u32>::new();
        solve(&Vec::from_iter(body.blocks.keys()), |block, worklist| {
            this.update(program, body, block, |this, body, target, arguments| {
                let mut is_due = this.reached.insert(target) || target > block;
                for (&parameter, argument) in body.blocks[target].parameters.iter().zip(arguments) {
                    let old = &this.facts[parameter];
                    let mut new = old.join(argument);
                    if new == *old || trips[target] > MAX_TRIPS {
                        continue;
                    }
                    if target <= block {
                        changes[parameter] = changes[parameter].saturating_add(1);
                        if changes[parameter] > PATIENCE && matches!(new, Fact::Int(_)) {
                            new = Fact::int(old.range().widen(new.range()))
                                .within(program.cx[body[parameter].ty]);
                            has_widened = true;
                        }
                    }
                    (this.facts[parameter], is_due) = (new, true);
                }
                if is_due {
                    trips[target] += u32::from(target <= block);
                    for &parameter in
                        body.blocks[target].parameters.iter().filter(|_| trips[target] > MAX_TRIPS)
                    {
                        this.facts[parameter] = Fact::of_type(program.cx[body[parameter].ty]);
                    }
                    worklist.push(target);
                }
            });
        });
        if has_widened {
            this.tighten(program, body);
        }
        body.is_analysed = true;
        this
    }

    /// The first sweep only gathers what the back edges bring.
    fn tighten(&mut self, program: &Program<'_>, body: &mut Body) {
        let mut incoming = SecondaryMap::<Value, Fact>::with_default(Fact::Never);
        for is_complete in [false, true] {
            for block in body.blocks.keys() {
                for &parameter in &body.blocks[block].parameters {
                    let new = std::mem::replace(&mut incoming[parameter], Fact::Never);
                    if new != Fact::Never && (is_complete || !self.shape.starts_cycle(block)) {
                        self.facts[parameter] = new;
                    }
                }
                self.update(program, body, block, |_, body, target, arguments| {
                    for (&parameter, argument) in
                        body.blocks[target].parameters.iter().zip(arguments)
                    {
                        incoming[parameter] = incoming[parameter].join(argument);
                    }
                });
            }
        }
    }

    /// Recomputes a block, and gives `follow` the target and the arguments of each edge it can take.
    fn update(
        &mut self,
        program: &Program<'_>,
        body: &mut Body,
        block: Block,
        mut follow: impl FnMut(&mut Self, &Body, Block, &[Fact]),
    ) {
        let cx = &*program.cx;
        if !self.reached.contains(block) {
            return;
        }
        let parent = self.shape.dominators.parent(block).unwrap_or(block);
        for index in self.guards.starting(block) {
            let guard = &self.guards.all[index];
            self.guards.all[index].fact =
                self.refined(cx, body, guard.subject, guard.constraint, parent);
        }
        for index in 0..body.blocks[block].nodes.len() {
            self.work_out(program, body, body.blocks[block].nodes[index], block);
        }

        let exit = &body.blocks[block].exit;
        let tested = exit.operands.first().map(|&value| self.at(cx, body, value, block));
        let taken =
            tested.as_ref().and_then(Fact::constant).map(|known| body.edge_taken(exit, known));
        for (index, edge) in
            exit.edges.iter().enumerate().filter(|&(index, _)| taken.is_none_or(|it| it == index))
        {
            let constraints = if edge.arguments.is_empty() {
                SmallVec::new()
            } else {
                Constraint::on_edge(program, body, exit, index)
            };
            let argument = |&value: &Value| {
                let subject = body.unwidened(cx, value);
                match constraints.iter().find(|constraint| constraint.0 == subject) {
                    Some(&(_, constraint)) => self.refined(cx, body, subject, constraint, block),
                    None => self.at(cx, body, value, block),
                }
            };
            let arguments: SmallVec<[_; 4]> = edge.arguments.iter().map(argument).collect();
            follow(self, body, edge.target, &arguments);
        }
    }

    fn refined(
        &self,
        cx: &Context,
        body: &Body,
        subject: Value,
        constraint: Constraint,
        block: Block,
    ) -> Fact {
        let (own, ty) = (self.at(cx, body, subject, block), cx[body[subject].ty]);
        constraint.refine(own, ty.is_int(), |other| self.at(cx, body, other, block)).within(ty)
    }

    /// Computes the fact of a node in `block`, and its safety.
    pub(super) fn work_out(
        &mut self,
        program: &Program<'_>,
        body: &mut Body,
        value: Value,
        block: Block,
    ) {
        let (node, at) = (&body[value], |operand| self.at(program.cx, body, operand, block));
        (self.facts[value], body[value].is_safe) = match node.operands[..] {
            [a] => transfer(program, body, node, &[at(a)]),
            [a, b] => transfer(program, body, node, &[at(a), at(b)]),
            _ => transfer(
                program,
                body,
                node,
                &node.operands.iter().map(|&it| at(it)).collect::<SmallVec<[_; 3]>>(),
            ),
        };
    }

    /// What holds of a value in a block.
    #[inline]
    pub(super) fn at(&self, cx: &Context, body: &Body, value: Value, block: Block) -> Fact {
        if let constant @ Fact::Constant(_) = &self.facts[value] {
            return constant.clone();
        }
        let value = body.unwidened(cx, value);
        if body[value].kind.floats() {
            return plain_fact(cx, body, value);
        }
        match (&self.facts[value], self.guards.find(&self.shape.dominators, value, block)) {
            (own @ Fact::Constant(_), _) | (own, None) | (_, Some(own)) => own.clone(),
        }
    }

    /// What holds of a value that is no constant, wherever it is visible.
    pub(super) fn defined(&self, value: Value) -> &Fact {
        &self.facts[value]
    }

    pub(super) fn is_reached(&self, block: Block) -> bool {
        self.reached.contains(block)
    }

    /// What holds of all that the body returns.
    pub(super) fn result(&self, cx: &Context, body: &Body, ty: Ctyp) -> Fact {
        let returns = body.blocks.iter().filter(|&(block, _)| self.is_reached(block));
        returns.fold(Fact::Never, |so_far, (block, BlockData { exit, .. })| match (exit.kind, ty) {
            (ExitKind::Return, _) => so_far.join(&self.at(cx, body, exit.operands[0], block)),
            (ExitKind::Leave, Ctyp::Lint) => so_far.join(&Fact::Constant(Constant::Int(0))),
            (ExitKind::Leave, _) => Fact::of_type(ty),
            _ => so_far,
        })
    }
}

/// What a value's own node says of it, with no analysis.
pub(super) fn plain_fact(cx: &Context, body: &Body, value: Value) -> Fact {
    match (body.as_constant(value), body[value].kind, cx[body[value].ty]) {
        (Some(constant), ..) => Fact::Constant(constant.clone()),
        (_, Kind::Wrap(constructor), _) => Fact::Built(constructor),
        (_, Kind::Literal(Literal::Undefined), Ctyp::Vector(_)) => Fact::Length(0),
        (.., ty) => Fact::of_type(ty),
    }
}

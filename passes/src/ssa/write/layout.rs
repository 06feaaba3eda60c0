//! Nesting the blocks.
//!
//! A block with one way in goes inside the `if` or `switch` that leads there. Any other follows
//! the code of its immediate dominator, or the `loop` that it is an exit of. So what a block
//! declares is visible in all that it dominates, but for those exits. An edge is a fall, a `break`
//! or a `continue` if it can be, and else a `goto`.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use jibe_ir::{BodyId, InstrKind, Label};
use jibe_visit::Ir;

use super::statements::{Instrs, Speller};
use crate::analysis::{Block, Loops};
use crate::ssa::*;

/// From this depth on, only the smaller arm of an `if` is nested.
const COMFORTABLE_DEPTH: u32 = 10;
/// From this depth on, nothing is.
const MAX_DEPTH: u32 = 40;

pub(super) fn lay_out(speller: &mut Speller<'_>) -> Instrs {
    let (body, shape) = (speller.body, speller.body.shape());
    let loops = Loops::new(&shape.predecessors, &shape.dominators);
    let (exits, declarations, labels) = Default::default();
    let mut layout = Layout { speller, body, shape: &shape, loops, exits, declarations, labels };
    for block in body.blocks.keys() {
        if let Some(header) = layout.loop_left_for(block) {
            layout.exits[header].push(block);
        }
    }
    layout.place_declarations();
    let mut out = Instrs::new();
    layout.list(vec![Block::ENTRY], Scope { next: None, innermost: None, depth: 0 }, &mut out);
    layout.label(Target::Start(None), &mut out);
    out
}

struct Layout<'l, 'a> {
    speller: &'l mut Speller<'a>,
    body: &'a Body,
    shape: &'l Shape,
    loops: Loops<Block>,
    /// For each header, the blocks that follow its loop.
    exits: SecondaryMap<Block, Vec<Block>>,
    /// The variables that are declared in each block, and those before each loop.
    declarations: [SecondaryMap<Block, Vec<Value>>; 2],
    labels: HashMap<Target, Label>,
}

/// Where a label can stand. No block is the end of the body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Start(Option<Block>),
    /// Past the declarations before the loop of this header.
    Again(Block),
}

#[derive(Clone, Copy)]
struct Scope {
    /// Where control goes if it falls off the current statement.
    next: Option<Block>,
    /// The header of the innermost `loop`, and where a `break` goes.
    innermost: Option<(Block, Option<Block>)>,
    depth: u32,
}

impl Layout<'_, '_> {
    /// Whether a block only leaves the body, and so is spelled at each edge to it.
    fn is_repeated(&self, block: Block) -> bool {
        let BlockData { parameters, nodes, exit, .. } = &self.body.blocks[block];
        parameters.is_empty() && nodes.is_empty() && exit.edges.is_empty() && block != Block::ENTRY
    }

    /// Whether a block leads nowhere, and so can stay inside a loop that it is no part of.
    fn is_dead_end(&self, block: Block) -> bool {
        self.is_repeated(block)
            || (self.shape.graph[block].is_empty() && self.shape.predecessors[block].len() == 1)
    }

    /// The outermost loop that holds the block's immediate dominator, and not the block.
    fn loop_left_for(&self, block: Block) -> Option<Block> {
        let parent = self.shape.dominators.parent(block).filter(|_| !self.is_dead_end(block))?;
        self.outermost_loop_without(parent, block)
    }

    fn outermost_loop_without(&self, inside: Block, outside: Block) -> Option<Block> {
        self.loops.around(inside).take_while(|&header| !self.loops.contains(header, outside)).last()
    }

    /// Whether a block goes where its one incoming edge is.
    fn is_nested(&self, block: Block, depth: u32) -> bool {
        let forward = self.shape.predecessors[block]
            .iter()
            .filter(|&&from| !self.shape.dominators.dominates(block, from));
        depth < MAX_DEPTH
            && forward.take(2).count() == 1
            && !self.is_repeated(block)
            && self.loop_left_for(block).is_none()
    }

    /// A variable is declared in the block that dominates its writes, or before the loop around
    /// that if it is used beyond it.
    fn place_declarations(&mut self) {
        let (Speller { trees, sharing, .. }, dominators) = (&*self.speller, &self.shape.dominators);
        let (mut homes, mut leaders) = (self.body.table(None), Vec::new());
        for (block, data) in &self.body.blocks {
            let parent = dominators.parent(block).unwrap_or(block);
            let statements =
                trees.statements(self.body, block).filter(|&it| self.speller.has_variable(it));
            for (value, at) in data
                .parameters
                .iter()
                .map(|&it| (it, parent))
                .chain(statements.map(|it| (it, block)))
            {
                let (leader, home) = (sharing.leader(value), &mut homes[sharing.leader(value)]);
                leaders.extend(home.is_none().then_some(leader));
                *home = Some(home.map_or(at, |home| dominators.common(home, at)));
            }
        }
        let mut hoisted = self.body.table(None::<Block>);
        for (block, data) in &self.body.blocks {
            let own = if self.is_dead_end(block) {
                &self.shape.predecessors[block]
            } else {
                std::slice::from_ref(&block)
            };
            for value in
                self.body.uses(block).chain(data.parameters.iter().chain(&data.nodes).copied())
            {
                let leader = sharing.leader(value);
                let Some(home) = homes[leader].filter(|&home| home != block) else { continue };
                for header in own.iter().filter_map(|&at| self.outermost_loop_without(home, at)) {
                    hoisted[leader] =
                        Some(hoisted[leader].map_or(header, |outer| outer.min(header)));
                }
            }
        }
        for leader in leaders {
            if let Some(block) = hoisted[leader].or(homes[leader]) {
                self.declarations[usize::from(hoisted[leader].is_some())][block].push(leader);
            }
        }
    }

    /// Lays out the blocks of `pending`, last first, and all that they dominate. Like the methods
    /// below, it says whether control can fall out of what it wrote.
    fn list(&mut self, mut pending: Vec<Block>, scope: Scope, out: &mut Instrs) -> bool {
        let mut falls = true;
        while let Some(block) = pending.pop() {
            let is_open = scope.innermost.is_some_and(|(header, _)| header == block);
            if !is_open {
                self.start(block, out);
                pending.extend(self.exits[block].iter().rev());
            }
            if !is_open && self.loops.is_header(block) && scope.depth < MAX_DEPTH {
                let after = pending.last().copied().or(scope.next);
                let inside = Scope {
                    next: Some(block),
                    innermost: Some((block, after)),
                    depth: scope.depth + 1,
                };
                let mut instrs = Instrs::new();
                self.list(vec![block], inside, &mut instrs);
                self.label(Target::Again(block), out);
                let instrs = self.speller.cx.list(instrs);
                self.speller.location = self.body.location(block);
                self.speller.push(InstrKind::Loop(instrs), out);
                falls = true;
                continue;
            }
            if !is_open && self.loops.is_header(block) {
                self.target(Target::Again(block));
                self.label(Target::Again(block), out);
            }
            let follows = |&child: &Block| {
                !self.is_nested(child, scope.depth)
                    && !self.is_repeated(child)
                    && self.loop_left_for(child).is_none()
            };
            pending.extend(
                self.shape.dominators.children(block).iter().rev().copied().filter(follows),
            );
            let next = pending.last().copied().or(scope.next);
            falls = self.block(block, Scope { next, ..scope }, &mut pending, out);
        }
        falls
    }

    /// What comes before a block, or before its loop.
    fn start(&mut self, block: Block, out: &mut Instrs) {
        let dominators = &self.shape.dominators;
        if self.shape.predecessors[block]
            .iter()
            .any(|&from| from > block && !dominators.dominates(block, from))
        {
            self.target(Target::Start(Some(block)));
        }
        self.label(Target::Start(Some(block)), out);
        self.declare(1, block, out);
    }

    fn declare(&mut self, before_loop: usize, block: Block, out: &mut Instrs) {
        self.speller.location = None;
        self.declarations[before_loop]
            .get(block)
            .into_iter()
            .flatten()
            .for_each(|&value| self.speller.declare_bare(value, out));
    }

    fn block(
        &mut self,
        block: Block,
        scope: Scope,
        pending: &mut Vec<Block>,
        out: &mut Instrs,
    ) -> bool {
        let (exit, trees) = (&self.body.blocks[block].exit, self.speller.trees);
        trees.statements(self.body, block).for_each(|value| self.speller.statement(value, out));
        self.speller.location = exit.location;
        if exit.kind == ExitKind::Goto {
            self.speller.pass_arguments(&exit.edges[0], out);
        }
        self.declare(0, block, out);
        self.speller.location = exit.location;
        match exit.kind {
            ExitKind::Goto => self.go(block, exit.edges[0].target, scope, pending, out),
            ExitKind::Branch => self.branch(block, scope, pending, out),
            ExitKind::Switch => {
                let mut arms: Vec<_> =
                    exit.edges.iter().map(|edge| self.arm(block, edge, scope)).collect();
                let falls = arms.iter().any(|arm| arm.1);
                let default = self.body_of(arms.pop().unwrap_or_default().0);
                let cases = exit.operands[1..].iter().zip(arms);
                let cases: Vec<_> = cases
                    .map(|(&case, arm)| (self.speller.expression(case), self.body_of(arm.0)))
                    .collect();
                let (value, cases) =
                    (self.speller.expression(exit.operands[0]), self.speller.cx.list(cases));
                self.speller.location = exit.location;
                self.speller.push(InstrKind::Switch(value, cases, default), out);
                falls
            }
            _ => self.leave(exit, scope, out),
        }
    }

    fn leave(&mut self, exit: &Exit, scope: Scope, out: &mut Instrs) -> bool {
        self.speller.location = exit.location;
        match (exit.kind, self.speller.result) {
            (ExitKind::Return, _) => self.speller.return_value(exit.operands[0], out),
            (ExitKind::Stop(reason), _) => self.speller.push(InstrKind::Exit(reason), out),
            (_, Some(result)) => self.speller.push(InstrKind::Undefined(result), out),
            (_, None) if scope.next.is_none() => return true,
            (_, None) => self.jump(Block::ENTRY, None, scope, out),
        }
        false
    }

    fn branch(
        &mut self,
        block: Block,
        scope: Scope,
        pending: &mut Vec<Block>,
        out: &mut Instrs,
    ) -> bool {
        let exit = &self.body.blocks[block].exit;
        let weight =
            |edge: &Edge| match self.is_nested(edge.target, scope.depth) && edge.target > block {
                true => self.shape.dominators.span(edge.target).len(),
                false => 0,
            };
        let is_empty = |edge: &Edge| {
            Some(edge.target) == scope.next && self.speller.copies(edge).next().is_none()
        };
        let is_shallow = scope.depth < COMFORTABLE_DEPTH;
        let cost = |edge: &Edge| {
            (
                is_empty(edge) && (is_shallow || exit.edges.iter().all(|it| weight(it) == 0)),
                weight(edge),
                edge.target,
            )
        };
        let inner = usize::from(cost(&exit.edges[1]) < cost(&exit.edges[0]));
        let (outer, is_one_armed) = (&exit.edges[1 - inner], is_empty(&exit.edges[1 - inner]));

        let (mut then, falls) = self.arm(block, &exit.edges[inner], scope);
        let has_else = falls && is_shallow && !is_one_armed;
        if falls && !has_else && !is_one_armed {
            self.jump(block, scope.next, scope, &mut then);
        }
        let mut arms =
            [then, if has_else { self.arm(block, outer, scope).0 } else { Instrs::new() }];
        let swaps = has_else && outer.target < exit.edges[inner].target;
        arms.swap(0, usize::from(swaps));

        self.speller.location = exit.location;
        let holds = (inner == 0) != swaps;
        let condition = if holds {
            self.speller.expression(exit.operands[0])
        } else {
            self.speller.negated(exit.operands[0])
        };
        let kind = match (&arms[0][..], has_else) {
            (&[only], false) if let InstrKind::Goto(label) = self.speller.cx[only].kind => {
                InstrKind::Jump(condition, label)
            }
            _ => {
                let [then, otherwise] = arms.map(|arm| self.body_of(arm));
                InstrKind::If(condition, then, otherwise)
            }
        };
        self.speller.push(kind, out);
        has_else || {
            self.speller.pass_arguments(outer, out);
            self.go(block, outer.target, scope, pending, out)
        }
    }

    fn arm(&mut self, from: Block, edge: &Edge, scope: Scope) -> (Instrs, bool) {
        let (mut out, mut pending) = (Instrs::new(), Vec::new());
        self.speller.location = self.body.blocks[from].exit.location;
        self.speller.pass_arguments(edge, &mut out);
        let mut falls = self.go(from, edge.target, scope, &mut pending, &mut out);
        if !pending.is_empty() {
            falls = self.list(pending, Scope { depth: scope.depth + 1, ..scope }, &mut out);
        }
        (out, falls)
    }

    /// Follows an edge whose arguments are passed.
    fn go(
        &mut self,
        from: Block,
        to: Block,
        scope: Scope,
        pending: &mut Vec<Block>,
        out: &mut Instrs,
    ) -> bool {
        if self.is_repeated(to) {
            return self.leave(&self.body.blocks[to].exit, scope, out);
        }
        if to > from && self.is_nested(to, scope.depth) {
            pending.push(to);
        } else if Some(to) != scope.next {
            self.jump(from, Some(to), scope, out);
            return false;
        }
        true
    }

    fn jump(&mut self, from: Block, to: Option<Block>, scope: Scope, out: &mut Instrs) {
        let kind = match (scope.innermost, to) {
            (Some((header, _)), _) if to == Some(header) => InstrKind::Continue,
            (Some((_, after)), _) if to == after => InstrKind::Break,
            (_, Some(header)) if self.shape.dominators.dominates(header, from) => {
                InstrKind::Goto(self.target(Target::Again(header)))
            }
            _ => InstrKind::Goto(self.target(Target::Start(to))),
        };
        self.speller.push(kind, out);
    }

    fn target(&mut self, target: Target) -> Label {
        let next = Label(self.labels.len() as u32);
        *self.labels.entry(target).or_insert(next)
    }

    /// Places a label, if anything goes there.
    fn label(&mut self, target: Target, out: &mut Instrs) {
        if let Some(&label) = self.labels.get(&target) {
            self.speller.location = None;
            self.speller.push(InstrKind::Label(label), out);
        }
    }

    fn body_of(&mut self, instrs: Instrs) -> BodyId {
        self.speller.cx.list(instrs)
    }
}

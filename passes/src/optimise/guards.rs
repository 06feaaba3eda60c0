//! What a test says about its operands, in the code that only one of its edges leads to.

use cranelift_entity::SecondaryMap;
use jibe_interp::Value as Constant;
use jibe_ir::{IdentId, Op};
use smallvec::{SmallVec, smallvec};

use super::{Fact, Program, Range};
use crate::analysis::{Block, Dominators};
use crate::ssa::{Body, Exit, ExitKind, Kind, Shape, Value};

/// Something that holds of a value on an edge.
#[derive(Clone, Copy)]
pub(super) enum Constraint {
    Is(bool),
    Built(IdentId),
    /// It stands in this relation to the other value.
    Compares(Op, Value),
}

impl Constraint {
    /// What holds on the edge with this index. No subject is a lossless conversion.
    pub(super) fn on_edge(
        program: &Program<'_>,
        body: &Body,
        exit: &Exit,
        index: usize,
    ) -> SmallVec<[(Value, Self); 3]> {
        let Some(&tested) = exit.operands.first() else { return SmallVec::new() };
        let mut all: SmallVec<[_; 3]> = match (exit.kind, exit.operands.get(index + 1)) {
            (ExitKind::Switch, Some(&case)) => smallvec![(tested, Self::Compares(Op::Eq, case))],
            (ExitKind::Branch, _) => smallvec![(tested, Self::Is(index == 0))],
            _ => return SmallVec::new(),
        };
        let holds = index == 0;
        match (body[tested].kind, &body[tested].operands[..]) {
            _ if exit.kind == ExitKind::Switch => {}
            (Kind::Op(op @ (Op::Eq | Op::Ilt | Op::Igt)), &[a, b]) => {
                let (forth, back) = match (op, holds) {
                    (Op::Eq, true) => (Op::Eq, Op::Eq),
                    (Op::Eq, false) => (Op::Neq, Op::Neq),
                    (Op::Ilt, true) => (Op::Ilt, Op::Igt),
                    (Op::Ilt, false) => (Op::Igteq, Op::Ilteq),
                    (_, true) => (Op::Igt, Op::Ilt),
                    (_, false) => (Op::Ilteq, Op::Igteq),
                };
                if forth != Op::Neq || program.cx[body[a].ty].is_int() {
                    all.extend([(a, Self::Compares(forth, b)), (b, Self::Compares(back, a))]);
                }
            }
            (Kind::IsNot(constructor), &[union]) if !holds => {
                all.push((union, Self::Built(constructor)))
            }
            (Kind::IsNot(constructor), &[union]) => {
                let constructors =
                    program.declarations.members(program.cx, program.cx[body[union].ty]);
                if let Some(&[(a, _), (b, _)]) = constructors {
                    all.push((union, Self::Built(if a == constructor { b } else { a })));
                }
            }
            _ => {}
        }
        all.iter_mut().for_each(|(subject, _)| *subject = body.unwidened(program.cx, *subject));
        all.retain(|&mut (subject, _)| !body[subject].kind.floats());
        all
    }

    /// What is left of `own`.
    pub(super) fn refine(self, own: Fact, is_int: bool, fact_of: impl Fn(Value) -> Fact) -> Fact {
        let (op, other) = match self {
            Self::Is(holds) => return Fact::bool(holds),
            Self::Built(constructor) => return Fact::Built(constructor),
            Self::Compares(op, other) => (op, fact_of(other)),
        };
        let (range, bounds, one) = (own.range(), other.range(), Range::new(1, 1));
        let allowed = match (op, &other) {
            (Op::Eq, Fact::Constant(_)) => return other,
            _ if !is_int || own.constant().is_some() => return own,
            (Op::Eq, _) => bounds,
            (Op::Ilt, _) => Range::new(i128::MIN, bounds.apply(Op::Isub, one).high),
            (Op::Ilteq, _) => Range::new(i128::MIN, bounds.high),
            (Op::Igt, _) => Range::new(bounds.apply(Op::Iadd, one).low, i128::MAX),
            (Op::Igteq, _) => Range::new(bounds.low, i128::MAX),
            (_, Fact::Constant(Constant::Int(_))) if bounds.low == range.low => {
                Range::new(range.low + 1, i128::MAX)
            }
            (_, Fact::Constant(Constant::Int(_))) if bounds.low == range.high => {
                Range::new(i128::MIN, range.high - 1)
            }
            _ => return own,
        };
        range.meet(allowed).map_or(own, Fact::int)
    }
}

/// A constraint that holds in all that a block dominates.
pub(super) struct Guard {
    pub(super) subject: Value,
    pub(super) constraint: Constraint,
    /// About the subject, there.
    pub(super) fact: Fact,
    span: std::ops::Range<u32>,
}

/// The guards of a body.
pub(super) struct Guards {
    pub(super) all: Vec<Guard>,
    /// For each subject in turn, each position in the dominator tree from which on another guard
    /// is its nearest, or none is.
    changes: Vec<(u32, Option<u32>)>,
    /// Each subject's part of `changes`.
    subjects: SecondaryMap<Value, (u32, u32)>,
    /// Each block's part of `all`.
    starting: SecondaryMap<Block, (u32, u32)>,
}

impl Guards {
    pub(super) fn of(program: &Program<'_>, body: &Body, shape: &Shape) -> Self {
        let (mut all, mut starting) = (Vec::new(), SecondaryMap::new());
        let uses = std::cell::LazyCell::new(|| body.use_counts());
        for BlockExit { exit, index, target } in lone_edges(body, shape) {
            let (first, span) = (all.len() as u32, shape.dominators.span(target));
            let constraints = Constraint::on_edge(program, body, exit, index).into_iter();
            // A value that only the test uses needs none.
            let useful = constraints
                .filter(|&(subject, _)| uses[subject] > 1 || subject != exit.operands[0]);
            all.extend(useful.map(|(subject, constraint)| Guard {
                subject,
                constraint,
                fact: Fact::Any,
                span: span.clone(),
            }));
            starting[target] = (first, all.len() as u32);
        }
        let mut order: Vec<_> = (all.iter().zip(0..))
            .map(|(guard, index)| (guard.subject, guard.span.start, index))
            .collect();
        order.sort_unstable();
        let (mut changes, mut subjects, mut open) =
            (Vec::new(), SecondaryMap::new(), Vec::<u32>::new());
        for own in order.chunk_by(|a, b| a.0 == b.0) {
            let first = changes.len() as u32;
            for (start, index) in
                own.iter().map(|guard| (guard.1, Some(guard.2))).chain([(u32::MAX, None)])
            {
                while let Some(ended) = open.pop_if(|outer| all[*outer as usize].span.end <= start)
                {
                    changes.push((all[ended as usize].span.end, open.last().copied()));
                }
                changes.push((start, index));
                open.extend(index);
            }
            subjects[own[0].0] = (first, changes.len() as u32);
        }
        Self { all, changes, subjects, starting }
    }

    /// The indices of the guards that start at a block.
    pub(super) fn starting(&self, block: Block) -> std::ops::Range<usize> {
        self.starting[block].0 as usize..self.starting[block].1 as usize
    }

    /// What the nearest guard on `subject` says in a block.
    pub(super) fn find(
        &self,
        dominators: &Dominators<Block>,
        subject: Value,
        block: Block,
    ) -> Option<&Fact> {
        let (first, end) = self.subjects[subject];
        let changes =
            self.changes.get(first as usize..end as usize).filter(|own| !own.is_empty())?;
        let position = dominators.span(block).start;
        let (_, nearest) =
            changes[changes.partition_point(|change| change.0 <= position).checked_sub(1)?];
        Some(&self.all[nearest? as usize].fact)
    }
}

struct BlockExit<'a> {
    exit: &'a Exit,
    index: usize,
    target: Block,
}

/// The edges of tests that are the only way into their targets, back edges aside.
fn lone_edges<'a>(body: &'a Body, shape: &'a Shape) -> impl Iterator<Item = BlockExit<'a>> {
    let tests = body.blocks.iter().filter(|(_, data)| data.exit.edges.len() > 1);
    tests.flat_map(move |(block, data)| {
        let is_lone = move |edge: &BlockExit<'_>| {
            let mut forward = shape.predecessors[edge.target]
                .iter()
                .filter(|&&from| !shape.dominators.dominates(edge.target, from));
            forward.next() == Some(&block) && forward.next().is_none()
        };
        data.exit
            .targets()
            .enumerate()
            .map(|(index, target)| BlockExit { exit: &data.exit, index, target })
            .filter(is_lone)
    })
}

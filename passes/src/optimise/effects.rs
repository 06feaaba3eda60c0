//! What a call can do, besides giving its result.

use fixedbitset::FixedBitSet;

use super::Program;
use crate::ssa::{Body, ExitKind, Kind};

/// The sets have a bit for each of [`Program::globals`].
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub(super) struct Effects {
    pub(super) reads: FixedBitSet,
    pub(super) writes: FixedBitSet,
    /// Whether it prints, uses memory, or runs the host's code.
    pub(super) is_observable: bool,
    /// Whether it can fail, or never return.
    pub(super) may_fail: bool,
}

impl Effects {
    pub(super) fn of(program: &Program<'_>, body: &Body) -> Self {
        let may_fail = body.blocks.iter().any(|(block, data)| {
            matches!(data.exit.kind, ExitKind::Stop(_))
                || data.exit.targets().any(|target| target <= block)
        });
        let mut effects = Self { may_fail, ..Self::default() };
        for node in body.placed().map(|value| &body[value]) {
            effects.may_fail |= !node.is_safe;
            match node.kind {
                Kind::Load(global) => effects.reads.grow_and_insert(program.index_of(global)),
                Kind::Store(global, _) => effects.writes.grow_and_insert(program.index_of(global)),
                Kind::StoreThrough(_) => effects.writes.union_with(&program.unknown.effects.writes),
                Kind::Call(callee, _) => {
                    let callee = &program.summary(callee).effects;
                    effects.reads.union_with(&callee.reads);
                    effects.writes.union_with(&callee.writes);
                    effects.is_observable |= callee.is_observable;
                }
                _ => {}
            }
        }
        effects
    }

    /// Whether a call changes nothing, if it returns.
    pub(super) fn is_silent(&self) -> bool {
        !self.is_observable && self.writes.is_clear()
    }

    /// Whether its arguments alone decide what a call does.
    pub(super) fn is_pure(&self) -> bool {
        self.is_silent() && self.reads.is_clear()
    }
}

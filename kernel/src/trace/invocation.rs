//! An invocation's place in the launch, and what it does together with its neighbours.

pub use jibe_ir::Atomic;
use jibe_ir::Primitive;

use super::{Val, effect};

/// The number of this invocation's workgroup in the launch.
#[track_caller]
pub fn group_id() -> Val<u32> {
    Val::primitive(Primitive::GroupId, &[])
}

/// The number of this invocation in its workgroup.
#[track_caller]
pub fn local_id() -> Val<u32> {
    Val::primitive(Primitive::LocalId, &[])
}

/// Waits for the whole workgroup. What it wrote to workgroup memory before can be read after.
///
/// All invocations of a workgroup must reach this together, as they must the subgroup operations.
#[track_caller]
pub fn barrier() {
    effect(Primitive::Barrier, &[]);
}

/// Whether the condition holds for any invocation of this subgroup. The device decides how a
/// workgroup divides into subgroups.
#[track_caller]
pub fn subgroup_any(condition: Val<bool>) -> Val<bool> {
    Val::primitive(Primitive::SubgroupAny, &[condition.cval()])
}

/// The wrapping sum of a value over this subgroup.
#[track_caller]
pub fn subgroup_sum(value: Val<u32>) -> Val<u32> {
    Val::primitive(Primitive::SubgroupSum, &[value.cval()])
}

/// True for exactly one invocation of this subgroup.
#[track_caller]
pub fn subgroup_elect() -> Val<bool> {
    Val::primitive(Primitive::SubgroupElect, &[])
}

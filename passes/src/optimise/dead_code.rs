//! Removing what no run can observe.
//!
//! Lifting drops what is unused and plainly harmless. This also drops an unused division whose
//! divisor is proved not to be zero, a slice that is proved to be inside, or a call of a function
//! that is sure to return and to change nothing.

use super::Program;
use super::facts::Facts;
use crate::ssa::Body;

pub(super) fn remove_dead_code(program: &mut Program<'_>, body: &mut Body) -> bool {
    if !body.is_analysed {
        program.facts = Some(Facts::of(program, body));
    }
    body.sweep_and_tidy(|node| !program.is_removable(node))
}

//! What the host does with a module. It is part of the program, so every pipeline takes one.

use indexmap::{IndexMap, IndexSet};
use jibe_ir::{IdentId, NameId};

/// How a host uses a module. By default it calls any function, reads and writes every register and
/// `let`, and overrides nothing.
#[derive(Clone, Default, Debug)]
pub struct Interface {
    /// The functions that it calls, unless that is all of them.
    pub roots: Option<IndexSet<IdentId>>,
    /// The registers and `let`s that it neither reads nor writes.
    pub left_alone: IndexSet<NameId>,
    /// The functions and externs that it replaces. A call of one stays, and may do anything.
    pub overridden: IndexSet<IdentId>,
    /// The registers that each of its own externs and overrides reads or writes. One that is not
    /// listed touches them all.
    pub touches: IndexMap<IdentId, Vec<NameId>>,
}

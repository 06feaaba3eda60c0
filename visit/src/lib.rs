//! Arenas, visitors, rewrite rules and a pass pipeline, for any IR.
//!
//! Declare node types that name their children by [`Id`], and a context with one arena for each
//! *sort* of node. The derives generate the traversal. Nodes never change: a pass yields a new root
//! that shares with the old one all that it left alone, and "unchanged" means the same id. No depth
//! of nesting overflows the stack.
//!
//! ```
#![doc = include_str!("../examples/simplify.rs")]
//! ```
//!
//! The [`tutorial`] goes from no IR to a tested pass. Most operations are methods of [`Ir`].
//!
//! | to | use |
//! |---|---|
//! | declare an IR | the derives [`Node`](macro@Node) and [`Ir`](macro@Ir) |
//! | bring in a `Box` tree | the derive [`Mirror`](macro@Mirror), [`Ir::import`], [`Ir::export`] |
//! | read | [`Ir::walk`], [`Ir::tree`], [`Fold`], [`Cache`] |
//! | rewrite | [`Ir::transform_up`], [`rules!`], a visitor with [`Action`]s, [`Both`] |
//! | run passes | [`Pipeline`], [`Pass`], [`Catalog`] |
//! | compare and free versions | [`Ir::equal`], [`Ir::diff`], [`Ir::collect_garbage`] |
//! | test | `laws::Laws`, [`Ir::visit_checked`] |
#![forbid(unsafe_code)]

mod action;
mod arena;
mod caught;
mod collect;
mod compare;
mod context;
mod diff;
mod driver;
mod erased;
mod fold;
mod id;
mod interner;
#[cfg(feature = "laws")]
pub mod laws;
mod list;
mod mirror;
mod node;
mod pipeline;
mod print;
mod rewrite;
mod rules;
mod scope;
mod siblings;
mod summary;
mod table;
mod transform;
mod walk;

#[doc = include_str!("../TUTORIAL.md")]
pub mod tutorial {}

pub use action::{Action, Effect, Post, Subject};
pub use arena::{Arena, Store};
pub use collect::Root;
pub use context::{EachSort, Holds, Ir, PerSort, SortFn};
pub use diff::Change;
pub use driver::{Both, Dispatch, EnterHook, HookFn, LeaveHook, SuffixHook};
pub use fold::{Cache, Fold, FoldId, Folded};
pub use id::{AnyId, Id, Sort};
pub use interner::Interner;
pub use jibe_visit_derive::{Ir, Mirror, Node, rules};
pub use list::{List, ListId, Splice};
pub use mirror::{Convert, Converter, Exporter, Importer, Mirror};
pub use node::{ChildFn, ChildMap, Children, Likeness, Node};
pub use pipeline::*;
pub use print::Tree;
pub use rules::{RuleReport, Rules, StopReason};
pub use scope::{Path, Scopes};
pub use summary::{Flags, Interest, Summary};
pub use table::IdMap;
pub use walk::{Event, Walk};

/// For the expansions of the macros.
#[doc(hidden)]
pub mod __private {
    pub use crate::node::payload::*;
    pub use crate::rules::pattern::*;
}

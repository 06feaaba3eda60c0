//! Arenas and visitors for any IR.
//!
//! Declare node types that name their children by [`Id`], and a context with one arena for each
//! *sort* of node. The derives generate the traversal and a `Visitor` trait with one hook per sort.
//! Nodes never change: a visitor yields a new root that shares with the old one all that it left
//! alone, and "unchanged" means the same id. No depth of nesting overflows the stack.
//!
//! ```
//! use jibe_visit::{Action::*, Id, Interner, Ir, Node};
//!
//! #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
//! enum Expr {
//!     Number(i64),
//!     Variable(char),
//!     Add(Id<Expr>, Id<Expr>),
//! }
//!
//! #[derive(Default, Ir)]
//! struct Context {
//!     expr: Interner<Expr>,
//! }
//!
//! struct Substitute(char, i64);
//!
//! impl Visitor for Substitute {
//!     fn expr(&mut self, cx: &mut Context, expr: Id<Expr>) -> Action<Self, Id<Expr>> {
//!         match cx[expr] {
//!             Expr::Variable(name) if name == self.0 => ChangeTo(cx.add(Expr::Number(self.1))),
//!             _ => DoChildren,
//!         }
//!     }
//! }
//!
//! let mut cx = Context::default();
//! let [x, y] = ['x', 'y'].map(|name| cx.add(Expr::Variable(name)));
//! let sum = cx.add(Expr::Add(x, y));
//!
//! let rewritten = cx.visit(&mut Substitute('x', 2), sum);
//! let two = cx.add(Expr::Number(2));
//! assert_eq!(cx[rewritten], Expr::Add(two, y));
//! assert_eq!(cx.visit(&mut Substitute('z', 2), sum), sum);
//! ```
#![forbid(unsafe_code)]

mod action;
mod arena;
mod compare;
mod context;
mod driver;
mod id;
mod list;
mod node;
mod walk;

pub use action::{Action, Effect, Post, Subject};
pub use arena::{Arena, Interner, Store};
pub use context::{Holds, Ir, SortFn};
pub use driver::{Dispatch, HookFn};
pub use id::Id;
pub use jibe_visit_derive::{Ir, Node};
pub use list::{List, ListId, Splice};
pub use node::{ChildFn, Node};
pub use walk::{Event, Walk};

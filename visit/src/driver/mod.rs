//! The driver: calls the hooks, obeys their actions, and rebuilds what changed.
//!
//! What an action means is in [`node_visit`] and [`list_visit`], as steps with gaps where children
//! are visited. Real trees are shallow and recursion is the fastest way to fill those gaps, so
//! [`recursive`] does, but only to [`RECURSION_LIMIT`]. It hands anything deeper to [`deep`], which runs
//! the same steps on a stack in the heap.

mod both;
mod deep;
mod dispatch;
mod list_visit;
mod node_visit;
mod recursive;

use std::marker::PhantomData;

pub use self::both::Both;
pub use self::dispatch::{Dispatch, EnterHook, HookFn, LeaveHook, SuffixHook};
pub(crate) use self::node_visit::settle;
use self::recursive::Descent;
use crate::arena::sealed::Store;
use crate::compare::Comparison;
use crate::id::Key;
use crate::table::Table;
use crate::{AnyId, Change, ChildMap, Holds, Id, diff};

/// Low enough for a 256 KiB stack, on which frames without optimisation are several times larger.
pub(crate) const RECURSION_LIMIT: u32 = if cfg!(debug_assertions) { 32 } else { 128 };

/// Whether the driver trusts what a visitor says of its interest and purity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortcuts {
    Taken,
    Refused,
}

pub(crate) struct Driver<'a, Cx, V, E> {
    cx: &'a mut Cx,
    visitor: &'a mut V,
    shortcuts: Shortcuts,
    /// What each node that a pure visitor has finished became.
    memo: Table,
    /// The stack that all open `Siblings` share.
    children: Vec<AnyId>,
    stop: PhantomData<E>,
}

impl<'a, Cx: Dispatch<V, E>, V, E> Driver<'a, Cx, V, E> {
    pub(crate) fn new(cx: &'a mut Cx, visitor: &'a mut V, shortcuts: Shortcuts) -> Self {
        let (memo, children) = Default::default();
        Self { cx, visitor, shortcuts, memo, children, stop: PhantomData }
    }

    pub(crate) fn run<N>(&mut self, root: Id<N>) -> Result<Id<N>, E>
    where
        Cx: Holds<N>,
    {
        self.cx.get(root);
        self.below(0).call(root)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_dull<N>(&self, id: Id<N>) -> bool
    where
        Cx: Holds<N>,
    {
        let interest = Cx::interest(self.visitor);
        !interest.is_all()
            && self.shortcuts == Shortcuts::Taken
            && !interest.overlaps(self.cx.store().arena().summary(id))
    }

    /// The result for a node that need not be visited.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shortcut<N>(&self, id: Id<N>) -> Option<Id<N>>
    where
        Cx: Holds<N>,
    {
        if self.is_dull(id) {
            return Some(id);
        }
        if Cx::PURE { self.memo.get(self.cx.erase(id)).map(Id::new) } else { None }
    }

    #[inline]
    fn remember(&mut self, id: AnyId, result: Key) {
        if Cx::PURE && self.shortcuts == Shortcuts::Taken {
            self.memo.insert(id, result);
        }
    }

    #[inline]
    fn below(&mut self, depth: u32) -> Descent<'_, 'a, Cx, V, E> {
        Descent { driver: self, depth, changed: false }
    }
}

/// Visits `root` again with no shortcuts, and describes how that differs from `result`, which is
/// nothing if the first visit stopped.
pub(crate) fn recheck<Cx: Dispatch<V, E> + Holds<N>, V, N, E>(
    cx: &mut Cx,
    visitor: &mut V,
    root: Id<N>,
    result: Option<&Id<N>>,
) -> Option<String> {
    let (quick, thorough) = match (result, Driver::new(cx, visitor, Shortcuts::Refused).run(root)) {
        (Some(&quick), Ok(thorough)) => (cx.erase(quick), cx.erase(thorough)),
        (None, Err(_)) => return None,
        _ => return Some("only one of the two visits stopped early".to_owned()),
    };
    let changes = diff::changes(cx, quick, thorough, Comparison::EQUAL.without_identity());
    Some(match *changes.first()? {
        Change::Replaced { old, new } => {
            format!("it gave\n{}but without shortcuts\n{}", cx.tree(old), cx.tree(new))
        }
        Change::Removed(id) => format!("only with shortcuts did it give\n{}", cx.tree(id)),
        Change::Inserted(id) => format!("only without shortcuts did it give\n{}", cx.tree(id)),
    })
}

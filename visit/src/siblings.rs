//! The children of one node, replaced by their results one at a time.

use crate::erased::{push_children_of, with_children};
use crate::id::Key;
use crate::{AnyId, Children, Ir};

/// The top of a stack of ids that nested visits share.
pub(crate) struct Siblings {
    first: usize,
    next: usize,
    changed: bool,
}

impl Siblings {
    #[inline]
    pub(crate) fn of<Cx: Ir>(node: &impl Children<Cx>, stack: &mut Vec<AnyId>) -> Self {
        let first = stack.len();
        push_children_of(node, stack);
        Self::from(first)
    }

    /// Those that are on the stack from this position on.
    #[inline]
    pub(crate) fn from(first: usize) -> Self {
        Self { first, next: first, changed: false }
    }

    #[inline]
    pub(crate) fn next(&self, stack: &[AnyId]) -> Option<AnyId> {
        stack.get(self.next).copied()
    }

    /// Records the result for the child that [`Self::next`] gave.
    #[inline]
    pub(crate) fn accept(&mut self, result: Key, stack: &mut [AnyId]) {
        self.changed |= std::mem::replace(&mut stack[self.next].key, result) != result;
        self.next += 1;
    }

    /// Takes them off the stack. If any changed, gives what `rebuild` makes of them.
    #[inline]
    pub(crate) fn finish<T>(
        self,
        stack: &mut Vec<AnyId>,
        rebuild: impl FnOnce(&[AnyId]) -> T,
    ) -> Option<T> {
        let rebuilt = self.changed.then(|| rebuild(&stack[self.first..]));
        stack.truncate(self.first);
        rebuilt
    }

    #[inline]
    pub(crate) fn rebuild<Cx: Ir, N: Children<Cx>>(
        self,
        node: &N,
        stack: &mut Vec<AnyId>,
    ) -> Option<N> {
        self.finish(stack, |children| with_children(node, children))
    }
}

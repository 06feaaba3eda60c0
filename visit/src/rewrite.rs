//! The loop under closures and rules: each distinct node once, whatever its sort.
//!
//! The driver is compiled anew for each visitor and each sort, which makes it fast. This loop knows
//! no sorts, so that a closure adds next to nothing to a build.

use crate::compare::Comparison;
use crate::erased::{push_children, rebuild};
use crate::id::Key;
use crate::siblings::Siblings;
use crate::table::Table;
use crate::{AnyId, Ir};

/// What takes the place of a node.
pub(crate) enum Next {
    /// This one, as it is.
    Done(Key),
    /// This one, once its children are rewritten and it has been left.
    Children(Key),
}

pub(crate) trait Rewriter<Cx> {
    type Stop;

    /// Whether it would leave its own results alone, so that they need not be entered.
    const IS_IDEMPOTENT: bool;

    fn enter(&mut self, cx: &mut Cx, id: AnyId) -> Result<Next, Self::Stop>;

    /// `Children` starts again with that node.
    fn leave(&mut self, cx: &mut Cx, id: AnyId, was_rebuilt: bool) -> Result<Next, Self::Stop>;
}

/// A node whose children are being rewritten.
struct Frame {
    /// What its parent has.
    original: AnyId,
    /// What that has become so far.
    current: AnyId,
    siblings: Siblings,
}

pub(crate) fn rewrite<Cx: Ir, R: Rewriter<Cx>>(
    cx: &mut Cx,
    rewriter: &mut R,
    root: AnyId,
) -> Result<Key, R::Stop> {
    let (mut results, mut children) = (Table::default(), Vec::with_capacity(32));
    let mut ancestors = Vec::with_capacity(16);
    // A frame above the root, which has only that child.
    children.push(root);
    let mut frame = Frame { original: root, current: root, siblings: Siblings::from(0) };
    loop {
        let (original, next) = if let Some(child) = frame.siblings.next(&children) {
            if let Some(known) = results.get(child) {
                frame.siblings.accept(known, &mut children);
                continue;
            }
            (child, rewriter.enter(cx, child)?)
        } else {
            let Some(parent) = ancestors.pop() else { return Ok(children[0].key) };
            let finished = std::mem::replace(&mut frame, parent);
            (finished.original, finished.leave(cx, rewriter, &results, &mut children)?)
        };
        match next {
            Next::Children(key) => {
                let (current, siblings) =
                    (AnyId { key, ..original }, Siblings::from(children.len()));
                push_children(current, cx, &mut children);
                ancestors
                    .push(std::mem::replace(&mut frame, Frame { original, current, siblings }));
            }
            Next::Done(key) => {
                results.insert(original, key);
                if R::IS_IDEMPOTENT && key != original.key {
                    results.insert(AnyId { key, ..original }, key);
                }
                frame.siblings.accept(key, &mut children);
            }
        }
    }
}

impl Frame {
    #[inline]
    fn leave<Cx: Ir, R: Rewriter<Cx>>(
        self,
        cx: &mut Cx,
        rewriter: &mut R,
        results: &Table,
        children: &mut Vec<AnyId>,
    ) -> Result<Next, R::Stop> {
        let Self { original, current, siblings } = self;
        let rebuilt = siblings.finish(children, |new| rebuild(current, cx, new));
        let visited = rebuilt.unwrap_or(current);
        let key = match rewriter.leave(cx, visited, rebuilt.is_some())? {
            Next::Done(key) => key,
            Next::Children(key) => match results.get(AnyId { key, ..original }) {
                Some(known) => known,
                None => return rewriter.enter(cx, AnyId { key, ..original }),
            },
        };
        // A node that only has new children is known to differ, and is not compared again.
        let is_replaced = key != original.key && (current != original || key != visited.key);
        let result = AnyId { key, ..original };
        let is_copy = is_replaced && Comparison::EQUAL.holds_throughout(cx, original, result);
        Ok(Next::Done(if is_copy { original.key } else { key }))
    }
}

//! What the actions mean for a node.

use super::{Dispatch, Driver, LeaveHook};
use crate::action::Afterwards;
use crate::arena::sealed::Store;
use crate::{Action, Event, Holds, Id};

/// The visit of one node, between its hook and the end of its children.
pub(super) struct NodeVisit<Cx, V, N, E> {
    original: Id<N>,
    /// The node whose children are visited.
    pub(super) subject: Id<N>,
    pub(super) afterwards: Option<Afterwards<Cx, V, Id<N>, E>>,
}

pub(super) enum Entered<Cx, V, N, E> {
    Done(Id<N>),
    Children(NodeVisit<Cx, V, N, E>),
}

impl<Cx: Holds<N> + Dispatch<V, E>, V, N, E> NodeVisit<Cx, V, N, E> {
    #[inline]
    pub(super) fn enter(
        driver: &mut Driver<'_, Cx, V, E>,
        original: Id<N>,
        action: Action<Cx, V, Id<N>, E>,
    ) -> Result<Entered<Cx, V, N, E>, E> {
        let entered = Self::obey(driver.cx, original, action)?;
        if let Entered::Children(visit) = &entered {
            Cx::track(driver.visitor, Event::Enter(driver.cx.erase(visit.subject)));
        }
        Ok(entered)
    }

    #[inline]
    pub(super) fn obey(
        cx: &Cx,
        original: Id<N>,
        action: Action<Cx, V, Id<N>, E>,
    ) -> Result<Entered<Cx, V, N, E>, E> {
        let (subject, afterwards) = match action {
            Action::SkipChildren => return Ok(Entered::Done(original)),
            Action::ChangeTo(new) | Action::Replace(new) => {
                return Ok(Entered::Done(settle(cx, original, new)));
            }
            Action::DoChildren => (original, None),
            Action::DoChildrenPost(effect) => (original, Some(Afterwards::Effect(effect))),
            Action::ChangeDoChildrenPost(new, post) => {
                (settle(cx, original, new), Some(Afterwards::Post(post)))
            }
            Action::Stop(stop) => return Err(stop),
        };
        Ok(Entered::Children(Self { original, subject, afterwards }))
    }

    /// Ends the visit. `visited` is the subject with its new children.
    #[inline]
    pub(super) fn leave(
        self,
        driver: &mut Driver<'_, Cx, V, E>,
        visited: Id<N>,
        hook: impl LeaveHook<Cx, V, N, E>,
    ) -> Result<Id<N>, E> {
        let Driver { cx, visitor, .. } = driver;
        Cx::track(visitor, Event::Leave(cx.erase(self.subject)));
        let mut result = hook(visitor, cx, visited)?;
        if let Some(afterwards) = self.afterwards {
            result = afterwards.run(visitor, cx, result)?;
        }
        Ok(match self.subject == self.original {
            true => settle_after(*cx, self.original, visited, result),
            false => settle(*cx, self.original, result),
        })
    }
}

/// Ends the visit of a list, or of a node whose action was `DoChildren`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn leave_plainly<Cx: Holds<N> + Dispatch<V, E>, V, N, E>(
    Driver { cx, visitor, .. }: &mut Driver<'_, Cx, V, E>,
    original: Id<N>,
    visited: Id<N>,
    hook: impl LeaveHook<Cx, V, N, E>,
) -> Result<Id<N>, E> {
    Cx::track(visitor, Event::Leave(cx.erase(original)));
    let result = hook(visitor, cx, visited)?;
    Ok(if result == visited { result } else { settle_after(*cx, original, visited, result) })
}

/// A fresh node that equals the old one is no change.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn settle<Cx: Holds<N>, N>(cx: &Cx, old: Id<N>, new: Id<N>) -> Id<N> {
    if old == new {
        return old;
    }
    cx.get(new);
    let is_consed_leaf = <Cx::Store as Store<N>>::CONSES && !old.key.has_children();
    if !is_consed_leaf && cx.equal(old, new) { old } else { new }
}

/// Whether `visited` is a change is known, so a deep chain is not compared again at each level.
#[inline]
fn settle_after<Cx: Holds<N>, N>(cx: &Cx, original: Id<N>, visited: Id<N>, result: Id<N>) -> Id<N> {
    match settle(cx, visited, result) {
        result if result == visited || original == visited => result,
        result => settle(cx, original, result),
    }
}

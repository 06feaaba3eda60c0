//! What the actions mean for a node.

use super::Driver;
use crate::action::Afterwards;
use crate::{Action, Holds, Id};

/// The visit of one node, between its hook and the end of its children.
pub(super) struct NodeVisit<Cx, V, N, E> {
    original: Id<N>,
    /// The node whose children are visited.
    subject: Id<N>,
    afterwards: Option<Afterwards<Cx, V, Id<N>, E>>,
}

pub(super) enum Entered<Cx, V, N, E> {
    Done(Id<N>),
    Children(NodeVisit<Cx, V, N, E>),
}

impl<Cx: Holds<N>, V, N, E> NodeVisit<Cx, V, N, E> {
    #[inline]
    pub(super) fn enter(
        driver: &mut Driver<'_, Cx, V, E>,
        original: Id<N>,
        hook: impl Fn(&mut V, &mut Cx, Id<N>) -> Action<Cx, V, Id<N>, E>,
    ) -> Result<Entered<Cx, V, N, E>, E> {
        let (subject, afterwards) = match hook(driver.visitor, driver.cx, original) {
            Action::SkipChildren => return Ok(Entered::Done(original)),
            Action::ChangeTo(new) => return Ok(Entered::Done(settle(driver.cx, original, new))),
            Action::DoChildren => (original, None),
            Action::DoChildrenPost(effect) => (original, Some(Afterwards::Effect(effect))),
            Action::ChangeDoChildrenPost(new, post) => (new, Some(Afterwards::Post(post))),
            Action::Stop(stop) => return Err(stop),
        };
        Ok(Entered::Children(Self { original, subject, afterwards }))
    }

    #[inline]
    pub(super) fn node<'cx>(&self, cx: &'cx Cx) -> &'cx N {
        cx.arena().get(self.subject)
    }

    /// Ends the visit. `rebuilt` is the node with its new children, if any of them changed.
    #[inline]
    pub(super) fn leave(
        self,
        driver: &mut Driver<'_, Cx, V, E>,
        rebuilt: Option<N>,
    ) -> Result<Id<N>, E> {
        let Driver { cx, visitor, .. } = driver;
        let visited = rebuilt.map_or(self.subject, |node| cx.store(node));
        match self.afterwards {
            None => Ok(visited),
            Some(Afterwards::Effect(effect)) => effect(visitor, cx).map(|()| visited),
            Some(Afterwards::Post(post)) => {
                let result = post(visitor, cx, &visited)?;
                // Whether `visited` is a change is known, so a deep chain is not compared again
                // at each of its levels.
                let known = self.subject == self.original && cx.equal(visited, result);
                Ok(if known { visited } else { settle(*cx, self.original, result) })
            }
        }
    }
}

/// A fresh node that equals the old one is no change.
#[inline]
pub(super) fn settle<Cx: Holds<N>, N>(cx: &Cx, old: Id<N>, new: Id<N>) -> Id<N> {
    if cx.equal(old, new) { old } else { new }
}

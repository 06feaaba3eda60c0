//! A closure as a pass.

use crate::driver::settle;
use crate::rewrite::{Next, Rewriter, rewrite};
use crate::{AnyId, Holds, Id};

/// When a node has its turn.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Order {
    BottomUp,
    TopDown,
    /// Only the nodes that are under no other of their sort.
    Outermost,
}

/// Applies `f` to each distinct node of sort `M`.
pub(crate) fn transform<Cx: Holds<M> + Holds<N>, M, N, E>(
    cx: &mut Cx,
    root: Id<N>,
    order: Order,
    mut f: impl FnMut(&mut Cx, Id<M>) -> Result<Id<M>, E>,
) -> Result<Id<N>, E> {
    cx.get(root);
    let root = cx.erase(root);
    rewrite(cx, &mut Transform { order, f: &mut f }, root).map(Id::new)
}

struct Transform<'f, Cx, M, E> {
    order: Order,
    f: &'f mut dyn FnMut(&mut Cx, Id<M>) -> Result<Id<M>, E>,
}

impl<Cx: Holds<M>, M, E> Rewriter<Cx> for Transform<'_, Cx, M, E> {
    type Stop = E;

    const IS_IDEMPOTENT: bool = false;

    #[inline]
    fn enter(&mut self, cx: &mut Cx, id: AnyId) -> Result<Next, E> {
        let Some(own) = cx.downcast(id) else {
            return Ok(if id.key.has_children() {
                Next::Children(id.key)
            } else {
                Next::Done(id.key)
            });
        };
        Ok(match self.order {
            Order::BottomUp => Next::Children(id.key),
            Order::TopDown => Next::Children(self.apply(cx, own)?.key),
            Order::Outermost => Next::Done(self.apply(cx, own)?.key),
        })
    }

    #[inline]
    fn leave(&mut self, cx: &mut Cx, id: AnyId, _: bool) -> Result<Next, E> {
        Ok(Next::Done(match cx.downcast(id) {
            Some(own) if self.order == Order::BottomUp => self.apply(cx, own)?.key,
            _ => id.key,
        }))
    }
}

impl<Cx: Holds<M>, M, E> Transform<'_, Cx, M, E> {
    fn apply(&mut self, cx: &mut Cx, id: Id<M>) -> Result<Id<M>, E> {
        (self.f)(cx, id).map(|new| settle(cx, id, new))
    }
}

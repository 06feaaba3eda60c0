//! A closure as a pure visitor.

use std::marker::PhantomData;

use crate::{Action, Children, Dispatch, Holds, HookFn, Id, Sort, SortFn};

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
    f: impl FnMut(&mut Cx, Id<M>) -> Result<Id<M>, E>,
) -> Result<Id<N>, E> {
    cx.try_visit(&mut Transform { order, f, sort: PhantomData }, root).map_err(|Halt(error)| error)
}

struct Transform<M, F> {
    order: Order,
    f: F,
    sort: PhantomData<fn() -> M>,
}

/// No other crate can implement its `Visitor` for two types of this one, so the `Dispatch` below
/// does not overlap a derived one.
struct Halt<E>(E);

impl<Cx: Holds<M>, M, E, F> Dispatch<Transform<M, F>, Halt<E>> for Cx
where
    F: FnMut(&mut Cx, Id<M>) -> Result<Id<M>, E>,
{
    const PURE: bool = true;

    #[inline]
    fn with_hooks<'a, H: HookFn<'a, Cx, Transform<M, F>, Halt<E>>>(
        sort: Sort,
        hook_fn: H,
    ) -> H::Output
    where
        Transform<M, F>: 'a,
        Halt<E>: 'a,
    {
        Cx::with_sort(sort, WithHooks(hook_fn, PhantomData))
    }
}

struct WithHooks<'a, H, M, F, E>(H, PhantomData<&'a (Transform<M, F>, Halt<E>)>);

impl<'a, Cx: Holds<M>, H, M, F, E> SortFn<Cx> for WithHooks<'a, H, M, F, E>
where
    H: HookFn<'a, Cx, Transform<M, F>, Halt<E>>,
    F: FnMut(&mut Cx, Id<M>) -> Result<Id<M>, E>,
{
    type Output = H::Output;

    #[inline]
    fn call<N: Children<Cx>>(self) -> H::Output
    where
        Cx: Holds<N>,
    {
        let enter = |this: &mut Transform<M, F>, cx: &mut Cx, id: Id<N>| {
            let own = cx.downcast(cx.erase(id)).filter(|_| this.order != Order::BottomUp);
            match own.map(|own| (this.f)(cx, own).map(|new| Id::new(new.key))) {
                None => Action::DoChildren,
                Some(Ok(new)) if this.order == Order::Outermost => Action::ChangeTo(new),
                Some(Ok(new)) => Action::change_then(new, |_, _, &id| Ok(id)),
                Some(Err(stop)) => Action::Stop(Halt(stop)),
            }
        };
        let leave = |this: &mut Transform<M, F>, cx: &mut Cx, id: Id<N>| {
            let own = cx.downcast(cx.erase(id)).filter(|_| this.order == Order::BottomUp);
            own.map_or(Ok(id), |own| (this.f)(cx, own).map(|new| Id::new(new.key)).map_err(Halt))
        };
        self.0.node::<N>(enter, leave)
    }
}

//! Reading and rebuilding a node whose sort is known only at run time.

use std::convert::Infallible;
use std::fmt;

use crate::arena::sealed::Store;
use crate::{AnyId, ChildFn, ChildMap, Children, Holds, Id, Ir};

/// Declares a function of an `AnyId` whose body sees the typed id, since a closure cannot be
/// generic in the sort. The parameters may use the lifetimes `'a` and `'b`.
macro_rules! for_any_sort {
    (
        $(#[$doc:meta])*
        $visibility:vis fn $name:ident($id:ident $(, $parameter:ident: $ty:ty)* $(,)?) -> $output:ty
        $body:block
    ) => {
        $(#[$doc])*
        #[inline]
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes, clippy::unused_unit)]
        $visibility fn $name<'a, 'b, Cx: Ir>($id: AnyId $(, $parameter: $ty)*) -> $output {
            struct Call<'a, 'b, Cx>(AnyId, ($($ty,)*), std::marker::PhantomData<&'a &'b ()>);

            impl<'a, 'b, Cx: Ir> $crate::SortFn<Cx> for Call<'a, 'b, Cx> {
                type Output = $output;

                #[inline]
                fn call<N: $crate::Children<Cx>>(self) -> $output
                where
                    Cx: $crate::Holds<N>,
                {
                    let ($id, ($($parameter,)*)) = ($crate::Id::<N>::new(self.0.key), self.1);
                    $body
                }
            }

            Cx::with_sort($id.sort, Call($id, ($($parameter,)*), std::marker::PhantomData))
        }
    };
}

pub(crate) use for_any_sort;

for_any_sort! {
    /// Appends the children of a node.
    pub(crate) fn push_children(id, cx: &'a Cx, children: &'a mut Vec<AnyId>) -> () {
        push_children_of::<Cx>(cx.get(id), children)
    }
}

for_any_sort! {
    /// Stores a copy of a node that has other children.
    pub(crate) fn rebuild(id, cx: &'a mut Cx, children: &'a [AnyId]) -> AnyId {
        let node = with_children::<Cx, N>(cx.get(id), children);
        AnyId::of::<Cx, N>(crate::context::store_rebuilt(cx, node))
    }
}

for_any_sort! {
    pub(crate) fn is_alive(id, cx: &'a Cx) -> bool {
        cx.store().arena().try_get(id).is_some()
    }
}

for_any_sort! {
    pub(crate) fn check_alive(id, cx: &'a Cx) -> () {
        cx.get(id);
    }
}

for_any_sort! {
    pub(crate) fn is_list(_id, _cx: &'a Cx) -> bool {
        <Cx as Holds<N>>::IS_LIST
    }
}

for_any_sort! {
    /// Writes a node with `_` for each child.
    pub(crate) fn write_label(id, cx: &'a Cx, f: &'a mut fmt::Formatter<'b>) -> fmt::Result {
        write!(f, "{:-?}", cx.get(id))
    }
}

#[inline]
pub(crate) fn push_children_of<Cx: Ir>(node: &impl Children<Cx>, children: &mut Vec<AnyId>) {
    node.for_each_child(&mut Push(children));
}

struct Push<'a>(&'a mut Vec<AnyId>);

impl<Cx: Ir> ChildFn<Cx> for Push<'_> {
    #[inline]
    fn call<N>(&mut self, child: Id<N>)
    where
        Cx: Holds<N>,
    {
        self.0.push(AnyId::of::<Cx, N>(child));
    }
}

/// A copy of `node` with other children, of the same sorts.
#[inline]
pub(crate) fn with_children<Cx: Ir, N: Children<Cx>>(node: &N, children: &[AnyId]) -> N {
    let mut copy = node.clone();
    let Ok(()) = copy.map_children(&mut Take(children));
    copy
}

struct Take<'a>(&'a [AnyId]);

impl<Cx: Ir> ChildMap<Cx> for Take<'_> {
    type Stop = Infallible;

    #[inline]
    fn call<N>(&mut self, old: Id<N>) -> Result<Id<N>, Infallible>
    where
        Cx: Holds<N>,
    {
        Ok(self.0.split_off_first().and_then(|new| new.typed::<Cx, N>()).unwrap_or(old))
    }
}

//! How a node shows its children.

use std::sync::Arc;

use crate::{Holds, Id, Ir};

/// A node of the IR `Cx`, or a part of one. Usually derived.
///
/// The one method serves reading and rebuilding alike: it runs on a copy of the node, and whatever
/// it is given may replace the ids in that copy.
pub trait Node<Cx: Ir>: Clone + PartialEq {
    /// False if no value of the type has children, which spares the copy.
    const HAS_CHILDREN: bool = true;

    /// Gives `f` each child, left to right, until it stops.
    fn children<F: ChildFn<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop>;
}

/// A function on the children of a node.
pub trait ChildFn<Cx: Ir> {
    /// Why it may end early.
    type Stop;

    /// Returns what takes the place of `child`, which must be of the same sort.
    fn call(&mut self, child: Cx::AnyId) -> Result<Cx::AnyId, Self::Stop>;
}

/// A closure that cannot stop, as a [`ChildFn`].
struct Total<F>(F);

impl<Cx: Ir, F: FnMut(Cx::AnyId) -> Cx::AnyId> ChildFn<Cx> for Total<F> {
    type Stop = std::convert::Infallible;

    fn call(&mut self, child: Cx::AnyId) -> Result<Cx::AnyId, Self::Stop> {
        Ok(self.0(child))
    }
}

/// Appends the children of `node` to `children`.
pub(crate) fn push_children<Cx: Ir, N: Node<Cx>>(node: &N, children: &mut Vec<Cx::AnyId>) {
    if N::HAS_CHILDREN {
        let Ok(()) = node.clone().children(&mut Total(|child| {
            children.push(child);
            child
        }));
    }
}

/// A copy of `node` with other children. Where `children` runs out, the old ones stay.
pub(crate) fn with_children<Cx: Ir, N: Node<Cx>>(node: &N, children: &[Cx::AnyId]) -> N {
    let mut children = children.iter().copied();
    let mut copy = node.clone();
    let Ok(()) = copy.children(&mut Total(|old| children.next().unwrap_or(old)));
    copy
}

impl<Cx: Holds<N>, N> Node<Cx> for Id<N> {
    // Inlining lets the compiler cancel `erase` against the dispatch on the sort.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn children<F: ChildFn<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        *self = Cx::recover(f.call(Cx::erase(*self))?).unwrap_or(*self);
        Ok(())
    }
}

impl<Cx: Ir, T: Node<Cx>> Node<Cx> for Option<T> {
    const HAS_CHILDREN: bool = T::HAS_CHILDREN;

    #[inline]
    fn children<F: ChildFn<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        self.iter_mut().try_for_each(|part| part.children(f))
    }
}

impl<Cx: Ir, A: Node<Cx>, B: Node<Cx>> Node<Cx> for (A, B) {
    const HAS_CHILDREN: bool = A::HAS_CHILDREN || B::HAS_CHILDREN;

    #[inline]
    fn children<F: ChildFn<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        self.0.children(f)?;
        self.1.children(f)
    }
}

macro_rules! childless {
    ($($payload:ty),*) => {$(
        impl<Cx: Ir> Node<Cx> for $payload {
            const HAS_CHILDREN: bool = false;

            #[inline]
            fn children<F: ChildFn<Cx>>(&mut self, _: &mut F) -> Result<(), F::Stop> {
                Ok(())
            }
        }
    )*};
}

childless!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
childless!((), bool, char, &'static str, String, Box<str>, Arc<str>);

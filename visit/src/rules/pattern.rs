//! What the expansion of `rules!` calls, where it cannot know whether a field is an id.
//!
//! Method lookup on `&&&&Field(x)` takes the first implementation that applies, from the most
//! references to the fewest.
#![allow(missing_docs)]

use std::ops::Deref;

use crate::compare::Comparison;
use crate::erased::push_children_of;
use crate::{Children, Holds, Id, Ir, Likeness, List, ListId};

pub struct Field<'a, T: ?Sized>(pub &'a T);

/// What a nested pattern is matched against.
pub trait Inside<'a, Cx> {
    type Target: ?Sized;

    fn inside(&self, cx: &'a Cx) -> &'a Self::Target;
}

impl<'a, Cx: Holds<List<T>>, T> Inside<'a, Cx> for &&&Field<'a, ListId<T>> {
    type Target = [T];

    #[inline]
    fn inside(&self, cx: &'a Cx) -> &'a [T] {
        cx.get(*self.0)
    }
}

impl<'a, Cx: Holds<N>, N> Inside<'a, Cx> for &&Field<'a, Id<N>> {
    type Target = N;

    #[inline]
    fn inside(&self, cx: &'a Cx) -> &'a N {
        cx.get(*self.0)
    }
}

impl<'a, Cx, T: Deref> Inside<'a, Cx> for &Field<'a, T> {
    type Target = T::Target;

    #[inline]
    fn inside(&self, _: &'a Cx) -> &'a T::Target {
        self.0
    }
}

impl<'a, Cx, T: ?Sized> Inside<'a, Cx> for Field<'a, T> {
    type Target = T;

    #[inline]
    fn inside(&self, _: &'a Cx) -> &'a T {
        self.0
    }
}

/// How the occurrences of one variable in a pattern are compared.
pub trait Repeats<Cx, T: ?Sized> {
    fn repeats(&self, cx: &Cx, other: &T) -> bool;
}

impl<Cx: Holds<N>, N> Repeats<Cx, Id<N>> for &&Field<'_, Id<N>> {
    #[inline]
    fn repeats(&self, cx: &Cx, other: &Id<N>) -> bool {
        cx.equivalent(*self.0, *other)
    }
}

impl<Cx: Ir, T: Children<Cx>> Repeats<Cx, T> for &Field<'_, T> {
    #[inline]
    fn repeats(&self, cx: &Cx, other: &T) -> bool {
        let mut children = Vec::new();
        push_children_of(self.0, &mut children);
        let count = children.len();
        push_children_of(other, &mut children);
        let mut pairs = children.iter().zip(&children[count..]);
        self.0.is_like(other, Likeness::Equivalent)
            && pairs.all(|(&a, &b)| Comparison::EQUIVALENT.holds_throughout(cx, a, b))
    }
}

impl<Cx, T: PartialEq + ?Sized> Repeats<Cx, T> for Field<'_, T> {
    #[inline]
    fn repeats(&self, _: &Cx, other: &T) -> bool {
        self.0 == other
    }
}

/// Stores a node where an id is wanted.
#[diagnostic::on_unimplemented(message = "expected `{T}`, found `{Self}`")]
pub trait Build<Cx, T> {
    fn build(self, cx: &mut Cx) -> T;
}

impl<Cx, T> Build<Cx, T> for T {
    #[inline]
    fn build(self, _: &mut Cx) -> T {
        self
    }
}

impl<Cx: Holds<N>, N: Children<Cx>> Build<Cx, Id<N>> for N {
    #[inline]
    fn build(self, cx: &mut Cx) -> Id<N> {
        cx.add(self)
    }
}

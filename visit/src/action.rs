//! What a hook tells the driver to do.

use std::convert::Infallible;

use crate::{Id, Splice};

/// The answer of a hook of visitor `V`. The first five have the names and meanings of Sail's.
///
/// `T` is an [`Id`], or a [`Splice`] for a list hook. `E` is what a visit may stop with.
pub enum Action<Cx, V, T: Subject, E = Infallible> {
    /// The node itself. In a list, the rest of the list is left alone too.
    SkipChildren,
    /// This node; nothing in it is visited. In a list, that ends the walk of the list.
    ChangeTo(T),
    /// The node rebuilt from its visited children: the same node if they all came back the same.
    DoChildren,
    /// As `DoChildren`; then the function runs for its effect. See [`Action::then`].
    DoChildrenPost(Effect<Cx, V, E>),
    /// The function of this node with its children visited. The function always runs, and the hook
    /// is not called again on this node or on the result. See [`Action::change_then`].
    ChangeDoChildrenPost(T, Post<Cx, V, T, E>),
    /// As `ChangeTo`, but the walk of a list goes on after the new items. If none was removed, the
    /// item that follows them is visited as by `DoChildren`.
    Replace(T),
    /// Ends the whole visit with a value or an error. No pending post function runs.
    Stop(E),
}

/// The function of [`Action::DoChildrenPost`].
pub type Effect<Cx, V, E> = Box<dyn FnOnce(&mut V, &mut Cx) -> Result<(), E>>;

/// The function of [`Action::ChangeDoChildrenPost`].
pub type Post<Cx, V, T, E> =
    Box<dyn FnOnce(&mut V, &mut Cx, &<T as Subject>::Seen) -> Result<T, E>>;

/// What a hook can change.
pub trait Subject {
    /// What a post function sees: the id of a node, or the items of a suffix.
    type Seen: ?Sized;
}

impl<N> Subject for Id<N> {
    type Seen = Self;
}

impl<T> Subject for Splice<T> {
    type Seen = [T];
}

impl<Cx, V, T: Subject, E> Action<Cx, V, T, E> {
    /// [`Action::DoChildrenPost`] of a closure. One that captures nothing allocates nothing.
    pub fn then(effect: impl FnOnce(&mut V, &mut Cx) -> Result<(), E> + 'static) -> Self {
        Self::DoChildrenPost(Box::new(effect))
    }

    /// [`Action::ChangeDoChildrenPost`] of a closure. One that captures nothing allocates nothing.
    pub fn change_then(
        subject: T,
        post: impl FnOnce(&mut V, &mut Cx, &T::Seen) -> Result<T, E> + 'static,
    ) -> Self {
        Self::ChangeDoChildrenPost(subject, Box::new(post))
    }

    /// Visits the children with `value` in one field of the visitor, and then restores that field.
    pub fn scoped<S: 'static>(
        visitor: &mut V,
        field: impl Fn(&mut V) -> &mut S + 'static,
        value: S,
    ) -> Self {
        let outer = std::mem::replace(field(visitor), value);
        Self::then(move |visitor, _| {
            *field(visitor) = outer;
            Ok(())
        })
    }
}

/// What is still to run once the children are done.
pub(crate) enum Afterwards<Cx, V, T: Subject, E> {
    Effect(Effect<Cx, V, E>),
    Post(Post<Cx, V, T, E>),
}

impl<Cx, V, N, E> Afterwards<Cx, V, Id<N>, E> {
    #[inline]
    pub(crate) fn run(self, visitor: &mut V, cx: &mut Cx, id: Id<N>) -> Result<Id<N>, E> {
        match self {
            Self::Effect(effect) => effect(visitor, cx).map(|()| id),
            Self::Post(post) => post(visitor, cx, &id),
        }
    }
}

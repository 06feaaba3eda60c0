//! What a node tells the library about itself.

mod fields;
pub mod payload;

use std::fmt::Debug;
use std::hash::Hasher;

use crate::{Flags, Holds, Id, Ir};

/// A node, or a field of one: how it compares and hashes. Usually derived, with [`Children`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a node",
    label = "derive `Node` for it, or mark the field `#[node(payload)]` if it holds no ids"
)]
pub trait Node: Clone + Debug + 'static {
    /// False if no value of the type holds an id.
    const HAS_CHILDREN: bool = true;

    /// True if every value of the type holds an id.
    #[doc(hidden)]
    const IS_ALWAYS_A_CHILD: bool = false;

    /// True for a container of nothing but ids.
    #[doc(hidden)]
    const ITEMS_ARE_IDS: bool = false;

    /// Whether each node of this sort enters the summaries above it, so that
    /// [`Ir::containing`] finds it quickly. For names.
    const TRACKED: bool = false;

    /// Compares two nodes without entering their children.
    fn is_like(&self, other: &Self, likeness: Likeness) -> bool;

    /// Hashes it. Nodes that are [identical](Likeness::Identical) must hash alike.
    fn digest<H: Hasher>(&self, state: &mut H);

    /// The number of its variant, by which rules are indexed, if it is an enum.
    #[inline]
    fn variant(&self) -> Option<u32> {
        None
    }

    /// The flags of this node itself, which include [`Flags::LOOSE`] if it has side data.
    #[inline]
    fn flags(&self) -> Flags {
        Flags::NONE
    }
}

/// What [`Node::is_like`] compares.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Likeness {
    /// Everything, the ids of children too.
    Identical,
    /// All but the ids of children.
    Equal,
    /// All but the ids of children, and side data.
    Equivalent,
}

/// The children of a node in the IR `Cx`. Both methods give the same ones, in the same order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a node of `{Cx}`",
    label = "derive `Node` for it, or mark the field `#[node(payload)]` if it holds no ids"
)]
pub trait Children<Cx: Ir>: Node {
    /// Shows `f` each child, left to right.
    fn for_each_child<F: ChildFn<Cx>>(&self, f: &mut F);

    /// Replaces each child by what `f` makes of it, until `f` stops.
    fn map_children<F: ChildMap<Cx>>(&mut self, f: &mut F) -> Result<(), F::Stop>;
}

/// A function that reads children.
pub trait ChildFn<Cx: Ir> {
    /// Whether it also wants the ids in side data, as the collector does.
    const WANTS_SIDE_DATA: bool = false;

    /// Calls it.
    fn call<N>(&mut self, child: Id<N>)
    where
        Cx: Holds<N>;
}

/// A function that replaces children.
pub trait ChildMap<Cx: Ir> {
    /// Why it may end early.
    type Stop;

    /// Returns what takes the place of `child`.
    fn call<N>(&mut self, child: Id<N>) -> Result<Id<N>, Self::Stop>
    where
        Cx: Holds<N>;
}

//! How derived code compares and hashes a payload, by the best means that its type has.
//!
//! Method lookup on `&&&Payload(x)` takes the first of these that applies, from the most references
//! to the fewest: as a [`Node`], by `==` and `Hash`, or by address and by `Debug` text.
#![allow(missing_docs)]

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use crate::{Likeness, Node};

pub struct Payload<'a, T>(pub &'a T);

pub trait AsNode<T> {
    fn same(&self, other: &T) -> bool;
    fn feed(&self, state: &mut impl Hasher);
}

impl<T: Node> AsNode<T> for &&Payload<'_, T> {
    fn same(&self, other: &T) -> bool {
        self.0.is_like(other, Likeness::Identical)
    }

    fn feed(&self, state: &mut impl Hasher) {
        self.0.digest(state);
    }
}

pub trait ByEq<T> {
    fn same(&self, other: &T) -> bool;
}

impl<T: PartialEq + Any> ByEq<T> for &Payload<'_, T> {
    fn same(&self, other: &T) -> bool {
        // A type parameter comes here even if it is a float.
        let bits = |it: &dyn Any| {
            it.downcast_ref()
                .copied()
                .or(it.downcast_ref::<f32>().map(|&it| it.into()))
                .map(f64::to_bits)
        };
        bits(self.0).map_or_else(|| self.0 == other, |own| Some(own) == bits(other))
    }
}

pub trait ByHash {
    fn feed(&self, state: &mut impl Hasher);
}

impl<T: Hash> ByHash for &Payload<'_, T> {
    fn feed(&self, state: &mut impl Hasher) {
        self.0.hash(state);
    }
}

pub trait ByAddress<T> {
    fn same(&self, other: &T) -> bool
    where
        T: Pointer;

    fn feed(&self, state: &mut impl Hasher)
    where
        T: Debug;
}

impl<T> ByAddress<T> for Payload<'_, T> {
    fn same(&self, other: &T) -> bool
    where
        T: Pointer,
    {
        self.0.address() == other.address()
    }

    /// Slow, but with no hash at all, adding many nodes that differ only here would be quadratic.
    fn feed(&self, state: &mut impl Hasher)
    where
        T: Debug,
    {
        format!("{:?}", self.0).hash(state);
    }
}

#[diagnostic::on_unimplemented(
    message = "the payload `{Self}` cannot be compared",
    label = "implement `PartialEq` for it, or put it in an `Arc` to compare it by address"
)]
pub trait Pointer {
    fn address(&self) -> *const ();
}

impl<T: ?Sized> Pointer for Arc<T> {
    fn address(&self) -> *const () {
        Self::as_ptr(self).cast()
    }
}

impl<T: ?Sized> Pointer for Rc<T> {
    fn address(&self) -> *const () {
        Self::as_ptr(self).cast()
    }
}

impl<P: Pointer> Pointer for Option<P> {
    fn address(&self) -> *const () {
        self.as_ref().map_or(std::ptr::null(), P::address)
    }
}

/// `Probe::<T>::HOLDS_IDS` is the inherent constant if `T` is a [`Node`], and else the trait's.
pub struct Probe<T>(PhantomData<T>);

impl<T: Node> Probe<T> {
    pub const HOLDS_IDS: bool = T::HAS_CHILDREN;
}

pub trait Opaque {
    const HOLDS_IDS: bool = false;
}

impl<T> Opaque for Probe<T> {}

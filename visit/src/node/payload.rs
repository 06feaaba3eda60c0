//! How derived code compares and hashes a payload, by the best means that its type has.
//!
//! Method lookup on `&&&Payload(x)` takes the first of these that applies, from the most references
//! to the fewest: as a [`Node`], by `==` and `Hash`, or by address and with no hash.
#![allow(missing_docs)]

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

impl<T: PartialEq> ByEq<T> for &Payload<'_, T> {
    fn same(&self, other: &T) -> bool {
        self.0 == other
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

    fn feed(&self, _: &mut impl Hasher) {}
}

impl<T> ByAddress<T> for Payload<'_, T> {
    fn same(&self, other: &T) -> bool
    where
        T: Pointer,
    {
        self.0.address() == other.address()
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

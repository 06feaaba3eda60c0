//! Rust types that kernels can hold.

use std::any::TypeId;
use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;
use jibe_ir::{Ctyp, CtypId, Cval, Declarations, Op};
use jibe_visit::Ir;

use crate::trace::{self, Val};
use crate::{Layout, Result};

/// A type with a Jib counterpart: `bool`, `u32`, `u64`, and arrays, pairs and [`record!`]s of them.
/// Rust's own layout of it is never relied on.
///
/// [`record!`]: crate::record
pub trait Data: Copy + Send + Sync + 'static {
    /// Its type, in the kernel being built.
    fn ctyp() -> CtypId;

    /// It as a constant, in the kernel being built.
    fn constant(self) -> Val<Self>;

    /// Appends its scalars, in order.
    fn push_scalars(self, scalars: &mut Vec<u64>);

    /// The value with these scalars.
    fn from_scalars(scalars: &mut impl Iterator<Item = u64>) -> Self;
}

/// Data that has parts. See [`Val::parts`] and [`Val::join`].
pub trait Aggregate: Data {
    /// The same shape, with a [`Val`] for each part.
    type Parts;

    /// Takes a value apart.
    fn split(whole: Val<Self>) -> Self::Parts;

    /// Puts a value together.
    fn join(parts: Self::Parts) -> Val<Self>;
}

/// An unsigned integer, whose arithmetic wraps.
pub trait Word: Data {
    /// The width.
    const BITS: u32;
    /// No bit set.
    const ZERO: Self;
    /// The lowest bit set.
    const ONE: Self;
    /// All bits set.
    const ONES: Self;
}

macro_rules! scalar {
    ($ty:ty, $ctyp:expr, |$b:ident, $value:ident| $constant:expr, |$bits:ident| $decode:expr) => {
        impl Data for $ty {
            fn ctyp() -> CtypId {
                trace::build(|b| b.add($ctyp))
            }

            fn constant(self) -> Val<Self> {
                let $value = self;
                Val::new(trace::build(|$b| $constant))
            }

            fn push_scalars(self, scalars: &mut Vec<u64>) {
                scalars.push(self.into());
            }

            fn from_scalars(scalars: &mut impl Iterator<Item = u64>) -> Self {
                let $bits = scalars.next().unwrap_or(0);
                $decode
            }
        }
    };
}

scalar!(bool, Ctyp::Bool, |b, value| b.bool(value), |bits| bits != 0);
scalar!(u32, Ctyp::Fbits(32), |b, value| b.bits(32, value), |bits| bits as u32);
scalar!(u64, Ctyp::Fbits(64), |b, value| b.bits(64, value), |bits| bits);

macro_rules! word {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            const BITS: u32 = <$ty>::BITS;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const ONES: Self = <$ty>::MAX;
        }
    )*};
}

word!(u32, u64);

impl<T: Data, const N: usize> Data for [T; N] {
    fn ctyp() -> CtypId {
        let element = T::ctyp();
        trace::build(|b| b.add(Ctyp::Fvector(N as u32, element)))
    }

    fn constant(self) -> Val<Self> {
        Self::join(self.map(T::constant))
    }

    fn push_scalars(self, scalars: &mut Vec<u64>) {
        self.into_iter().for_each(|element| element.push_scalars(scalars));
    }

    fn from_scalars(scalars: &mut impl Iterator<Item = u64>) -> Self {
        std::array::from_fn(|_| T::from_scalars(scalars))
    }
}

impl<T: Data, const N: usize> Aggregate for [T; N] {
    type Parts = [Val<T>; N];

    fn split(whole: Val<Self>) -> Self::Parts {
        std::array::from_fn(|index| Val::apply(Op::Index(index as u32), [whole.cval()]))
    }

    fn join(parts: Self::Parts) -> Val<Self> {
        let elements = parts.map(Val::cval);
        Val::define(|b, ty| Cval::Tuple(b.list(elements), ty))
    }
}

impl<A: Data, B: Data> Data for (A, B) {
    fn ctyp() -> CtypId {
        let elements = [A::ctyp(), B::ctyp()];
        trace::build(|b| {
            let elements = b.list(elements);
            b.add(Ctyp::Tup(elements))
        })
    }

    fn constant(self) -> Val<Self> {
        Self::join((self.0.constant(), self.1.constant()))
    }

    fn push_scalars(self, scalars: &mut Vec<u64>) {
        self.0.push_scalars(scalars);
        self.1.push_scalars(scalars);
    }

    fn from_scalars(scalars: &mut impl Iterator<Item = u64>) -> Self {
        (A::from_scalars(scalars), B::from_scalars(scalars))
    }
}

impl<A: Data, B: Data> Aggregate for (A, B) {
    type Parts = (Val<A>, Val<B>);

    fn split(whole: Val<Self>) -> Self::Parts {
        let pair = whole.cval();
        (
            Val::define(|_, _| Cval::TupleMember(pair, 0)),
            Val::define(|_, _| Cval::TupleMember(pair, 1)),
        )
    }

    fn join((first, second): Self::Parts) -> Val<Self> {
        let elements = [first.cval(), second.cval()];
        Val::define(|b, ty| Cval::Tuple(b.list(elements), ty))
    }
}

impl Layout {
    /// The layout of the Jib counterpart of `T`.
    pub fn of_data<T: Data>() -> Result<Arc<Self>> {
        thread_local!(static KNOWN: RefCell<HashMap<TypeId, Arc<Layout>>> = RefCell::default());
        if let Some(known) = KNOWN.with_borrow(|known| known.get(&TypeId::of::<T>()).cloned()) {
            return Ok(known);
        }
        let (cx, module, ty) = trace::trace(T::ctyp);
        let layout = Arc::new(Self::of(&cx, &Declarations::of(&cx, module), cx[ty])?);
        KNOWN.with_borrow_mut(|known| known.insert(TypeId::of::<T>(), layout.clone()));
        Ok(layout)
    }

    /// The bytes of values, one after the other.
    pub(crate) fn encode_all<T: Data>(&self, values: &[T]) -> Vec<u8> {
        let (mut bytes, mut scalars) = (Vec::new(), Vec::new());
        for value in values {
            scalars.clear();
            value.push_scalars(&mut scalars);
            self.encode(&scalars, &mut bytes);
        }
        bytes
    }
}

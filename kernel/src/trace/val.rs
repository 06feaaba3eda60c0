//! Values and variables of a kernel.

use std::marker::PhantomData;

use jibe_ir::{Builder, CtypId, Cval, CvalId, Op, Primitive};
use jibe_visit::Ir;

use super::words::Words;
use super::{Operand, call_primitive, emit};
use crate::{Aggregate, Choice, Plain};

/// A `T` that an invocation computes. It never changes, and lasts to the end of the block that
/// computed it. A Rust constant converts into one.
pub struct Val<T> {
    operand: Operand,
    ty: PhantomData<T>,
}

impl<T: Plain> Val<T> {
    pub(crate) fn new(cval: CvalId) -> Self {
        Self { operand: Operand::new(cval), ty: PhantomData }
    }

    pub(crate) fn cval(self) -> CvalId {
        self.operand.cval()
    }

    /// Computes a value now, into a new local.
    #[track_caller]
    pub(crate) fn define(value: impl FnOnce(&mut Builder, CtypId) -> Cval) -> Self {
        let ty = T::ctyp();
        Self::new(emit(|b| {
            let value = value(b, ty);
            let value = b.add(value);
            b.local(ty, value)
        }))
    }

    #[track_caller]
    pub(crate) fn apply<const N: usize>(op: Op, operands: [CvalId; N]) -> Self {
        Self::define(|b, _| Cval::Call(op, b.list(operands)))
    }

    #[track_caller]
    pub(crate) fn primitive(primitive: Primitive, arguments: &[CvalId]) -> Self {
        Self::new(call_primitive(primitive, arguments, &[T::ctyp()])[0])
    }

    /// A copy that later stores to this local do not change.
    #[track_caller]
    pub(crate) fn snapshot(self) -> Self {
        let cval = self.cval();
        Self::define(|b, _| b[cval])
    }
}

impl<T: Aggregate> Val<T> {
    /// The elements or fields.
    pub fn parts(self) -> T::Parts {
        T::split(self)
    }

    /// The value with these elements or fields.
    pub fn join(parts: T::Parts) -> Self {
        T::join(parts)
    }
}

impl<T: Choice> Val<T> {
    /// Runs `each` with the fields of its variant. A Rust `match` in it thus becomes one of the kernel.
    pub fn cases(self, each: impl FnMut(T::Parts)) {
        T::cases(self, each);
    }

    /// Whether it is the same variant as `other`, whatever their fields are.
    #[track_caller]
    pub fn is(self, other: impl Into<Self>) -> Val<bool> {
        Words::of(self).tag().eq(Words::of(other.into()).tag())
    }
}

impl<T: Plain> From<T> for Val<T> {
    fn from(constant: T) -> Self {
        constant.constant()
    }
}

/// A variable of an invocation. It lasts to the end of the block that made it.
pub struct Var<T>(Val<T>);

impl<T: Plain> Var<T> {
    /// A variable with a first value.
    #[track_caller]
    pub fn new(value: impl Into<Val<T>>) -> Self {
        Self(value.into().snapshot())
    }

    /// Its value at this point.
    #[track_caller]
    pub fn get(self) -> Val<T> {
        self.0.snapshot()
    }

    /// Changes it.
    #[track_caller]
    pub fn set(self, value: impl Into<Val<T>>) {
        let (variable, value) = (self.0.cval(), value.into().cval());
        emit(|b| b.assign(variable, value));
    }

    /// Changes it to a function of its value.
    #[track_caller]
    pub fn update(self, f: impl FnOnce(Val<T>) -> Val<T>) {
        self.set(f(self.get()));
    }
}

macro_rules! copy_for_any {
    ($($handle:ident)*) => {$(
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $handle<T> {}
    )*};
}

copy_for_any!(Val Var);

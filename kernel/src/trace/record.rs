//! Rust structs as Jib structs.

use jibe_ir::{CdefKind, Ctyp, CtypId, Cval, CvalId, TypeDef};
use jibe_visit::Ir;

use super::{Val, current};
use crate::Data;

/// Declares a struct that kernels can hold, and beside it a struct of the same fields as [`Val`]s,
/// which [`Val::parts`] gives and which converts back into a `Val`.
///
/// ```
/// use jibe_kernel::{Val, record};
///
/// record! {
///     /// The lowest and the highest value seen.
///     pub struct Extent / ExtentParts { low: u32, high: u32 }
/// }
///
/// fn hull(a: Val<Extent>, b: Val<Extent>) -> Val<Extent> {
///     let (a, b) = (a.parts(), b.parts());
///     ExtentParts { low: a.low.min(b.low), high: a.high.max(b.high) }.into()
/// }
/// ```
#[macro_export]
macro_rules! record {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident $(<$word:ident>)? / $parts:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
        $vis struct $name $(<$word>)? { $($(#[$field_meta])* $field_vis $field: $ty),* }

        #[doc = concat!("The fields of a [`", stringify!($name), "`] in a kernel.")]
        #[derive(Clone, Copy)]
        $vis struct $parts $(<$word>)? { $($(#[$field_meta])* $field_vis $field: $crate::Val<$ty>),* }

        impl $(<$word: $crate::Data>)? $crate::Data for $name $(<$word>)? {
            fn ctyp() -> $crate::__private::CtypId {
                $crate::__private::record_type::<Self>(|| {
                    vec![$((stringify!($field), <$ty as $crate::Data>::ctyp())),*]
                })
            }

            fn constant(self) -> $crate::Val<Self> {
                $parts { $($field: $crate::Data::constant(self.$field)),* }.into()
            }

            fn push_scalars(self, scalars: &mut Vec<u64>) {
                $($crate::Data::push_scalars(self.$field, scalars);)*
            }

            fn from_scalars(scalars: &mut impl Iterator<Item = u64>) -> Self {
                Self { $($field: $crate::Data::from_scalars(scalars)),* }
            }
        }

        impl $(<$word: $crate::Data>)? $crate::Aggregate for $name $(<$word>)? {
            type Parts = $parts $(<$word>)?;

            fn split(whole: $crate::Val<Self>) -> Self::Parts {
                $parts { $($field: $crate::__private::field(whole, stringify!($field))),* }
            }

            fn join(parts: Self::Parts) -> $crate::Val<Self> {
                $crate::__private::record(&[$((stringify!($field), parts.$field.into())),*])
            }
        }

        impl $(<$word: $crate::Data>)? From<$parts $(<$word>)?> for $crate::Val<$name $(<$word>)?> {
            fn from(parts: $parts $(<$word>)?) -> Self {
                Self::join(parts)
            }
        }
    };
}

/// The type of the record `R`, which is defined on its first use in a kernel.
pub fn record_type<R>(fields: impl FnOnce() -> Vec<(&'static str, CtypId)>) -> CtypId {
    let path = std::any::type_name::<R>();
    if let Some((_, ty)) =
        current(|trace| trace.records.iter().find(|known| known.0 == path).copied())
    {
        return ty;
    }
    let fields = fields();
    current(|trace| {
        // The bare name reads better in a dump, but only the path tells two records apart.
        let is_taken = trace.records.iter().any(|known| bare_name(known.0) == bare_name(path));
        let b = &mut trace.builder;
        let name = b.ident(if is_taken { path } else { bare_name(path) });
        let fields: Vec<_> = fields.into_iter().map(|(field, ty)| (b.ident(field), ty)).collect();
        let (variables, fields, arguments) = (b.list([]), b.list(fields), b.list([]));
        b.define(CdefKind::Type(TypeDef::Struct(name, variables, fields)));
        let ty = b.add(Ctyp::Struct(name, arguments));
        trace.records.push((path, ty));
        ty
    })
}

fn bare_name(path: &str) -> &str {
    path.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(path)
}

/// A field of a record.
pub fn field<R: Data, T: Data>(record: Val<R>, name: &str) -> Val<T> {
    let record = record.cval();
    Val::define(|b, ty| Cval::Field(record, b.ident(name), ty))
}

/// The record with these fields.
pub fn record<R: Data>(fields: &[(&str, Untyped)]) -> Val<R> {
    Val::define(|b, ty| {
        let fields: Vec<_> =
            fields.iter().map(|&(name, Untyped(value))| (b.ident(name), value)).collect();
        Cval::Struct(b.list(fields), ty)
    })
}

/// A value of any type.
pub struct Untyped(CvalId);

impl<T: Data> From<Val<T>> for Untyped {
    fn from(value: Val<T>) -> Self {
        Self(value.cval())
    }
}

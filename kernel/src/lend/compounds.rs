//! Arrays, tuples, markers and `Option`, which are what the derive would make of them.

use std::marker::PhantomData;

use jibe_ir::{Ctyp, CtypId};

use super::{put, replace};
use crate::trace::types::{self, Case};
use crate::trace::words::{Words, join, part};
use crate::*;

impl<T: Lend, const N: usize> Lend for [T; N] {
    const EXTENT: Extent = T::EXTENT.times(N);

    fn ir_type() -> CtypId {
        types::add(Ctyp::Fvector(N as u32, T::ir_type()))
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.iter().map(T::heap_bytes).sum()
    }

    #[inline]
    fn encode(&self, bytes: &mut [u8], heap: &mut HeapWriter<'_>) {
        super::encode_all(self, T::EXTENT.size, bytes, heap);
    }

    #[inline]
    fn decode(bytes: Returned<'_>) -> Result<Self, Invalid> {
        let decode = |index| T::decode(bytes.part::<T>(index * T::EXTENT.size));
        let elements: [_; N] = std::array::from_fn(decode);
        if let Some((index, Err(invalid))) = elements.iter().enumerate().find(|it| it.1.is_err()) {
            return Err(invalid.clone().within(format_args!("[{index}]")));
        }
        Ok(elements.map(|element| element.unwrap_or_else(|_| unreachable!("none is an error"))))
    }

    fn check(&self, bytes: Returned<'_>) -> Result<(), Invalid> {
        super::slices::check_all(self, T::EXTENT.size, bytes)
    }

    fn restore(&mut self, bytes: Returned<'_>) {
        super::slices::restore_all(self, T::EXTENT.size, bytes);
    }
}

impl<T: Plain, const N: usize> Plain for [T; N] {}

impl<T: Plain, const N: usize> Aggregate for [T; N] {
    type Parts = [Val<T>; N];

    fn split(whole: Val<Self>) -> Self::Parts {
        std::array::from_fn(|index| part(whole, index))
    }

    fn join(parts: Self::Parts) -> Val<Self> {
        join(&parts.map(Into::into))
    }
}

macro_rules! tuple {
    ($($T:ident $index:tt)*) => {
        const _: () = {
            #[inline]
            const fn offset<$($T: Lend),*>(index: usize) -> usize {
                Extent::last_offset([$($T::EXTENT),*].split_at(index + 1).0)
            }
            tuple!(@ [$($T)*] $($T $index)*);
        };
    };
    (@ $all:tt $($T:ident $index:tt)*) => {
        impl<$($T: Lend),*> Lend for ($($T,)*) {
            const EXTENT: Extent = Extent::record(&[$($T::EXTENT),*]);

            fn ir_type() -> CtypId {
                types::tuple(&[$($T::ir_type()),*])
            }

            #[inline]
            fn heap_bytes(&self) -> usize {
                0 $(+ self.$index.heap_bytes())*
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8], heap: &mut HeapWriter<'_>) {
                bytes.fill(0);
                $(put(&self.$index, bytes, tuple!(offset $all $index), heap);)*
            }

            #[inline]
            fn decode(bytes: Returned<'_>) -> Result<Self, Invalid> {
                Ok(($($T::decode(bytes.part::<$T>(tuple!(offset $all $index))).map_err(|it| it.within(concat!(".", $index)))?,)*))
            }

            fn check(&self, bytes: Returned<'_>) -> Result<(), Invalid> {
                $(self.$index.check(bytes.part::<$T>(tuple!(offset $all $index))).map_err(|it| it.within(concat!(".", $index)))?;)*
                Ok(())
            }

            fn restore(&mut self, bytes: Returned<'_>) {
                $(self.$index.restore(bytes.part::<$T>(tuple!(offset $all $index)));)*
            }
        }

        impl<$($T: Lend),*> Fields for ($($T,)*) {
            type Places<X: Access> = ($(Place<$T, X>,)*);

            fn fields<X: Access>(whole: Place<Self, X>) -> Self::Places<X> {
                ($(super::place_at(whole, tuple!(offset $all $index)),)*)
            }
        }

        impl<$($T: Plain),*> Plain for ($($T,)*) {}

        impl<$($T: Plain),*> Aggregate for ($($T,)*) {
            type Parts = ($(Val<$T>,)*);

            fn split(whole: Val<Self>) -> Self::Parts {
                ($(part(whole, $index),)*)
            }

            fn join(parts: Self::Parts) -> Val<Self> {
                join(&[$(parts.$index.into()),*])
            }
        }
    };
    (offset [$($T:ident)*] $index:tt) => { const { offset::<$($T),*>($index) } };
}

tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);

macro_rules! marker {
    ([$($T:ident)?] $ty:ty, $value:expr) => {
        impl<$($T: ?Sized)?> Lend for $ty {
            const EXTENT: Extent = Extent::record(&[]);

            fn ir_type() -> CtypId {
                types::record_type::<Self>(|| Case { name: "", is_named: false, fields: Vec::new() })
            }

            fn encode(&self, bytes: &mut [u8], _: &mut HeapWriter<'_>) {
                bytes.fill(0);
            }

            fn decode(_: Returned<'_>) -> Result<Self, Invalid> {
                Ok($value)
            }
        }

        impl<$($T: ?Sized + 'static)?> Plain for $ty {}
    };
}

marker!([](), ());
marker!([T] PhantomData<T>, PhantomData);

const NONE: u32 = 0;
const SOME: u32 = 1;

fn payload<T: Lend>(option: Returned<'_>) -> Returned<'_> {
    option.part::<T>(Option::<T>::EXTENT.payload_offset())
}

impl<T: Lend> Lend for Option<T> {
    const EXTENT: Extent = Extent::union(&[T::EXTENT]);

    fn ir_type() -> CtypId {
        let case = |name, fields| Case { name, is_named: false, fields };
        types::union_type::<Self>(|| {
            vec![case("None", Vec::new()), case("Some", vec![("0", T::ir_type())])]
        })
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::heap_bytes)
    }

    #[inline]
    fn encode(&self, bytes: &mut [u8], heap: &mut HeapWriter<'_>) {
        bytes.fill(0);
        if let Some(value) = self {
            put(&SOME, bytes, 0, heap);
            put(value, bytes, Self::EXTENT.payload_offset(), heap);
        }
    }

    #[inline]
    fn decode(bytes: Returned<'_>) -> Result<Self, Invalid> {
        match bytes.tag() {
            NONE => Ok(None),
            SOME => T::decode(payload::<T>(bytes)).map(Some).map_err(|it| it.within(".Some.0")),
            tag => Err(Invalid::tag(tag)),
        }
    }

    fn check(&self, bytes: Returned<'_>) -> Result<(), Invalid> {
        match (self, bytes.tag()) {
            (Some(value), SOME) => {
                value.check(payload::<T>(bytes)).map_err(|it| it.within(".Some.0"))
            }
            _ => Self::decode(bytes).map(drop),
        }
    }

    fn restore(&mut self, bytes: Returned<'_>) {
        match (&mut *self, bytes.tag()) {
            (Some(value), SOME) => value.restore(payload::<T>(bytes)),
            _ => replace(self, bytes),
        }
    }
}

impl<T: Lend> Variants for Option<T> {
    type Places<A: Access> = Option<Place<T, A>>;

    fn cases<A: Access>(whole: Place<Self, A>, mut each: impl FnMut(Self::Places<A>)) {
        let tag = super::place_at::<_, u32, _>(whole, 0).get();
        when(tag.eq(NONE), || each(None));
        when(tag.eq(SOME), || each(Some(super::place_at(whole, Self::EXTENT.payload_offset()))));
    }
}

impl<T: Plain> Plain for Option<T> {}

impl<T: Plain> Choice for Option<T> {
    type Parts = Option<Val<T>>;

    fn cases(whole: Val<Self>, mut each: impl FnMut(Self::Parts)) {
        let words = Words::of(whole);
        when(words.tag().eq(NONE), || each(None));
        when(words.tag().eq(SOME), || each(Some(words.read(Self::EXTENT.payload_offset()))));
    }

    fn join(parts: Self::Parts) -> Val<Self> {
        match parts {
            Some(value) => {
                Words::tagged::<Self>(SOME).with(Self::EXTENT.payload_offset(), value).read(0)
            }
            None => None.into(),
        }
    }
}

impl<T: Plain> Val<T> {
    /// It as `Some`.
    pub fn some(self) -> Val<Option<T>> {
        Choice::join(Some(self))
    }
}

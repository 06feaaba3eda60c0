//! Vectors and slices. Each is an offset and a length, and its elements lie later in the buffer.

use jibe_ir::{Ctyp, CtypId};

use super::bytes::HEAP_ALIGN;
use super::put;
use crate::trace::types;
use crate::*;

/// A type whose places have elements. See [`Place::at`].
pub trait Elements: Lend {
    /// Their type.
    type Element: Lend;
    /// What a kernel may do with them, if it may do `A` with the whole.
    type Access<A: Access>: Access;
    /// That of an array, whose elements lie in it.
    const FIXED_LENGTH: Option<u32> = None;
}

impl<T: Lend, const N: usize> Elements for [T; N] {
    type Element = T;
    type Access<A: Access> = A;
    const FIXED_LENGTH: Option<u32> = Some(N as u32);
}

macro_rules! slices {
    ($($ty:ty, $access:ty, |$bytes:ident| $decode:expr, |$own:ident| $restorable:expr;)*) => {$(
        impl<T: Lend> Lend for $ty {
            const EXTENT: Extent = Extent::SLICE;

            fn ir_type() -> CtypId {
                types::add(Ctyp::Vector(T::ir_type()))
            }

            #[inline]
            fn heap_bytes(&self) -> usize {
                let own = (self.len() * T::STRIDE).next_multiple_of(HEAP_ALIGN);
                own + self.iter().map(T::heap_bytes).sum::<usize>()
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8], heap: &mut HeapWriter<'_>) {
                encode_slice(self, bytes, heap);
            }

            fn decode($bytes: Returned<'_>) -> Result<Self, Invalid> {
                $decode
            }

            fn check(&self, bytes: Returned<'_>) -> Result<(), Invalid> {
                match elements::<T>(bytes)? {
                    (elements, length) if length == self.len() => check_all(self, T::STRIDE, elements),
                    (_, length) => Err(Invalid::new(format_args!("its length of {} became {length}", self.len()))),
                }
            }

            fn restore(&mut self, bytes: Returned<'_>) {
                let $own = self;
                if let Ok((elements, _)) = elements::<T>(bytes) {
                    restore_all::<T>($restorable, T::STRIDE, elements);
                }
            }
        }

        impl<T: Lend> Elements for $ty {
            type Element = T;
            type Access<A: Access> = $access;
        }
    )*};
}

slices! {
    Vec<T>, A, |bytes| decode_slice(bytes), |own| own;
    Box<[T]>, A, |bytes| decode_slice(bytes).map(Vec::into), |own| own;
    &mut [T], A, |_bytes| Err(borrowed()), |own| own;
    &[T], ReadOnly, |_bytes| Err(borrowed()), |_own| &mut [];
}

#[inline]
fn encode_slice<T: Lend>(values: &[T], bytes: &mut [u8], heap: &mut HeapWriter<'_>) {
    let Some((room, offset)) = heap.take(values.len() * T::STRIDE) else { return bytes.fill(0) };
    put(&[offset as u32, u32::try_from(values.len()).unwrap_or(u32::MAX)], bytes, 0, heap);
    encode_all(values, T::STRIDE, room, heap);
}

fn decode_slice<T: Lend>(bytes: Returned<'_>) -> Result<Vec<T>, Invalid> {
    elements::<T>(bytes).and_then(|(elements, length)| decode_all(length, T::STRIDE, elements))
}

/// The bytes of a slice's elements, and their number.
fn elements<T: Lend>(slice: Returned<'_>) -> Result<(Returned<'_>, usize), Invalid> {
    let [offset, length] = <[u32; 2]>::decode(slice)?.map(|word| word as usize);
    let own =
        slice.buffer.get(offset..).and_then(|rest| rest.get(..length.checked_mul(T::STRIDE)?));
    let own = own.ok_or_else(|| Invalid::new("its elements lie outside the buffer"))?;
    Ok((Returned { own, ..slice }, length))
}

fn borrowed() -> Invalid {
    Invalid::new("a borrowed slice cannot be made anew")
}

#[inline]
pub(crate) fn encode_all<T: Lend>(
    values: &[T],
    stride: usize,
    bytes: &mut [u8],
    heap: &mut HeapWriter<'_>,
) {
    if let Some(encoded) = T::as_encoded(values).filter(|it| it.len() == bytes.len()) {
        return bytes.copy_from_slice(encoded);
    }
    for (value, bytes) in values.iter().zip(bytes.chunks_exact_mut(stride.max(1))) {
        value.encode(bytes, heap);
    }
}

#[inline]
pub(crate) fn decode_all<T: Lend>(
    length: usize,
    stride: usize,
    bytes: Returned<'_>,
) -> Result<Vec<T>, Invalid> {
    let mut values = Vec::with_capacity(length);
    for index in 0..length {
        let element = Returned { own: &bytes.own[index * stride..][..stride], ..bytes };
        values
            .push(T::decode(element).map_err(|invalid| invalid.within(format_args!("[{index}]")))?);
    }
    Ok(values)
}

#[inline]
pub(super) fn check_all<T: Lend>(
    values: &[T],
    stride: usize,
    bytes: Returned<'_>,
) -> Result<(), Invalid> {
    let mut pairs = values.iter().zip(bytes.own.chunks_exact(stride.max(1))).enumerate();
    pairs.try_for_each(|(index, (value, own))| {
        value
            .check(Returned { own, ..bytes })
            .map_err(|invalid| invalid.within(format_args!("[{index}]")))
    })
}

#[inline]
pub(super) fn restore_all<T: Lend>(values: &mut [T], stride: usize, bytes: Returned<'_>) {
    for (value, own) in values.iter_mut().zip(bytes.own.chunks_exact(stride.max(1))) {
        value.restore(Returned { own, ..bytes });
    }
}

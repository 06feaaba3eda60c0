//! The bytes of a value on their way to a device, and on their way back.

use std::fmt;

use crate::Lend;

/// Each slice starts at a multiple of the largest alignment.
pub(super) const HEAP_ALIGN: usize = 8;

/// Hands out the room for the elements of slices.
#[derive(Default)]
pub struct HeapWriter<'a> {
    free: &'a mut [u8],
    /// That of `free` in the buffer.
    offset: usize,
}

impl<'a> HeapWriter<'a> {
    pub(super) fn new(buffer: &'a mut [u8]) -> Self {
        Self { free: buffer, offset: 0 }
    }

    /// So many bytes, and their offset. There is room unless a proxy changes from call to call.
    #[inline]
    pub(super) fn take(&mut self, size: usize) -> Option<(&'a mut [u8], usize)> {
        let room = size.next_multiple_of(HEAP_ALIGN);
        let (own, padding) = self.free.split_off_mut(..room)?.split_at_mut(size);
        padding.fill(0);
        self.offset += room;
        Some((own, self.offset - room))
    }
}

/// Writes a part of a value, whose later parts are still to be written.
#[inline]
pub fn put<T: Lend>(part: &T, whole: &mut [u8], offset: usize, heap: &mut HeapWriter<'_>) {
    let rest = &mut whole[offset..];
    match rest.first_chunk_mut::<8>() {
        // A word and any padding after it are one store.
        Some(pair) if T::EXTENT.size == 4 && offset.is_multiple_of(8) => {
            let mut word = [0; 4];
            part.encode(&mut word, heap);
            *pair = u64::from(u32::from_le_bytes(word)).to_le_bytes();
        }
        _ => part.encode(&mut rest[..T::EXTENT.size], heap),
    }
}

/// Overwrites a value with what came back, if that is one.
#[inline]
pub fn replace<T: Lend>(value: &mut T, bytes: Returned<'_>) {
    if let Ok(new) = T::decode(bytes) {
        *value = new;
    }
}

/// The bytes of one value, in a buffer that came back from a device.
#[derive(Clone, Copy)]
pub struct Returned<'a> {
    pub(super) own: &'a [u8],
    pub(super) buffer: &'a [u8],
}

impl<'a> Returned<'a> {
    /// All of a buffer.
    #[inline]
    pub fn all(buffer: &'a [u8]) -> Self {
        Self { own: buffer, buffer }
    }

    /// The `T` at an offset in it.
    #[inline]
    pub fn part<T: Lend>(self, offset: usize) -> Self {
        Self { own: &self.own[offset..][..T::EXTENT.size], ..self }
    }

    /// That of an enum.
    #[inline]
    pub fn tag(self) -> u32 {
        self.part::<u32>(0).number() as u32
    }

    /// All its bytes, of which there are at most eight.
    #[inline]
    pub(super) fn number(self) -> u64 {
        let mut bytes = [0; 8];
        bytes[..self.own.len()].copy_from_slice(self.own);
        u64::from_le_bytes(bytes)
    }
}

/// Why bytes are no value of a type. It is one word, which keeps decoding fast.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("an invalid value came back from the device, at `value{}`: {}", .0.0, .0.1)]
pub struct Invalid(Box<(String, String)>);

impl Invalid {
    /// For the value at hand.
    #[cold]
    pub fn new(problem: impl fmt::Display) -> Self {
        Self(Box::new((String::new(), problem.to_string())))
    }

    /// For an enum that has no variant with this number.
    #[cold]
    pub fn tag(tag: u32) -> Self {
        Self::new(format_args!("no variant has the tag {tag}"))
    }

    /// For the value of which that one is a part, such as `.field` or `[3]`.
    #[cold]
    pub fn within(mut self, step: impl fmt::Display) -> Self {
        self.0.0.insert_str(0, &step.to_string());
        self
    }

    /// The way from the whole value to the invalid part, such as `.cells[3].alive`.
    pub fn path(&self) -> &str {
        &self.0.0
    }
}

//! The comment mask, at two bits for each byte.
//!
//! Each 32 bytes of text have two 32-bit words: first the bytes that are inside a comment, then
//! those that start one.

use std::fmt;
use std::ops::Range;

use jibe_kernel::{Buffer, In, Result, Val, Word};

/// The bytes of mask for 32 bytes of text.
const PAIR_BYTES: usize = 8;

/// A mask on the host. Its *digit* for a byte is 2 on a comment's first byte, 1 on its others, and
/// 0 elsewhere; it displays as those digits.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Mask<Bytes = Vec<u8>> {
    packed: Bytes,
    length: usize,
}

impl<Bytes: AsRef<[u8]>> Mask<Bytes> {
    /// How many bytes of text it covers.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it covers no text.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// For each 32 bytes, the bits of those inside a comment and of those that start one.
    pub fn words(&self) -> impl Iterator<Item = [u32; 2]> {
        self.packed.as_ref().as_chunks::<PAIR_BYTES>().0.iter().map(|&pair| {
            let pair = u64::from_le_bytes(pair);
            [pair as u32, (pair >> 32) as u32]
        })
    }

    /// A digit for each byte, as a number of any type.
    pub fn to_vec<T: From<u8>>(&self) -> Vec<T> {
        let mut digits = Vec::with_capacity(self.length.next_multiple_of(32));
        for [inside, starts] in self.words() {
            digits.extend(
                (0..32).map(|bit| T::from((inside >> bit & 1) as u8 + (starts >> bit & 1) as u8)),
            );
        }
        digits.truncate(self.length);
        digits
    }

    /// The bytes of each comment. In the mask of a [`crate::Piece`], the first and the last may be
    /// parts of comments that go on in other pieces.
    pub fn comments(&self) -> impl Iterator<Item = Range<usize>> {
        let mut words = (0..).step_by(32).zip(self.words().chain([[0, 0]]));
        let (mut base, mut inside, mut edges, mut open) = (0, 0u32, 0u32, None);
        std::iter::from_fn(move || {
            loop {
                while edges == 0 {
                    let (position, [next, starts]) = words.next()?;
                    edges = starts | (next ^ (next << 1 | inside >> 31));
                    (base, inside) = (position, next);
                }
                let bit = edges.trailing_zeros();
                edges &= edges - 1;
                let position = base + bit as usize;
                if let Some(start) =
                    std::mem::replace(&mut open, (inside >> bit & 1 == 1).then_some(position))
                {
                    return Some(start..position);
                }
            }
        })
    }

    /// Whether its first byte belongs to a comment that started before it.
    pub fn starts_inside_comment(&self) -> bool {
        self.words().next().is_some_and(|[inside, starts]| inside & !starts & 1 == 1)
    }

    /// The mask of the bytes of an [`crate::Extent`] of the batch that this is the mask of.
    pub fn of_extent(&self, extent: &crate::Extent) -> Mask<&[u8]> {
        let Range { start, end } = extent.bytes;
        let packed =
            self.packed.as_ref().get(start / 32 * PAIR_BYTES..end.div_ceil(32) * PAIR_BYTES);
        packed.map_or(Mask::default(), |packed| Mask { packed, length: extent.bytes.len() })
    }
}

impl Mask {
    /// Adds the mask of the text that follows. Only the last piece of a file ends within a word.
    pub(crate) fn append(&mut self, next: &Mask<&[u8]>) {
        self.packed.extend_from_slice(next.packed);
        self.length += next.length;
    }
}

impl<Bytes: AsRef<[u8]>> fmt::Display for Mask<Bytes> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits: Vec<u8> = self.to_vec::<u8>().into_iter().map(|digit| b'0' + digit).collect();
        f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

/// The mask of a [`crate::Batch`], still on the device.
pub struct DeviceMask(pub(crate) Buffer<[u32; 2]>);

impl DeviceMask {
    /// For each 32 bytes, the bits of those inside a comment and of those that start one.
    pub fn words(&self) -> &Buffer<[u32; 2]> {
        &self.0
    }

    /// Copies it to the host.
    pub fn download(&self) -> Result<Mask> {
        let words = self.0.len() as usize;
        Ok(Mask { packed: self.0.read_bytes(0..words * PAIR_BYTES)?, length: words * 32 })
    }
}

/// The mask of one word, in a kernel.
#[derive(Clone, Copy)]
pub(crate) struct WordMask<W> {
    pub(crate) inside: Val<W>,
    pub(crate) starts: Val<W>,
}

impl<W: Word> WordMask<W> {
    pub(crate) fn load(mask: In<[W; 2]>, word: Val<u32>) -> Self {
        let [inside, starts] = interleave(mask.load(word).parts());
        Self { inside, starts }
    }

    pub(crate) fn packed(self) -> Val<[W; 2]> {
        Val::join(interleave([self.inside, self.starts]))
    }
}

/// Between two 64-bit masks and two pairs of 32-bit ones, in either direction.
fn interleave<W: Word>([a, b]: [Val<W>; 2]) -> [Val<W>; 2] {
    if W::BITS == 32 {
        return [a, b];
    }
    let low = Val::from(W::ONES) >> 32;
    [(a & low) | (b << 32), (a >> 32) | (b & !low)]
}

//! Vectors and lists whose copies share their elements.

use std::sync::{Arc, OnceLock};

use jibe_kernel::Failure;

use crate::Value;
use crate::convert::Conversion;

const CHUNK_BITS: u32 = 5;
const CHUNK: usize = 1 << CHUNK_BITS;

/// The elements of a tuple, a struct or a vector.
///
/// Sail updates one element of a vector by copying the vector twice, so a write must be cheap even
/// while another copy exists. A long vector is a tree of chunks, and a write copies one path of it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Parts(Arc<Chunk>);

#[derive(Clone, Debug)]
struct Chunk {
    length: usize,
    /// Each item stands for 2 to this power elements; unless that is 1, it is a `Value::Parts`.
    shift: u32,
    items: Vec<Value>,
    /// A check that all its elements passed, and need not take again after a write elsewhere.
    passed: OnceLock<Arc<Conversion>>,
}

impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        self.length == other.length && self.items == other.items
    }
}

impl Eq for Chunk {}

impl Parts {
    /// So many copies of a value, in space that is logarithmic in their number.
    pub fn repeat(value: Value, length: usize) -> Self {
        let levels = length.saturating_sub(1).checked_ilog2().unwrap_or(0) / CHUNK_BITS;
        Self::repeat_at(&value, length, levels * CHUNK_BITS)
    }

    fn repeat_at(value: &Value, length: usize, shift: u32) -> Self {
        let item = |length| {
            if shift == 0 {
                value.clone()
            } else {
                Value::Parts(Self::repeat_at(value, length, shift - CHUNK_BITS))
            }
        };
        let (whole, rest) = (length >> shift, length & ((1 << shift) - 1));
        let mut items = if whole > 0 { vec![item(1 << shift); whole] } else { Vec::new() };
        items.extend((rest > 0).then(|| item(rest)));
        Self(Arc::new(Chunk { length, shift, items, passed: OnceLock::new() }))
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.0.length
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An element.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&Value> {
        let Chunk { shift, ref items, .. } = *self.0;
        match items.get(index >> shift)? {
            Value::Parts(chunk) if shift > 0 => chunk.get(index & ((1 << shift) - 1)),
            element => Some(element),
        }
    }

    /// An element to change. Other copies of the vector do not see the change.
    pub fn get_mut(&mut self, index: usize) -> Option<&mut Value> {
        let Chunk { shift, ref mut items, ref mut passed, .. } = *Arc::make_mut(&mut self.0);
        passed.take();
        match (items.get_mut(index >> shift)?, shift) {
            (Value::Parts(chunk), 1..) => chunk.get_mut(index & ((1 << shift) - 1)),
            (element, _) => Some(element),
        }
    }

    /// The value that every element has, if there is one. That is quick for a [repeat](Self::repeat).
    pub fn uniform(&self) -> Option<&Value> {
        self.get(0).filter(|first| self.holds_only(first))
    }

    fn holds_only(&self, value: &Value) -> bool {
        let Chunk { shift, ref items, .. } = *self.0;
        items.chunk_by(|a, b| a == b).all(|equals| match &equals[0] {
            Value::Parts(chunk) if shift > 0 => chunk.holds_only(value),
            element => element == value,
        })
    }

    /// Holds each element to a conversion that changes nothing.
    pub(crate) fn check(&self, conversion: &Arc<Conversion>) -> Result<(), Failure> {
        let Chunk { shift, ref items, ref passed, .. } = *self.0;
        if passed.get() != Some(conversion) {
            items.iter().try_for_each(|item| match item {
                Value::Parts(chunk) if shift > 0 => chunk.check(conversion),
                element => conversion.apply(element).map(drop),
            })?;
            _ = passed.set(conversion.clone());
        }
        Ok(())
    }

    /// The elements, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        (0..self.len()).filter_map(|index| self.get(index))
    }
}

impl FromIterator<Value> for Parts {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        let items = Vec::from_iter(elements);
        if items.len() <= CHUNK {
            return Self(Arc::new(Chunk {
                length: items.len(),
                shift: 0,
                items,
                passed: OnceLock::new(),
            }));
        }
        let mut parts = Self::repeat(Value::Unit, items.len());
        for (index, item) in items.into_iter().enumerate() {
            parts
                .get_mut(index)
                .into_iter()
                .zip([item])
                .for_each(|(element, item)| *element = item);
        }
        parts
    }
}

/// A linked list.
#[derive(Clone, Default)]
pub struct List(Option<Arc<(Value, List)>>);

impl List {
    /// The list with one more element at its front.
    pub fn cons(head: Value, tail: Self) -> Self {
        Self(Some(Arc::new((head, tail))))
    }

    /// The head and the tail, unless it is empty.
    pub fn split(&self) -> Option<(&Value, &Self)> {
        self.0.as_deref().map(|(head, tail)| (head, tail))
    }

    /// The elements, from the head.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        std::iter::successors(self.split(), |(_, tail)| tail.split()).map(|(head, _)| head)
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        Vec::from_iter(elements)
            .into_iter()
            .rfold(Self::default(), |tail, head| Self::cons(head, tail))
    }
}

// These three are written out, because the derived ones would recurse along the list.
impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for List {}

impl std::fmt::Debug for List {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl Drop for List {
    fn drop(&mut self) {
        while let Some((_, mut tail)) = self.0.take().and_then(Arc::into_inner) {
            self.0 = tail.0.take();
        }
    }
}

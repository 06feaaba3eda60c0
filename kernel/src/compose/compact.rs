//! Gathering what each item emits into one dense buffer: count, scan, write.

use std::sync::Arc;

use crate::*;

/// Each item emits any number of values, and the result has them all, in order. With at most one
/// for each item this is a filter.
pub struct Compact<P, S: Sink> {
    count: Map<(Out<u32>, P)>,
    offsets: Scan<u32>,
    write: Map<(In<u32>, Out<S::Element>, P)>,
}

/// The result of a [`Compact`].
pub struct Compacted<T> {
    /// What was emitted.
    pub values: Buffer<T>,
    /// For each item, how many values came before its own; then the total.
    pub offsets: Buffer<u32>,
    /// How many values were emitted.
    pub total: u32,
}

impl<P: Parameter, S: Sink> Compact<P, S> {
    /// `body` gets the index of an item, the parameters, and the function that emits a value. It
    /// runs twice for each item, first to count, so it must have no other effect.
    pub fn new(
        device: &DeviceRef,
        name: &str,
        body: impl Fn(Val<u32>, P, &dyn Fn(Val<S::Item>)) + Send + Sync + 'static,
    ) -> Self {
        let body = Arc::new(body);
        let counting = body.clone();
        let count = move |index, parameters| {
            let count = Var::new(0);
            counting(index, parameters, &|item| count.update(|count| count + S::count(item)));
            count.get()
        };
        Self::counted(device, name, count, move |index, parameters, emit| {
            body(index, parameters, emit)
        })
    }

    /// As [`Compact::new`], where `count` has a faster way to tell how many values `body` emits.
    pub fn counted(
        device: &DeviceRef,
        name: &str,
        count: impl Fn(Val<u32>, P) -> Val<u32> + Send + Sync + 'static,
        body: impl Fn(Val<u32>, P, &dyn Fn(Val<S::Item>)) + Send + Sync + 'static,
    ) -> Self {
        let count = move |index, (counts, parameters): (Out<u32>, P)| {
            counts.store(index, count(index, parameters));
        };
        let write = move |index, (offsets, values, parameters): (In<u32>, Out<S::Element>, P)| {
            let (cursor, end) = (Var::new(offsets.load(index)), offsets.load(index + 1));
            when(cursor.get().ne(end), || {
                S::write(values, cursor, |emit| body(index, parameters, emit));
                assert(cursor.get().eq(end), "an item emitted as many values as were counted");
            });
        };
        Self {
            count: Map::new(device, &format!("{name}_count"), count),
            offsets: Scan::sum(device),
            write: Map::new(device, &format!("{name}_write"), write),
        }
    }

    /// Runs the body for the indices `0..count`. They may emit fewer than 2³² values in all.
    pub fn run(&self, count: u32, arguments: P::Argument<'_>) -> Result<Compacted<S::Element>> {
        let device = self.count.device();
        let counts = Buffer::undefined(device, count)?;
        self.count.run_with::<P>(count, &[counts.argument()], &arguments)?;
        let offsets = self.offsets.run(&counts)?;
        let total = offsets.last()?;
        let values = S::allocate(device, total)?;
        if total > 0 {
            self.write.run_with::<P>(
                count,
                &[offsets.argument(), values.argument()],
                &arguments,
            )?;
        }
        Ok(Compacted { values, offsets, total })
    }
}

/// How a [`Compact`] stores its values. Any [`Data`] is stored as itself.
pub trait Sink: 'static {
    /// What is emitted.
    type Item: Data;

    /// What the buffer holds.
    type Element: Data;

    /// How many values are emitted at once.
    fn count(item: Val<Self::Item>) -> Val<u32>;

    /// A buffer for so many values.
    fn allocate(device: &DeviceRef, count: u32) -> Result<Buffer<Self::Element>>;

    /// Stores what `body` emits, and advances the cursor by one for each value.
    fn write(
        values: Out<Self::Element>,
        cursor: Var<u32>,
        body: impl FnOnce(&dyn Fn(Val<Self::Item>)),
    );
}

impl<T: Data> Sink for T {
    type Item = T;
    type Element = T;

    fn count(_: Val<T>) -> Val<u32> {
        1.into()
    }

    fn allocate(device: &DeviceRef, count: u32) -> Result<Buffer<T>> {
        Buffer::undefined(device, count)
    }

    fn write(values: Out<T>, cursor: Var<u32>, body: impl FnOnce(&dyn Fn(Val<T>))) {
        body(&|value| {
            values.store(cursor.get(), value);
            cursor.update(|cursor| cursor + 1);
        });
    }
}

/// Bytes, stored four to a word. Up to four are emitted at once: a word that has them in its low
/// end and zeros above, and their number.
pub struct PackedBytes;

impl Sink for PackedBytes {
    type Item = (u32, u32);
    type Element = u32;

    fn count(item: Val<(u32, u32)>) -> Val<u32> {
        item.parts().1
    }

    fn allocate(device: &DeviceRef, count: u32) -> Result<Buffer<u32>> {
        Buffer::zeroed(device, count.div_ceil(4))
    }

    fn write(words: Out<u32>, cursor: Var<u32>, body: impl FnOnce(&dyn Fn(Val<(u32, u32)>))) {
        // An item shares its first and last word with its neighbours, hence the atomics.
        let (partial, first_word) = (Var::new(0), cursor.get() >> 2);
        body(&|item| {
            let ((bytes, count), at) = (item.parts(), cursor.get());
            let filled = (at & 3) << 3;
            partial.update(|partial| partial | (bytes << filled));
            when(((at & 3) + count).ge(4), || {
                if_else(
                    first_word.ne(at >> 2),
                    || words.store(at >> 2, partial.get()),
                    || _ = words.atomic(Atomic::Or, first_word, partial.get()),
                );
                partial.set(bytes >> (Val::from(32) - filled));
            });
            cursor.set(at + count);
        });
        when(partial.get().any(), || {
            _ = words.atomic(Atomic::Or, cursor.get() >> 2, partial.get())
        });
    }
}

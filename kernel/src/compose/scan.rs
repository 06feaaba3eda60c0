//! Reduction and scan over any associative operator.
//!
//! An invocation folds a *run* of adjacent elements, and a workgroup joins its runs into a *block*.
//! A scan reduces each block, scans those totals in the same way, and then spreads them back. No
//! workgroup ever waits for another, since Vulkan does not promise that the other would run.

use std::sync::Arc;

use crate::*;

/// Folds the prefixes of a buffer, or the whole of it. The operator need not commute.
pub struct Scan<T> {
    /// `(input, total of each block)`.
    reduce: Kernel<(In<T>, Out<T>)>,
    /// `(input, prefix of each block, output)`.
    spread: Kernel<(In<T>, In<T>, Out<T>)>,
    block_length: u32,
}

impl Scan<u32> {
    /// Wrapping sums.
    pub fn sum(device: &DeviceRef) -> Self {
        Self::new(device, "sum", 0, |a, b| a + b)
    }
}

impl<T: Data> Scan<T> {
    /// A scan over `operator`, which must be associative and have `identity` as its identity.
    pub fn new(
        device: &DeviceRef,
        name: &str,
        identity: T,
        operator: impl Fn(Val<T>, Val<T>) -> Val<T> + Send + Sync + 'static,
    ) -> Self {
        let Shape { group_size, run_length, .. } = device.shape();
        let run_length = run_length.max(2);
        let monoid = Monoid { identity, operator: Arc::new(operator), group_size, run_length };
        let for_spread = monoid.clone();
        Self {
            reduce: Kernel::new(device, &format!("{name}_reduce"), move |(input, totals)| {
                monoid.reduce(input, totals);
            }),
            spread: Kernel::new(
                device,
                &format!("{name}_spread"),
                move |(input, prefixes, output)| {
                    for_spread.spread(input, prefixes, output);
                },
            ),
            block_length: group_size * run_length,
        }
    }

    /// The fold of each prefix of `input`, from the empty one to the whole: one more element.
    pub fn run(&self, input: &Buffer<T>) -> Result<Buffer<T>> {
        let blocks = self.blocks(input);
        let prefixes = if blocks > 1 { Some(self.run(&self.totals(input)?)?) } else { None };
        let mut output = Buffer::undefined(self.spread.device(), input.len() + 1)?;
        // The first block does not read its prefix, so alone it needs none.
        self.spread.launch(blocks, (input, prefixes.as_ref().unwrap_or(input), &mut output))?;
        Ok(output)
    }

    /// The fold of all of `input`.
    pub fn reduce(&self, input: &Buffer<T>) -> Result<T> {
        let mut totals = self.totals(input)?;
        while totals.len() > 1 {
            totals = self.totals(&totals)?;
        }
        totals.get(0)
    }

    fn totals(&self, input: &Buffer<T>) -> Result<Buffer<T>> {
        let mut totals = Buffer::undefined(self.reduce.device(), self.blocks(input))?;
        self.reduce.launch(totals.len(), (input, &mut totals))?;
        Ok(totals)
    }

    fn blocks(&self, input: &Buffer<T>) -> u32 {
        input.len().div_ceil(self.block_length).max(1)
    }
}

#[derive(Clone)]
struct Monoid<T> {
    identity: T,
    operator: Arc<dyn Fn(Val<T>, Val<T>) -> Val<T> + Send + Sync>,
    group_size: u32,
    run_length: u32,
}

impl<T: Data> Monoid<T> {
    fn reduce(&self, input: In<T>, totals: Out<T>) {
        let combine = self.combine();
        let (_, through_own_run) = self.scan_block(input, combine);
        when(local_id().eq(self.group_size - 1), || totals.store(group_id(), through_own_run));
    }

    fn spread(&self, input: In<T>, prefixes: In<T>, output: Out<T>) {
        let combine = self.combine();
        let total = Var::new(self.scan_block(input, combine).0);
        if_else(
            group_id().any(),
            || total.update(|in_block| combine([prefixes.load(group_id()), in_block])),
            || when(local_id().none(), || output.store(0, self.identity)),
        );
        self.for_own_run(input, |index| {
            total.update(|total| combine([total, input.load(index)]));
            output.store(index + 1, total.get());
        });
    }

    fn combine(&self) -> impl Fn([Val<T>; 2]) -> Val<T> + Copy {
        function("combine", |[a, b]| (self.operator)(a, b))
    }

    /// The fold of this block up to this invocation's run, and through it.
    fn scan_block(
        &self,
        input: In<T>,
        combine: impl Fn([Val<T>; 2]) -> Val<T>,
    ) -> (Val<T>, Val<T>) {
        let (before, through) = (Var::new(self.identity), Var::new(self.identity));
        self.for_own_run(input, |index| {
            through.update(|total| combine([total, input.load(index)]))
        });
        if self.group_size > 1 {
            let (shared, own) = (Out::workgroup_memory(self.group_size), local_id());
            let distance = Var::new(1);
            repeat(|| {
                shared.store(own, through.get());
                barrier();
                when(own.ge(distance.get()), || {
                    let earlier = shared.load(own - distance.get());
                    before.update(|before| combine([earlier, before]));
                    through.update(|through| combine([earlier, through]));
                });
                barrier();
                distance.update(|distance| distance << 1);
                distance.get().lt(self.group_size)
            });
        }
        (before.get(), through.get())
    }

    fn for_own_run(&self, input: In<T>, each: impl FnOnce(Val<u32>)) {
        let start = (group_id() * self.group_size + local_id()) * self.run_length;
        for_range(start, (start + self.run_length).min(input.length()), each);
    }
}

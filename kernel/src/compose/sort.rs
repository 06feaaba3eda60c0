//! One pass of a radix sort: count, scan, scatter.

use std::sync::Arc;

use crate::*;

const DIGITS: u32 = 256;

/// How many elements an invocation sorts. It has a counter for each digit, so its run is longer
/// than a scan's.
fn run_length(device: &DeviceRef) -> u32 {
    16 * device.shape().run_length.max(2)
}

/// Sorts by a digit below 256, keeping equal elements in order. To sort by a longer key, run it
/// for each digit, from the least significant one.
pub struct Sort<T, P> {
    /// `(input, a counter for each digit and run, parameters)`.
    count: Map<(In<T>, Out<u32>, P)>,
    offsets: Scan<u32>,
    /// `(input, offsets, output, parameters)`.
    scatter: Map<(In<T>, Out<u32>, Out<T>, P)>,
}

impl<T: Data, P: Parameter> Sort<T, P> {
    /// A sort by the `digit` of each element.
    pub fn new(
        device: &DeviceRef,
        name: &str,
        digit: impl Fn(Val<T>, P) -> Val<u32> + Send + Sync + 'static,
    ) -> Self {
        let run_length = run_length(device);
        // Takes each element of a run, and advances the counter of its digit.
        let tally = move |run: Val<u32>,
                          input: In<T>,
                          counters: Out<u32>,
                          parameters: P,
                          output: Option<Out<T>>| {
            let (start, runs) = (run * run_length, counters.length() / DIGITS);
            for_range(start, (start + run_length).min(input.length()), |index| {
                let element = input.load(index);
                let counter = (digit(element, parameters) & (DIGITS - 1)) * runs + run;
                let position = counters.load(counter);
                counters.store(counter, position + 1);
                if let Some(output) = output {
                    output.store(position, element);
                }
            });
        };
        let counting = Arc::new(tally);
        let scattering = counting.clone();
        Self {
            count: Map::new(
                device,
                &format!("{name}_count"),
                move |run, (input, counts, parameters)| {
                    counting(run, input, counts, parameters, None);
                },
            ),
            offsets: Scan::sum(device),
            scatter: Map::new(
                device,
                &format!("{name}_scatter"),
                move |run, (input, offsets, output, parameters)| {
                    scattering(run, input, offsets, parameters, Some(output));
                },
            ),
        }
    }

    /// A sorted copy of `input`.
    pub fn run(&self, input: &Buffer<T>, arguments: P::Argument<'_>) -> Result<Buffer<T>> {
        let (device, runs) =
            (self.count.device(), input.len().div_ceil(run_length(self.count.device())));
        let counts = Buffer::zeroed(device, runs * DIGITS)?;
        self.count.run_with::<P>(runs, &[input.argument(), counts.argument()], &arguments)?;
        let (offsets, output) =
            (self.offsets.run(&counts)?, Buffer::undefined(device, input.len())?);
        self.scatter.run_with::<P>(
            runs,
            &[input.argument(), offsets.argument(), output.argument()],
            &arguments,
        )?;
        Ok(output)
    }
}

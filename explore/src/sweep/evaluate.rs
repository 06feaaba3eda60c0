//! Calling a function on inputs that the host chooses, with whole results.

use std::sync::Arc;

use jibe_kernel::*;
use jibe_passes::lower::{Detail, LowerError, Lowered, Outcome, Subject, lower};
use num_bigint::BigUint;

use super::Error;
use super::space::words;

/// So many words of inputs or results go to the device at a time.
const BATCH_WORDS: usize = 1 << 20;

/// A kernel that may [`call`] a lowered function.
pub(super) fn kernel_for<P: Parameter>(
    lowered: &Lowered,
    device: &DeviceRef,
    name: &str,
    body: impl Fn(P) + Send + Sync + 'static,
) -> Kernel<P> {
    Kernel::new(device, name, body).beside(Arc::new(lowered.cx.clone()), lowered.module)
}

pub(super) fn call(input: &[Val<u32>], results: usize) -> Vec<Val<u32>> {
    call_on_words(Lowered::FUNCTION, input, results)
}

/// A function that is ready to be called on any inputs.
pub struct Evaluator {
    subject: Subject,
    lowered: Lowered,
}

impl Evaluator {
    /// Lowers a function.
    pub fn new(mut subject: Subject) -> Result<Self, LowerError> {
        Ok(Self { lowered: lower(&mut subject, Detail::Value)?, subject })
    }

    /// The function, which can show outcomes and arguments.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The words of its inputs and results.
    pub fn lowered(&self) -> &Lowered {
        &self.lowered
    }

    /// The kernel, for a device of this shape. Its parameters are how many inputs there are, a buffer
    /// of their words, and one for those of the results. An invocation takes one input.
    pub fn source(&self, shape: Shape) -> Source {
        let device = jibe_interp::Interpreter { shape, ..Default::default() }.into_device();
        kernel(&self.lowered, &device).source()
    }

    /// How the call ends for each input.
    pub fn run(&self, device: &DeviceRef, inputs: &[BigUint]) -> Result<Vec<Outcome>, Error> {
        let results = evaluate(&self.lowered, device, inputs)?;
        let results = results.chunks(self.lowered.result_widths.len());
        let read = |words| self.lowered.outcome(&self.subject, words).unwrap_or(Outcome::NoInput);
        Ok(results.map(read).collect())
    }
}

fn kernel(lowered: &Lowered, device: &DeviceRef) -> Kernel<(Val<u32>, In<u32>, Out<u32>)> {
    let (taken, given) = (lowered.input_words() as u32, lowered.result_widths.len() as u32);
    let group_size = device.shape().group_size;
    kernel_for(
        lowered,
        device,
        "evaluate",
        move |(count, inputs, results): (Val<u32>, In<u32>, Out<u32>)| {
            let index = group_id() * group_size + local_id();
            when(index.lt(count), || {
                let input =
                    Vec::from_iter((0..taken).map(|word| inputs.load(index * taken + word)));
                for (word, result) in (0..).zip(call(&input, given as usize)) {
                    results.store(index * given + word, result);
                }
            });
        },
    )
}

/// The words of all the results.
pub(super) fn evaluate(
    lowered: &Lowered,
    device: &DeviceRef,
    inputs: &[BigUint],
) -> Result<Vec<u32>, Error> {
    if let Some(wide) = inputs.iter().find(|input| input.bits() > lowered.input_bits.into()) {
        return Err(Error::Inputs(format!("{wide:#X} has more than {} bits", lowered.input_bits)));
    }
    let (kernel, given, mut all) =
        (kernel(lowered, device), lowered.result_widths.len(), Vec::new());
    for batch in inputs.chunks(BATCH_WORDS.div_ceil(given.max(lowered.input_words()))) {
        let words = Vec::from_iter(batch.iter().flat_map(|input| words(input, lowered.input_bits)));
        let (count, words) = (batch.len() as u32, Buffer::from_slice(device, &words)?);
        let mut results = Buffer::undefined(device, count * given as u32)?;
        kernel.launch(count.div_ceil(device.shape().group_size), (count, &words, &mut results))?;
        all.extend(results.to_vec()?);
    }
    Ok(all)
}

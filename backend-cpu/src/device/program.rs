//! Launching a compiled kernel.

use std::any::Any;
use std::sync::Arc;

use jibe_kernel::{Argument, Error, Program, Result, Source};
use parking_lot::Mutex;

use super::memory::{HostMemory, Loan};
use super::threads::Threads;
use super::translate::{Convention, Entry, Slot, translate};
use crate::jit::Jit;

/// A kernel runs on the stack of whichever thread launches it.
const MAX_FRAME_BYTES: u64 = 256 << 10;

pub(super) struct Compiled {
    name: String,
    entry: Entry,
    convention: Convention,
    threads: Arc<Threads>,
    _code: Mutex<Jit>,
}

impl Compiled {
    #[allow(unsafe_code)]
    pub(super) fn new(kernel: &Source, threads: Arc<Threads>) -> Result<Self> {
        let mut jit = Jit::new()?;
        let (function, convention) = translate(kernel, jit.isa())?;
        let code = std::ptr::with_exposed_provenance::<()>(jit.define(kernel.name(), function)?);
        Error::check_limit("bytes of stack", jit.frame_bytes().into(), MAX_FRAME_BYTES)?;
        // SAFETY: `translate` gave the function this signature, in the platform's convention.
        let entry = unsafe { std::mem::transmute::<*const (), Entry>(code) };
        Ok(Self { name: kernel.name().to_owned(), entry, convention, threads, _code: jit.into() })
    }

    /// The arguments as the code reads them, and the buffers among them.
    fn bind<'a>(&self, arguments: &'a [Argument]) -> Result<(Vec<u8>, Vec<Loan<'a>>)> {
        if arguments.len() != self.convention.slots.len() {
            return Err(Error::Arguments("their number is wrong"));
        }
        let (mut block, mut loans) = (Vec::new(), Vec::new());
        for (slot, argument) in self.convention.slots.iter().zip(arguments) {
            match (*slot, argument) {
                (Slot::Value { size }, Argument::Value(bytes)) if bytes.len() == size as usize => {
                    block.extend(bytes);
                }
                (Slot::Buffer { stride }, &Argument::Buffer(ref memory, length)) => {
                    let memory = (&**memory as &dyn Any)
                        .downcast_ref::<HostMemory>()
                        .ok_or(Error::Arguments("a buffer is from another device"))?;
                    if u64::from(length) * u64::from(stride) > memory.size as u64 {
                        return Err(Error::Arguments("a buffer is shorter than its length says"));
                    }
                    let loan = memory.lend();
                    block.extend((loan.address as u64).to_le_bytes());
                    block.extend(length.to_le_bytes());
                    loans.push(loan);
                }
                _ => return Err(Error::Arguments("a buffer and a value are mixed up")),
            }
        }
        Ok((block, loans))
    }
}

impl Program for Compiled {
    #[allow(unsafe_code)]
    fn launch(&self, groups: u32, arguments: &[Argument]) -> Result<()> {
        let (block, _loans) = self.bind(arguments)?;
        let scratch = || vec![0u64; (self.convention.scratch_bytes as usize).div_ceil(8)];
        self.threads.run(groups, scratch, |scratch, groups| {
            // SAFETY: the code lives as long as `self`, the range is not empty, and the block and
            // the scratch memory are as its convention says. It checks each index against a length
            // that `bind` found to fit, and Rust cannot see the buffers while they are on loan.
            let site = unsafe {
                (self.entry)(block.as_ptr(), scratch.as_mut_ptr(), groups.start, groups.end)
            };
            match self.convention.failure(site) {
                Some((place, failure)) => {
                    Err(Error::Failed { kernel: self.name.clone(), place, failure })
                }
                None => Ok(()),
            }
        })
    }
}

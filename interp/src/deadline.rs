//! Giving up on a run that takes too long.

use std::sync::{Arc, Weak};
use std::time::Instant;

use jibe_kernel::Failure;

/// The clock costs as much as a few steps, so it is read once in so many ticks.
const TICKS_PER_READING: u32 = 64;

#[derive(Default)]
pub(crate) struct Deadline {
    time: Weak<Instant>,
    ticks: u32,
}

impl Deadline {
    pub(crate) fn at(time: &Arc<Instant>) -> Self {
        Self { time: Arc::downgrade(time), ticks: 0 }
    }

    /// For each call and each jump back.
    #[inline]
    pub(crate) fn tick(&mut self) -> Result<(), Failure> {
        self.ticks = (self.ticks + 1) % TICKS_PER_READING;
        let is_past = || self.time.upgrade().is_some_and(|time| Instant::now() > *time);
        if self.ticks == 0 && is_past() { Err(Failure::OutOfTime) } else { Ok(()) }
    }
}

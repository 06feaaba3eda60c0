//! Giving up on a run that takes too long.

use std::time::Instant;

use jibe_kernel::Failure;

/// The clock costs as much as a few steps, so it is read once in so many ticks.
const TICKS_PER_READING: u32 = 64;

#[derive(Default)]
pub(crate) struct Deadline {
    time: Option<Instant>,
    ticks: u32,
}

impl Deadline {
    pub(crate) fn at(time: Option<Instant>) -> Self {
        Self { time, ticks: 0 }
    }

    /// For each call and each jump back.
    #[inline]
    pub(crate) fn tick(&mut self) -> Result<(), Failure> {
        let Some(time) = self.time else { return Ok(()) };
        self.ticks = (self.ticks + 1) % TICKS_PER_READING;
        if self.ticks == 0 && Instant::now() > time { Err(Failure::OutOfTime) } else { Ok(()) }
    }
}

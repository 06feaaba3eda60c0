//! Cutting a space into launches that are short enough for a watchdog and an interrupt.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jibe_kernel::Shape;
use jibe_passes::lower::Lowered;
use num_bigint::BigUint;

use super::space::{Space, WINDOW_BITS};
use super::{Error, Options};

/// A launch grows until it takes this long. A desktop's driver allows two seconds.
const LAUNCH_TIME: Duration = Duration::from_millis(25);
/// The whole time is estimated after this much of it.
const TRIAL_TIME: Duration = Duration::from_millis(400);

const FIRST_COUNT: u32 = 1 << 8;

/// The wider its workgroups, the more of them a device runs at once.
pub(super) fn busy_groups(shape: Shape) -> u32 {
    (16 * shape.group_size).max(32)
}

/// So many indices of one window.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) start: u32,
    pub(super) count: u32,
}

pub(super) struct Pacer<'a> {
    space: &'a Space,
    options: &'a Options<'a>,
    /// The first index that is not done.
    pub(super) next: BigUint,
    pub(super) time: Duration,
    count: u32,
    /// So many inputs keep the device busy. Fewer may take just as long.
    busy: u32,
    most: u32,
    /// What the count is multiplied by. Loops make the past a poorer guide.
    growth: u32,
}

impl<'a> Pacer<'a> {
    /// No slice is longer than `most`.
    pub(super) fn new(
        space: &'a Space,
        options: &'a Options<'a>,
        lowered: &Lowered,
        shape: Shape,
        most: u32,
    ) -> Self {
        let (next, growth) = (space.indices.start.clone(), if lowered.has_loops { 2 } else { 4 });
        let busy = busy_groups(shape).saturating_mul(shape.group_size);
        Self { space, options, next, busy, time: Duration::ZERO, count: FIRST_COUNT, most, growth }
    }

    /// The window that comes next, unless the work is over.
    pub(super) fn window(&self) -> Option<BigUint> {
        let is_interrupted = self.options.interrupted.is_some_and(|it| it.load(Ordering::Relaxed));
        (self.next < self.space.indices.end && !is_interrupted).then(|| &self.next >> WINDOW_BITS)
    }

    /// Has `launch` do the next slice, and wait for it.
    pub(super) fn step<T>(
        &mut self,
        launch: impl FnOnce(Slice) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = self.next.iter_u32_digits().next().unwrap_or(0) % (1 << WINDOW_BITS);
        let left = u32::try_from(&self.space.indices.end - &self.next).unwrap_or(u32::MAX);
        let count = self.count.min(left).min((1 << WINDOW_BITS) - start);
        let begun = Instant::now();
        let result = launch(Slice { start, count })?;
        let (taken, before) = (begun.elapsed(), self.time);
        self.next += count;
        self.time += taken;
        self.options.progress.inspect(|progress| progress(count.into()));

        let allowed = if count < self.busy { 4 * LAUNCH_TIME } else { LAUNCH_TIME };
        if taken < allowed && count == self.count {
            self.count = count.saturating_mul(self.growth).min(self.most);
        } else if taken > 8 * LAUNCH_TIME {
            self.count = (self.count / 4).max(1);
        }
        if before < TRIAL_TIME && self.time >= TRIAL_TIME {
            self.check_estimate()?;
        }
        Ok(result)
    }

    fn check_estimate(&self) -> Result<(), Error> {
        let indices = &self.space.indices;
        let (inputs, done) = (&indices.end - &indices.start, &self.next - &indices.start);
        let rate = approximately(&done) / self.time.as_secs_f64();
        let (seconds, limit) =
            (approximately(&inputs) / rate, self.options.time_limit.as_secs_f64());
        if seconds <= limit || self.next == indices.end {
            return Ok(());
        }
        // With room for the next estimate to differ.
        let fitting = BigUint::from(1u8) << ((rate * limit / 2.0) as u128).max(1).ilog2();
        let (range, _) = self.space.split_at(&(&indices.start + fitting));
        Err(Error::TooLong { inputs, seconds, range })
    }
}

fn approximately(number: &BigUint) -> f64 {
    let digits = number.iter_u32_digits().rev();
    digits.fold(0.0, |high: f64, digit| high * 2f64.powi(32) + f64::from(digit)).min(f64::MAX)
}

/// A time in its largest unit.
pub(super) fn roughly(seconds: f64) -> String {
    let units =
        [("years", 31_557_600.0), ("days", 86_400.0), ("hours", 3_600.0), ("minutes", 60.0)];
    let (unit, length) =
        units.into_iter().find(|unit| seconds >= 2.0 * unit.1).unwrap_or(("seconds", 1.0));
    match seconds / length {
        amount @ 1e6.. => format!("{amount:.0e} {unit}"),
        amount => format!("{amount:.0} {unit}"),
    }
}

//! Cutting a space into launches that are short enough for a watchdog and an interrupt.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jibe_passes::lower::Lowered;
use num_bigint::BigUint;

use super::space::{Space, WINDOW_BITS};
use super::{Error, Options};

/// A launch grows until it takes this long.
const LAUNCH_TIME: Duration = Duration::from_millis(25);
/// None that took longer than this grows. A desktop's driver allows two seconds.
const MAX_TIME: Duration = Duration::from_millis(250);
/// The whole time is estimated once so many launches have had their full size.
const TRIAL_LAUNCHES: u32 = 4;

const FIRST_COUNT: u32 = 1 << 8;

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
    size: Size,
}

/// How many inputs a launch gets.
struct Size {
    count: u32,
    most: u32,
    /// What the count is multiplied by. Loops make the past a poorer guide.
    growth: u32,
    /// In inputs a second. A launch that was held up says little.
    best_rate: f64,
    /// How many launches have not led to a larger one.
    steady: u32,
}

impl Size {
    fn learn(&mut self, count: u32, taken: Duration) {
        let rate = f64::from(count) / taken.as_secs_f64().max(f64::MIN_POSITIVE);
        // While more inputs take hardly longer, the time is overhead, or the device is not full.
        let allowed = if rate > 1.5 * self.best_rate { MAX_TIME } else { LAUNCH_TIME };
        self.best_rate = self.best_rate.max(rate);
        if taken < allowed && count == self.count && count < self.most {
            self.count = count.saturating_mul(self.growth).min(self.most);
            return;
        }
        self.steady += 1;
        if taken > MAX_TIME && self.best_rate > 2.0 * rate {
            self.count = (self.count / 4).max(FIRST_COUNT);
        }
    }

    fn is_settled(&self) -> bool {
        self.steady >= TRIAL_LAUNCHES
    }
}

impl<'a> Pacer<'a> {
    /// No slice is longer than `most`.
    pub(super) fn new(
        space: &'a Space,
        options: &'a Options<'a>,
        lowered: &Lowered,
        most: u32,
    ) -> Self {
        let (next, growth) = (space.indices.start.clone(), if lowered.has_loops { 2 } else { 4 });
        let size = Size { count: FIRST_COUNT, most, growth, best_rate: 0.0, steady: 0 };
        Self { space, options, next, time: Duration::ZERO, size }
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
        let count = self.size.count.min(left).min((1 << WINDOW_BITS) - start);
        let begun = Instant::now();
        let result = launch(Slice { start, count })?;
        let taken = begun.elapsed();
        self.next += count;
        self.time += taken;
        self.options.progress.inspect(|progress| progress(count.into()));

        let was_settled = self.size.is_settled();
        self.size.learn(count, taken);
        if self.size.is_settled() && !was_settled {
            self.check_estimate(self.size.best_rate)?;
        } else if self.time > self.options.time_limit {
            // Loops have grown longer since the estimate.
            let done = approximately(&(&self.next - &self.space.indices.start));
            self.check_estimate(done / self.time.as_secs_f64())?;
        }
        Ok(result)
    }

    fn check_estimate(&self, rate: f64) -> Result<(), Error> {
        let indices = &self.space.indices;
        let inputs = &indices.end - &indices.start;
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

#[test]
fn launches_grow_past_their_overhead_and_stay_short() {
    for (overhead, rate) in [(1e-4, 5e10), (0.2, 1e5), (0.0, 1e3), (0.03, 1e8)] {
        let mut size =
            Size { count: FIRST_COUNT, most: 1 << 30, growth: 4, best_rate: 0.0, steady: 0 };
        while !size.is_settled() {
            let seconds = overhead + f64::from(size.count) / rate;
            assert!(seconds < 1.0, "{seconds} s at {rate}");
            size.learn(size.count, Duration::from_secs_f64(seconds));
        }
        assert!(size.best_rate > rate / 4.0, "{} of {rate}", size.best_rate);
    }
}

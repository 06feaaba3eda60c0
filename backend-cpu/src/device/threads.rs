//! Spreading the workgroups of a launch over threads.

use std::num::NonZero;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The caller works alone for this long, which is about what waking another thread costs.
const ALONE: Duration = Duration::from_micros(25);

/// A thread takes one of so many parts of its share at a time, so that all end together.
const PARTS_OF_A_SHARE: u64 = 32;

pub(super) struct Threads {
    count: NonZero<usize>,
    /// All but the caller. If the system has no threads to give, the caller does all the work.
    helpers: OnceLock<Option<ThreadPool>>,
}

impl Threads {
    pub(super) fn new(count: NonZero<usize>) -> Self {
        Self { count, helpers: OnceLock::new() }
    }

    /// Runs `work` on ranges that make up `0..groups`, with a `state` for each thread. Of several
    /// errors, that of the first range is the result, however the threads are timed.
    pub(super) fn run<S, E: Send>(
        &self,
        groups: u32,
        state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, Range<u32>) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let (next, failures) = (AtomicU64::new(0), Mutex::new(Vec::new()));
        let run_next = |state: &mut S, length: u64| {
            let start = next.fetch_add(length, Relaxed);
            let [start, end] = [start, start + length].map(|group| group.min(groups.into()) as u32);
            if start < end
                && let Err(error) = work(state, start..end)
            {
                next.store(groups.into(), Relaxed);
                failures.lock().push((start, error));
            }
            end < groups
        };
        let part = (u64::from(groups) / (self.count.get() as u64 * PARTS_OF_A_SHARE)).max(1);
        let run_rest = |state: &mut S| while run_next(state, part) {};

        let (began, mut own) = (Instant::now(), state());
        let mut lengths = std::iter::successors(Some(1), |length| Some(part.min(length * 2)));
        let is_long = lengths.try_for_each(|length| match run_next(&mut own, length) {
            true if began.elapsed() < ALONE => Ok(()),
            has_more => Err(has_more),
        }) == Err(true);
        match is_long.then(|| self.helpers()).flatten() {
            Some(helpers) => helpers.in_place_scope(|scope| {
                for _ in 0..helpers.current_num_threads().min(groups as usize - 1) {
                    scope.spawn(|_| run_rest(&mut state()));
                }
                run_rest(&mut own);
            }),
            None => run_rest(&mut own),
        }
        let first = failures.into_inner().into_iter().min_by_key(|&(start, _)| start);
        first.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        let start = || {
            let count = NonZero::new(self.count.get() - 1)?;
            let pool = ThreadPoolBuilder::new().num_threads(count.get());
            pool.thread_name(|index| format!("jibe-kernel-{index}")).build().ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

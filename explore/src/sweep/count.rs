//! Counting results on the device.
//!
//! Counts gather in three stages, each of which spares the next most of its work. An invocation
//! sums a *run* of equal results in its variables, adds that to a small table of its workgroup, and
//! the workgroup adds its table to that of the window. The inputs of an invocation differ only in
//! their upper bits, which in an instruction are operands, so its runs are long.

use std::cmp::Reverse;

use hashbrown::HashMap;
use jibe_kernel::*;
use jibe_passes::lower::Lowered;
use num_bigint::BigUint;

use super::evaluate::{call, kernel_for};
use super::pace::{Pacer, Slice};
use super::space::{Space, Spreader, WINDOW_BITS};
use super::table::{Keys, Table, Totals, TotalsParts};
use super::{Error, MAX_ROWS, Options, Row, Tally};

/// One more than the rows, for the numbers that are no input.
const MAX_KEYS: u32 = MAX_ROWS as u32 + 1;
/// The words of a workgroup's table, at most.
const GROUP_TABLE_WORDS: u32 = 2560;
/// The inputs of an invocation, at most.
const MAX_STEPS: u32 = 1 << 12;

/// The words of the buffer that says when to stop.
const KEYS_SEEN: u32 = 0;
const HAS_GIVEN_UP: u32 = 1;

/// The first index and how many there are, the workgroups, the window's base, its table, and when
/// to stop.
type Parameters = (Val<u32>, Val<u32>, Val<u32>, In<u32>, Out<u32>, Out<u32>);

pub(super) fn tally(
    lowered: &Lowered,
    device: &DeviceRef,
    options: &Options<'_>,
) -> Result<Tally<()>, Error> {
    let space = Space::new(lowered.input_bits, &options.inputs)?;
    let mut counter = Counter::new(lowered, &space, device);
    let mut pacer = Pacer::new(&space, options, lowered, 1 << (WINDOW_BITS - 1));
    let mut sums = HashMap::<Vec<u32>, Sum>::new();
    while let Some(window) = pacer.window() {
        let start = pacer.next.clone();
        let table = match counter.count_window(&space, &window, &mut pacer) {
            // The rounds of an invocation's own loop count towards the driver's limit.
            Err(Error::Device(jibe_kernel::Error::Failed {
                failure: Failure::LoopCutShort,
                ..
            })) if counter.most_steps > 1 => {
                (counter.most_steps, pacer.next) = (counter.most_steps.div_ceil(16), start);
                continue;
            }
            other => other?,
        };
        for (key, totals) in counter.keys.entries(&table) {
            let sum = Sum::new(&window, totals);
            sums.entry(key).and_modify(|earlier| earlier.add(&sum)).or_insert(sum);
        }
        sums.retain(|key, _| key[0] != Lowered::NO_INPUT);
        if sums.len() > MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        if sums.keys().any(|key| key[0] == Lowered::GAVE_UP) {
            break;
        }
    }

    let mut rows = Vec::from_iter(sums.into_iter().map(|(key, sum)| Row {
        result: (),
        count: sum.count,
        first: space.input(&sum.first),
        cover: space.cover(&sum.common, &sum.ones),
        key,
    }));
    rows.sort_unstable_by(|a, b| (Reverse(a.count), &a.first).cmp(&(Reverse(b.count), &b.first)));
    let (inputs, (range, rest)) =
        (rows.iter().map(|row| row.count).sum(), space.split_at(&pacer.next));
    Ok(Tally { rows, inputs, range, rest, device_time: pacer.time })
}

/// [`Totals`] of whole indices.
struct Sum {
    count: u64,
    first: BigUint,
    ones: BigUint,
    common: BigUint,
}

impl Sum {
    fn new(window: &BigUint, Totals { count, not_first, ones, zeros }: Totals) -> Self {
        let [first, ones, common] =
            [!not_first, ones, !zeros].map(|low| (window << WINDOW_BITS) + low);
        Self { count: count.into(), first, ones, common }
    }

    fn add(&mut self, later: &Self) {
        self.count += later.count;
        self.ones |= &later.ones;
        self.common &= &later.common;
    }
}

struct Counter {
    kernel: Kernel<Parameters>,
    keys: Keys,
    entries: u32,
    /// The inputs of an invocation that are worth starting one for, and the most that it gets.
    least_steps: u32,
    most_steps: u32,
}

impl Counter {
    fn new(lowered: &Lowered, space: &Space, device: &DeviceRef) -> Self {
        let keys = Keys::new(&lowered.result_widths);
        let inputs = u32::try_from(&space.indices.end - &space.indices.start).unwrap_or(u32::MAX);
        let entries =
            (2 * inputs.clamp(1, MAX_KEYS).min(1 << keys.bits().min(31))).next_power_of_two();
        let plan = Plan {
            keys: keys.clone(),
            spreader: space.spreader(),
            entries,
            group_size: device.shape().group_size,
            results: lowered.result_widths.len(),
            has_loops: lowered.has_loops,
        };
        let kernel = kernel_for(lowered, device, "count", move |parameters| plan.trace(parameters));
        let least_steps = if lowered.has_loops { 4 } else { 256 };
        Self { kernel, keys, entries, least_steps, most_steps: MAX_STEPS }
    }

    /// The table of what the pacer allows of a window.
    fn count_window(
        &self,
        space: &Space,
        window: &BigUint,
        pacer: &mut Pacer<'_>,
    ) -> Result<Vec<u32>, Error> {
        let device = self.kernel.device();
        let base = Buffer::from_slice(device, &space.base(window))?;
        let words = u64::from(self.entries) * u64::from(self.keys.entry_words());
        let mut table = Buffer::zeroed(device, words.try_into().unwrap_or(u32::MAX))?;
        let mut stop = Buffer::zeroed(device, 2)?;
        let mut launch = |Slice { start, count }| {
            let groups = self.groups_for(count);
            self.kernel.launch(groups, (start, count, groups, &base, &mut table, &mut stop))?;
            Ok(stop.to_vec()?)
        };
        // So that no slice is timed with the compiler.
        launch(Slice { start: 0, count: 0 })?;
        while pacer.window().as_ref() == Some(window) {
            let stop = pacer.step(&mut launch)?;
            if stop[KEYS_SEEN as usize] > MAX_KEYS {
                return Err(Error::TooManyRows);
            }
            if stop[HAS_GIVEN_UP as usize] != 0 {
                break;
            }
        }
        Ok(table.to_vec()?)
    }

    /// A power of two, so that the inputs of an invocation share their low bits.
    fn groups_for(&self, count: u32) -> u32 {
        let shape = self.kernel.device().shape();
        let all = count.div_ceil(shape.group_size).max(1);
        // The wider its workgroups, the more of them a device runs at once.
        let busy = (16 * shape.group_size).max(64).min(all.div_ceil(self.least_steps));
        all.div_ceil(self.most_steps).max(busy).next_power_of_two()
    }
}

/// What the kernel is made from.
struct Plan {
    keys: Keys,
    spreader: Spreader,
    entries: u32,
    group_size: u32,
    results: usize,
    has_loops: bool,
}

impl Plan {
    fn trace(&self, (start, count, groups, base, memory, stop): Parameters) {
        let (entry_words, group_size) = (self.keys.entry_words(), self.group_size);
        let whole = Table { memory, entries: self.entries, entry_words, is_private: false };
        let add_to_whole = |key: &[Val<u32>], totals| probe(whole, stop, key, totals);

        let entries = self.entries.min(1 << (GROUP_TABLE_WORDS / entry_words).max(1).ilog2());
        if entries < 2 {
            return self.runs((start, count, groups), base, stop, add_to_whole);
        }
        let memory = Out::workgroup_memory(entries * entry_words);
        let own = Table { memory, entries, entry_words, is_private: group_size == 1 };
        let share_out = |count: u32, each: &dyn Fn(Val<u32>)| {
            for_range(0, count.div_ceil(group_size), |round| {
                let index = round * group_size + local_id();
                when(index.lt(count), || each(index));
            });
        };
        share_out(entries * entry_words, &|word| memory.store(word, 0));
        barrier();
        self.runs((start, count, groups), base, stop, |key, totals| {
            when(!own.add(own.home(key), key, totals, || {}), || add_to_whole(key, totals));
        });
        barrier();
        share_out(entries, &|entry| {
            let word = |offset| memory.load(entry * entry_words + offset);
            when(word(0).any(), || {
                let key = Vec::from_iter((0..self.keys.words()).map(word));
                add_to_whole(&key, [0, 1, 2, 3].map(|offset| word(self.keys.words() + offset)));
            });
        });
    }

    /// Calls the function on the inputs of this invocation, and gives each run to `add`.
    fn runs(
        &self,
        (start, count, groups): (Val<u32>, Val<u32>, Val<u32>),
        base: In<u32>,
        stop: Out<u32>,
        add: impl Fn(&[Val<u32>], [Val<u32>; 4]),
    ) {
        let (input, end) = (self.spreader.from(base), start + count);
        let index = Var::new(start + local_id() * groups + group_id());
        let (stride, mut is_due) = (groups * self.group_size, index.get().lt(end));
        if self.has_loops {
            is_due = is_due & stop.atomic(Atomic::Or, HAS_GIVEN_UP, 0).none();
        }
        when(is_due, || {
            let last = Vec::from_iter((0..self.results).map(|_| Var::<u32>::new(0)));
            let none =
                TotalsParts { not_first: !index.get(), ..Val::from(Totals::default()).parts() };
            let run = Var::<Totals>::new(none);
            let end_run = || {
                let result = Vec::from_iter(last.iter().map(|word| word.get()));
                when(run.get().parts().count.any(), || {
                    add(&self.keys.pack(&result), run.get().parts().words())
                });
            };
            repeat(|| {
                let own = index.get();
                let result = call(&input(own), self.results);
                let changes = result.iter().zip(&last).map(|(&word, last)| word ^ last.get());
                when(changes.fold(Val::from(0), |any, change| any | change).any(), || {
                    end_run();
                    run.set(TotalsParts { not_first: !own, ..none });
                    result.iter().zip(&last).for_each(|(&word, last)| last.set(word));
                });
                let TotalsParts { count, not_first, ones, zeros } = run.get().parts();
                run.set(TotalsParts {
                    count: count + 1,
                    not_first,
                    ones: ones | own,
                    zeros: zeros | !own,
                });
                index.set(own + stride);
                if !self.has_loops {
                    return index.get().lt(end);
                }
                let gives_up = result[0].eq(Lowered::GAVE_UP);
                when(gives_up, || _ = stop.atomic(Atomic::Or, HAS_GIVEN_UP, 1));
                index.get().lt(end) & !gives_up
            });
            end_run();
        });
    }
}

/// Adds to the first entry that a key can have. There is one until there are too many keys.
fn probe(table: Table, stop: Out<u32>, key: &[Val<u32>], totals: [Val<u32>; 4]) {
    let entry = Var::new(table.home(key));
    repeat(|| {
        let on_new = || _ = stop.atomic(Atomic::Add, KEYS_SEEN, 1);
        let goes_on = Var::new(!table.add(entry.get(), key, totals, on_new));
        when(goes_on.get(), || goes_on.set(stop.atomic(Atomic::Or, KEYS_SEEN, 0).le(MAX_KEYS)));
        entry.update(|entry| (entry + 1) & (table.entries - 1));
        goes_on.get()
    });
}

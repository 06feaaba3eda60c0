//! A lend that fails leaves the value as it was, and frees its memory.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, Weak};

use super::*;
use crate::support::cpu;

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
struct Fragile {
    count: u32,
    #[lend(embed)]
    shapes: Vec<(bool, Shape)>,
    #[lend(embed = "Vec<u8>")]
    name: String,
}

/// A kernel parameter that writes any word of a loan, as no typed place can.
#[derive(Clone, Copy)]
struct Untyped(Out<u32>);

impl Parameter for Untyped {
    type Argument<'a> = &'a LoanMut<Fragile>;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self(Out::declare(parameters))
    }

    fn bind(loan: &Self::Argument<'_>, arguments: &mut Vec<Argument>) -> Result<()> {
        Mut::bind(loan, arguments)
    }
}

fn fragile() -> Fragile {
    Fragile {
        count: 1,
        shapes: vec![(true, Shape::Dot), (false, Shape::Line(1))],
        name: "ok".to_owned(),
    }
}

#[test]
fn an_invalid_value_or_a_failed_launch_changes_nothing() {
    on_every_device(|device| {
        let spoil = Map::new(device, "spoil", |_, (Untyped(words), index): (Untyped, Val<u32>)| {
            words.store(0, 5);
            words.store(index, 0x1FF);
        });
        for (index, expected) in [
            (1, "`value.shapes`: its elements lie outside the buffer"),
            (16, "`value.shapes[1].0`: 511 is neither 0 nor 1"),
            (18, "`value.shapes[1].1`: no variant has the tag 511"),
            (20, "`value.shapes[1].1.Line.0`: 0x1FF has more than 8 bits"),
            (26, "`value.name`: invalid utf-8"),
            (1000, "index out of range"),
        ] {
            let mut value = fragile();
            let error = value.lend_mut(device, |loan| spoil.run(1, (loan, index))).unwrap_err();
            assert!(error.to_string().contains(expected), "{error} on {}", device.name());
            assert_eq!(value, fragile());
        }
        let past = Map::new(device, "past", |_, all: Ref<Fragile>| _ = all.fields().shapes.at(2));
        let error = fragile().lend(device, |loan| past.run(1, loan)).unwrap_err();
        assert!(error.to_string().contains("the index is within its slice"), "{error}");
    });
}

/// A device that remembers all the memory that it gave out.
struct Watched(DeviceRef, Mutex<Vec<Weak<dyn Memory>>>);

impl Device for Watched {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn shape(&self) -> jibe_kernel::Shape {
        self.0.shape()
    }

    fn compile(&self, source: Source) -> Result<Arc<dyn Program>> {
        self.0.compile(source)
    }

    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>> {
        self.0
            .allocate(size, contents)
            .inspect(|memory| self.1.lock().unwrap().push(Arc::downgrade(memory)))
    }

    fn finish(&self) -> Result<()> {
        self.0.finish()
    }
}

fn lend_often(device: &DeviceRef, rounds: u32) {
    let watched = Arc::new(Watched(device.clone(), Mutex::default()));
    let (device, mut value): (DeviceRef, _) = (watched.clone(), fragile());
    let count = Map::new(&device, "count", |_, (all, index): (Mut<Fragile>, Val<u32>)| {
        all.fields().count.update(|count| count + 1);
        all.fields().shapes.at(index).fields().0.set(true);
    });
    for round in 0..rounds {
        let lend = AssertUnwindSafe(|| {
            value.lend_mut(&device, |loan| {
                let launched = count.run(1, (loan, if round % 10 == 1 { 2 } else { 0 }));
                if round % 10 == 2 { resume_unwind(Box::new(())) } else { launched }
            })
        });
        assert_eq!(matches!(catch_unwind(lend), Ok(Ok(()))), !matches!(round % 10, 1 | 2));
    }
    assert_eq!(value.count, 1 + rounds / 10 * 8);
    let all = watched.1.lock().unwrap();
    assert!(all.len() == rounds as usize && all.iter().all(|memory| memory.strong_count() == 0));
}

/// The benchmark `lend` does 100,000 on each device, and watches the memory of the process.
#[test]
fn no_memory_is_left_after_failures_and_panics() {
    lend_often(&cpu(jibe_kernel::Shape::CPU), 100_000);
    on_every_device(|device| lend_often(device, 100));
}

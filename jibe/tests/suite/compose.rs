//! The general compositions and the primitives, on every device.

use fastrand::Rng;
use jibe::kernel::*;
use jibe::vulkan::{AdapterKind, Options, adapters};
use jibe::{DeviceKind, DeviceRequest};

use crate::support::*;

const LENGTHS: [usize; 6] = [0, 1, 7, 512, 2049, 9001];

fn random_words(length: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(length as u64);
    (0..length).map(|_| rng.u32(..)).collect()
}

/// `x * scale + offset`. Composing these is associative, and does not commute.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
#[lend(crate = "jibe::kernel")]
struct Affine {
    scale: u32,
    offset: u64,
    is_odd: bool,
}

#[test]
fn scan_and_reduce_keep_the_order_of_any_operator() {
    let identity = Affine { scale: 1, offset: 0, is_odd: false };
    on_every_device(|device| {
        let scan = Scan::new(device, "affine", identity, |a, b| {
            let (a, b) = (a.parts(), b.parts());
            let offset = (a.offset * b.scale.cast::<u64>() + b.offset) & 0xFFFF_FFFF;
            AffineParts { scale: a.scale * b.scale, offset, is_odd: a.is_odd ^ b.is_odd }.into()
        });
        for length in LENGTHS {
            let step = |word: u32| Affine {
                scale: word | 1,
                offset: (word >> 3).into(),
                is_odd: word & 1 == 1,
            };
            let steps: Vec<_> = random_words(length).into_iter().map(step).collect();
            let mut prefixes = vec![identity];
            for (index, b) in steps.iter().enumerate() {
                let a = prefixes[index];
                let offset = (a.offset * u64::from(b.scale) + b.offset) & 0xFFFF_FFFF;
                prefixes.push(Affine {
                    scale: a.scale.wrapping_mul(b.scale),
                    offset,
                    is_odd: a.is_odd ^ b.is_odd,
                });
            }
            let steps = Buffer::from_slice(device, &steps).unwrap();
            assert_eq!(scan.run(&steps).unwrap().to_vec().unwrap(), prefixes);
            assert_eq!(scan.reduce(&steps).unwrap(), prefixes[length]);
        }
    });
}

#[test]
fn compact_and_sort_are_stable() {
    on_every_device(|device| {
        let repeat = Compact::<In<u32>, u32>::new(device, "repeat", |index, words, emit| {
            let word = words.load(index);
            for_range(0, word & 3, |_| emit(word));
        });
        let sort = Sort::new(device, "sort", |word: Val<u32>, shift: Val<u32>| word >> shift);
        for length in LENGTHS {
            let mut words = random_words(length);
            let buffer = Buffer::from_slice(device, &words).unwrap();
            let repeated: Vec<_> =
                words.iter().flat_map(|&word| vec![word; word as usize & 3]).collect();
            assert_eq!(
                repeat.run(buffer.len(), &buffer).unwrap().values.to_vec().unwrap(),
                repeated
            );
            words.sort_by_key(|word| word >> 8 & 0xFF);
            assert_eq!(sort.run(&buffer, 8).unwrap().to_vec().unwrap(), words);
        }
    });
}

#[test]
fn one_invocation_wins_a_claim() {
    on_every_device(|device| {
        let race = Map::new(device, "race", |index, words: Out<u32>| {
            let is_first = words.atomic(Atomic::Claim, 0, index + 1).none();
            when(is_first, || _ = words.atomic(Atomic::Add, 1, index + 1));
        });
        let mut words = Buffer::zeroed(device, 2).unwrap();
        race.run(1000, &mut words).unwrap();
        assert!(matches!(words.to_vec().unwrap()[..], [kept, won] if kept == won && kept > 0));
    });
}

#[test]
fn atomics_and_subgroup_operations_reach_every_invocation() {
    on_every_device(|device| {
        let summarise = Kernel::new(device, "summarise", {
            let group_size = device.shape().group_size;
            move |(words, totals): (In<u32>, Out<u32>)| {
                let word = words.load(group_id() * group_size + local_id());
                let (sum, has_first) = (subgroup_sum(word), subgroup_any(word.eq(words.load(0))));
                when(subgroup_elect(), || {
                    totals.atomic(Atomic::Add, 0, sum);
                    totals.atomic(Atomic::Add, 1, has_first.to_word::<u32>());
                });
                totals.atomic(Atomic::Min, 2, word);
                totals.atomic(Atomic::Max, 3, word);
                totals.atomic(Atomic::Or, 4, word & word >> 1 & word >> 2);
            }
        });
        let words = random_words(1024);
        let mut totals = Buffer::from_slice(device, &[0, 0, u32::MAX, 0, 0]).unwrap();
        summarise
            .launch(
                1024 / device.shape().group_size,
                (&Buffer::from_slice(device, &words).unwrap(), &mut totals),
            )
            .unwrap();
        let fold = |combine: fn(u32, u32) -> u32| words.iter().copied().reduce(combine).unwrap();
        let runs = words.iter().fold(0, |runs, word| runs | (word & word >> 1 & word >> 2));
        assert_eq!(
            totals.to_vec().unwrap(),
            [fold(u32::wrapping_add), 1, fold(u32::min), fold(u32::max), runs]
        );
    });
}

#[test]
fn any_set_of_bytes_is_classified() {
    fn check<W: Word>(device: &DeviceRef) {
        let mut rng = Rng::with_seed(1);
        let mut random =
            |density: u8| (0..=255).filter(|_| rng.u8(..) < density).collect::<ByteSet>();
        let sets = [
            ByteSet::default(),
            !ByteSet::default(),
            ByteSet::range(b'a'..=b'z'),
            random(3),
            random(128),
            random(250),
        ];
        let classify =
            Map::new(device, "classify", move |index, (text, masks): (In<[W; 8]>, Out<[W; 6]>)| {
                masks.store(index, Val::join(text.classify(index, sets)));
            });
        let mut bytes: Vec<u8> = (0..=255).collect();
        rng.shuffle(&mut bytes);
        let text = Buffer::from_bytes(device, &bytes).unwrap();
        let mut masks = Buffer::undefined(device, text.len()).unwrap();
        classify.run(text.len(), (&text, &mut masks)).unwrap();
        let expected = bytes.chunks(W::BITS as usize).flat_map(|word| {
            let bits = |set: ByteSet, eight: &[u8]| {
                eight.iter().rev().fold(0, |bits, &byte| bits << 1 | u8::from(set.contains(byte)))
            };
            sets.into_iter().flat_map(move |set| word.chunks(8).map(move |eight| bits(set, eight)))
        });
        assert_eq!(masks.read_bytes(0..6 * 32).unwrap(), expected.collect::<Vec<_>>());
    }
    on_every_device(|device| {
        check::<u32>(device);
        check::<u64>(device);
    });
}

#[test]
fn values_are_laid_out_as_std430() {
    let offsets = |layout: &Layout| {
        (layout.leaves.iter().map(|leaf| leaf.offset).collect::<Vec<_>>(), layout.size)
    };
    assert_eq!(
        offsets(&Layout::of_data::<[Affine; 2]>().unwrap()),
        (vec![0, 8, 16, 24, 32, 40], 48)
    );
    assert_eq!(offsets(&Layout::of_data::<((u32, u32), u32)>().unwrap()), (vec![0, 4, 8], 12));
}

#[test]
fn a_launch_is_split_to_fit_the_limit_on_workgroups() {
    on_vulkan(Options { shape: Some(Shape::CPU), ..Options::default() }, |device| {
        let count = 200_000;
        let mut indices = Buffer::undefined(device, count).unwrap();
        Map::new(device, "iota", |index, indices: Out<u32>| indices.store(index, index))
            .run(count, &mut indices)
            .unwrap();
        assert!(indices.to_vec().unwrap().into_iter().eq(0..count));
    });
}

#[test]
fn a_damaged_pipeline_cache_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let sum = || {
        on_vulkan(
            Options { cache_folder: Some(folder.path().into()), ..Options::default() },
            |device| {
                assert_eq!(
                    Scan::sum(device).reduce(&Buffer::from_slice(device, &[1, 2]).unwrap()),
                    Ok(3)
                );
            },
        );
        std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    };
    let files = sum();
    assert_eq!(files.len(), usize::from(has_vulkan()));
    for file in &files {
        std::fs::write(file, "not a cache").unwrap();
        assert_eq!(sum(), files);
        assert_ne!(std::fs::read(file).unwrap(), b"not a cache");
    }
}

#[test]
fn memory_that_is_used_again_starts_as_it_was_asked_for() {
    let device = cpu(Shape::CPU);
    for length in [30_000, 29_001, 700_000, 600_001] {
        let bytes = vec![0xFF; length * 8 - 3];
        let filled = Buffer::<u64>::from_bytes(&device, &bytes).unwrap();
        assert_eq!(filled.last(), Ok(u64::MAX >> 24));
        drop(filled);
        let zeroed = Buffer::<u64>::zeroed(&device, length as u32).unwrap();
        assert!(zeroed.read_bytes(0..length * 8).unwrap().iter().all(|&byte| byte == 0));
        drop(zeroed);
        drop(Buffer::<u64>::from_bytes(&device, &vec![0xFF; length * 8]));
    }
}

#[test]
fn auto_goes_by_size_and_never_takes_a_software_driver() {
    let name = |request: DeviceRequest| request.open().unwrap().name().to_owned();
    let named = |kind| name(DeviceRequest { kind, ..DeviceRequest::default() });
    let for_job_of = |bytes| name(DeviceRequest::default().for_job_of(bytes));
    assert_eq!(for_job_of(1000), named(DeviceKind::Interp));
    assert_eq!(for_job_of(10 << 20), named(DeviceKind::Cpu));
    assert_eq!(name(DeviceRequest::default()), named(DeviceKind::Cpu));
    let adapters = adapters().unwrap_or_default();
    if adapters.iter().all(|adapter| adapter.kind == AdapterKind::Software) {
        assert_eq!(for_job_of(1 << 50), named(DeviceKind::Cpu));
    }
}

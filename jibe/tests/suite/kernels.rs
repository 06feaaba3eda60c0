//! Random kernels: each pass and each device must keep their meaning.

use jibe::ir::random::{self, KERNEL_INPUT_LENGTH};
use jibe::ir::{Context, ModuleId, verify};
use jibe::kernel::*;
use jibe::passes;
use jibe::vulkan::Options;

use crate::support::*;

const GROUP_SIZE: u32 = 16;

fn kernel(seed: u64) -> Source {
    let (cx, module, entry) = random::kernel(seed, GROUP_SIZE);
    Source { cx, module, entry, group_size: GROUP_SIZE }
}

/// What two workgroups write, or how one of their invocations fails.
fn run(device: &DeviceRef, kernel: Source) -> Result<Vec<u8>, Failure> {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<_> = (0..KERNEL_INPUT_LENGTH)
        .flat_map(|_| (rng.u32(..) >> rng.u32(..32)).to_le_bytes())
        .collect();
    let input = device.allocate(words.len(), Contents::Bytes(&words)).unwrap();
    let output = device.allocate(2 * GROUP_SIZE as usize * 8, Contents::Zeros).unwrap();
    let arguments = [
        Argument::Buffer(input, KERNEL_INPUT_LENGTH),
        Argument::Buffer(output.clone(), 2 * GROUP_SIZE),
    ];
    let launched = device.compile(kernel).unwrap().launch(2, &arguments);
    launched.and_then(|()| output.read(0..2 * GROUP_SIZE as usize * 8)).map_err(|error| match error
    {
        Error::Failed { failure, .. } => failure,
        other => panic!("{other}"),
    })
}

const PASSES: [fn(&mut Context, ModuleId) -> ModuleId; 3] =
    [passes::inline_calls, passes::fold_constants, passes::remove_dead_code];

#[test]
fn each_pass_keeps_the_meaning_of_random_kernels() {
    let device = interpreter(TINY, 1);
    for seed in 0..300 {
        let mut kernel = kernel(seed);
        let expected = run(&device, kernel.clone());
        for pass in PASSES {
            kernel.module = pass(&mut kernel.cx, kernel.module);
            assert_eq!(run(&device, kernel.clone()), expected, "seed {seed}");
        }
    }
}

#[test]
fn each_pass_keeps_any_jib_valid() {
    for (seed, pass) in (0..900).zip(PASSES.iter().cycle()) {
        let (mut cx, module) = random::module(seed);
        let module = pass(&mut cx, module);
        verify(&cx, module).unwrap_or_else(|violations| panic!("seed {seed}: {violations}"));
    }
}

#[test]
fn vulkan_agrees_with_the_interpreter_on_random_kernels() {
    let reference = interpreter(TINY, 1);
    on_vulkan(Options::default(), |device| {
        for seed in 0..150 {
            assert_eq!(run(device, kernel(seed)), run(&reference, kernel(seed)), "seed {seed}");
        }
    });
}

#[test]
fn the_processor_agrees_with_the_interpreter_on_random_kernels() {
    let (device, reference) = (cpu(TINY), interpreter(TINY, 1));
    for seed in 0..400 {
        assert_eq!(run(&device, kernel(seed)), run(&reference, kernel(seed)), "seed {seed}");
    }
}

#[test]
fn operators_have_rusts_meaning_at_their_edges() {
    macro_rules! check {
        ($device:expr, $word:ty) => {{
            const BITS: u32 = <$word>::BITS;
            let edges = [
                0,
                1,
                2,
                31,
                32,
                33,
                63,
                64,
                65,
                1 << 31,
                1 << (BITS - 1),
                <$word>::MAX - 1,
                <$word>::MAX,
            ];
            let pairs: Vec<($word, $word)> =
                edges.iter().flat_map(|&a| edges.map(|b| (a, b))).collect();
            let kernel = Map::new(
                $device,
                "operators",
                |i, (pairs, results): (In<($word, $word)>, Out<[$word; 12]>)| {
                    let (a, b) = pairs.load(i).parts();
                    let [ones, leading, trailing] =
                        [a.count_ones(), a.leading_zeros(), a.trailing_zeros()].map(Val::cast);
                    let (left, right) = (a << b.cast::<u32>(), a >> b.cast::<u32>());
                    let all = [
                        a + b,
                        a - b,
                        a * b,
                        a / (b | 1),
                        a % (b | 1),
                        left,
                        right,
                        a.min(b),
                        a.reverse_bits(),
                        ones,
                        leading,
                        trailing,
                    ];
                    results.store(i, Val::join(all));
                },
            );
            let expected = pairs.iter().map(|&(a, b)| {
                let [ones, leading, trailing] =
                    [a.count_ones(), a.leading_zeros(), a.trailing_zeros()].map(<$word>::from);
                let (left, right) = (a.unbounded_shl(b as u32), a.unbounded_shr(b as u32));
                [
                    a.wrapping_add(b),
                    a.wrapping_sub(b),
                    a.wrapping_mul(b),
                    a / (b | 1),
                    a % (b | 1),
                    left,
                    right,
                    a.min(b),
                    a.reverse_bits(),
                    ones,
                    leading,
                    trailing,
                ]
            });
            let input = Buffer::from_slice($device, &pairs).unwrap();
            let mut results = Buffer::undefined($device, input.len()).unwrap();
            kernel.run(input.len(), (&input, &mut results)).unwrap();
            assert_eq!(results.to_vec().unwrap(), expected.collect::<Vec<_>>());
        }};
    }
    on_every_device(|device| {
        check!(device, u32);
        check!(device, u64);
    });
}

//! A launch gives the right answer or an error.

use jibe::kernel::*;
use jibe::vulkan::Options;

use crate::support::*;

/// Runs a body for 16 invocations on 16 zeros. Gives the result, or the failure and its place.
fn outcome(
    device: &DeviceRef,
    body: fn(Val<u32>, Out<u32>),
) -> Result<Vec<u32>, (Failure, String)> {
    let mut words = Buffer::zeroed(device, 16).unwrap();
    let launched = Map::new(device, "test", body).run(16, &mut words);
    launched.and_then(|()| words.to_vec()).map_err(|error| match error {
        Error::Failed { failure, place, .. } => (failure, place),
        other => panic!("{other}"),
    })
}

#[test]
fn a_failure_names_its_cause_and_its_line() {
    let cases: [(fn(Val<u32>, Out<u32>), _, _); 4] = [
        (|i, words| words.store(i + 1, 1), Failure::IndexOutOfRange, line!()),
        (|i, words| words.store(i, i / (i - 9)), Failure::DivisionByZero, line!()),
        (|i, _| assert(i.ne(3), "not 3"), Failure::Assertion("not 3".into()), line!()),
        (|i, words| repeat(|| words.load(i + 16).none()), Failure::IndexOutOfRange, line!()),
    ];
    on_every_device(|device| {
        for (body, expected, line) in &cases {
            let (failure, place) = outcome(device, *body).unwrap_err();
            assert_eq!(failure, *expected);
            assert!(place.starts_with(&format!("{}:{line}:", file!())), "{place}");
        }
        assert_eq!(
            outcome(device, |i, words| words.store(i, 1)),
            Ok(vec![1; 16]),
            "the device goes on"
        );
    });
}

#[test]
fn the_interpreter_finds_races_and_undefined_reads() {
    let device = interpreter(Shape { group_size: 16, ..TINY }, 4);
    let failure = |body| outcome(&device, body).unwrap_err().0;
    assert_eq!(failure(|i, words| words.store(i / 2, i)), Failure::DataRace);
    assert_eq!(failure(|i, words| words.store(i, words.load(i ^ 1))), Failure::DataRace);
    assert_eq!(
        failure(|i, words| words.store(i, Out::workgroup_memory(16).load(i))),
        Failure::Undefined
    );

    let exchange = |has_barrier: bool| {
        let kernel = Kernel::new(&device, "exchange", move |words: Out<u32>| {
            let shared = Out::<u32>::workgroup_memory(16);
            shared.store(local_id(), local_id());
            if has_barrier {
                barrier();
            }
            words.store(local_id(), shared.load(local_id() ^ 1));
        });
        kernel.launch(1, &mut Buffer::zeroed(&device, 16).unwrap())
    };
    assert_eq!(exchange(true), Ok(()));
    assert!(matches!(
        exchange(false),
        Err(Error::Failed { failure: Failure::Undefined | Failure::DataRace, .. })
    ));
}

#[test]
fn a_barrier_that_some_invocations_miss_is_refused() {
    on_every_device(|device| {
        let kernel =
            Kernel::new(device, "test", |limit: Val<u32>| when(local_id().lt(limit), barrier));
        let error = kernel.launch(1, 1).unwrap_err();
        assert!(
            matches!(error, Error::Invalid(_))
                && error.to_string().contains("may not reach this `$barrier`"),
            "{error}"
        );
    });
}

#[test]
fn a_long_loop_is_never_silently_cut_short() {
    on_vulkan(Options::default(), |device| {
        let counted = outcome(device, |i, words| {
            for_range(0, i + 100_000, |_| words.store(i, words.load(i) + 1))
        });
        let is_right = counted == Ok((100_000..100_016).collect());
        assert!(is_right || counted.unwrap_err().0 == Failure::LoopCutShort);
    });
}

#[test]
fn the_result_of_a_failed_launch_cannot_be_read_later() {
    on_vulkan(Options::default(), |device| {
        let mut words = Buffer::zeroed(device, 1).unwrap();
        Map::new(device, "test", |i, words: Out<u32>| words.store(i, 1))
            .run(2, &mut words)
            .unwrap();
        let error = device.finish().unwrap_err();
        assert_eq!(words.to_vec(), Err(error));
    });
}

#[test]
fn limits_and_foreign_buffers_are_errors() {
    let foreign = Buffer::<u32>::zeroed(&interpreter(TINY, 1), 1).unwrap();
    assert!(matches!(foreign.get(1), Err(Error::OutOfRange { .. })));
    let check = |device: &DeviceRef| {
        let too_long = (device.shape().max_buffer_bytes / 4 + 1) as u32;
        assert!(matches!(Buffer::<u32>::undefined(device, too_long), Err(Error::Limit { .. })));
        let hungry = Kernel::new(device, "test", |n: Val<u32>| {
            Out::<u32>::workgroup_memory(1 << 24).store(0, n)
        });
        assert!(matches!(hungry.launch(1, 0), Err(Error::Limit { .. })));
        assert!(matches!(Scan::sum(device).run(&foreign), Err(Error::Arguments(_))));
    };
    check(&cpu(Shape::CPU));
    on_vulkan(Options::default(), check);
}

#[test]
fn the_processor_reports_the_first_workgroup_that_fails() {
    let device = cpu(Shape::CPU);
    let kernel = Map::new(&device, "test", |index, words: Out<u32>| {
        for_range(0, 100, |_| words.store(index, words.load(index) + 1));
        assert(index.ne(60_000), "the first");
        assert(index.lt(60_000), "a later one");
    });
    let mut words = Buffer::zeroed(&device, 100_000).unwrap();
    for _ in 0..5 {
        let error = kernel.run(words.len(), &mut words).unwrap_err();
        assert!(error.to_string().ends_with("assertion failed: the first"), "{error}");
    }
}

#[test]
fn the_processor_refuses_a_kernel_that_needs_too_much_stack() {
    type Large = [[u64; 128]; 264];
    let device = cpu(Shape::CPU);
    // All of it is loaded before any is stored.
    let copy = Map::new(&device, "test", |_, pair: Out<Large>| pair.store(1, pair.load(0)));
    let error = copy.run(1, &mut Buffer::zeroed(&device, 2).unwrap()).unwrap_err();
    assert!(error.to_string().contains("bytes of stack"), "{error}");
}

#[test]
fn the_processor_refuses_recursion() {
    let text = "jib 1
        val again: (%bv32) -> %unit
        fn again(n) { var done: %unit; done = again(n + 0x00000001); return done; }";
    let mut cx = jibe::ir::Context::default();
    let (module, entry) = (jibe::ir::parse(&mut cx, text).unwrap().module, cx.ident("again"));
    let refused = cpu(Shape::CPU).compile(Source { cx, module, entry, group_size: 1 });
    assert!(matches!(refused, Err(Error::Unsupported(_))));
}

/// The loader reads its search path once, so another test runs in a process of its own.
#[test]
fn a_missing_validation_layer_is_a_skip_and_no_panic() {
    if !has_vulkan() {
        return;
    }
    let no_layers = tempfile::tempdir().unwrap();
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.arg("lend::neighbours_write_packed_elements");
    let output = tests.env("VK_LAYER_PATH", no_layers.path()).env_remove("JIBE_NO_SKIP").output();
    let (output, skipped) = (output.unwrap(), "SKIPPED Vulkan's validation");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(String::from_utf8_lossy(&output.stderr).contains(skipped));
}

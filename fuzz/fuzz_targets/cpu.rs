//! Random programs as machine code, with and without `-O`, beside the interpreter.
#![no_main]

#[path = "../../backend-cpu/tests/models/differential.rs"]
mod differential;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../passes/tests/optimise/host.rs"]
mod host;

libfuzzer_sys::fuzz_target!(|seed: u64| {
    if let Err(problem) = differential::check_random_program(seed) {
        let (cx, module) = jibe_ir::random::program(seed);
        panic!("{}\n{problem}", cx.display(module));
    }
});

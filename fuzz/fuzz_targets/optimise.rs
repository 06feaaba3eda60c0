//! Random programs, before and after each pass, some sequences of passes, and `-O`.
#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../passes/tests/optimise/differential.rs"]
mod differential;
#[path = "../../passes/tests/optimise/host.rs"]
mod host;
#[path = "../../passes/tests/optimise/isla.rs"]
mod isla;

libfuzzer_sys::fuzz_target!(|seed: u64| {
    if let Err(mismatch) =
        differential::check_random_program(seed, &differential::usual_lists(seed))
    {
        panic!("{}\n{mismatch}", mismatch.before);
    }
});

//! Random visitors and rules against the sharing laws, on an IR that is not Jib.
#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../visit/tests/suite/language.rs"]
mod language;
#[path = "../../visit/tests/suite/random_passes.rs"]
mod random_passes;

libfuzzer_sys::fuzz_target!(|seed: u64| random_passes::keep_the_laws(seed));

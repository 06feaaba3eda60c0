//! The visitor driver's laws, on random Jib.
#![no_main]

#[path = "../../ir/tests/suite/laws.rs"]
mod laws;

libfuzzer_sys::fuzz_target!(|seed: u64| {
    laws::identity_keeps_every_id(seed);
    laws::one_change_rebuilds_only_its_path(seed);
    laws::actions_agree_with_a_naive_traversal(seed);
});

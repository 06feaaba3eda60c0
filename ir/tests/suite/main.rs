//! Jib's visitors, printer and verifier.

mod deep;
mod laws;
mod print;
mod verify;

use quickcheck::{Gen, QuickCheck};

/// Runs a property on seeds for random Jib. A failure prints the seed.
fn for_random_seeds(property: fn(u64)) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 2027)).tests(300).quickcheck(property);
}

#[test]
fn an_identity_visitor_keeps_every_id() {
    for_random_seeds(laws::identity_keeps_every_id);
}

#[test]
fn an_identity_visitor_allocates_nothing() {
    struct Identity;
    impl jibe_ir::Visitor for Identity {}
    for_random_seeds(|seed| {
        let (mut cx, module) = jibe_ir::random::module(seed);
        let heap = allocation_counter::measure(|| {
            _ = jibe_visit::Ir::visit(&mut cx, &mut Identity, module)
        });
        assert_eq!(heap.count_total, 0);
    });
}

#[test]
fn one_change_rebuilds_only_its_path() {
    for_random_seeds(laws::one_change_rebuilds_only_its_path);
}

#[test]
fn every_action_agrees_with_a_naive_traversal() {
    for_random_seeds(laws::actions_agree_with_a_naive_traversal);
}

//! Random functions. `JIBE_SWEEP_SEEDS=1000` tries more of them.

use jibe::explore::sweep::{Effort, Evaluator, Outcome, Subject};
use jibe::interp::{Model, Setup};
use jibe::ir::{Declarations, random};
use jibe::kernel::Shape;

use super::differential::{check_random_function, describe, interpret, random_input};
use crate::support::{cpu, interpreter, on_vulkan};

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("JIBE_SWEEP_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn random_functions_give_the_interpreters_results_on_the_processor() {
    let devices = [interpreter(Shape::CPU, 1), cpu(Shape::CPU)];
    let returned: usize = seeds(60).map(|seed| check_random_function(seed, &devices)).sum();
    assert!(returned > 20 * seeds(60).count(), "only {returned} calls returned");
}

#[test]
fn random_functions_give_the_interpreters_results_on_vulkan() {
    on_vulkan(Default::default(), |device| {
        seeds(12).for_each(|seed| _ = check_random_function(!seed, std::slice::from_ref(device)));
    });
}

/// These have strings, lists, references and recursion, so many are refused.
#[test]
fn what_is_lowered_of_random_programs_gives_the_interpreters_results() {
    let (device, mut lowered) = (interpreter(Shape::CPU, 1), 0);
    let setup = Setup::default();
    for seed in seeds(100) {
        let (cx, module) = random::program(seed);
        let model = || {
            let mut model = Model::new(cx.clone(), module).unwrap();
            model.world().redirect(std::io::sink(), std::io::sink());
            model
        };
        for name in Declarations::of(&cx, module).functions.keys().map(|&name| &*cx[name].0) {
            let effort = [Effort::Full, Effort::None][seed as usize % 2];
            let Ok(subject) = Subject::new(model(), &setup, name, effort) else { continue };
            let Ok(evaluator) = Evaluator::new(subject) else { continue };
            if evaluator.lowered().unchecked.is_some() {
                continue;
            }
            let (mut rng, bits) = (fastrand::Rng::with_seed(seed), evaluator.lowered().input_bits);
            let inputs =
                Vec::from_iter((0..bits.clamp(1, 6)).map(|_| random_input(&mut rng, bits)));
            for (input, outcome) in inputs.iter().zip(evaluator.run(&device, &inputs).unwrap()) {
                let Some(arguments) = evaluator.subject().arguments(input) else {
                    assert_eq!(outcome, Outcome::NoInput);
                    continue;
                };
                let mut reference = model();
                reference.start().unwrap();
                let (found, expected) = (
                    describe(evaluator.subject(), &outcome),
                    interpret(&mut reference, name, &arguments),
                );
                let lacks_message =
                    found.starts_with("assertion failed") && expected.starts_with(&found);
                assert!(
                    found == expected || lacks_message,
                    "seed {seed}, {name}, {input:#X}: {found}, not {expected}"
                );
            }
            lowered += 1;
        }
    }
    assert!(lowered > seeds(100).count() / 2, "only {lowered} functions were lowered");
}

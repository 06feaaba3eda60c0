//! A lowered function on some devices, against the interpreter on the module as it was written.

use jibe::explore::sweep::{BigUint, Effort, Evaluator, Outcome, Subject};
use jibe::interp::{Engine, Error, Model, Setup, Trap, Value};
use jibe::ir::random::fixed_function;
use jibe::kernel::DeviceRef;

/// Checks the random function of a seed, and says how many of its calls returned.
pub fn check_random_function(seed: u64, devices: &[DeviceRef]) -> usize {
    let (cx, module) = fixed_function(seed);
    let text = cx.display(module).to_string();
    let model = || Model::new(cx.clone(), module).unwrap_or_else(|error| panic!("{text}\n{error}"));
    let effort = [Effort::Full, Effort::None][seed as usize % 2];
    let subject = Subject::new(model(), &Setup::default(), "f", effort).unwrap();
    let evaluator =
        Evaluator::new(subject).unwrap_or_else(|error| panic!("{text}\nseed {seed}: {error}"));

    let mut rng = fastrand::Rng::with_seed(seed);
    let inputs =
        Vec::from_iter((0..64).map(|_| random_input(&mut rng, evaluator.lowered().input_bits)));
    let mut reference = model();
    let expected = Vec::from_iter(inputs.iter().map(|input| {
        reference.start().unwrap();
        interpret(&mut reference, "f", &evaluator.subject().arguments(input).unwrap())
    }));
    for device in devices {
        let outcomes = evaluator.run(device, &inputs).unwrap();
        for ((input, outcome), expected) in inputs.iter().zip(outcomes).zip(&expected) {
            let found = describe(evaluator.subject(), &outcome);
            assert!(
                found == *expected,
                "{text}\nseed {seed}, {input:#X}, on {}:\n{found}\nand not\n{expected}",
                device.name()
            );
        }
    }
    expected.iter().filter(|ending| ending.starts_with('(')).count()
}

/// With runs of equal bits, which make carries.
pub fn random_input(rng: &mut fastrand::Rng, bits: u32) -> BigUint {
    let (odds, mut input, mut bit) = ([0.02, 0.1, 0.5][rng.usize(..3)], BigUint::ZERO, rng.bool());
    for position in 0..bits {
        bit ^= rng.f64() < odds;
        input.set_bit(position.into(), bit);
    }
    input
}

/// How a call ends, without its place.
pub fn interpret(model: &mut Model, function: &str, arguments: &[Value]) -> String {
    let result = model.context()[model.signature(function).unwrap().result];
    match model.call(function, arguments) {
        Ok(value) => model.show(&value, result),
        Err(Error::Trap(trap)) => {
            let failure =
                Trap::from(trap.failure).to_string().replace("uncaught exception", "throws");
            failure.split(", thrown at").take(1).collect()
        }
        Err(other) => panic!("{other}"),
    }
}

/// The same for a lowered function.
pub fn describe(subject: &Subject, outcome: &Outcome) -> String {
    let place = String::new();
    subject.show(&match outcome.clone() {
        Outcome::Threw { exception, .. } => Outcome::Threw { exception, place },
        Outcome::Failed { failure, .. } => Outcome::Failed { failure, place },
        other => other,
    })
}

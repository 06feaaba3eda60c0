//! Lowering functions for devices, sweeping them and comparing them.

mod command;
mod counts;
mod differential;
mod models;
mod random;
mod refusals;

use jibe::explore::sweep::{
    BigUint, Detail, Effort, Inputs, Options, Outcome, Subject, Sweep, Tally,
};
use jibe::interp::{Model, Setup};
use jibe::ir::{Context, parse};
use jibe::kernel::{DeviceRef, Shape};

use crate::support::{cpu, interpreter, on_vulkan};

fn model(text: &str) -> Model {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    Model::new(cx, module).unwrap()
}

/// The function `f` of some readable Jib.
fn subject(text: &str) -> Subject {
    Subject::new(model(&format!("jib 1\n{text}")), &Setup::default(), "f", Effort::Full).unwrap()
}

fn sweep_of(text: &str) -> Sweep {
    Sweep::new(subject(text), Detail::Constructor).unwrap()
}

fn within(start: u64, end: u64) -> Options<'static> {
    let inputs = Inputs { start: start.into(), end: Some(BigUint::from(end)), pattern: None };
    Options { inputs, ..Options::default() }
}

/// `A 3, B 1`.
fn counts(sweep: &Sweep, tally: &Tally<Outcome>) -> String {
    let rows =
        tally.rows.iter().map(|row| format!("{} {}", sweep.subject().show(&row.result), row.count));
    Vec::from_iter(rows).join(", ")
}

/// Each kind of device, as it comes.
fn on_three_devices(test: impl Fn(&DeviceRef)) {
    test(&interpreter(Shape::CPU, 1));
    on_fast_devices(test);
}

fn on_fast_devices(test: impl Fn(&DeviceRef)) {
    test(&cpu(Shape::CPU));
    on_vulkan(Default::default(), test);
}

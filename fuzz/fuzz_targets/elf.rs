//! Any file gets an error, or is a program that a small RISC-V model boots and steps.
#![no_main]

use std::sync::LazyLock;

use jibe::interp::{Model, Setup};
use jibe::ir::{Context, ModuleId, parse};
use jibe::machine::{Error, Limits, Machine, Outcome, Platform, Program, RiscV};

static MODEL: LazyLock<(Context, ModuleId)> = LazyLock::new(|| {
    let mut cx = Context::default();
    let module = parse(&mut cx, include_str!("../../examples/tiny-riscv.jib")).unwrap().module;
    (cx, module)
});

fn run(program: &Program) -> Result<Outcome, Error> {
    let (mut cx, module) = MODEL.clone();
    let platform = RiscV::find(&cx, module, program, Default::default())?;
    let module = platform.needs().adapt(&mut cx, module)?;
    let mut model = Model::new(cx, module).unwrap();
    model.world().redirect(std::io::sink(), std::io::sink());
    let mut machine = Machine::boot(Box::new(model), &platform, program, &Setup::default())?;
    machine.run(Limits { steps: Some(64), ..Limits::default() })
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(program) = Program::parse(file) else { return };
    let loaded: usize = program.segments.iter().map(|segment| segment.bytes.len()).sum();
    assert!(loaded / 2 <= file.len(), "b\"{}\"", file.escape_ascii());
    if let Ok(outcome) = run(&program) {
        assert!(outcome.steps <= 64, "b\"{}\"", file.escape_ascii());
    }
});

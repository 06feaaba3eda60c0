//! A platform for an ISA that is not RISC-V.

use std::io;
use std::sync::Arc;

use jibe::interp::{self, Engine, Entry, Setup, State, Value};
use jibe::ir::{Context, parse};
use jibe::machine::*;
use jibe::{Emulation, Streams};

use super::models::{COMPILED, INTERPRETED};

use super::elf::Elf;

/// Each byte is added to `total`, and a zero stops. The host then doubles the total.
const ADDER: &str = r#"jib 1
    register cursor: %bv8
    register total: %bv8
    val read: (%unit, %i64, %bv, %i) -> %bv = "read_mem"
    val stride: (%unit) -> %bv8
    val finish: (%unit) -> %unit
    val next: (%unit) -> %bool
    fn next(unit) {
      var byte: %bv8;
      var length: %bv8;
      byte = read((), 8, cursor, 1);
      length = stride(());
      total = total + byte;
      cursor = cursor + length;
      if byte == 0x00 {
        finish(());
      }
      return byte == 0x00;
    }"#;

struct Adder(Needs);

struct Running {
    next: Entry,
}

fn bits(value: Value) -> u64 {
    let Value::Bits(_, bits) = value else { panic!("{value:?}") };
    bits
}

impl Platform for Adder {
    fn needs(&self) -> &Needs {
        &self.0
    }

    fn attach(&self, engine: &mut dyn Engine) -> Result<Box<dyn Processor>, Error> {
        let total = engine.find_register("total")?;
        let double = move |state: &mut dyn State, _: &[Value]| {
            state.set(total, Value::Bits(8, 2 * bits(state.get(total))));
            Ok(Value::Unit)
        };
        engine.implement("finish", Arc::new(double))?;
        Ok(Box::new(Running { next: engine.find_function("next")? }))
    }
}

impl Processor for Running {
    fn reset(&mut self, engine: &mut dyn Engine) -> Result<(), Error> {
        Ok(engine.set_register("cursor", Value::Bits(8, 0x10))?)
    }

    fn run(
        &mut self,
        engine: &mut dyn Engine,
        steps: &mut u64,
        _: u64,
    ) -> Result<Option<ExitCode>, interp::Error> {
        let is_done = engine.enter(self.next, &[])? == Value::Bool(true);
        *steps += 1;
        Ok(is_done.then_some(ExitCode(bits(engine.register("total")?))))
    }

    fn pc(&self, engine: &mut dyn Engine) -> Address {
        Address(bits(engine.register("cursor").unwrap()))
    }
}

#[test]
fn another_platform_runs_another_isa() {
    let platform = &Adder(Needs {
        roots: vec!["next".into()],
        registers: vec!["cursor".into(), "total".into()],
        implemented: vec![Implemented { function: "finish".into(), touches: vec!["total".into()] }],
        constants: vec![Constant {
            function: "stride".into(),
            value: Value::Bits(8, 2),
            register: None,
        }],
        ..Needs::default()
    });
    let segments = vec![(0x10, vec![1, 50, 2, 50, 4, 50])];
    let elf = Elf { word: 4, machine: 0, segments, symbols: Vec::new() };
    let (program, setup) = (&Program::parse(&elf.bytes()).unwrap(), &Setup::default());
    for runner in [INTERPRETED, COMPILED] {
        let mut cx = Context::default();
        let module = parse(&mut cx, ADDER).unwrap().module;
        let emulation = Emulation { platform, program, setup, limits: Limits::default(), runner };
        let outcome =
            emulation.run(cx, module, Streams::new(io::sink(), io::sink())).unwrap().outcome;
        let ending = Ending::Exited(ExitCode(14));
        assert_eq!(outcome, Outcome { ending, steps: 4, pc: Address(0x18) });
    }
}

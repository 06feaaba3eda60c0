//! A console for the 32-bit models of 2021 and before.
//!
//! A 32-bit program writes `tohost` in two halves, and these models act on each as if it were the
//! whole. So an odd character looks like an exit until its upper half comes, and an upper half
//! that stays there prints the next character twice.

use std::sync::Arc;

use jibe_interp::{Engine, Error, State, Value};

use super::hart::DONE;
use super::number_in;
use super::services::{CONSOLE, write_console};
use super::survey::{Sort, Survey};
use crate::ExitCode;

const TOHOST: &str = "htif_tohost";
const TICK: &str = "htif_tick";

/// How many steps the upper half may come after the lower.
pub(super) const PATIENCE: u64 = 32;

/// Whether the model is one of those. If so, [`attach`] must give it its console.
pub(super) fn find(survey: &mut Survey<'_>, xlen: u32) -> bool {
    let console = survey.typed(CONSOLE, &[Sort::Bits], Sort::Unit);
    let tick = survey.typed(TICK, &[Sort::Unit], Sort::Unit);
    let joins_halves = xlen != 32 || survey.global("htif_cmd_write").is_some();
    let (Some(console), Some(tick), false) = (console, tick, joins_halves) else { return false };
    if survey.accesses(TOHOST, Sort::Bits).is_none() {
        return false;
    }
    survey.implements(console, &[TOHOST, DONE]);
    survey.implements(tick, &[TOHOST]);
    true
}

/// Whether this exit may be the lower half of a character. That of a success would be Control-A.
pub(super) fn may_be_character(ExitCode(code): ExitCode) -> bool {
    (1..0x80).contains(&code)
}

pub(super) fn attach(engine: &mut dyn Engine) -> Result<(), Error> {
    let (tohost, done) = (engine.find_register(TOHOST)?, engine.find_register(DONE)?);
    let clear = move |state: &mut dyn State| {
        if let Value::Bits(width, _) = state.get(tohost) {
            state.set(tohost, Value::Bits(width, 0));
        }
    };
    let console = move |state: &mut dyn State, arguments: &[Value]| {
        // With a zero, the upper half has come first.
        if let Some(byte) = arguments.first().filter(|&byte| number_in(byte) != Some(0)) {
            write_console(state, byte)?;
            state.set(done, Value::Bool(false));
            clear(state);
        }
        Ok(Value::Unit)
    };
    // The model's own would also drop half a console command.
    let tick = move |state: &mut dyn State, _: &[Value]| {
        if !matches!(number_in(&state.get(tohost)), Some(..=0xFF | 0x0101_0000_0000_0000)) {
            clear(state);
        }
        Ok(Value::Unit)
    };
    engine.implement(CONSOLE, Arc::new(console))?;
    engine.implement(TICK, Arc::new(tick))
}

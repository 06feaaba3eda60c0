//! The loop that steps a model, written in Jib. It is compiled with the model, and a call from the
//! host would cost as much as a whole step.

use jibe_interp::{Engine, Entry, Error, Register, Value};

use super::hart::DONE;
use super::number_in;
use super::survey::Survey;

const FUNCTION: &str = "#batch";
/// How many steps are complete, which the host still needs after a failure.
const COUNT: &str = "#steps";

/// Adds the loop to a model. `step` is a call in which `n` is the number of the step.
pub(super) fn declare(survey: &mut Survey<'_>, step: &str, ticks: &[&str]) {
    let ticks = ticks.iter().map(|tick| format!("{tick}(()); if @have_exception {{ return (); }}"));
    let ticks = String::from_iter(ticks);
    survey.needs.definitions = format!(
        "jib 1
        register `{COUNT}`: %i64
        val `{FUNCTION}`: (%i64, %i64, %i64, %i64) -> %unit
        fn `{FUNCTION}`(n, last, next_tick, period) {{
          `{COUNT}` = n;
          loop {{
            {step}; if @have_exception {{ return (); }}
            n = n + 1;
            if n == next_tick {{ {ticks} next_tick = n + period; }}
            `{COUNT}` = n;
            if {DONE} || (n == last) {{ return (); }}
          }}
        }}"
    );
    survey.needs.roots.push(FUNCTION.to_owned());
    survey.needs.registers.push(COUNT.to_owned());
}

/// That loop on one engine.
pub(super) struct Batch {
    function: Entry,
    count: Register,
    /// With 0 the clock stands still, as in the model's own loop.
    pub(super) tick_period: u64,
}

impl Batch {
    pub(super) fn new(engine: &dyn Engine) -> Result<Self, Error> {
        let (function, count) = (engine.find_function(FUNCTION)?, engine.find_register(COUNT)?);
        Ok(Self { function, count, tick_period: 0 })
    }

    /// Steps until the count is `end`, or the model says that it is done.
    pub(super) fn run(
        &self,
        engine: &mut dyn Engine,
        steps: &mut u64,
        end: u64,
    ) -> Result<(), Error> {
        let next_tick = (*steps + 1).checked_next_multiple_of(self.tick_period).unwrap_or(0);
        let arguments =
            [*steps, end, next_tick, self.tick_period].map(|n| Value::Int(n.cast_signed()));
        let mut result = engine.enter(self.function, &arguments).map(drop);
        *steps = number_in(&engine.state().get(self.count)).unwrap_or(0).max(*steps);
        // The loop is no part of the model.
        if let Err(Error::Trap(trap)) = &mut result {
            match trap.omitted_frames {
                0 => _ = trap.backtrace.pop(),
                _ => trap.omitted_frames -= 1,
            }
        }
        result
    }
}

//! What the model leaves to its host: the console, the trace, and the reservation of `lr` and `sc`.

use std::sync::{Arc, Mutex, PoisonError};

use jibe_interp::{Engine, Error, Failure, State, Value};
use jibe_ir::Channel;

use super::number_in;
use super::survey::{Sort, Survey};

pub(super) const CONSOLE: &str = "plat_term_write";

#[derive(Clone, Copy, Debug)]
pub(super) enum Service {
    WriteConsole,
    PrintTrace,
    Reserve,
    IsReserved,
    HasReservation,
    CancelReservation,
}

/// Later models give some of them one more argument, which is not needed.
const SIGNATURES: [(&str, &[Sort], Sort, Service); 8] = [
    (CONSOLE, &[Sort::Bits], Sort::Unit, Service::WriteConsole),
    ("print_instr", &[Sort::String], Sort::Unit, Service::PrintTrace),
    ("print_log_instr", &[Sort::String, Sort::Bits], Sort::Unit, Service::PrintTrace),
    ("load_reservation", &[Sort::Bits], Sort::Unit, Service::Reserve),
    ("load_reservation", &[Sort::Bits, Sort::Int], Sort::Unit, Service::Reserve),
    ("match_reservation", &[Sort::Bits], Sort::Bool, Service::IsReserved),
    ("valid_reservation", &[Sort::Unit], Sort::Bool, Service::HasReservation),
    ("cancel_reservation", &[Sort::Unit], Sort::Unit, Service::CancelReservation),
];

/// Those that the model has and nothing implements yet, each with the name of its function.
pub(super) fn find(survey: &mut Survey<'_>) -> Vec<(String, Service)> {
    let found = SIGNATURES.into_iter().filter_map(|(name, parameters, result, service)| {
        let val = survey.typed(name, parameters, result)?;
        let is_new = survey.needs.implemented.iter().all(|known| known.function != name);
        is_new.then(|| (survey.implements(val, &[]), service))
    });
    found.collect()
}

pub(super) fn attach(services: &[(String, Service)], engine: &mut dyn Engine) -> Result<(), Error> {
    let reservation = Arc::new(Mutex::new(None));
    services.iter().try_for_each(|&(ref name, service)| {
        let reservation = reservation.clone();
        let serve = move |state: &mut dyn State, arguments: &[Value]| {
            let mut reserved = reservation.lock().unwrap_or_else(PoisonError::into_inner);
            service.serve(state, &mut reserved, arguments.first().unwrap_or(&Value::Unit))
        };
        engine.implement(name, Arc::new(serve))
    })
}

impl Service {
    fn serve(
        self,
        state: &mut dyn State,
        reserved: &mut Option<Value>,
        argument: &Value,
    ) -> Result<Value, Failure> {
        match self {
            Self::WriteConsole => write_console(state, argument)?,
            Self::PrintTrace => {
                let Value::String(line) = argument else { return Err(Failure::Undefined) };
                state.stream(Channel::Stderr).write_all(&[line, &b"\n"[..]].concat())?;
            }
            Self::Reserve => *reserved = Some(argument.clone()),
            Self::IsReserved => return Ok(Value::Bool(reserved.as_ref() == Some(argument))),
            Self::HasReservation => return Ok(Value::Bool(reserved.is_some())),
            Self::CancelReservation => *reserved = None,
        }
        Ok(Value::Unit)
    }
}

/// At once, since the program may never print the end of the line.
pub(super) fn write_console(state: &mut dyn State, byte: &Value) -> Result<(), Failure> {
    let byte = number_in(byte).ok_or(Failure::Undefined)? as u8;
    let console = state.stream(Channel::Stdout);
    Ok(console.write_all(&[byte]).and_then(|()| console.flush())?)
}

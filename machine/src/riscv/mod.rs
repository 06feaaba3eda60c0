//! The platform of the sail-riscv models: RAM, a timer, and a host interface behind `tohost`. The
//! model holds those devices itself; this gives it their addresses, and what it leaves to a host.

mod batch;
mod float;
mod halves;
mod hart;
mod services;
mod settings;
mod signature;
mod survey;

use jibe_interp::{Engine, Value};
use jibe_ir::{Context, ModuleId};
use object::{Endianness, elf};

use self::float::FloatFunction;
use self::hart::{Addresses, Hart, Interface};
use self::services::Service;
pub use self::signature::TestSignature;
use self::survey::Survey;
use crate::{Error, Needs, Platform, Processor, Program, Target};

/// The platform for one RISC-V model and one program.
pub struct RiscV {
    needs: Needs,
    interface: Interface,
    addresses: Addresses,
    services: Vec<(String, Service)>,
    float_functions: Vec<FloatFunction>,
}

/// What a user may ask of [`RiscV`].
#[derive(Clone, Copy, Default, Debug)]
pub struct RiscVOptions {
    /// The model prints each instruction, to its standard error.
    pub trace: bool,
}

impl RiscV {
    /// Finds the interface of a verified model by its names and signatures, or lists what is
    /// missing.
    pub fn find(
        cx: &Context,
        module: ModuleId,
        program: &Program,
        options: RiscVOptions,
    ) -> Result<Self, Error> {
        let mut survey = Survey::new(cx, module);
        let interface = Interface::find(&mut survey);
        let services = services::find(&mut survey);
        let float_functions = float::find(&mut survey);
        settings::declare_trace(&mut survey, options.trace);
        let Some(interface) = interface.filter(|_| survey.missing.is_empty()) else {
            return Err(Error::Missing(survey.missing));
        };

        let (machine, endianness) = (elf::EM_RISCV, Endianness::Little);
        program.require(Target { machine, bits: interface.xlen, endianness })?;
        let tohost = program.symbol("tohost")?;
        settings::declare(&mut survey, tohost);
        let addresses = Addresses { entry: program.entry, tohost };
        Ok(Self { needs: survey.needs, interface, addresses, services, float_functions })
    }
}

impl Platform for RiscV {
    fn needs(&self) -> &Needs {
        &self.needs
    }

    fn attach(&self, engine: &mut dyn Engine) -> Result<Box<dyn Processor>, Error> {
        services::attach(&self.services, engine)?;
        self.float_functions.iter().try_for_each(|function| function.attach(engine))?;
        Ok(Box::new(Hart::new(self.interface.clone(), self.addresses, engine)?))
    }
}

/// A bit vector of 1 to 64 bits.
fn low_bits(width: u32, bits: u64) -> Value {
    Value::Bits(width, bits & u64::MAX >> (64 - width))
}

/// The number in a small bit vector, a truth value or a natural number.
fn number_in(value: &Value) -> Option<u64> {
    match *value {
        Value::Bits(_, bits) => Some(bits),
        Value::Bool(truth) => Some(truth.into()),
        Value::Int(integer) => integer.try_into().ok(),
        _ => None,
    }
}

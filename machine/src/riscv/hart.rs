//! Resetting and stepping a model, as its own `loop` would.

use jibe_interp::{Engine, Register, State, Value};
use jibe_ir::{Ctyp, IdentId};

use super::batch::{self, Batch};
use super::settings::INSTRUCTIONS_PER_TICK;
use super::survey::{Sort, Survey};
use super::{halves, low_bits, number_in};
use crate::{Address, Error, ExitCode, Processor, ProgramError};

const PC: &str = "PC";
pub(super) const DONE: &str = "htif_done";
const EXIT_CODE: &str = "htif_exit_code";
const INIT: &str = "init_model";
const TICK_PERIOD: &str = "plat_insns_per_tick";
const ENABLE_HTIF: &str = "enable_htif";
const HTIF_BASE: &str = "htif_tohost_base";

/// The functions that give the base and the size of each memory that code can be in.
const MEMORIES: [[&str; 2]; 2] =
    [["plat_ram_base", "plat_ram_size"], ["plat_rom_base", "plat_rom_size"]];

/// What one generation of models is driven by.
#[derive(Clone)]
pub(super) struct Interface {
    pub(super) xlen: u32,
    init_argument: Value,
    htif: Htif,
    tick_period: TickPeriod,
    has_memory_map: bool,
    acts_on_halves: bool,
}

/// How a model learns the address of `tohost`.
#[derive(Clone, Copy)]
enum Htif {
    Setting,
    Call {
        width: u32,
    },
    /// isla-sail drops `enable_htif`, which only sets a register to `Some(address)`.
    Register {
        some: IdentId,
        width: u32,
    },
}

#[derive(Clone, Copy)]
enum TickPeriod {
    Function,
    Let,
    Usual,
}

impl Interface {
    pub(super) fn find(survey: &mut Survey<'_>) -> Option<Self> {
        let xlen = survey.accesses(PC, Sort::Bits).and_then(Ctyp::width);
        let xlen = survey.require(xlen, "register PC: %bv32 or %bv64");
        let done = survey.accesses(DONE, Sort::Bool);
        survey.require(done, "register htif_done: %bool");
        let exit_code = survey.accesses(EXIT_CODE, Sort::Bits);
        survey.require(exit_code, "register htif_exit_code: %bv64");

        let init_argument = [(Sort::Unit, Value::Unit), (Sort::String, Value::string(""))]
            .into_iter()
            .find_map(|(sort, value)| survey.calls(INIT, &[sort], Sort::Unit).then_some(value));
        let init_argument =
            survey.require(init_argument, "fn init_model(%unit), or init_model(%string)");
        let step = find_step(survey);
        let step = survey.require(step, "fn step(%i) -> %bool, or try_step(%i, %bool) -> %bool");
        let htif = Htif::find(survey);
        let htif =
            survey.require(htif, "fn plat_htif_tohost(%unit) -> %bvN, or enable_htif(%bv64)");

        let mut ticks = vec!["tick_clock", "tick_platform"];
        ticks.retain(|name| survey.typed(name, &[Sort::Unit], Sort::Unit).is_some());
        let tick_period = if survey.calls(TICK_PERIOD, &[Sort::Unit], Sort::Int) {
            TickPeriod::Function
        } else {
            survey.accesses(TICK_PERIOD, Sort::Int).map_or(TickPeriod::Usual, |_| TickPeriod::Let)
        };
        let has_memory_map = MEMORIES
            .as_flattened()
            .iter()
            .all(|name| survey.calls(name, &[Sort::Unit], Sort::Bits));
        let (xlen, init_argument, htif) = (xlen?, init_argument?, htif?);
        batch::declare(survey, step?, &ticks);
        let acts_on_halves = halves::find(survey, xlen);
        Some(Self { xlen, init_argument, htif, tick_period, has_memory_map, acts_on_halves })
    }
}

/// The call that takes the step `n`.
fn find_step(survey: &mut Survey<'_>) -> Option<&'static str> {
    // It also takes whether to wake a hart that waits.
    if survey.typed("try_step", &[Sort::Int, Sort::Bool], Sort::Bool).is_some() {
        return Some("var _0: %bool; _0 = try_step(n, true)");
    }
    // Made for Isla, it exits at the halfword 0, which must trap as an illegal instruction.
    if survey.global("rv_ram_base").is_some() {
        survey.needs.exits_ignored_in.push("step".to_owned());
    }
    survey.typed("step", &[Sort::Int], Sort::Bool).map(|_| "var _0: %bool; _0 = step(n)")
}

impl Htif {
    fn find(survey: &mut Survey<'_>) -> Option<Self> {
        let cx = survey.cx;
        if survey.typed("plat_htif_tohost", &[Sort::Unit], Sort::Bits).is_some() {
            return Some(Self::Setting);
        }
        if survey.calls(ENABLE_HTIF, &[Sort::Bits], Sort::Unit) {
            let val = survey.function(ENABLE_HTIF, &[Sort::Bits])?;
            return Some(Self::Call { width: cx[cx[val.parameters][0]].width()? });
        }
        let option = survey.global(HTIF_BASE).filter(|ty| matches!(ty, Ctyp::Variant(..)))?;
        let mut constructors = survey.declarations.members(cx, option)?.iter();
        let &(some, payload) = constructors.find(|it| Sort::of(cx[it.1]) == Some(Sort::Bits))?;
        survey.needs.registers.push(HTIF_BASE.to_owned());
        Some(Self::Register { some, width: cx[payload].width()? })
    }

    fn enable(self, engine: &mut dyn Engine, tohost: Address) -> Result<(), jibe_interp::Error> {
        match self {
            Self::Setting => Ok(()),
            Self::Call { width } => {
                engine.call(ENABLE_HTIF, &[low_bits(width, tohost.0)]).map(drop)
            }
            Self::Register { some, width } => {
                engine.set_register(HTIF_BASE, Value::union(some, low_bits(width, tohost.0)))
            }
        }
    }
}

/// A model on one engine, with its names resolved.
pub(super) struct Hart {
    interface: Interface,
    addresses: Addresses,
    batch: Batch,
    pc: Register,
    done: Register,
    exit_code: Register,
    /// For how many steps it has been done.
    steps_done: u64,
}

/// What a hart needs of the program.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    pub(super) entry: Address,
    pub(super) tohost: Address,
}

impl Hart {
    pub(super) fn new(
        interface: Interface,
        addresses: Addresses,
        engine: &mut dyn Engine,
    ) -> Result<Self, jibe_interp::Error> {
        if interface.acts_on_halves {
            halves::attach(engine)?;
        }
        Ok(Self {
            batch: Batch::new(engine)?,
            steps_done: 0,
            pc: engine.find_register(PC)?,
            done: engine.find_register(DONE)?,
            exit_code: engine.find_register(EXIT_CODE)?,
            interface,
            addresses,
        })
    }

    fn final_exit_code(&mut self, state: &dyn State) -> Option<ExitCode> {
        if state.get(self.done) != Value::Bool(true) {
            self.steps_done = 0;
            return None;
        }
        self.steps_done += 1;
        let code = ExitCode(number_in(&state.get(self.exit_code))?);
        let is_in_doubt = self.interface.acts_on_halves && halves::may_be_character(code);
        (!is_in_doubt || self.steps_done > halves::PATIENCE).then_some(code)
    }

    /// Otherwise the first fetch would trap, and so would that of the handler, for ever.
    fn check_entry(&self, engine: &mut dyn Engine) -> Result<(), Error> {
        let mut ask = |name| engine.call(name, &[]).map(|value| number_in(&value).unwrap_or(0));
        let [ram, rom] = MEMORIES.map(|[base, size]| Ok::<_, Error>((ask(base)?, ask(size)?)));
        let (entry, memories @ [(ram_base, ram_size), _]) = (self.addresses.entry, [ram?, rom?]);
        if memories.iter().any(|&(base, size)| entry.0.wrapping_sub(base) < size) {
            return Ok(());
        }
        Err(Error::Program(ProgramError::Misplaced(format!(
            "the program starts at {entry}, outside the {ram_size:#X} bytes of RAM at {}",
            Address(ram_base)
        ))))
    }
}

impl Processor for Hart {
    fn reset(&mut self, engine: &mut dyn Engine) -> Result<(), Error> {
        let interface = &self.interface;
        if interface.has_memory_map {
            self.check_entry(engine)?;
        }
        interface.htif.enable(engine, self.addresses.tohost)?;
        engine.call(INIT, std::slice::from_ref(&interface.init_argument))?;
        engine.set_register(PC, low_bits(interface.xlen, self.addresses.entry.0))?;
        let period = match interface.tick_period {
            TickPeriod::Function => engine.call(TICK_PERIOD, &[])?,
            TickPeriod::Let => engine.register(TICK_PERIOD)?,
            TickPeriod::Usual => Value::Int(INSTRUCTIONS_PER_TICK),
        };
        self.batch.tick_period = number_in(&period).unwrap_or(0);
        Ok(())
    }

    fn run(
        &mut self,
        engine: &mut dyn Engine,
        steps: &mut u64,
        end: u64,
    ) -> Result<Option<ExitCode>, jibe_interp::Error> {
        let first = *steps;
        self.batch.run(engine, steps, end)?;
        // A batch goes on only while the model is not done.
        if *steps > first + 1 {
            self.steps_done = 0;
        }
        Ok(self.final_exit_code(engine.state()))
    }

    fn pc(&self, engine: &mut dyn Engine) -> Address {
        Address(number_in(&engine.state().get(self.pc)).unwrap_or(0))
    }
}

//! The settings that a model asks its host for.
//!
//! Each is a function such as `plat_ram_base`. It is an extern, or, in a model made for Isla, it
//! reads a register such as `rv_ram_base`. Any other body is the model's own configuration.

use jibe_interp::Value;
use jibe_ir::Ctyp;

use super::survey::{Sort, Survey};
use crate::{Address, Constant};

pub(super) const INSTRUCTIONS_PER_TICK: i64 = 100;
pub(super) const RAM_BYTES: u64 = 0x400_0000;

const TRACE_SWITCH: &str = "get_config_print_instr";

/// All other switches are off.
const SWITCHED_ON: [&str; 4] =
    ["sys_enable_rvc", "sys_enable_writable_misa", "sys_enable_fdext", "speculate_conditional"];

pub(super) fn declare(survey: &mut Survey<'_>, tohost: Address) {
    for val in survey.signatures() {
        let name = survey.name(val);
        let Some(value) = value_of(name, survey.cx[val.result], tohost) else { continue };
        let register = name.split_once('_').map(|(_, setting)| format!("rv_{setting}"));
        let register = register.filter(|register| survey.global(register).is_some());
        // For Isla, whether `sc` may succeed is left undefined.
        let is_open =
            !survey.has_body(val) || register.is_some() || name == "speculate_conditional";
        let is_new = survey.needs.constants.iter().all(|known| known.function != name);
        if is_open && is_new && survey.function(name, &[Sort::Unit]).is_some() {
            survey.needs.constants.push(Constant { function: name.to_owned(), value, register });
        }
    }
}

pub(super) fn declare_trace(survey: &mut Survey<'_>, is_wanted: bool) {
    if !is_wanted {
        return;
    }
    let switch = survey.typed(TRACE_SWITCH, &[Sort::Unit], Sort::Bool);
    if survey.require(switch, "for a trace, fn get_config_print_instr(%unit) -> %bool").is_some() {
        let function = TRACE_SWITCH.to_owned();
        survey.needs.constants.push(Constant {
            function,
            value: Value::Bool(true),
            register: None,
        });
    }
}

fn value_of(name: &str, ty: Ctyp, tohost: Address) -> Option<Value> {
    let is_switch = ["sys_enable_", "plat_enable_", "plat_mtval_has_", "get_config_"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    match Sort::of(ty)? {
        Sort::Bool if SWITCHED_ON.contains(&name) => Some(Value::Bool(true)),
        Sort::Bool if is_switch => Some(Value::Bool(false)),
        Sort::Int if name == "plat_insns_per_tick" => Some(Value::Int(INSTRUCTIONS_PER_TICK)),
        Sort::Bits => {
            let bits = match name {
                "plat_ram_base" => 0x8000_0000,
                "plat_ram_size" => RAM_BYTES,
                "plat_rom_base" => 0x1000,
                "plat_rom_size" => 0x100,
                "plat_clint_base" => 0x200_0000,
                "plat_clint_size" => 0xC_0000,
                "plat_htif_tohost" => tohost.0,
                // Runs repeat, so the entropy source has none.
                "get_16_random_bits" => 0,
                _ => return None,
            };
            Some(super::low_bits(ty.width()?, bits))
        }
        _ => None,
    }
}

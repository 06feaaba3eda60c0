//! The model's floating-point externs, of either generation.

use std::sync::Arc;

use jibe_interp::{Engine, Error, Failure, State, Value};
use jibe_ir::{Ctyp, Signature};

use super::survey::{Sort, Survey};
use super::{low_bits, number_in};
use crate::softfloat::{Answer, Operation};

const ANSWER_REGISTERS: [&str; 2] = ["float_fflags", "float_result"];

pub(super) struct FloatFunction {
    name: String,
    operation: Operation,
    delivery: Delivery,
}

/// How the flags and the result, of these types, reach the model.
#[derive(Clone, Copy)]
enum Delivery {
    /// `softfloat_f32add` leaves them in [`ANSWER_REGISTERS`].
    Registers([Ctyp; 2]),
    /// Today's `riscv_f32Add` returns them.
    Pair([Ctyp; 2]),
}

pub(super) fn find(survey: &mut Survey<'_>) -> Vec<FloatFunction> {
    survey.signatures().into_iter().filter_map(|val| FloatFunction::of(survey, val)).collect()
}

impl FloatFunction {
    fn of(survey: &mut Survey<'_>, val: Signature) -> Option<Self> {
        let cx = survey.cx;
        let name = val.external_name.map_or(survey.name(val), |text| &cx[text].0);
        let name = name.strip_prefix("softfloat_").or(name.strip_prefix("riscv_"))?;
        let operation = Operation::named(name).filter(|_| !survey.has_body(val))?;
        let (delivery, touches) = match cx[val.result] {
            Ctyp::Unit => {
                let [flags, result] = ANSWER_REGISTERS.map(|register| {
                    let ty = survey.accesses(register, Sort::Bits);
                    survey.require(ty, &format!("register {register}: %bv64"))
                });
                (Delivery::Registers([flags?, result?]), &ANSWER_REGISTERS[..])
            }
            pair => (Delivery::Pair(types_in_pair(survey, pair)?), &[][..]),
        };
        Some(Self { name: survey.implements(val, touches), operation, delivery })
    }

    pub(super) fn attach(&self, engine: &mut dyn Engine) -> Result<(), Error> {
        let (name, operation) = (self.name.clone(), self.operation);
        let answer = move |arguments: &[Value], [flags_type, result_type]: [Ctyp; 2]| {
            let numbers: Option<Vec<u64>> = arguments.iter().map(number_in).collect();
            let Answer { bits, flags } =
                numbers.and_then(|it| operation.apply(&it)).ok_or_else(|| {
                    Failure::Other(format!(
                        "`{name}` has a reserved rounding mode, or a wrong type"
                    ))
                })?;
            Ok::<_, Failure>([value_of(flags, flags_type), value_of(bits, result_type)])
        };
        match self.delivery {
            Delivery::Pair(types) => engine.implement(
                &self.name,
                Arc::new(move |_, arguments| Ok(Value::parts(answer(arguments, types)?))),
            ),
            Delivery::Registers(types) => {
                let [flags, result] = ANSWER_REGISTERS.map(|name| engine.find_register(name));
                let registers = [flags?, result?];
                let deliver = move |state: &mut dyn State, arguments: &[Value]| {
                    for (register, value) in registers.into_iter().zip(answer(arguments, types)?) {
                        state.set(register, value);
                    }
                    Ok(Value::Unit)
                };
                engine.implement(&self.name, Arc::new(deliver))
            }
        }
    }
}

fn types_in_pair(survey: &Survey<'_>, pair: Ctyp) -> Option<[Ctyp; 2]> {
    let cx = survey.cx;
    let types: Vec<Ctyp> = match pair {
        Ctyp::Tup(types) => cx[types].iter().map(|&ty| cx[ty]).collect(),
        _ => survey.declarations.fields(cx, pair)?.iter().map(|&(_, ty)| cx[ty]).collect(),
    };
    let is_scalar = |&ty: &Ctyp| matches!(Sort::of(ty), Some(Sort::Bits | Sort::Bool));
    types.try_into().ok().filter(|types: &[Ctyp; 2]| types.iter().all(is_scalar))
}

fn value_of(bits: u64, ty: Ctyp) -> Value {
    ty.width().map_or(Value::Bool(bits != 0), |width| low_bits(width, bits))
}

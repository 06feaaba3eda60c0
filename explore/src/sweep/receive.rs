//! A model's results as values of a Rust type.

use jibe_interp::Value;
use jibe_kernel::{DeviceRef, IrType, Pairing, Plain, Returned};
use jibe_passes::lower::Outcome;
use num_bigint::BigUint;

use super::{Error, Evaluator};

impl Evaluator {
    /// The result for each input as a `T`, or else how its call ended. The type must
    /// [match](IrType::pair) that of the function's result, which is checked before any upload.
    pub fn receive<T: Plain>(
        &self,
        device: &DeviceRef,
        inputs: &[impl Copy + Into<BigUint>],
    ) -> Result<Vec<Result<T, Outcome>>, Error> {
        let (model, result) = (self.subject().model(), self.subject().result_type());
        let pairing = IrType::of::<T>().pair(model.context(), model.declarations(), result);
        let pairing = pairing.map_err(jibe_kernel::Error::from)?;
        let mut bytes = vec![0; T::EXTENT.size];
        let convert = |outcome| {
            let Outcome::Returned(value) = &outcome else { return Err(outcome) };
            let written = write(&pairing, value, &mut bytes);
            written.and_then(|()| T::decode(Returned::all(&bytes)).ok()).ok_or(outcome)
        };
        let inputs = Vec::from_iter(inputs.iter().map(|&input| input.into()));
        Ok(self.run(device, &inputs)?.into_iter().map(convert).collect())
    }
}

fn write(pairing: &Pairing, value: &Value, bytes: &mut [u8]) -> Option<()> {
    let mut put = |offset: usize, size, bits: u64| {
        bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size])
    };
    match (pairing, value) {
        (&Pairing::Scalar(offset, extent), &Value::Bool(truth)) => {
            put(offset, extent.size, truth.into())
        }
        (&Pairing::Scalar(offset, extent), &Value::Bits(_, bits)) => put(offset, extent.size, bits),
        (&Pairing::Scalar(offset, extent), &Value::Int(n)) => {
            put(offset, extent.size, n.cast_unsigned())
        }
        (Pairing::Parts(_), Value::Unit) => {}
        (Pairing::Parts(pairings), Value::Parts(parts)) => {
            pairings
                .iter()
                .zip(parts.iter())
                .try_for_each(|(pairing, part)| write(pairing, part, bytes))?;
        }
        (Pairing::Cases(offset, cases), _) => {
            let (name, payload) = match value {
                Value::Union(union) => (union.0, &union.1),
                &Value::Member(member) => (member, &Value::Unit),
                _ => return None,
            };
            let (_, tag, pairing) = cases.iter().find(|case| case.0 == name)?;
            put(*offset, 4, (*tag).into());
            pairing.iter().try_for_each(|pairing| write(pairing, payload, bytes))?;
        }
        _ => return None,
    }
    Some(())
}

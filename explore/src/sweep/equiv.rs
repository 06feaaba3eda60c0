//! Comparing two functions on every input.

use jibe_interp::Interpreter;
use jibe_kernel::DeviceRef;
use jibe_passes::lower::{Detail, LowerError, Lowered, Outcome, Subject, lower_comparison};
use num_bigint::BigUint;

use super::evaluate::evaluate;
use super::{Error, Options, Tally, count};

/// Two functions that are ready to be compared.
///
/// Constructors, fields and enum members are matched by name. Two exceptions are the same if their
/// values are, and two failures if they are of one kind, wherever they happen.
pub struct Comparison {
    subjects: [Subject; 2],
    lowered: Lowered,
}

impl Comparison {
    /// Lowers two functions that take the same inputs. Those are numbered as for the first.
    pub fn new(mut subjects: [Subject; 2]) -> Result<Self, LowerError> {
        Ok(Self { lowered: lower_comparison(subjects.each_mut(), Detail::Constructor)?, subjects })
    }

    /// The functions, which can show their outcomes.
    pub fn subjects(&self) -> &[Subject; 2] {
        &self.subjects
    }

    /// What runs on the device.
    pub fn lowered(&self) -> &Lowered {
        &self.lowered
    }

    /// Counts the inputs on which they differ, by pair of constructors. No row means no difference.
    pub fn run(
        &self,
        device: &DeviceRef,
        options: &Options<'_>,
    ) -> Result<Tally<[Outcome; 2]>, Error> {
        let tally = count::tally(&self.lowered, device, options)?;
        tally.read(
            |key| self.lowered.difference(self.subjects.each_ref(), key),
            |pair| pair.each_ref(),
        )
    }

    /// Both outcomes in full, if they differ on this input.
    pub fn difference_at(&mut self, input: &BigUint) -> Result<Option<[Outcome; 2]>, Error> {
        let whole = lower_comparison(self.subjects.each_mut(), Detail::Value)?;
        let words =
            evaluate(&whole, &Interpreter::default().into_device(), std::slice::from_ref(input))?;
        Ok(whole.difference(self.subjects.each_ref(), &words))
    }
}

impl<T> Tally<T> {
    /// The lowest input of any row.
    pub fn first(&self) -> Option<&BigUint> {
        self.rows.iter().map(|row| &row.first).min()
    }
}

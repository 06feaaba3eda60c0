//! Memory that knows who touched each word.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jibe_kernel::{Contents, Error, Failure, Memory, Result};

pub(super) struct HostMemory(pub(super) Mutex<Cells>);

impl HostMemory {
    pub(super) fn cells(&self) -> MutexGuard<'_, Cells> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory for HostMemory {
    fn read(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let cells = &self.cells().0;
        let out_of_range = Error::OutOfRange { end: bytes.end, length: cells.len() * 4 };
        let words = cells.get(bytes.start / 4..bytes.end.div_ceil(4)).ok_or(out_of_range)?;
        let words: Option<Vec<_>> =
            words.iter().map(|cell| cell.word.map(u32::to_le_bytes)).collect();
        let words = words.ok_or_else(|| Error::Device(Failure::Undefined.to_string()))?;
        Ok(words.into_flattened().into_iter().skip(bytes.start % 4).take(bytes.len()).collect())
    }
}

pub(super) struct Cells(Vec<Cell>);

/// A 32-bit word, and who used it in which way during one epoch.
#[derive(Clone, Copy, Default)]
struct Cell {
    word: Option<u32>,
    epoch: Epoch,
    /// By [`Access`].
    users: [Users; 3],
}

/// A stretch of time in which nothing orders the invocations: a launch for a buffer, and the time
/// between two barriers for workgroup memory.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Epoch(pub(super) u64);

/// The number of an invocation in its launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Invocation(pub(super) u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Users {
    #[default]
    None,
    One(Invocation),
    Several,
}

impl Cells {
    pub(super) fn undefined(size: usize) -> Self {
        Self(vec![Cell::default(); size / 4])
    }

    pub(super) fn new(size: usize, contents: Contents<'_>) -> Result<Self> {
        if let Contents::Undefined = contents {
            return Ok(Self::undefined(size));
        }
        let mut bytes = vec![0; size];
        contents.write(&mut bytes)?;
        let words = bytes.as_chunks().0.iter().map(|&word| Some(u32::from_le_bytes(word)));
        Ok(Self(words.map(|word| Cell { word, ..Cell::default() }).collect()))
    }

    /// The word at `index`, unless this access races with an earlier one.
    pub(super) fn access(
        &mut self,
        index: usize,
        access: Access,
        who: Invocation,
        epoch: Epoch,
    ) -> Result<&mut Option<u32>, Failure> {
        let cell = self.0.get_mut(index).ok_or(Failure::IndexOutOfRange)?;
        if cell.epoch != epoch {
            (cell.epoch, cell.users) = (epoch, Default::default());
        }
        let is_alone = |users: Users| users == Users::None || users == Users::One(who);
        // Reads do not race with reads, nor atomics with atomics.
        let races_with = |other: Access| {
            (other != access || access == Access::Write) && !is_alone(cell.users[other as usize])
        };
        if [Access::Read, Access::Write, Access::Atomic].into_iter().any(races_with) {
            return Err(Failure::DataRace);
        }
        let users = &mut cell.users[access as usize];
        *users = if is_alone(*users) { Users::One(who) } else { Users::Several };
        Ok(&mut cell.word)
    }
}

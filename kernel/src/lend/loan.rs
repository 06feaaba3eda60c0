//! A value while it is on a device. Its memory is freed with it, on every path.

use std::marker::PhantomData;
use std::ops::Deref;

use super::bytes::HEAP_ALIGN;
use crate::{Buffer, DeviceRef, HeapWriter, Lend, Result, Returned};

/// The argument for a kernel's [`Ref<T>`](crate::Ref).
pub struct Loan<T> {
    pub(super) words: Buffer<u32>,
    /// A kernel for a `T<'static>` takes the loan of a `T` that borrows for less.
    value: PhantomData<fn(T)>,
}

/// The argument for a kernel's [`Mut<T>`](crate::Mut).
pub struct LoanMut<T>(Loan<T>);

/// A value that stays on a device, with its heap data.
pub struct Resident<T> {
    loan: LoanMut<T>,
    /// For the fields that were skipped.
    value: T,
}

impl<T: Lend> Loan<T> {
    pub(super) fn new(value: &T, device: &DeviceRef) -> Result<Self> {
        let size = T::EXTENT.size.next_multiple_of(HEAP_ALIGN) + value.heap_bytes();
        let words = Buffer::written(device, size / 4, &|bytes| {
            let mut heap = HeapWriter::new(bytes);
            if let Some((own, _)) = heap.take(T::EXTENT.size) {
                value.encode(own, &mut heap);
            }
        })?;
        Ok(Self { words, value: PhantomData })
    }

    /// Waits for the launches that took it, and says whether they failed.
    pub fn wait(&self) -> Result<()> {
        self.words.read_bytes(0..0).map(drop)
    }

    /// What is on the device now.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.words.read_bytes(0..4 * self.words.len() as usize)
    }
}

impl<T: Lend> LoanMut<T> {
    pub(super) fn new(value: &T, device: &DeviceRef) -> Result<Self> {
        Loan::new(value, device).map(Self)
    }

    pub(super) fn restore(&self, value: &mut T) -> Result<()> {
        let buffer = self.bytes()?;
        let bytes = Returned::all(&buffer).part::<T>(0);
        Ok(value.check(bytes).map(|()| value.restore(bytes))?)
    }
}

impl<T> LoanMut<T> {
    /// For a kernel that only reads it.
    pub fn read_only(&self) -> &Loan<T> {
        &self.0
    }
}

impl<T> Deref for LoanMut<T> {
    type Target = Loan<T>;

    fn deref(&self) -> &Loan<T> {
        &self.0
    }
}

impl<T: Lend> Resident<T> {
    pub(super) fn new(value: T, device: &DeviceRef) -> Result<Self> {
        Ok(Self { loan: LoanMut::new(&value, device)?, value })
    }

    /// The argument for a kernel.
    pub fn loan(&self) -> &LoanMut<T> {
        &self.loan
    }

    /// Brings the host's copy up to date, all of it or none.
    pub fn read(&mut self) -> Result<&T> {
        self.loan.restore(&mut self.value).map(|()| &self.value)
    }

    /// Frees the device's copy, and gives the host's as it was last [read](Self::read).
    pub fn into_inner(self) -> T {
        self.value
    }
}

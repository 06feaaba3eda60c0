//! Lending ordinary Rust values to a kernel.
//!
//! A value goes to a device as one buffer: its own bytes in their [layout](crate::Extent), and then
//! the elements of each of its slices. A kernel reaches them through [`Place`]s.

mod bytes;
mod compounds;
mod loan;
mod matching;
mod numbers;
mod place;
mod proxy;
mod slices;
mod written;

use std::thread::{Scope, ScopedJoinHandle};

use jibe_ir::CtypId;

pub use self::bytes::{HeapWriter, Invalid, Returned, put, replace};
pub use self::loan::{Loan, LoanMut, Resident};
pub use self::matching::{IrType, Mismatch, Pairing};
pub use self::numbers::Bits;
pub use self::place::{Access, Fields, Mut, Place, ReadOnly, Ref, Variants, Writable, place_at};
pub use self::proxy::{Proxy, decode_by, restore_by, restored_by};
pub use self::slices::Elements;
pub(crate) use self::slices::{decode_all, encode_all};
pub use self::written::JibKernel;
use crate::{DeviceRef, Extent, Result};

/// A type that can go to a device and come back. [Derive](macro@crate::Lend) it.
///
/// ```
/// use jibe_kernel::{Lend, Map, Mut};
///
/// #[derive(Lend)]
/// struct Scaled {
///     factor: u32,
///     #[lend(embed)]
///     values: Vec<u32>,
/// }
///
/// let device = jibe_interp::Interpreter::default().into_device();
/// let scale = Map::new(&device, "scale", |i, scaled: Mut<Scaled>| {
///     let ScaledParts { factor, values } = scaled.fields();
///     values.at(i).update(|value| value * factor.get());
/// });
///
/// let mut scaled = Scaled { factor: 3, values: vec![1, 2] };
/// scaled.lend_mut(&device, |loan| scale.run(2, loan))?;
/// assert_eq!(scaled.values, [3, 6]);
/// # Ok::<(), jibe_kernel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no form on a device",
    note = "derive `Lend` for it, or send another type in its place with `#[lend(embed = \"Proxy\")]`"
)]
pub trait Lend: Sized {
    /// The room that it takes, without its slices' elements.
    const EXTENT: Extent;
    /// The bytes that it takes in a slice, where numbers of 8 and 16 bits are packed.
    const STRIDE: usize = Self::EXTENT.size;

    /// Its type, in the kernel being built. [`IrType::of`] gives that anywhere.
    fn ir_type() -> CtypId;

    /// The bytes that its slices' elements take.
    fn heap_bytes(&self) -> usize {
        0
    }

    /// Writes all of `bytes`, which are as many as its extent or its stride.
    fn encode(&self, bytes: &mut [u8], heap: &mut HeapWriter<'_>);

    /// The memory of some values, if each lies there as it does in a slice on a device.
    fn as_encoded(_values: &[Self]) -> Option<&[u8]> {
        None
    }

    /// A new value, unless the bytes are none, or it borrows, or has fields that were not sent.
    fn decode(bytes: Returned<'_>) -> Result<Self, Invalid>;

    /// Whether [`Lend::restore`] can take these bytes.
    fn check(&self, bytes: Returned<'_>) -> Result<(), Invalid> {
        Self::decode(bytes).map(drop)
    }

    /// Takes on what a kernel has made of it, once that has passed [`Lend::check`].
    fn restore(&mut self, bytes: Returned<'_>) {
        replace(self, bytes);
    }

    /// Lets the kernels that `work` launches read a copy of it, and waits for them.
    fn lend<R>(
        &self,
        device: &DeviceRef,
        work: impl FnOnce(&Loan<Self>) -> Result<R>,
    ) -> Result<R> {
        let loan = Loan::new(self, device)?;
        work(&loan).and_then(|result| loan.wait().map(|()| result))
    }

    /// Lets them change it. If `work` or a launch fails, or what comes back is no value of its type,
    /// then it stays as it was.
    fn lend_mut<R>(
        &mut self,
        device: &DeviceRef,
        work: impl FnOnce(&LoanMut<Self>) -> Result<R>,
    ) -> Result<R> {
        let loan = LoanMut::new(self, device)?;
        work(&loan).and_then(|result| loan.restore(self).map(|()| result))
    }

    /// Keeps it on the device, for any number of launches.
    fn move_to(self, device: &DeviceRef) -> Result<Resident<Self>> {
        Resident::new(self, device)
    }

    /// [`Lend::lend`] on a thread of its own, so that neither the copies nor the kernels block.
    fn spawn_lend<'scope, R: Send + 'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        device: &'scope DeviceRef,
        work: impl FnOnce(&Loan<Self>) -> Result<R> + Send + 'scope,
    ) -> ScopedJoinHandle<'scope, Result<R>>
    where
        Self: Sync,
    {
        scope.spawn(move || self.lend(device, work))
    }

    /// The same for [`Lend::lend_mut`].
    fn spawn_lend_mut<'scope, R: Send + 'scope>(
        &'scope mut self,
        scope: &'scope Scope<'scope, '_>,
        device: &'scope DeviceRef,
        work: impl FnOnce(&LoanMut<Self>) -> Result<R> + Send + 'scope,
    ) -> ScopedJoinHandle<'scope, Result<R>>
    where
        Self: Send,
    {
        scope.spawn(move || self.lend_mut(device, work))
    }

    /// The same for [`Lend::move_to`].
    fn spawn_move_to<'scope>(
        self,
        scope: &'scope Scope<'scope, '_>,
        device: &'scope DeviceRef,
    ) -> ScopedJoinHandle<'scope, Result<Resident<Self>>>
    where
        Self: Send + 'scope,
    {
        scope.spawn(move || self.move_to(device))
    }
}

//! One invocation for each item.

use crate::*;

/// Runs a body once for each index below a count, in no particular order.
pub struct Map<P>(Kernel<(Val<u32>, P)>);

impl<P: Parameter> Map<P> {
    /// A map whose `body` gets the index and the parameters.
    pub fn new(
        device: &DeviceRef,
        name: &str,
        body: impl Fn(Val<u32>, P) + Send + Sync + 'static,
    ) -> Self {
        let group_size = device.shape().group_size;
        Self(Kernel::new(device, name, move |(count, parameters): (Val<u32>, P)| {
            let index = group_id() * group_size + local_id();
            when(index.lt(count), || body(index, parameters));
        }))
    }

    /// The device that it runs on.
    pub fn device(&self) -> &DeviceRef {
        self.0.device()
    }

    /// The kernel as Jib, before any pass.
    pub fn source(&self) -> Source {
        self.0.source()
    }

    /// Runs the body for the indices `0..count`.
    pub fn run(&self, count: u32, arguments: P::Argument<'_>) -> Result<()> {
        self.run_with::<P>(count, &[], &arguments)
    }

    /// For a composition that passes arguments of its own, and then its user's, more than once.
    pub(crate) fn run_with<U: Parameter>(
        &self,
        count: u32,
        own: &[Argument],
        users: &U::Argument<'_>,
    ) -> Result<()> {
        let group_size = self.device().shape().group_size;
        // The idle invocations of the last workgroup need indices too.
        Error::check_limit("items in one map", count.into(), (u32::MAX - group_size).into())?;
        let mut arguments = Vec::new();
        Val::<u32>::bind(&count, &mut arguments)?;
        arguments.extend_from_slice(own);
        U::bind(users, &mut arguments)?;
        self.0.launch_bound(count.div_ceil(group_size), &arguments)
    }
}

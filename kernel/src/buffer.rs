//! Arrays that stay on a device.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use crate::{Argument, Contents, Data, DeviceRef, Error, Layout, Memory, Result};

/// Elements in the memory of a device. They move to the host only when it reads them.
pub struct Buffer<T> {
    memory: Arc<dyn Memory>,
    layout: Arc<Layout>,
    length: u32,
    element: PhantomData<T>,
}

impl<T: Data> Buffer<T> {
    /// A copy of `elements`.
    pub fn from_slice(device: &DeviceRef, elements: &[T]) -> Result<Self> {
        Self::from_bytes(device, &Layout::of_data::<T>()?.encode_all(elements))
    }

    /// Elements that are already in their [`Layout`]. Zeros complete the last one.
    pub fn from_bytes(device: &DeviceRef, bytes: &[u8]) -> Result<Self> {
        let length = bytes.len().div_ceil(stride(&*Layout::of_data::<T>()?)?);
        Self::new(device, length, Contents::Bytes(bytes))
    }

    /// So many elements, all of whose bits are zero.
    pub fn zeroed(device: &DeviceRef, length: u32) -> Result<Self> {
        Self::new(device, length as usize, Contents::Zeros)
    }

    /// So many elements for a kernel to write. Reading one before that gives an error on the
    /// interpreter, and any value on other devices.
    pub fn undefined(device: &DeviceRef, length: u32) -> Result<Self> {
        Self::new(device, length as usize, Contents::Undefined)
    }

    fn new(device: &DeviceRef, length: usize, contents: Contents<'_>) -> Result<Self> {
        let layout = Layout::of_data::<T>()?;
        // Vulkan has no empty buffers.
        let size = length.max(1).saturating_mul(stride(&layout)?);
        let limit = device.shape().max_buffer_bytes as u64;
        Error::check_limit("bytes in one buffer", size as u64, limit.min(u32::MAX.into()))?;
        let memory = device.allocate(size, contents)?;
        Ok(Self { memory, layout, length: length as u32, element: PhantomData })
    }

    /// How many elements it has.
    pub fn len(&self) -> u32 {
        self.length
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The same memory, as whole elements of another type. A launch that writes one view of the
    /// memory must not take another.
    pub fn view<U: Data>(&self) -> Result<Buffer<U>> {
        let layout = Layout::of_data::<U>()?;
        let length = (self.length as usize * stride(&self.layout)? / stride(&layout)?) as u32;
        Ok(Buffer { memory: self.memory.clone(), layout, length, element: PhantomData })
    }

    /// Copies all elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let stride = stride(&self.layout)?;
        let bytes = self.read_bytes(0..self.length as usize * stride)?;
        Ok(bytes
            .chunks(stride)
            .map(|bytes| T::from_scalars(&mut self.layout.decode(bytes)))
            .collect())
    }

    /// Copies one element to the host.
    pub fn get(&self, index: u32) -> Result<T> {
        let stride = stride(&self.layout)?;
        let start = index as usize * stride;
        Ok(T::from_scalars(&mut self.layout.decode(&self.read_bytes(start..start + stride)?)))
    }

    /// Copies the last element to the host.
    pub fn last(&self) -> Result<T> {
        self.get(self.length.saturating_sub(1))
    }

    /// Copies bytes to the host, as they lie in memory.
    pub fn read_bytes(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let length = self.length as usize * self.layout.size as usize;
        if bytes.end > length {
            return Err(Error::OutOfRange { end: bytes.end, length });
        }
        self.memory.read(bytes.start.min(bytes.end)..bytes.end)
    }

    pub(crate) fn argument(&self) -> Argument {
        Argument::Buffer(self.memory.clone(), self.length)
    }
}

fn stride(layout: &Layout) -> Result<usize> {
    match layout.size {
        0 => Err(Error::Unsupported("a buffer of empty elements".to_owned())),
        size => Ok(size as usize),
    }
}

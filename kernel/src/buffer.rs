//! Arrays that stay on a device.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use crate::lend::{decode_all, encode_all};
use crate::{Argument, Contents, Data, DeviceRef, Error, HeapWriter, Memory, Result, Returned};

/// Elements in the memory of a device. They move to the host only when it reads them.
pub struct Buffer<T> {
    memory: Arc<dyn Memory>,
    length: u32,
    element: PhantomData<T>,
}

impl<T: Data> Buffer<T> {
    /// A copy of `elements`.
    pub fn from_slice(device: &DeviceRef, elements: &[T]) -> Result<Self> {
        let write = |bytes: &mut [u8]| {
            encode_all(elements, T::EXTENT.size, bytes, &mut HeapWriter::default())
        };
        Self::written(device, elements.len(), &write)
    }

    pub(crate) fn written(
        device: &DeviceRef,
        length: usize,
        write: &dyn Fn(&mut [u8]),
    ) -> Result<Self> {
        Self::new(
            device,
            length,
            if length == 0 { Contents::Zeros } else { Contents::Written(write) },
        )
    }

    /// Elements that are already in their [layout](crate::Extent). Zeros complete the last one.
    pub fn from_bytes(device: &DeviceRef, bytes: &[u8]) -> Result<Self> {
        let length = bytes.len().div_ceil(stride::<T>()?);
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
        // Vulkan has no empty buffers.
        let size = length.max(1).saturating_mul(stride::<T>()?);
        let limit = device.shape().max_buffer_bytes as u64;
        Error::check_limit("bytes in one buffer", size as u64, limit.min(u32::MAX.into()))?;
        let memory = device.allocate(size, contents)?;
        Ok(Self { memory, length: length as u32, element: PhantomData })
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
        let length = (self.length as usize * stride::<T>()? / stride::<U>()?) as u32;
        Ok(Buffer { memory: self.memory.clone(), length, element: PhantomData })
    }

    /// Copies all elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let stride = stride::<T>()?;
        let bytes = self.read_bytes(0..self.length as usize * stride)?;
        Ok(decode_all(self.length as usize, stride, Returned::all(&bytes))?)
    }

    /// Copies one element to the host.
    pub fn get(&self, index: u32) -> Result<T> {
        let stride = stride::<T>()?;
        let start = index as usize * stride;
        Ok(T::decode(Returned::all(&self.read_bytes(start..start + stride)?))?)
    }

    /// Copies the last element to the host.
    pub fn last(&self) -> Result<T> {
        self.get(self.length.saturating_sub(1))
    }

    /// Copies bytes to the host, as they lie in memory.
    pub fn read_bytes(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let length = self.length as usize * T::EXTENT.size;
        if bytes.end > length {
            return Err(Error::OutOfRange { end: bytes.end, length });
        }
        self.memory.read(bytes.start.min(bytes.end)..bytes.end)
    }

    pub(crate) fn argument(&self) -> Argument {
        Argument::Buffer(self.memory.clone(), self.length)
    }
}

fn stride<T: Data>() -> Result<usize> {
    match T::EXTENT.size {
        0 => Err(Error::Unsupported("a buffer of empty elements".to_owned())),
        size => Ok(size),
    }
}

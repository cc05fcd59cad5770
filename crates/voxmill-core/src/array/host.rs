//! Moving an array's elements to and from the host.

use super::{Array, Layout, Memory, Shape, ensure_supported};
use crate::Device;
use crate::backend::native;
use voxmill_base::{DType, Element, HostBytes, Result, bail, error, readable_size};

impl Array {
    /// A new array with a copy of `elements`, which are in row-major order.
    pub fn from_slice<T: Element>(
        device: &Device,
        shape: &[usize],
        elements: &[T],
    ) -> Result<Self> {
        Self::from_bytes(device, shape, T::DTYPE, bytemuck::cast_slice(elements))
    }

    /// A copy of the elements on the host, in row-major order. `T` must be the array's type.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            bail!(Type, "the array holds {}, not {}: use astype", self.dtype(), T::DTYPE);
        }
        let mut stored = bytemuck::allocation::try_zeroed_vec(self.size()).map_err(|()| {
            error!(OutOfMemory, "the host cannot allocate {}", readable_size(self.bytes() as u64))
        })?;
        self.read_bytes(bytemuck::cast_slice_mut::<T::Stored, _>(&mut stored))?;
        Ok(T::from_stored(stored))
    }

    /// The elements on another device, in the same storage; or this array, if it is there.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if device == self.device() {
            return Ok(self.clone());
        }
        let mut bytes = HostBytes::zeroed(self.bytes())?;
        self.read_bytes(&mut bytes)?;
        Self::from_bytes(device, self.shape(), self.dtype(), &bytes)?.to_storage(self.storage())
    }

    #[doc(hidden)]
    pub fn from_bytes(
        device: &Device,
        shape: &[usize],
        dtype: DType,
        bytes: &[u8],
    ) -> Result<Self> {
        ensure_supported(device, dtype)?;
        let (size, given) = (Layout::dense(shape)?.size(), bytes.len() / dtype.size());
        if size * dtype.size() != bytes.len() {
            bail!(Value, "shape {} takes {size} elements, and {given} were given", Shape(shape));
        }
        let memory: Memory = match device.gpu()? {
            Some(gpu) => gpu.upload(bytes)?.into(),
            None => {
                let mut block = native::allocate(bytes.len())?;
                native::copy(bytes, &mut block[..bytes.len()])?;
                block.into()
            }
        };
        Self::new(device, shape, dtype, memory)
    }

    #[doc(hidden)]
    pub fn read_bytes(&self, target: &mut [u8]) -> Result<()> {
        if target.len() != self.bytes() {
            bail!(Value, "the array has {} bytes, not {}", self.bytes(), target.len());
        }
        let (memory, start) = match self.layout.is_contiguous() {
            true => (self.linear()?, self.layout.offset * self.dtype().size()),
            false => (self.dense()?.memory, 0),
        };
        match self.device().gpu()? {
            Some(gpu) => gpu.download(memory.buffer()?, start, target),
            None => native::copy(&memory.host()?[start..][..target.len()], target),
        }
    }

    fn bytes(&self) -> usize {
        self.size() * self.dtype().size()
    }
}

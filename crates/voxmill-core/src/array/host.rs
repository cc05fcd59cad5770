//! Moving an array's elements to and from the host.

use super::{Array, Layout, Memory, Shape, ensure_supported};
use crate::Device;
use crate::backend::native;
use crate::internal::StoreResult;
use easy_ext::ext;
use std::sync::Arc;
use voxmill_base::{DType, Element, HostBytes, Result, bail, try_reserve};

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
        self.ensure_holds::<T>()?;
        let mut stored = try_reserve::zeros(self.size())?;
        self.read_bytes(bytemuck::cast_slice_mut::<T::Stored, _>(&mut stored))?;
        Ok(T::from_stored(stored))
    }

    /// Sets the elements from host memory in which neighbours along each axis lie `strides`
    /// elements apart, such as rows with padding. With [`slice`](Self::slice), it writes a region.
    pub fn write_strided<T: Element>(&self, source: &[T], strides: &[usize]) -> Result<()> {
        let host = self.host_layout::<T>(source.len(), strides)?;
        let mut elements = Vec::with_capacity(self.size());
        host.for_each_row(0..self.size(), |piece, first, step| {
            elements.extend((0..piece.len() as isize).map(|x| source[(first + x * step) as usize]));
        });
        self.store(&Self::from_slice(self.device(), self.shape(), &elements)?)
    }

    /// Copies the elements into such host memory, and leaves what lies between them alone.
    pub fn read_strided<T: Element>(&self, target: &mut [T], strides: &[usize]) -> Result<()> {
        let (host, elements) = (self.host_layout::<T>(target.len(), strides)?, self.to_vec()?);
        host.for_each_row(0..self.size(), |piece, first, step| {
            (0..)
                .zip(&elements[piece])
                .for_each(|(x, &value)| target[(first + x * step) as usize] = value);
        });
        Ok(())
    }

    fn host_layout<T: Element>(&self, length: usize, strides: &[usize]) -> Result<Layout> {
        self.ensure_holds::<T>()?;
        let reach =
            |(&size, &stride): (&usize, &usize)| size.saturating_sub(1).saturating_mul(stride);
        let last = self.shape().iter().zip(strides).map(reach).fold(0, usize::saturating_add);
        if strides.len() != self.ndim() || (self.size() > 0 && last >= length) {
            bail!(
                Value,
                "{length} elements do not hold shape {} with strides {}",
                Shape(self.shape()),
                Shape(strides)
            );
        }
        let mut layout = Layout::default();
        self.shape()
            .iter()
            .zip(strides)
            .try_for_each(|(&size, &stride)| layout.push(size, stride as isize))?;
        Ok(layout)
    }

    fn ensure_holds<T: Element>(&self) -> Result<()> {
        if T::DTYPE != self.dtype() {
            bail!(Type, "the array holds {}, not {}: use astype", self.dtype(), T::DTYPE);
        }
        Ok(())
    }

    /// The elements on another device, in the same storage; or this array, if it is there.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if device == self.device() {
            return Ok(self.clone());
        }
        let (shape, dtype) = (self.shape(), self.dtype());
        let moved = match self.device().is_opencl() {
            true => Self::filled_by(device, shape, dtype, |bytes| self.read_bytes(bytes)),
            false => self.with_bytes(|bytes| Self::from_bytes(device, shape, dtype, bytes)),
        };
        moved?.to_storage(self.storage())
    }

    /// Linear memory in which the elements follow each other, and the byte at which they start.
    pub(super) fn contiguous(&self) -> Result<(Arc<Memory>, usize)> {
        match self.layout.is_contiguous() {
            true => {
                self.linear().map(|(memory, layout)| (memory, layout.offset * self.dtype().size()))
            }
            false => Ok((self.dense()?.memory, 0)),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.size() * self.dtype().size()
    }
}

/// An array's elements as bytes.
#[ext(RawBytes)]
pub impl Array {
    /// A new array whose bytes `fill` writes on the host, into pooled memory.
    fn filled_by(
        device: &Device,
        shape: &[usize],
        dtype: DType,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let len = Layout::dense(shape)?.size() * dtype.size();
        let mut block = native::allocate(len)?;
        fill(&mut block[..len])?;
        match device.is_opencl() {
            true => Self::from_bytes(device, shape, dtype, &block[..len]),
            false => Self::new(device, shape, dtype, block),
        }
    }

    /// Lends the elements in row-major order, which are copied only if they must be.
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
        if self.device().is_opencl() {
            let fill = |bytes: &mut [u8]| self.read_bytes(bytes);
            return Self::filled_by(&Device::cpu(), self.shape(), self.dtype(), fill)?
                .with_bytes(read);
        }
        let (memory, start) = self.contiguous()?;
        read(&memory.host()?[start..][..self.bytes()])
    }

    /// A native array that reads elements in row-major order where they are, if they are aligned.
    fn borrowing(
        shape: &[usize],
        dtype: DType,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Array> {
        let (device, own) = (&Device::cpu(), bytes.as_ref());
        let fits = own.len() == Layout::dense(shape)?.size() * dtype.size();
        match fits && !own.is_empty() && own.as_ptr().addr().is_multiple_of(16) {
            true => Self::new(device, shape, dtype, Memory::Borrowed(Box::new(bytes))),
            false => Self::from_bytes(device, shape, dtype, own),
        }
    }

    /// A native array's own memory, if nothing else shares it. A write to the array then copies it.
    fn sole_memory(&self) -> Option<Box<dyn AsRef<[u8]> + Send + Sync>> {
        struct Held(Arc<Memory>, usize);
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                self.0.host().map_or(&[], |bytes| &bytes[..self.1])
            }
        }
        let memory = voxmill_base::lock(&self.contents.memory);
        let is_sole = Arc::strong_count(&self.contents) == 1 && Arc::strong_count(&memory) == 1;
        let is_own = self.is_whole() && matches!(**memory, Memory::Host(_));
        (is_sole && is_own).then(|| Box::new(Held(memory.clone(), self.bytes())) as _)
    }

    /// A copy of elements in row-major order.
    fn from_bytes(device: &Device, shape: &[usize], dtype: DType, bytes: &[u8]) -> Result<Array> {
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

    /// A copy of the elements in row-major order.
    fn to_bytes(&self) -> Result<HostBytes> {
        let mut bytes = HostBytes::zeroed(self.bytes())?;
        self.read_bytes(&mut bytes).map(|()| bytes)
    }

    /// The same, into memory of exactly their size.
    fn read_bytes(&self, target: &mut [u8]) -> Result<()> {
        if target.len() != self.bytes() {
            bail!(Value, "the array has {} bytes, not {}", self.bytes(), target.len());
        }
        let (memory, start) = self.contiguous()?;
        match self.device().gpu()? {
            Some(gpu) => gpu.download(memory.buffer()?, start, target),
            None => native::copy(&memory.host()?[start..][..target.len()], target),
        }
    }
}

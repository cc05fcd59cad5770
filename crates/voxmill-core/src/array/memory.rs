//! The memory behind arrays.

use crate::backend::Gpu;
use crate::backend::native::HostBlock;
use std::sync::Arc;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Buffer, Image};

/// The kind of device memory that an array lives in. Every operation takes either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// Linear memory.
    #[default]
    Buffer,
    /// Texture memory: an OpenCL image, where the device has one for the array's shape and type.
    Image,
}

pub(crate) enum Memory {
    Host(HostBlock),
    Buffer(Buffer),
    Image(Image),
}

impl From<HostBlock> for Memory {
    fn from(block: HostBlock) -> Self {
        Self::Host(block)
    }
}

impl From<Buffer> for Memory {
    fn from(buffer: Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl Memory {
    pub fn host(&self) -> Result<&[u8]> {
        match self {
            Self::Host(block) => Ok(block),
            _ => bail!(Device, "expected host memory"),
        }
    }

    pub fn buffer(&self) -> Result<&Buffer> {
        match self {
            Self::Buffer(buffer) => Ok(buffer),
            _ => bail!(Device, "expected a device buffer"),
        }
    }

    /// The same elements in memory that can be addressed by position.
    pub fn into_linear(self: Arc<Self>, gpu: Option<Gpu>) -> Result<Arc<Self>> {
        match (&*self, gpu) {
            (Self::Image(image), Some(gpu)) => Ok(Arc::new(gpu.buffer_from(image)?.into())),
            _ => Ok(self),
        }
    }

    /// Linear memory moved into `storage`, if the device can hold it there.
    pub fn into_storage(
        self: Arc<Self>,
        storage: Storage,
        gpu: Option<Gpu>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Arc<Self>> {
        if let (Storage::Image, Some(gpu)) = (storage, gpu)
            && let Some(format) = gpu.image_format(shape, dtype)
        {
            return Ok(Arc::new(Self::Image(gpu.image_from(self.buffer()?, format)?)));
        }
        Ok(self)
    }
}

/// An array's elements at one moment, in row-major order from the start of linear memory. This is
/// what primitives read.
pub(crate) struct Dense {
    pub memory: Arc<Memory>,
    pub size: usize,
    pub dtype: DType,
}

impl Dense {
    pub fn host<T: bytemuck::Pod>(&self) -> Result<&[T]> {
        Ok(bytemuck::cast_slice(&self.memory.host()?[..self.size * self.dtype.size()]))
    }

    pub fn buffer(&self) -> Result<&Buffer> {
        self.memory.buffer()
    }
}

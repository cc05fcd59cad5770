//! The memory behind arrays.

use crate::backend::native::HostBlock;
use crate::tiling::Node;
use std::sync::Arc;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Buffer, Image};

pub(crate) enum Memory {
    Host(HostBlock),
    /// Another library's, which is never written.
    Borrowed(Box<dyn AsRef<[u8]> + Send + Sync>),
    Buffer(Buffer),
    Image(Image),
    Deferred(Arc<Node>),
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

impl From<Image> for Memory {
    fn from(image: Image) -> Self {
        Self::Image(image)
    }
}

impl Memory {
    pub fn host(&self) -> Result<&[u8]> {
        match self {
            Self::Host(block) => Ok(block),
            Self::Borrowed(bytes) => Ok((**bytes).as_ref()),
            _ => bail!(Device, "expected host memory"),
        }
    }

    pub fn buffer(&self) -> Result<&Buffer> {
        match self {
            Self::Buffer(buffer) => Ok(buffer),
            _ => bail!(Device, "expected a device buffer"),
        }
    }
}

/// An array's elements at one moment, in row-major order from the start of linear memory. This is
/// what primitives read.
#[derive(Clone)]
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

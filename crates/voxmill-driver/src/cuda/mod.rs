//! Copies to and from CUDA's memory that stay on the GPU.
//!
//! OpenCL cannot read an ordinary CUDA allocation, nor CUDA an OpenCL buffer. Both can use a block
//! that CUDA exports as a file descriptor, so every copy starts or ends in one of those. The two
//! share no events: the host waits for one side before the other starts.

mod api;
mod device;
mod gather;
mod mapping;

pub use device::Cuda;
pub use gather::{Placement, Strided};
pub(crate) use mapping::Mapping;

use crate::handle::Handle;
use crate::memory::Shape;
use crate::status::Status;
use crate::{Buffer, Context, size_class};
use cl3::command_queue::enqueue_copy_buffer;
use gather::Gather;
use std::ptr::null;
use voxmill_base::{Result, bail, lock};

impl Context {
    /// This device in CUDA, if the two can share memory. The first call on NVIDIA loads CUDA.
    pub fn cuda(&self) -> Result<Option<&'static Cuda>> {
        if !self.capabilities().shares_with_cuda {
            return Ok(None);
        }
        self.queue()?;
        let mut known = lock(&self.cuda);
        if known.is_none() {
            *known = Cuda::open(self.adapter)?.map(|cuda| &*Box::leak(Box::new(cuda)));
        }
        Ok(*known)
    }

    /// A buffer with the elements of an array that is not empty, and where they lie in it. The copy
    /// follows the work that [`Cuda::stream`] waits for, and is complete on return.
    ///
    /// # Safety
    ///
    /// The array must lie within one allocation on this device, which lasts until the call returns.
    pub unsafe fn copy_from_cuda(&self, array: &Strided) -> Result<(Buffer, Placement)> {
        let (gather, placement) = Gather::plan(array)?;
        let (cuda, buffer) = self.shared_buffer(placement.len * array.item)?;
        let target = mapping_of(&buffer)?.reclaim()?;
        // Kernels of the block's last user may still be queued.
        self.finish()?;
        // SAFETY: the caller vouches for the source, and the block holds the planned length.
        unsafe { cuda.gather(&gather, target) }?;
        Ok((buffer, placement))
    }

    /// A copy of a range that is not empty, and its address in CUDA. It is complete on return, so
    /// any stream may use it. Work that is queued before the buffer is dropped may run afterwards.
    pub fn copy_to_cuda(
        &self,
        source: &Buffer,
        offset: usize,
        len: usize,
    ) -> Result<(Buffer, u64)> {
        source.check_range(offset, len)?;
        let (_, buffer) = self.shared_buffer(len)?;
        let mapping = mapping_of(&buffer)?;
        mapping.reclaim()?;
        // SAFETY: both buffers hold the range.
        let event = unsafe {
            enqueue_copy_buffer(
                self.queue()?,
                source.raw(),
                buffer.raw(),
                offset,
                0,
                len,
                0,
                null(),
            )
        };
        Handle::event(event.when("copying a buffer")?);
        self.finish()?;
        let address = mapping.lend();
        Ok((buffer, address))
    }

    fn shared_buffer(&self, bytes: usize) -> Result<(&'static Cuda, Buffer)> {
        let Some(cuda) = self.cuda()? else {
            bail!(Device, "{} cannot share memory with CUDA", self.adapter.name)
        };
        let class = self.class_of(bytes)?.next_multiple_of(cuda.granularity as u64);
        let block = self.pool.take(Shape::Shared(class), class, || {
            // Blocks that were just evicted are only freed once their kernels have run.
            self.finish()?;
            Mapping::block(cuda, self.context.raw(), class as usize)
        })?;
        Ok((cuda, Buffer(block)))
    }
}

impl Buffer {
    /// Whether an ordinary buffer for so many bytes would be smaller by more than a sixteenth.
    pub fn is_oversized_for(&self, bytes: usize) -> bool {
        self.0.bytes() > size_class(bytes as u64) / 16 * 17
    }
}

fn mapping_of(buffer: &Buffer) -> Result<&Mapping> {
    let Some(mapping) = &buffer.0.mapping else { bail!(Device, "expected shared memory") };
    Ok(mapping)
}

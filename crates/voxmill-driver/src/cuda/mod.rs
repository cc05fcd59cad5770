//! Copies to and from CUDA's memory that stay on the GPU.
//!
//! OpenCL cannot read an ordinary CUDA allocation, nor CUDA an OpenCL buffer. Both can use a block
//! that CUDA exports as a file descriptor, so every copy starts or ends in one of those. The two
//! share no events: the host waits for one side before the other starts. With NVIDIA's driver
//! that is enough, and a buffer need not be acquired or released.

mod api;
mod device;
mod gather;
mod mapping;

pub use device::Cuda;
pub use gather::{Placement, Strided};
pub(crate) use mapping::Mapping;

use crate::handle::Handle;
use crate::memory::{Block, Shape};
use crate::status::Status;
use crate::{Buffer, Context, Pooled, size_class};
use cl3::command_queue::enqueue_copy_buffer;
use gather::Gather;
use std::ptr::null;
use std::sync::atomic::Ordering::SeqCst;
use voxmill_base::{Result, bail, lock};

/// Each shared block takes a file descriptor, of which a process may have only 1024, and at least
/// 2 MiB. While more than these are in use, arrays only pass through one.
const MAX_SHARED: usize = 32;

/// What holds a copy for another library.
pub enum Lent {
    /// OpenCL can read it too.
    Shared(Buffer),
    /// Only CUDA can.
    Plain(CudaBlock),
}

/// Ordinary CUDA memory from the device's pool.
pub struct CudaBlock {
    _block: Pooled<Shape, Block>,
}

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
        let target = mapping_of(&buffer.0)?.reclaim()?;
        // Kernels of the block's last user may still be queued.
        self.finish()?;
        // SAFETY: the caller vouches for the source, and the block holds the planned length.
        unsafe { cuda.gather(&gather, target) }?;
        Ok((buffer, placement))
    }

    /// Whether an array of so many bytes may stay in the shared block in which it arrived.
    pub fn may_keep(&self, shared: &Buffer, bytes: usize) -> bool {
        shared.0.bytes() <= size_class(bytes as u64) / 16 * 17 && !self.is_crowded()
    }

    /// A copy of a range that is not empty, and its address in CUDA. It is complete on return, so
    /// any stream may use it. Work that is queued before the copy is dropped may run afterwards.
    pub fn copy_to_cuda(&self, source: &Buffer, offset: usize, len: usize) -> Result<(Lent, u64)> {
        source.check_range(offset, len)?;
        let (cuda, shared) = self.shared_buffer(len)?;
        let address = mapping_of(&shared.0)?.reclaim()?;
        // SAFETY: both buffers hold the range.
        let event = unsafe {
            enqueue_copy_buffer(
                self.queue()?,
                source.raw(),
                shared.raw(),
                offset,
                0,
                len,
                0,
                null(),
            )
        };
        Handle::event(event.when("copying a buffer")?);
        self.finish()?;
        if !self.is_crowded() {
            let address = mapping_of(&shared.0)?.lend();
            return Ok((Lent::Shared(shared), address));
        }
        let class = self.class_of(len)?;
        let block = self.pool.take(Shape::Cuda(class), class, || {
            self.finish()?;
            Mapping::plain(cuda, class as usize)
        })?;
        let (gather, mapping) =
            (Gather::plan(&Strided::bytes(address, len))?.0, mapping_of(&block)?);
        // SAFETY: both blocks hold so many bytes.
        unsafe { cuda.gather(&gather, mapping.reclaim()?) }?;
        let address = mapping.lend();
        Ok((Lent::Plain(CudaBlock { _block: block }), address))
    }

    fn is_crowded(&self) -> bool {
        let all = lock(&self.cuda).map_or(0, |cuda| cuda.shared_blocks.load(SeqCst));
        all > MAX_SHARED + self.pool.count_idle(|shape| matches!(shape, Shape::Shared(_)))
    }

    fn shared_buffer(&self, bytes: usize) -> Result<(&'static Cuda, Buffer)> {
        let Some(cuda) = self.cuda()? else {
            bail!(Device, "{} cannot share memory with CUDA", self.adapter.name)
        };
        let class = self.class_of(bytes)?.next_multiple_of(cuda.granularity as u64);
        let block = self.pool.take(Shape::Shared(class), class, || {
            // Blocks that were just evicted are only freed once their kernels have run.
            self.finish()?;
            Mapping::shared(cuda, self.context.raw(), class as usize)
        })?;
        Ok((cuda, Buffer(block)))
    }
}

fn mapping_of(block: &Block) -> Result<&Mapping> {
    let Some(mapping) = &block.mapping else { bail!(Device, "expected CUDA's memory") };
    Ok(mapping)
}

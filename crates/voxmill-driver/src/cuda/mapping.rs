//! Blocks of a GPU's memory that have an address in CUDA. A shared one is a buffer in OpenCL too.

use super::Cuda;
use super::api::{Access, FILE_DESCRIPTOR, READ_WRITE};
use crate::handle::{Handle, Raw};
use crate::memory::Block;
use crate::status::Status;
use cl3::memory::{CL_MEM_READ_WRITE, create_buffer_with_properties};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use voxmill_base::Result;

const ACTION: &str = "allocating shared memory";
/// `CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR`.
const OPAQUE_DESCRIPTOR: u64 = 0x2060;

/// CUDA's side of a block.
pub(crate) struct Mapping {
    cuda: &'static Cuda,
    address: u64,
    bytes: usize,
    is_shared: bool,
    /// Whether another library has had the address, and may still have work queued on it.
    is_lent: AtomicBool,
}

impl Mapping {
    /// A new block that only CUDA can use.
    pub(super) fn plain(cuda: &'static Cuda, bytes: usize) -> Result<Block> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        cuda.within(|| unsafe { (cuda.api.allocate)(&mut address, bytes) }.when("allocating"))?;
        let mapping = Self { cuda, address, bytes, is_shared: false, is_lent: false.into() };
        Ok(Block { memory: None, mapping: Some(mapping) })
    }

    /// A new shared block, of a multiple of the granularity. It keeps a file descriptor open.
    pub(super) fn shared(cuda: &'static Cuda, context: Raw, bytes: usize) -> Result<Block> {
        let (mapping, descriptor) = cuda.within(|| Self::new(cuda, bytes))?;
        let properties = [OPAQUE_DESCRIPTOR, descriptor as u64, 0];
        // SAFETY: the list ends with 0, and the descriptor stands for so many bytes.
        let memory = unsafe {
            let properties = properties.as_ptr();
            create_buffer_with_properties(context, properties, CL_MEM_READ_WRITE, bytes, null_mut())
        };
        #[cfg(unix)]
        if memory.is_err() {
            // SAFETY: the descriptor is open, and stays ours unless OpenCL has taken it.
            drop(unsafe { <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(descriptor) });
        }
        Ok(Block { memory: Some(Handle::memory(memory.when(ACTION)?)), mapping: Some(mapping) })
    }

    /// Mapped memory, and a file descriptor for it.
    fn new(cuda: &'static Cuda, bytes: usize) -> Result<(Self, i32)> {
        let (api, allocation) = (cuda.api, cuda.allocation());
        let access = Access { location: allocation.location, flags: READ_WRITE };
        let (mut address, mut memory, mut descriptor) = (0, 0, -1);
        // SAFETY: each pointer is to a local of the right type, and the addresses that are mapped
        // are those just reserved. The mapping keeps the memory once its handle is released.
        unsafe {
            (api.reserve_addresses)(&mut address, bytes, 0, 0, 0).when(ACTION)?;
            cuda.shared_blocks.fetch_add(1, SeqCst);
            let mapping = Self { cuda, address, bytes, is_shared: true, is_lent: false.into() };
            (api.create)(&mut memory, bytes, &allocation, 0).when(ACTION)?;
            let exported = (api.map)(address, bytes, 0, memory, 0).when(ACTION).and_then(|()| {
                (api.set_access)(address, bytes, &access, 1).when(ACTION)?;
                (api.export)(&mut descriptor, memory, FILE_DESCRIPTOR, 0).when(ACTION)
            });
            let _ = (api.release)(memory);
            exported.map(|()| (mapping, descriptor))
        }
    }

    /// The address, once no other library's work can be using it.
    ///
    /// A library drops its array while kernels on it are still queued, and names no stream then.
    pub(super) fn reclaim(&self) -> Result<u64> {
        if self.is_lent.load(SeqCst) {
            self.cuda.synchronize()?;
            self.is_lent.store(false, SeqCst);
        }
        Ok(self.address)
    }

    /// The address, for another library.
    pub(super) fn lend(&self) -> u64 {
        self.is_lent.store(true, SeqCst);
        self.address
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let (api, _) = (self.cuda.api, self.reclaim());
        self.cuda.shared_blocks.fetch_sub(self.is_shared.into(), SeqCst);
        let _ = self.cuda.within(|| {
            // SAFETY: the addresses are ours, and CUDA has no more work on them. OpenCL's buffer
            // has a reference of its own to the memory.
            unsafe {
                if !self.is_shared {
                    return (api.free)(self.address).when("freeing memory");
                }
                let _ = (api.unmap)(self.address, self.bytes);
                (api.free_addresses)(self.address, self.bytes).when("freeing shared memory")
            }
        });
    }
}

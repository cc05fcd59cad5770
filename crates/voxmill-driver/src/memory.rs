//! Buffers on a device.

use crate::cuda::Mapping;
use crate::handle::{Handle, Raw};
use crate::status::{Status, unwrapped};
use crate::{Context, ImageFormat, Pooled, size_class};
use cl3::command_queue::{CL_BLOCKING, enqueue_copy_buffer, enqueue_write_buffer};
use cl3::memory::*;
use std::collections::VecDeque;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Error, Result, bail, lock, readable_size};

const MAX_CONSTANTS: usize = 64;
/// NVIDIA's driver hangs on a fill of 2 GiB or more, so a longer one is copied from its start.
const MAX_FILL: usize = 1 << 30;

/// What makes two blocks of device memory interchangeable.
#[derive(PartialEq)]
pub(crate) enum Shape {
    Buffer(u64),
    Image(ImageFormat),
    /// A buffer that CUDA can use too.
    Shared(u64),
    /// Memory that only CUDA can use.
    Cuda(u64),
}

/// Memory as OpenCL knows it, or as CUDA does, or both.
pub(crate) struct Block {
    pub memory: Option<Handle>,
    pub mapping: Option<Mapping>,
}

impl Block {
    fn new(memory: Handle) -> Self {
        Self { memory: Some(memory), mapping: None }
    }

    pub fn raw(&self) -> Raw {
        self.memory.as_ref().map_or(null_mut(), Handle::raw)
    }
}

impl crate::pool::Kind for Shape {
    fn is_linear(&self) -> bool {
        matches!(self, Self::Buffer(_))
    }
}

/// Recently used tables, oldest first.
pub(crate) type Constants = VecDeque<(Vec<u8>, Arc<Buffer>)>;

/// Linear memory on a device, padded to a multiple of 512 bytes.
pub struct Buffer(pub(crate) Pooled<Shape, Block>);

impl Buffer {
    pub(crate) fn raw(&self) -> Raw {
        self.0.raw()
    }

    /// Refuses a range of bytes that leaves the buffer.
    pub(crate) fn check_range(&self, offset: usize, len: usize) -> Result<()> {
        if offset.checked_add(len).is_none_or(|end| end as u64 > self.0.bytes()) {
            bail!(Index, "{len} bytes at {offset} lie outside a buffer of {}", self.0.bytes());
        }
        Ok(())
    }
}

impl Context {
    /// The size of the block for a buffer of `bytes` bytes.
    pub(crate) fn class_of(&self, bytes: usize) -> Result<u64> {
        let limit = self.capabilities().max_allocation / 512 * 512;
        if bytes as u64 > limit {
            let (asked, limit) = (readable_size(bytes as u64), readable_size(limit));
            return Err(Error::shortage(format_args!(
                "cannot allocate {asked}: this device's limit is {limit} an array"
            )));
        }
        Ok(size_class(bytes as u64).min(limit))
    }

    /// A buffer of at least `bytes` bytes, with unspecified contents.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        let class = self.class_of(bytes)?;
        let create = |context| {
            // SAFETY: no host memory is passed.
            unsafe { create_buffer(context, CL_MEM_READ_WRITE, class as usize, null_mut()) }
        };
        let touch = |queue, buffer| {
            // SAFETY: the call blocks, and both sides hold the four bytes.
            unsafe {
                enqueue_write_buffer(
                    queue,
                    buffer,
                    CL_BLOCKING,
                    0,
                    4,
                    [0u8; 4].as_ptr().cast(),
                    0,
                    null(),
                )
            }
        };
        self.allocate(Shape::Buffer(class), class, create, touch).map(Buffer)
    }

    /// A buffer of at least `bytes` zeros.
    pub fn zeroed(&self, bytes: usize) -> Result<Buffer> {
        let buffer = self.buffer(bytes)?;
        let (zero, total) = (0u32, bytes.max(1).next_multiple_of(4));
        let len = total.min(MAX_FILL);
        let (queue, pattern) = (self.queue()?, (&raw const zero).cast());
        // The pattern is copied before the call returns, and `len` is within the padding.
        unwrapped(|cl| {
            cl.clEnqueueFillBuffer(queue, buffer.raw(), pattern, 4, 0, len, 0, null(), null_mut())
        })
        .when("clearing a buffer")?;
        for at in (len..total).step_by(len) {
            let (raw, count) = (buffer.raw(), len.min(total - at));
            // SAFETY: both ranges are within the padding, and they do not overlap.
            let event =
                unsafe { enqueue_copy_buffer(self.queue()?, raw, raw, 0, at, count, 0, null()) };
            Handle::event(event.when("clearing a buffer")?);
        }
        Ok(buffer)
    }

    /// A new buffer with the first `bytes` bytes of `source`, of which there must be some.
    pub fn duplicate(&self, source: &Buffer, bytes: usize) -> Result<Buffer> {
        source.check_range(0, bytes)?;
        let copy = self.buffer(bytes)?;
        let (queue, from, to) = (self.queue()?, source.raw(), copy.raw());
        unwrapped(|cl| cl.clEnqueueCopyBuffer(queue, from, to, 0, 0, bytes, 0, null(), null_mut()))
            .when("copying a buffer")?;
        Ok(copy)
    }

    /// A small read-only table, such as a filter's weights. A repeated one is not sent again.
    pub fn constant(&self, bytes: &[u8]) -> Result<Arc<Buffer>> {
        self.queue()?;
        let mut constants = lock(&self.constants);
        if let Some((_, buffer)) = constants.iter().rev().find(|(known, _)| known == bytes) {
            return Ok(buffer.clone());
        }
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().max(1).next_multiple_of(512), 0);
        let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        // SAFETY: `padded` holds the stated size, and is copied before the call returns.
        let raw = unsafe {
            create_buffer(self.context.raw(), flags, padded.len(), padded.as_mut_ptr().cast())
        };
        let (handle, size) = (Handle::memory(raw.when("sending a table")?), padded.len() as u64);
        let buffer =
            Arc::new(Buffer(Pooled::detached(Shape::Buffer(size), size, Block::new(handle))));
        if constants.len() == MAX_CONSTANTS {
            constants.pop_front();
        }
        constants.push_back((bytes.to_vec(), buffer.clone()));
        Ok(buffer)
    }

    /// A block from the pool, or from `create`.
    ///
    /// Drivers allocate lazily, so `touch` writes to a new block: a shortage then shows here, where
    /// the pool can answer it, and not at some later launch. `clEnqueueMigrateMemObjects` is meant
    /// for this, but crashes NVIDIA's driver 580 when other work is queued before it.
    pub(crate) fn allocate(
        &self,
        shape: Shape,
        bytes: u64,
        create: impl Fn(Raw) -> std::result::Result<Raw, i32>,
        touch: impl Fn(Raw, Raw) -> std::result::Result<Raw, i32>,
    ) -> Result<Pooled<Shape, Block>> {
        let queue = self.queue()?;
        self.pool.take(shape, bytes, || {
            // Blocks that were just evicted are only freed once their kernels have run.
            self.finish()?;
            let memory = Handle::memory(create(self.context.raw()).when("allocating")?);
            Handle::event(touch(queue, memory.raw()).when("allocating")?);
            Ok(Block::new(memory))
        })
    }
}

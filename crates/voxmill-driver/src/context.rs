//! An open device: its queue and the state that lives as long as it does.

use crate::backlog::Backlog;
use crate::handle::{Handle, Raw, ensure_not_forked};
use crate::image::SupportedFormats;
use crate::memory::{Block, Constants, Shape};
use crate::program::Programs;
use crate::status::Status;
use crate::transfer::Lane;
use crate::{Adapter, Capabilities, Confinement, Cuda, Pool, Sampler, Usage};
use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use voxmill_base::{Result, lock};

/// Running totals of a device's slow events.
#[derive(Default)]
pub struct Counters {
    /// Programs built from source.
    pub programs_compiled: AtomicU64,
    /// Programs read from the disk cache.
    pub programs_loaded: AtomicU64,
    /// Bytes copied from the host.
    pub bytes_uploaded: AtomicU64,
    /// Bytes copied to the host.
    pub bytes_downloaded: AtomicU64,
}

/// An open OpenCL device.
///
/// All work goes through one in-order queue. That is what lets the pool hand a block to its next
/// user while kernels that use it are still waiting to run.
pub struct Context {
    pub(crate) adapter: &'static Adapter,
    pub(crate) context: Handle,
    queue: Handle,
    pub(crate) backlog: Mutex<Backlog>,
    pub(crate) pool: Arc<Pool<Shape, Block>>,
    pub(crate) cuda: Mutex<Option<&'static Cuda>>,
    pub(crate) constants: Mutex<Constants>,
    pub(crate) image_formats: SupportedFormats,
    pub(crate) idle_lanes: Mutex<Vec<Lane>>,
    pub(crate) programs: Programs,
    pub(crate) samplers: Mutex<HashMap<Sampler, Handle>>,
    pub(crate) profiling_queue: Mutex<Option<Handle>>,
    /// Held while arrays are bound to a user's kernel.
    pub binding: Mutex<()>,
    /// Running totals.
    pub counters: Counters,
}

impl Context {
    pub(crate) fn new(adapter: &'static Adapter) -> Result<Self> {
        let action = format!("opening {}", adapter.name);
        let context = cl3::context::create_context(&[adapter.id()], null(), None, null_mut());
        let context = Handle::new(context.when(&action)?, cl3::context::release_context);
        // SAFETY: the device belongs to the context.
        let queue =
            unsafe { cl3::command_queue::create_command_queue(context.raw(), adapter.id(), 0) };
        let queue = Handle::new(queue.when(&action)?, cl3::command_queue::release_command_queue);
        let memory = adapter.capabilities.memory;
        Ok(Self {
            adapter,
            image_formats: SupportedFormats::query(&context, &adapter.capabilities)?,
            context,
            queue,
            backlog: Mutex::default(),
            pool: Pool::new(memory, memory / 4),
            cuda: Mutex::default(),
            constants: Mutex::default(),
            idle_lanes: Mutex::default(),
            programs: Programs::default(),
            samplers: Mutex::default(),
            binding: Mutex::default(),
            profiling_queue: Mutex::default(),
            counters: Counters::default(),
        })
    }

    /// What the device can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.adapter.capabilities
    }

    pub(crate) fn queue(&self) -> Result<Raw> {
        ensure_not_forked()?;
        Ok(self.queue.raw())
    }

    /// The pool's present state.
    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }

    /// See [`Pool::confine`].
    pub fn confine_memory(&self, bytes: u64) -> Confinement {
        self.pool.confine(bytes)
    }

    /// Gives every unused block back to the driver.
    pub fn release_memory(&self) -> Result<()> {
        lock(&self.constants).clear();
        self.pool.release();
        self.finish()
    }
}

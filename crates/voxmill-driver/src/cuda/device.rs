//! An OpenCL device as CUDA sees it.

use super::api::*;
use super::gather::Gather;
use crate::Adapter;
use crate::handle::{Raw, ensure_not_forked};
use cl3::device::{CL_DEVICE_UUID_KHR, get_device_info};
use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use voxmill_base::Result;

const OPENING: &str = "opening the device";

/// A GPU's primary CUDA context, in which PyTorch and CuPy work too, and a stream for copies.
pub struct Cuda {
    pub(super) api: &'static Api,
    ordinal: i32,
    /// Handles, as numbers so that threads can share them.
    context: usize,
    stream: usize,
    /// Shared memory comes in multiples of so many bytes.
    pub(super) granularity: usize,
    /// How many shared blocks exist, idle or not.
    pub(super) shared_blocks: AtomicUsize,
}

impl Cuda {
    /// `None` if CUDA is missing, does not show this GPU, or cannot share its memory.
    pub(super) fn open(adapter: &Adapter) -> Result<Option<Self>> {
        let Some((api, ordinal, device)) = find(adapter) else { return Ok(None) };
        let (mut context, mut stream, mut granularity) = (null_mut(), null_mut(), 0);
        // SAFETY: the device is CUDA's own answer. The reference is kept as long as the process.
        unsafe { (api.retain_primary_context)(&mut context, device) }.when(OPENING)?;
        let (context, shared_blocks) = (context as usize, AtomicUsize::new(0));
        let cuda = Self { api, ordinal, context, stream: 0, granularity, shared_blocks };
        // SAFETY: each pointer is to a local of the right type.
        cuda.within(|| unsafe {
            (api.granularity)(&mut granularity, &cuda.allocation(), 0).when(OPENING)?;
            (api.create_stream)(&mut stream, NON_BLOCKING).when(OPENING)
        })?;
        Ok(Some(Self { stream: stream as usize, granularity, ..cuda }))
    }

    /// The device's number in CUDA, as in `cuda:0`.
    pub fn ordinal(&self) -> i32 {
        self.ordinal
    }

    /// The stream that copies from CUDA's memory, which the memory's owner must make wait.
    pub fn stream(&self) -> usize {
        self.stream
    }

    /// Waits for the work of every stream.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the context is current.
        self.within(|| unsafe { (self.api.synchronize_context)() }.when("waiting for the device"))
    }

    /// Whether an address lies in this GPU's memory.
    pub fn holds(&self, address: u64) -> Result<bool> {
        let mut ordinal = -1;
        self.within(|| {
            // SAFETY: this attribute is one `int`, and the address is only looked up.
            unsafe { (self.api.pointer_attribute)(&mut ordinal, DEVICE_ORDINAL, address) }
                .when("looking up an array's address")
        })?;
        Ok(ordinal == self.ordinal)
    }

    /// Makes the copies, and waits for them.
    ///
    /// # Safety
    ///
    /// Their sources must be readable, and `target` must have room for all of them.
    pub(super) unsafe fn gather(&self, gather: &Gather, target: u64) -> Result<()> {
        const ACTION: &str = "copying an array";
        let (stream, width, height) = (self.stream as Raw, gather.width, gather.height);
        let rows =
            |address, pitch| Rows { memory_type: DEVICE_MEMORY, address, pitch, ..Rows::default() };
        self.within(|| {
            let targets = (target..).step_by(width * height);
            let queued = gather.sources().zip(targets).try_for_each(|(from, to)| {
                let (source, target) = (rows(from, gather.pitch), rows(to, width));
                // SAFETY: the caller vouches for both sides, and the copy ends before we return.
                let outcome = unsafe {
                    match height {
                        1 => (self.api.copy)(to, from, width, stream),
                        _ => {
                            (self.api.copy_rows)(&RowCopy { source, target, width, height }, stream)
                        }
                    }
                };
                outcome.when(ACTION)
            });
            // SAFETY: the stream is ours.
            queued.and(unsafe { (self.api.synchronize_stream)(stream) }.when(ACTION))
        })
    }

    /// Memory on this device that can be exported.
    pub(super) fn allocation(&self) -> Allocation {
        let location = Location { kind: ON_DEVICE, device: self.ordinal };
        Allocation { kind: PINNED, handle_types: FILE_DESCRIPTOR, location, unused: [0; 2] }
    }

    /// Runs `work` with the context current, and leaves the thread's own context as it was.
    pub(super) fn within<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        ensure_not_forked()?;
        // SAFETY: the context is never released.
        unsafe { (self.api.push_context)(self.context as Raw) }.when(OPENING)?;
        let outcome = work();
        // SAFETY: this takes off what was put on above.
        let _ = unsafe { (self.api.pop_context)(&mut null_mut()) };
        outcome
    }
}

/// CUDA's ordinal and handle for a device. The two interfaces may list devices in different orders.
fn find(adapter: &Adapter) -> Option<(&'static Api, i32, i32)> {
    let wanted: [u8; 16] = get_device_info(adapter.id(), CL_DEVICE_UUID_KHR).ok()?.into();
    let (api, mut count) = (api()?, 0);
    // SAFETY: the pointer is to a local.
    let _ = unsafe { (api.device_count)(&mut count) };
    (0..count).find_map(|ordinal| {
        let (mut device, mut uuid, mut can_share) = (0, [0; 16], 0);
        // SAFETY: each pointer is to a local of the right type.
        let has_answered = unsafe {
            (api.device)(&mut device, ordinal).is_ok()
                && (api.device_uuid)(&mut uuid, device).is_ok()
                && (api.device_attribute)(&mut can_share, HAS_FILE_DESCRIPTORS, device).is_ok()
        };
        (has_answered && uuid == wanted && can_share != 0).then_some((api, ordinal, device))
    })
}

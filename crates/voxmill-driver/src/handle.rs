//! Ownership of OpenCL objects, and the process that they belong to.

use std::ffi::c_void;
use std::sync::OnceLock;
use voxmill_base::{Result, bail, fork};

pub(crate) type Raw = *mut c_void;
type Release = unsafe fn(Raw) -> std::result::Result<(), i32>;

/// One reference to an OpenCL object.
pub(crate) struct Handle {
    raw: Raw,
    release: Release,
}

// SAFETY: since OpenCL 1.1 every call is thread-safe except `clSetKernelArg`, and kernels are kept
// behind a mutex.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over a reference that the driver has just returned, with the call that gives it up.
    pub fn new(raw: Raw, release: Release) -> Self {
        Self { raw, release }
    }

    pub fn event(raw: Raw) -> Self {
        Self::new(raw, cl3::event::release_event)
    }

    pub fn memory(raw: Raw) -> Self {
        Self::new(raw, cl3::memory::release_mem_object)
    }

    pub fn raw(&self) -> Raw {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !is_forked() {
            // SAFETY: the reference is ours and is given up once. The driver keeps the object alive
            // for the commands that are queued on it.
            let _ = unsafe { (self.release)(self.raw) };
        }
    }
}

/// The first caller's process owns the OpenCL runtime.
fn is_forked() -> bool {
    static OWNER: OnceLock<usize> = OnceLock::new();
    let process = fork::generation();
    *OWNER.get_or_init(|| process) != process
}

/// Refuses to go on in a forked child, where the driver's threads are gone and calls would hang.
pub(crate) fn ensure_not_forked() -> Result<()> {
    if is_forked() {
        bail!(
            Device,
            "OpenCL was loaded before this process was forked, and does not survive a fork: \
             start workers with the \"spawn\" method"
        );
    }
    Ok(())
}

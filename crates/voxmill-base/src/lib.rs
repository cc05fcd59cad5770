//! What every voxmill crate shares: errors, element types, host memory and threads.
//!
//! Internal: programs depend on the `voxmill` crate.

#[allow(missing_docs)]
pub mod boxes;
mod dtype;
mod error;
mod host_bytes;
mod host_memory;
mod scalar;
mod shared_bytes;
pub mod threads;

pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use host_bytes::HostBytes;
pub use host_memory::host_memory;
pub use scalar::Scalar;
pub use shared_bytes::SharedBytes;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose contents stay valid even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A byte count as people read it, such as `256 MiB`.
pub fn readable_size(bytes: u64) -> String {
    let (mut value, mut unit) = (bytes as f64, "bytes");
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        if value >= 1024.0 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    format!("{} {unit}", (value * 10.0).round() / 10.0)
}

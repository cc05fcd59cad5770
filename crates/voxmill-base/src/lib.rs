//! What every voxmill crate shares: errors, element types, host memory and threads.
//!
//! Internal: programs depend on the `voxmill` crate.

pub mod address;
pub mod blocks;
#[allow(missing_docs)]
pub mod boxes;
mod dtype;
mod error;
pub mod fork;
mod host_bytes;
mod host_memory;
pub mod interrupt;
mod locks;
pub mod ordered;
pub mod paths;
pub mod progress;
mod scalar;
pub mod threads;
pub mod try_reserve;
pub mod warning;

pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use host_bytes::HostBytes;
pub use host_memory::{host_memory, trim_heap};
pub use locks::{Guard, lock};
pub use scalar::Scalar;

/// Methods of the public types that are not for users.
pub mod internal {
    pub use crate::error::ErrorContext;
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

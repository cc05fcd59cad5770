//! Every OpenCL call that voxmill makes: devices, memory, transfers, programs and launches.
//!
//! The driver knows no operation, and no OpenCL type leaves it. Internal: programs depend on the
//! `voxmill` crate.

mod capabilities;
mod context;
mod discovery;
mod disk_cache;
mod handle;
mod image;
mod launch;
mod memory;
mod nvidia;
mod pool;
mod program;
mod status;
mod transfer;

pub use capabilities::Capabilities;
pub use context::{Context, Counters};
pub use discovery::{Adapter, Discovery, discover};
pub use image::{Image, ImageFormat};
pub use launch::Argument;
pub use memory::Buffer;
pub use pool::{Pool, Pooled, Usage, size_class};
pub use program::Program;

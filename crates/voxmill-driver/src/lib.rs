//! Every OpenCL call that voxmill makes: devices, memory, transfers, programs and launches.
//!
//! The driver knows no operation, and no OpenCL type leaves it. Internal: programs depend on the
//! `voxmill` crate.

mod backlog;
mod capabilities;
mod context;
mod cuda;
mod discovery;
mod disk_cache;
mod handle;
mod image;
mod installed;
mod launch;
mod memory;
mod nvidia;
mod pool;
mod program;
mod properties;
mod sampler;
mod signature;
mod status;
mod transfer;

pub use capabilities::Capabilities;
pub use context::{Context, Counters};
pub use cuda::{Cuda, CudaBlock, Lent, Placement, Strided};
pub use discovery::{Adapter, Discovery, discover};
pub use image::{Channel, Image, ImageFormat, Region};
pub use launch::{Argument, KernelLimits, Range};
pub use memory::Buffer;
pub use pool::{Confinement, Pool, Pooled, Usage, size_class};
pub use program::{BuildOptions, Program};
pub use sampler::{Address, Sampler};
pub use signature::{Parameter, Passing};

//! Arrays, devices, expressions, and the primitives: the only code that touches pixels.
//!
//! Internal: programs depend on the `voxmill` crate.

mod array;
mod backend;
mod device;
mod expr;
pub mod internal;
mod kernel;
pub mod primitives;
pub mod tiling;

pub use array::{Array, Index, Key, Shape, Storage, Texture};
pub use backend::native::{HostBlock, allocate as host_block};
pub use backend::with_split_launches;
pub use device::{DefaultDeviceCheck, Device, DeviceStats};
pub use expr::{Expr, promote};
pub use kernel::{Argument, Kernel, KernelCall, Profile};
pub use voxmill_driver::{Address, Confinement, Sampler};

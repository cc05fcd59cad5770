//! Arrays, devices, expressions, and the primitives: the only code that touches pixels.
//!
//! Internal: programs depend on the `voxmill` crate.

mod array;
mod backend;
mod device;
mod expr;
mod kernel;
pub mod primitives;
pub mod tiling;

pub use array::{Array, Index, Key, Shape, Storage, Texture};
pub use backend::native::{HostBlock, allocate as host_block};
#[doc(hidden)]
pub use backend::with_split_launches;
pub use device::{Device, DeviceStats, DefaultDeviceCheck};
pub use expr::{Expr, promote};
pub use kernel::{Argument, Kernel, KernelCall, Profile};
pub use voxmill_driver::{Address, Confinement, Sampler};

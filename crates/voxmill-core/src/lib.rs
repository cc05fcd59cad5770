//! Arrays, devices, expressions, and the primitives: the only code that touches pixels.
//!
//! Internal: programs depend on the `voxmill` crate.

mod array;
mod backend;
mod device;
mod expr;
pub mod primitives;

pub use array::{Array, Index, Shape, Storage};
pub use device::{Device, DeviceStats};
pub use expr::Expr;

//! Kernels that only `voxmill.cle` needs.

pub mod octagon;
pub mod radii;

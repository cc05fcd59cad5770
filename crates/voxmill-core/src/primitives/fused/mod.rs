//! Kernels that serve one operation, where composing other primitives would be too slow.

pub mod bilateral;
pub mod canny;
pub mod clahe;
pub mod color;
pub mod nl_means;
pub mod overlay;
pub mod peaks;
pub mod power_sums;
pub mod rescale;
pub mod superpixels;
pub mod tensor;
pub mod tv;

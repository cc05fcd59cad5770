//! Arithmetic, comparisons and functions of each pixel, and matrix products.

mod arithmetic;
mod complex_numbers;
mod functions;
mod matmul;
mod pointwise;

pub use arithmetic::*;
pub use complex_numbers::*;
pub use functions::*;
pub use matmul::*;

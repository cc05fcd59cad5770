//! Rescaling intensities, equalising and sharpening.

mod contrast;
mod intensity_range;

pub use contrast::*;

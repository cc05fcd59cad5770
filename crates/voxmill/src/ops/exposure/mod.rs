//! Rescaling intensities, equalising and sharpening.

mod contrast;
mod curves;
mod distribution;
mod histograms;
mod intensity_range;

pub use contrast::*;
pub use histograms::*;

//! Rescaling intensities, equalising and sharpening.

mod bleaching;
mod contrast;
mod curves;
mod distribution;
mod histograms;
pub(crate) mod illumination;
mod intensity_range;
pub(crate) mod light_surface;

pub use bleaching::*;
pub use contrast::*;
pub use histograms::*;
pub use illumination::*;

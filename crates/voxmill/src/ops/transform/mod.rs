//! Rotating, shifting, resizing, deskewing and registering.

mod cross_correlation;
mod geometry;
mod interpolation;
mod registration;
mod resampling;

pub use geometry::*;
pub use registration::*;
pub use resampling::*;

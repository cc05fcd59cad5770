//! Filters over a window around each pixel.

pub mod differences;
pub mod footprint;
pub mod moments;
pub mod rank;
pub mod separable;

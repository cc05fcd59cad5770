//! Filters over a window around each pixel.

pub mod differences;
pub mod footprint;
pub mod local_histogram;
pub mod moments;
pub mod ordered;
pub mod rank;
pub mod separable;

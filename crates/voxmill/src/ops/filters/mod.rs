//! Smoothing, rank filters, edges and ridges.

mod butterworth;
mod edges;
mod kuwahara;
mod linear;
mod local_statistic;
mod one_axis;
mod rank;
mod ridges;
mod skimage;
pub(crate) mod truncated;

pub use butterworth::*;
pub use edges::*;
pub use kuwahara::*;
pub use linear::*;
pub use local_statistic::*;
pub use one_axis::*;
pub use rank::*;
pub use ridges::*;

//! Spots, peaks, edges and local orientation.

mod blobs;
mod canny;
mod peaks;
mod point_list;
mod tensors;

pub use blobs::*;
pub use canny::*;
pub use peaks::*;
pub use tensors::*;

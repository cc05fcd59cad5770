//! Spots, peaks, edges and local orientation.

mod binary_patterns;
mod blob_kinds;
mod blobs;
mod canny;
mod cooccurrence;
mod corners;
mod curvature;
mod descriptors;
mod peak_thinning;
mod peaks;
mod point_list;
mod spots;
mod suppression;
mod template;
mod tensors;

pub use binary_patterns::*;
pub use blobs::*;
pub use canny::*;
pub use cooccurrence::*;
pub use corners::*;
pub use peaks::*;
pub use spots::*;
pub use template::*;
pub use tensors::*;

//! Erosion and dilation, filling holes, local extremes, distances and skeletons.

mod binary;
mod binary_steps;
mod convex_hull;
mod distance_transform;
mod extrema;
mod footprints;
mod grey;
mod holes_and_specks;
mod metrics;
mod reconstruction;
mod skeletonize;
mod thinning;

pub use binary::*;
pub use convex_hull::*;
pub use distance_transform::*;
pub use extrema::*;
pub use footprints::*;
pub use grey::*;
pub use holes_and_specks::*;
pub use reconstruction::*;
pub use skeletonize::*;

//! Rotating, shifting, resizing, warping, deskewing and registering.

mod cross_correlation;
mod drift;
mod drift_follower;
mod geometry;
mod interpolation;
mod mapping;
mod masked_correlation;
mod optical_flow;
mod registration;
mod resampling;
mod resizing;
mod sampler;
mod splines;
mod triangles;
mod warping;

pub use drift::*;
pub use geometry::*;
pub use optical_flow::*;
pub use registration::*;
pub use resampling::*;
pub use resizing::*;
pub use warping::*;

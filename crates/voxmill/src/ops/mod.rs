//! The operations, one file a family. They validate, pick types and compose primitives, with the
//! same code for every device.

mod arithmetic;
mod axes;
mod distances;
mod extrema;
mod filters;
mod math;
mod measurement;
mod neighbours;
mod pointwise;
mod regions;
mod segmentation;
mod skeletons;
mod statistics;
mod thresholds;
mod window;

pub use arithmetic::*;
pub use distances::*;
pub use extrema::*;
pub use filters::*;
pub use math::*;
pub use measurement::*;
pub use regions::*;
pub use segmentation::*;
pub use skeletons::*;
pub use statistics::*;
pub use thresholds::*;

//! The operations, one file a family. They validate, pick types and compose primitives, with the
//! same code for every device.

mod arithmetic;
mod axes;
mod filters;
mod math;
mod measurement;
mod pointwise;
mod segmentation;
mod statistics;
mod thresholds;
mod window;

pub use arithmetic::*;
pub use filters::*;
pub use math::*;
pub use measurement::*;
pub use segmentation::*;
pub use statistics::*;
pub use thresholds::*;

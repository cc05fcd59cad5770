//! The operations, one file a family. They validate, pick types and compose primitives, with the
//! same code for every device.

mod arithmetic;
mod axes;
mod filters;
mod measurement;
mod segmentation;
mod statistics;
mod thresholds;

pub use arithmetic::*;
pub use filters::*;
pub use measurement::*;
pub use segmentation::*;
pub use statistics::*;
pub use thresholds::*;

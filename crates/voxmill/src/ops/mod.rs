//! The operations, one file a family. They validate, pick types and compose primitives, with the
//! same code for every device.

mod arithmetic;
mod axes;
mod distances;
mod extrema;
mod binary_morphology;
mod filters;
mod footprints;
mod math;
mod measurement;
mod neighbours;
mod pointwise;
mod regions;
mod morphology;
mod neighbourhood;
mod ranks;
mod segmentation;
mod skeletons;
mod statistics;
mod thresholds;
mod window;

pub use arithmetic::*;
pub use distances::*;
pub use extrema::*;
pub use binary_morphology::*;
pub use filters::*;
pub use footprints::*;
pub use math::*;
pub use measurement::*;
pub use regions::*;
pub use morphology::*;
pub use ranks::*;
pub use segmentation::*;
pub use skeletons::*;
pub use statistics::*;
pub use thresholds::*;

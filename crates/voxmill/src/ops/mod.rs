//! The operations, one file a family. They validate, pick types and compose primitives, with the
//! same code for every device.

mod arithmetic;
mod axes;
mod binary_morphology;
mod distances;
mod extrema;
mod filters;
mod footprints;
mod indexing;
mod joining;
mod math;
mod measurement;
mod morphology;
mod neighbourhood;
mod neighbours;
mod padding;
mod pointwise;
mod positions;
mod ranks;
mod regions;
mod segmentation;
mod skeletons;
mod statistics;
mod thresholds;
mod views;
mod window;

pub use arithmetic::*;
pub use binary_morphology::*;
pub use distances::*;
pub use extrema::*;
pub use filters::*;
pub use footprints::*;
pub use indexing::*;
pub use joining::*;
pub use math::*;
pub use measurement::*;
pub use morphology::*;
pub use padding::*;
pub use ranks::*;
pub use regions::*;
pub use segmentation::*;
pub use skeletons::*;
pub use statistics::*;
pub use thresholds::*;
pub use views::*;

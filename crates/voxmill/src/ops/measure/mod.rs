//! Tables of objects, colocalisation, and how alike two images are.

mod blocks;
mod branches;
mod by_label;
mod cells;
mod colocalization;
mod information;
mod label_pairs;
mod moments;
mod nearest;
pub(crate) mod outlines;
mod patterns;
mod points;
mod properties;
mod quality;
mod regionprops;
pub(crate) mod regions;
mod similarity;
mod surfaces;
mod tables;
pub(crate) mod tracking;

pub use branches::*;
pub use cells::*;
pub use colocalization::*;
pub use label_pairs::*;
pub use moments::*;
pub use outlines::*;
pub use properties::*;
pub use regionprops::*;
pub use similarity::*;
pub use surfaces::*;
pub use tables::*;
pub use tracking::*;

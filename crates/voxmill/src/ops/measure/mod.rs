//! Tables of objects, colocalisation, and how alike two images are.

mod by_label;
mod colocalization;
mod label_pairs;
mod nearest;
mod properties;
mod regionprops;
mod similarity;

pub use colocalization::*;
pub use label_pairs::*;
pub use properties::*;
pub use regionprops::*;
pub use similarity::*;

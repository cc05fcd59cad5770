//! Finding objects, and editing their labels.

mod boundaries;
mod label;
mod nuclei;
mod relabeling;
mod structured;
mod voronoi_otsu;
mod watershed;

pub use boundaries::*;
pub use label::*;
pub use nuclei::*;
pub use relabeling::*;
pub use voronoi_otsu::*;
pub use watershed::*;

//! Finding objects, and editing their labels.

mod boundaries;
mod cells;
mod chan_vese;
mod clear_border;
mod expansion;
mod flood;
mod label;
mod nuclei;
mod overlay;
pub(crate) mod picture;
mod random_walker;
mod relabeling;
mod slic;
pub(crate) mod snakes;
mod structured;
mod voronoi_otsu;
mod watershed;

pub use boundaries::*;
pub use cells::*;
pub use chan_vese::*;
pub use clear_border::*;
pub use flood::*;
pub use label::*;
pub use nuclei::*;
pub use overlay::*;
pub use random_walker::*;
pub use relabeling::*;
pub use slic::*;
pub use snakes::*;
pub use voronoi_otsu::*;
pub use watershed::*;

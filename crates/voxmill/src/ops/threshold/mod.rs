//! Levels that divide an image into foreground and background.

mod global;
pub(crate) mod histogram_methods;
mod li;
mod li_tiled;
mod local;
mod skimage;

pub use global::*;
pub use local::*;

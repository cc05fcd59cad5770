//! Levels that divide an image into foreground and background.

mod global;
pub(crate) mod histogram_methods;
mod li;
mod li_tiled;
mod local;

pub use global::*;
pub use local::*;

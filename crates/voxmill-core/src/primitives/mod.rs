//! The primitives, by family. Each has a folder with the meaning and the dispatch in `mod.rs`, the
//! native implementation in `cpu.rs`, and the OpenCL one in `gpu.rs` and a `.cl` file.
//!
//! A primitive takes any array or view, and returns a new array in buffer storage or a small
//! result on the host.

pub mod array;
pub mod cle;
mod common;
pub mod fused;
pub mod network;
pub mod regions;
pub mod sequential;
pub mod stencil;
pub mod transform;

pub use common::border::Mode;
pub use common::window::{Extreme, Footprint};

use crate::Shape;
use voxmill_base::{Result, bail};

/// Depth, height and width of an image of 1 to 3 axes.
pub fn volume(shape: &[usize]) -> Result<[usize; 3]> {
    Ok(match *shape {
        [x] => [1, 1, x],
        [y, x] => [1, y, x],
        [z, y, x] => [z, y, x],
        _ => bail!(Value, "the image has shape {}, and must have 1 to 3 axes", Shape(shape)),
    })
}

//! The primitives. Each folder has the meaning and the dispatch in `mod.rs`, the native
//! implementation in `cpu.rs`, and the OpenCL one in `gpu.rs` and a `.cl` file.
//!
//! A primitive takes any array or view, and returns a new array in buffer storage or a small
//! result on the host.

pub mod bilateral;
pub mod bin;
mod border;
pub mod canny;
pub mod compact;
pub mod copy;
pub mod cumulate;
pub mod differences;
pub mod distance;
pub mod equalize;
pub mod fft;
pub mod filter_bank;
pub mod flow;
pub mod footprint;
mod grid;
pub mod histogram;
pub mod label;
mod lines;
pub mod lookup;
pub(crate) mod map;
pub mod matmul;
pub mod measure;
pub mod moments;
pub mod nearest;
pub mod network;
pub mod octagon;
pub mod overlay;
pub mod pairs;
pub mod peaks;
pub mod propagate;
pub mod quantile;
pub mod radii;
pub mod rank;
mod real;
pub mod reconstruct;
pub mod reduce;
pub mod resample;
mod scan;
pub mod search;
pub mod separable;
pub mod sort;
pub mod stretch;
pub mod tensor;
pub(crate) mod texels;
pub mod thin;
pub mod variation;
pub mod watershed;
mod window;

pub use border::Mode;
pub use window::{Extreme, Footprint};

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

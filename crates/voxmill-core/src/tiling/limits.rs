//! What a tiled run may use, and what a tile needs. Nothing here knows of passes.

use super::Grid;
use crate::Device;
use std::ops::Range;
use std::path::PathBuf;

/// What a run may use.
#[derive(Clone)]
pub struct Limits {
    /// They share the tiles.
    pub devices: Vec<Device>,
    /// Bytes on each.
    pub memory: u64,
    /// Pixels for the steps whose reach has no bound: one for all axes, or one for each.
    pub overlap: Option<Vec<usize>>,
    /// The tiles' sides likewise, if the user chose them.
    pub tile: Option<Vec<usize>>,
    /// The tiles, if another program has cut the input.
    pub chunks: Option<Grid>,
    /// For what passes store beyond the memory.
    pub folder: PathBuf,
}

/// What a tile reads.
#[derive(Clone, Default)]
pub struct Needs {
    /// A box of the run's input.
    pub input: Option<Vec<Range<usize>>>,
    /// Blocks, by pass and tile.
    pub blocks: Vec<(usize, usize)>,
}

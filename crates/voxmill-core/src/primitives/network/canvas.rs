//! The planes that go through the network together, and the part of their results that is kept.

use bytemuck::{Pod, Zeroable};

/// The side of the squares whose means and deviations are taken, and of the coarsest positions.
pub(super) const CELL: usize = 16;

/// Planes of values that are enlarged by whole factors to *pixels*, and padded to whole cells.
/// Pairs are for y and x.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Canvas {
    pub planes: u32,
    pub channels: u32,
    pub values: [u32; 2],
    pub zoom: [u32; 2],
    pub cells: [u32; 2],
    /// What is added to the second channel within the picture. It tells the picture from the padding,
    /// and by its sign colours from slabs.
    pub offset: f32,
}

impl Canvas {
    pub fn new(channels: usize, extent: [usize; 3], zoom: [usize; 2], has_slabs: bool) -> Self {
        let [planes, height, width] = extent.map(|it| it as u32);
        let cells = [0, 1].map(|axis| (extent[axis + 1] * zoom[axis]).div_ceil(CELL) as u32);
        let (channels, zoom) = (channels as u32, zoom.map(|it| it as u32));
        Self {
            planes,
            channels,
            values: [height, width],
            zoom,
            cells,
            offset: if has_slabs { -0.5 } else { 0.5 },
        }
    }

    pub fn pixels(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.values[axis] * self.zoom[axis]) as usize)
    }

    /// The planes, rows and columns of the positions that stand for 2 to this power of pixels.
    pub fn extent_at(&self, level: usize) -> [usize; 3] {
        let [height, width] = self.cells.map(|it| (it as usize * CELL) >> level);
        [self.planes as usize, height, width]
    }
}

/// A box of a canvas's values, and how the network's outputs there become a field's voxels.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Readout {
    pub start: [u32; 2],
    pub sides: [u32; 2],
    /// Where the arrows along y and x lie in a voxel, and their factors.
    pub shifts: [u32; 2],
    pub arrow_weights: [f32; 2],
    /// The factors on the logit and the confidence, and the least logit.
    pub weights: [f32; 2],
    pub floor: f32,
}

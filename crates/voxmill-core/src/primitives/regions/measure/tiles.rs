//! How work-groups cover a label image, and the hash tables that they fill; see `tiles.cl`.

use crate::Array;
use crate::backend::native::{self, HostBlock};
use crate::backend::{Gpu, Kernels};
use crate::primitives::array::{compact::Chosen, sort};
use voxmill_base::{Result, bail};
use voxmill_driver::Buffer;

/// Rows a work-item; `STRIP` in the kernels.
const STRIP: usize = 16;
/// About what those cost where every pixel has a label of its own.
pub(in crate::primitives) const STRIP_STEPS: usize = STRIP * 256;
/// A hash table starts with a slot for this many pixels.
const PIXELS_A_SLOT: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Grid {
    width: u32,
    height: u32,
    depth: u32,
    tiles_across: u32,
    tiles_down: u32,
    lane_bits: u32,
    /// The size of the hash table, or 0 if there is none.
    slots: u32,
}

impl Grid {
    pub fn new(kernels: &Kernels, [depth, height, width]: [usize; 3], slots: usize) -> Self {
        let lanes =
            width.next_power_of_two().min(if height > STRIP { 64 } else { kernels.group() });
        Self {
            width: width as u32,
            height: height as u32,
            depth: depth as u32,
            tiles_across: width.div_ceil(lanes) as u32,
            tiles_down: height.div_ceil(kernels.group() / lanes * STRIP) as u32,
            lane_bits: lanes.ilog2(),
            slots: slots as u32,
        }
    }

    pub fn tiles(&self) -> usize {
        self.tiles_across as usize * self.tiles_down as usize * self.depth as usize
    }
}

/// The columns of [`STRIP`] pixels in an image.
pub(super) fn strip_count([depth, height, width]: [usize; 3]) -> usize {
    depth * height.div_ceil(STRIP) * width
}

/// Calls `fill` with ever more slots, until its kernel leaves the flag for a full table clear.
pub(in crate::primitives) fn grown_table<T>(
    gpu: Gpu,
    pixels: usize,
    fill: impl Fn(usize, &Buffer) -> Result<T>,
) -> Result<(T, usize)> {
    for bits in ((pixels / PIXELS_A_SLOT).max(1).ilog2().clamp(12, 24)..31).step_by(2) {
        let is_full = gpu.zeroed(4)?;
        let table = fill(1 << bits, &is_full)?;
        if gpu.read::<u32>(&is_full, 1)?[0] == 0 {
            return Ok((table, 1 << bits));
        }
    }
    bail!(OutOfMemory, "the labels are too many for a table on this device")
}

/// The keys in a hash table, in increasing order.
pub(in crate::primitives) fn sorted_keys(table: &Array) -> Result<Array> {
    sort::elements(&Chosen::by(table)?.elements(table)?, 0)
}

/// The start of a buffer, in pooled host memory.
pub(in crate::primitives) fn fetch(gpu: Gpu, buffer: &Buffer, bytes: usize) -> Result<HostBlock> {
    let mut block = native::allocate(bytes)?;
    gpu.download(buffer, 0, &mut block[..bytes]).map(|()| block)
}

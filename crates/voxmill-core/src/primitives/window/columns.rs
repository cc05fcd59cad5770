//! The host's side of `slide.cl` and `chords.cl`, where work-items slide down columns.

use super::{Sweep, Working};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, arguments};
use crate::primitives::border::{Border, Mode};
use std::ops::RangeInclusive;
use std::sync::Arc;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

/// Values that a kernel fetches at a time.
const CHUNK: i64 = 8;
/// Steps in one launch, since some systems reset a GPU that is busy for two seconds.
const LAUNCH_WORK: usize = 1 << 35;

/// Results a work-item; `SPAN` in the kernels.
pub(crate) fn span(dtype: DType) -> usize {
    if dtype.size() == 8 { 8 } else { 16 }
}

/// Where a row near either end of a column is in the table of such rows' offsets in memory.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Edges {
    length: i64,
    stride: i64,
    low: i64,
    high: i64,
}

impl Edges {
    /// With the table, which has -1 for the constant.
    pub fn new(
        gpu: Gpu,
        (mode, length): (Mode, usize),
        stride: usize,
        offsets: RangeInclusive<i64>,
    ) -> Result<(Self, Arc<Buffer>)> {
        let low = (*offsets.start()).min(0)..CHUNK;
        // A work-item's last results may lie past the end.
        let high = length as i64 - CHUNK..length as i64 + (*offsets.end()).max(0) + 3 * CHUNK;
        let edges = Self {
            length: length as i64,
            stride: stride as i64,
            low: -low.start,
            high: low.end - low.start - high.start,
        };
        let offset = |row| mode.inside(row, length).map_or(-1, |row| (row * stride) as i64);
        let table: Vec<_> = low.chain(high).map(offset).collect();
        Ok((edges, gpu.constant(bytemuck::cast_slice(&table))?))
    }
}

/// How work-groups cover a stack of volumes.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Grid {
    borders: [Border; 3],
    across: u32,
    down: u32,
    lane_bits: u32,
    first_group: u32,
}

impl Grid {
    /// Launches a kernel that starts with `GRID_PARAMETERS`, whose work-items make `rows` results
    /// at a cost of `steps` each.
    pub fn launch(
        (gpu, kernels, name): (Gpu, &Kernels, &str),
        (sweep, input, working): (Sweep, &Dense, &Working),
        (rows, steps): (usize, usize),
        own: &[Argument],
    ) -> Result<Buffer> {
        let [_, height, width] = sweep.image;
        let lanes = width.next_power_of_two().min(64);
        let (across, down) = (width.div_ceil(lanes), height.div_ceil(gpu.group() / lanes * rows));
        let groups = input.size / (height * width) * across * down;
        let at_once = (LAUNCH_WORK / (gpu.group() * rows * steps.max(1)))
            .max(16 * gpu.capabilities().compute_units);
        let target = gpu.buffer(input.size * working.dtype.size())?;
        let (flip, outside) = (Argument::Value(&working.flip), Argument::Value(&working.outside));
        for first in (0..groups).step_by(at_once) {
            let grid = Self {
                borders: sweep.image.map(|length| Border::new(sweep.mode, length)),
                across: across as u32,
                down: down as u32,
                lane_bits: lanes.ilog2(),
                first_group: first as u32,
            };
            let shared = arguments![&target, input.buffer()?, &grid, flip, outside];
            kernels.run_groups(name, at_once.min(groups - first), &[shared, own].concat())?;
        }
        Ok(target)
    }
}

/// Launches a kernel that starts with `CHORD_PARAMETERS` and visits each pixel of the footprint
/// `visits` times. `weights` has one for each pixel of its box, or none.
pub(crate) fn chord_launch(
    (gpu, kernels, name): (Gpu, &Kernels, &str),
    (sweep, input, working): (Sweep, &Dense, &Working),
    (weights, visits): (&[f64], usize),
    own: &[Argument],
) -> Result<Buffer> {
    let sweep = sweep.upright();
    let (chords, mut taps) = (sweep.chords(1), 0);
    let mut table = Vec::with_capacity(chords.len());
    for chord in &chords {
        let offset = |axis: usize| sweep.first[axis] + chord.start[axis] as i64;
        let near = |axis: usize| sweep.mode.shortest_offset(offset(axis), sweep.image[axis]);
        table.push([near(0), near(2), offset(1), chord.length as i64 + (taps << 32)]);
        taps += chord.length as i64;
    }
    let down_chords = chords.iter().filter(|_| !weights.is_empty()).flat_map(|chord| {
        weights[sweep.cell(chord.start)..].iter().step_by(sweep.extent[2]).take(chord.length)
    });
    let weights = gpu.constant(&working.encoded(down_chords.copied()))?;
    let offsets = sweep.first[1]..=sweep.first[1] + sweep.extent[1] as i64 - 1;
    let (edges, rows) = Edges::new(gpu, (sweep.mode, sweep.image[1]), sweep.image[2], offsets)?;
    let (table, counts) =
        (gpu.constant(bytemuck::cast_slice(&table))?, [table.len() as u32, taps as u32]);
    let shared = arguments![&*table, &counts, &*weights, &edges, &*rows];
    let cost = (span(working.dtype), taps as usize * visits);
    Grid::launch((gpu, kernels, name), (sweep, input, working), cost, &[shared, own].concat())
}

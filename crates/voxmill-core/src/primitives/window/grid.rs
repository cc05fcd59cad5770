//! The host's side of `grid.cl`.

use super::{Job, Sweep};
use crate::backend::{Gpu, Kernels, arguments};
use crate::primitives::border::Border;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

/// Steps in one launch, since some systems reset a GPU that is busy for two seconds.
const LAUNCH_WORK: usize = 1 << 35;

/// Results a work-item; `SPAN` in the kernels.
pub(crate) fn span(dtype: DType) -> usize {
    if dtype.size() == 8 { 8 } else { 16 }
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
    /// Columns a group.
    pub fn lanes(gpu: Gpu, sweep: Sweep) -> usize {
        sweep.image[2].next_power_of_two().min(gpu.group() / 4)
    }

    /// Launches a kernel that starts with `GRID_PARAMETERS`, whose work-items make `rows` results
    /// at a cost of `steps` each.
    pub fn launch(
        (gpu, kernels, name): (Gpu, &Kernels, &str),
        (sweep, input, working): Job,
        (rows, steps): (usize, usize),
        own: &[Argument],
    ) -> Result<Buffer> {
        let [_, height, width] = sweep.image;
        let lanes = Self::lanes(gpu, sweep);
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

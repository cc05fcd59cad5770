//! The host's side of `sweep.cl`.

use super::{Job, Sweep};
use crate::backend::{Gpu, Kernels, arguments};
use crate::primitives::common::border::Border;
use crate::primitives::common::grid::Grid;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

/// Results a work-item; `SPAN` in the kernels.
pub(crate) fn span(dtype: DType) -> usize {
    if dtype.size() == 8 { 8 } else { 16 }
}

/// Columns a group.
pub(super) fn lanes(kernels: &Kernels, sweep: Sweep) -> usize {
    sweep.image[2].next_power_of_two().min((kernels.group() / 4).max(32))
}

/// Launches a kernel that starts with `SWEEP_PARAMETERS`, whose work-items make `rows` results at a
/// cost of `steps` each.
pub(crate) fn sweep_launch(
    (gpu, kernels, name): (Gpu, &Kernels, &str),
    (sweep, input, working): Job,
    (rows, steps): (usize, usize),
    own: &[Argument],
) -> Result<Buffer> {
    let [_, height, width] = sweep.image;
    let grid = Grid::with_tile(
        kernels,
        [input.size / (height * width), height, width],
        lanes(kernels, sweep),
        rows,
    );
    let borders = sweep.image.map(|length| Border::new(sweep.mode, length));
    let target = gpu.buffer(input.size * working.dtype.size())?;
    let (flip, outside) = (Argument::Value(&working.flip), Argument::Value(&working.outside));
    let shared = arguments![&target, input.buffer()?, &grid, &borders, flip, outside];
    let kernels = kernels.costing(rows.saturating_mul(steps));
    kernels.run_groups(name, grid.groups(), &[shared, own].concat())?;
    Ok(target)
}

//! Pads the image, and filters it.

use super::Job;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::border::Border;
use crate::primitives::common::grid::{Grid, ROWS, grid_source};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("bilateral");

pub(super) fn average(gpu: Gpu, input: &Dense, job: &Job) -> Result<Buffer> {
    let (dtype, mode) = (input.dtype, job.window.mode);
    let kernels =
        gpu.kernels(&SOURCE, &[("T", dtype)], &[&format!("CHANNELS {}", job.channels)])?;
    let xyz = |[z, y, x]: [usize; 3]| [x as i64, y as i64, z as i64, 0];
    let radii = xyz(job.radii);

    let padded = gpu.buffer(job.channels * job.padded.iter().product::<usize>() * dtype.size())?;
    let [z, y, x] = job.extent.map(|length| Border::new(mode, length));
    let periods = xyz(job.extent.map(|length| mode.period(length).unwrap_or(0) as usize));
    let (grid, constant) =
        (Grid::new(&kernels, job.padded), encode_all(&[job.window.constant], dtype));
    let constant = Argument::Value(&constant);
    let own = arguments![input.buffer()?, &padded, &grid, &radii, &periods, &z, &y, &x, constant];
    kernels.run_groups("pad", grid.groups(), own)?;

    let (grid, target) = (Grid::new(&kernels, job.extent), gpu.buffer(input.size * dtype.size())?);
    let factors = encode_all(&job.factors.map(|it| it * std::f64::consts::LOG2_E.sqrt()), dtype);
    let taps = job.channels * job.radii.iter().map(|radius| 2 * radius + 1).product::<usize>();
    let own = arguments![&padded, &target, &grid, &radii, Argument::Value(&factors)];
    kernels.costing(4 * ROWS * taps).run_groups("average", grid.groups(), own)?;
    Ok(target)
}

//! Launches the two kernels of edge detection.

use super::TIE;
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use crate::primitives::common::grid::{Grid, grid_source};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("canny");

fn kernels(gpu: Gpu, smooth: &Dense, [depth, ..]: [usize; 3]) -> Result<Kernels> {
    gpu.kernels(&SOURCE, &[("T", smooth.dtype)], if depth > 1 { &["DEEP"] } else { &[] })
}

pub(super) fn magnitude(gpu: Gpu, smooth: &Dense, extent: [usize; 3]) -> Result<Buffer> {
    let kernels = kernels(gpu, smooth, extent)?;
    let (grid, target) =
        (Grid::new(&kernels, extent), gpu.buffer(smooth.size * smooth.dtype.size())?);
    let arguments = arguments![smooth.buffer()?, &target, &grid];
    kernels.run_groups("magnitudes", grid.groups(), arguments)?;
    Ok(target)
}

pub(super) fn thin(
    gpu: Gpu,
    smooth: &Dense,
    magnitude: &Dense,
    extent: [usize; 3],
    rank: usize,
    [low, high]: [f64; 2],
) -> Result<Buffer> {
    let kernels = kernels(gpu, smooth, extent)?;
    let (grid, target) = (Grid::new(&kernels, extent), gpu.buffer(smooth.size)?);
    let (limits, rank) = (encode_all(&[low, high, TIE, 0.0], smooth.dtype), rank as u32);
    let limits = Argument::Value(&limits);
    let arguments =
        arguments![smooth.buffer()?, magnitude.buffer()?, &target, &grid, &rank, limits];
    kernels.run_groups("thin", grid.groups(), arguments)?;
    Ok(target)
}

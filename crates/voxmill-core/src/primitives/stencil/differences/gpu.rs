//! Launches the kernels of finite differences.

use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::border::{Border, Mode};
use crate::primitives::common::grid::{Grid, grid_source};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("differences");

pub(super) fn laplace(
    gpu: Gpu,
    input: &Dense,
    extent: [usize; 3],
    modes: [Option<Mode>; 3],
    constant: f64,
) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[("T", input.dtype)], &[])?;
    let (grid, target) =
        (Grid::new(&kernels, extent), gpu.buffer(input.size * input.dtype.size())?);
    let axes = modes.iter().fold(0, |bits, mode| bits << 1 | u32::from(mode.is_some()));
    let [z, y, x] =
        [0, 1, 2].map(|axis| Border::new(modes[axis].unwrap_or(Mode::Nearest), extent[axis]));
    let constant = encode_all(&[constant], input.dtype);
    kernels.run_groups(
        "laplace",
        grid.groups(),
        arguments![input.buffer()?, &target, &grid, &axes, &z, &y, &x, Argument::Value(&constant)],
    )?;
    Ok(target)
}

pub(super) fn hessian(
    gpu: Gpu,
    input: &Dense,
    extent: [usize; 3],
    count: usize,
    is_reversed: bool,
) -> Result<Buffer> {
    let rank = format!("RANK {}", (2 * count).isqrt());
    let kernels = gpu.kernels(&SOURCE, &[("T", input.dtype)], &[&rank])?;
    let (grid, size) = (Grid::new(&kernels, extent), input.size as i64);
    let target = gpu.buffer(count * input.size * input.dtype.size())?;
    let (last, step) = if is_reversed { (0, size) } else { ((count as i64 - 1) * size, -size) };
    kernels.run_groups(
        "hessian",
        grid.groups(),
        arguments![input.buffer()?, &target, &grid, &last, &step],
    )?;
    Ok(target)
}

//! Queues rounds in batches. The device decides when to stop, and then skips the rest of its batch.

use super::Problem;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::grid::{Grid, grid_source};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("tv");
/// Rounds between two questions to the device.
const BATCH: usize = 12;

pub(super) fn denoise(gpu: Gpu, image: &Dense, problem: &Problem) -> Result<Buffer> {
    let Problem { extent, weight, inverse_weight, step, tolerance, max_rounds } = *problem;
    let (components, flags): (_, &[_]) = if extent[0] > 1 { (3, &["DEEP"]) } else { (2, &[]) };
    let kernels = gpu.kernels(&SOURCE, &[("T", image.dtype)], flags)?;
    let (dtype, grid) = (image.dtype, Grid::new(&kernels, extent));
    let (bytes, groups, image) = (image.size * dtype.size(), grid.groups(), image.buffer()?);
    let fields = [gpu.zeroed(components * bytes)?, gpu.buffer(components * bytes)?];
    let quads = groups.div_ceil(4);
    let (parts, energies) = (gpu.zeroed(4 * quads * dtype.size())?, gpu.buffer(2 * dtype.size())?);
    let numbers = encode_all(&[weight, inverse_weight, step, tolerance], dtype);
    let (numbers, stop) = (Argument::Value(&numbers), gpu.zeroed(8)?);

    let mut last = max_rounds - 1;
    for round in 0..max_rounds - 1 {
        let (field, next) = (&fields[round % 2], &fields[1 - round % 2]);
        let own = arguments![image, field, next, &grid, numbers, &parts, &stop];
        kernels.run_groups("move_field", groups, own)?;
        let (count, number) = (quads as u32, round as u64);
        let own = arguments![&parts, &count, &energies, numbers, &number, &stop];
        kernels.run_groups("judge", 1, own)?;
        if ((round + 1) % BATCH == 0 || round + 2 == max_rounds)
            && let stopped @ 1.. = gpu.read::<u64>(&stop, 1)?[0]
        {
            last = stopped as usize;
            break;
        }
    }
    let (field, target) = (&fields[last % 2], gpu.buffer(bytes)?);
    kernels.run_groups("apply", groups, arguments![image, field, &target, &grid, numbers])?;
    Ok(target)
}

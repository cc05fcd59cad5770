//! Launches the labelling kernels. Only the number of runs crosses to the host.

use super::{neighbour_rows, too_many_runs};
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments};
use crate::primitives::scan::exclusive_sum;
use voxmill_base::{DType, Result};
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "label", text: include_str!("label.cl") };

pub(super) fn label<T: Number>(
    gpu: Gpu,
    image: &Dense,
    extent: [usize; 3],
    background: Option<T>,
    connectivity: usize,
) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[("T", image.dtype)], &[])?;
    let (source, size, words) = (image.buffer()?, image.size as u64, image.size.div_ceil(32));
    let (height, width) = (extent[1] as u32, extent[2] as u32);

    let (bits, runs_before) = (gpu.buffer(words * 8)?, gpu.buffer(words * 4)?);
    let (has_background, value) = (u32::from(background.is_some()), background.unwrap_or_default());
    kernels.run_items(
        "pack",
        words,
        arguments![source, &size, &width, &value, &has_background, &bits, &runs_before],
    )?;
    let total = exclusive_sum(gpu, &runs_before, words)?;
    let count = u32::try_from(gpu.read::<u64>(&total, 1)?[0]).map_err(|_| too_many_runs())?;
    let runs = count as usize;

    let mut rows = [[0i32; 4]; 4];
    for (entry, row) in rows.iter_mut().zip(neighbour_rows(extent, connectivity)) {
        *entry = [row.dz, row.dy, row.diagonal.into(), 1];
    }
    let has_one_value = u32::from(image.dtype == DType::Bool && background.is_some());
    let (parents, roots, numbers) =
        (gpu.buffer(runs * 4)?, gpu.buffer(runs * 4)?, gpu.buffer(runs * 4)?);
    kernels.run_items("separate", runs, arguments![&parents, &count])?;
    kernels.run_items(
        "join",
        words,
        arguments![
            source,
            &size,
            &width,
            &height,
            &rows,
            &has_one_value,
            &bits,
            &runs_before,
            &parents
        ],
    )?;
    kernels.run_items("find_roots", runs, arguments![&parents, &count, &roots, &numbers])?;
    exclusive_sum(gpu, &numbers, runs)?;
    kernels.run_items("number_runs", runs, arguments![&roots, &count, &numbers])?;

    let labels = gpu.buffer(image.size * 4)?;
    let paint = arguments![&bits, &runs_before, &roots, &size, &labels];
    kernels.run_items("paint", image.size.div_ceil(16), paint)?;
    Ok(labels)
}

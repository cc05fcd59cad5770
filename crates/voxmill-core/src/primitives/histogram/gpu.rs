//! Launches the histogram kernel and reads its counts.

use super::Bins;
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments};
use voxmill_base::Result;

const SOURCE: Source = Source { name: "histogram", text: include_str!("histogram.cl") };

pub(super) fn count<T: Number>(gpu: Gpu, input: &Dense, bins: &Bins<T>) -> Result<Vec<u64>> {
    let count = bins.starts.len();
    let starts = gpu.upload(bytemuck::cast_slice(&bins.starts))?;
    let totals = gpu.zeroed(count * 8)?;
    let (size, guide) = (input.size as u64, [bins.bias as f32, bins.scale as f32]);
    gpu.kernels(&SOURCE, &[("T", input.dtype)], &[])?.run_groups(
        "histogram",
        gpu.striding_groups(input.size.div_ceil(64)),
        arguments![input.buffer()?, &size, &starts, &(count as u32), &bins.end, &guide, &totals],
    )?;
    gpu.read(&totals, count)
}

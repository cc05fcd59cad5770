//! Launches the histogram kernel.

use super::Bins;
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "histogram", text: include_str!("histogram.cl") };

pub(super) fn count<T: Number>(
    gpu: Gpu,
    input: &Dense,
    weights: Option<&Dense>,
    bins: &Bins<T>,
) -> Result<Buffer> {
    let count = bins.starts.len();
    let starts = gpu.upload(bytemuck::cast_slice(&bins.starts))?;
    let totals = gpu.zeroed(count * 8)?;
    let (size, guide) = (input.size as u64, [bins.bias as f32, bins.scale as f32]);
    let flags: &[_] = if weights.is_some() { &["WEIGHTED"] } else { &[] };
    let (values, weights) = (input.buffer()?, weights.unwrap_or(input).buffer()?);
    gpu.kernels(&SOURCE, &[("T", input.dtype)], flags)?.run_striding(
        "histogram",
        [input.size.div_ceil(64), 64 * 32],
        arguments![values, &size, &starts, &(count as u32), &bins.end, &guide, weights, &totals],
    )?;
    Ok(totals)
}

//! Offsets from counts, in place and in 32 bits, for other primitives' kernels. Native code needs none.

use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "counts", text: include_str!("counts.cl") };
/// Counts a work-item; the width of the kernels' vectors.
const LANES: usize = 8;

/// Replaces each of `size` 32-bit counts by the sum of those before it. The returned buffer holds
/// the 64-bit total; if that exceeds 32 bits, the sums have wrapped.
pub(in crate::primitives) fn exclusive_sum(
    gpu: Gpu,
    counts: &Buffer,
    size: usize,
) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[], &[])?;
    let blocks = size.div_ceil(kernels.group() * LANES);
    let (block_sums, total) = (gpu.buffer(blocks * 4)?, gpu.buffer(8)?);
    let size = size as u64;
    kernels.run_groups("sum_blocks", blocks, arguments![counts, &size, &block_sums])?;
    kernels.run_groups("scan_sums", 1, arguments![&block_sums, &(blocks as u64), &total])?;
    kernels.run_groups("scan_blocks", blocks, arguments![counts, &size, &block_sums])?;
    Ok(total)
}

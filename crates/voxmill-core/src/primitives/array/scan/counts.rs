//! Offsets from counts, in place and in 32 bits, for other primitives' kernels. Native code needs none.

use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "counts", text: include_str!("counts.cl") };
/// Counts a work-item; the width of the kernels' vectors.
const LANES: usize = 8;

/// Builds the kernels for a caller that needs them only on large images, so that a new size
/// compiles nothing.
pub(in crate::primitives) fn prepare_sums(gpu: Gpu) -> Result<()> {
    gpu.kernels(&SOURCE, &[], &[]).map(drop)
}

/// Replaces each of `size` 32-bit counts by the sum of those before it. The returned buffer holds
/// the 64-bit total; if that exceeds 32 bits, the sums have wrapped.
pub(in crate::primitives) fn exclusive_sum(
    gpu: Gpu,
    counts: &Buffer,
    size: usize,
) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[], &[])?;
    let blocks = size.div_ceil(kernels.group() * LANES).max(1);
    let (size, block_sums) = (size as u64, gpu.buffer(blocks * 4)?);
    if blocks > 1 {
        kernels.run_groups("sum_blocks", blocks, arguments![counts, &size, &block_sums])?;
    }
    // Adding up the earlier blocks in every group grows with their square. A CPU feels that sooner.
    let are_many = blocks > if gpu.capabilities().is_cpu { 4 } else { 2048 };
    let total = if are_many { exclusive_sum(gpu, &block_sums, blocks)? } else { gpu.buffer(8)? };
    let are_scanned = u32::from(are_many);
    let arguments = arguments![counts, &size, &block_sums, &are_scanned, &total];
    kernels.run_groups("scan_blocks", blocks, arguments).map(|()| total)
}

//! Launches the stretch kernel.

use super::Line;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::{DType, Result};
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "rescale", text: include_str!("rescale.cl") };

pub(super) fn map(gpu: Gpu, input: &Dense, line: &Line, dtype: DType) -> Result<Buffer> {
    let (target, size) = (gpu.buffer(input.size * dtype.size())?, input.size as u64);
    let kernels = gpu.kernels(&SOURCE, &[("SOURCE", input.dtype), ("T", dtype)], &[])?;
    let own = arguments![input.buffer()?, &target, &size, line];
    kernels.run_items("stretch", input.size.div_ceil(8), own)?;
    Ok(target)
}

//! One launch; or where lines are too few to fill the device, one before it that sums their parts.

use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::lines::{Lines, Teams};
use voxmill_base::{DType, Result};
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "scan",
    text: concat!(
        include_str!("../../common/lines/teams.cl"),
        include_str!("../reduce/pair.cl"),
        include_str!("scan.cl")
    ),
};
/// Elements a work-item at a time; `RUN` in the kernel.
const RUN: usize = 8;

pub(super) fn sum(gpu: Gpu, input: &Dense, lines: Lines, dtype: DType) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[("T", input.dtype), ("R", dtype)], &[])?;
    // As if elements were bytes, so that a narrow array gets teams wide enough for any type.
    let teams = Teams::new(&kernels, lines, RUN, 1);
    let kernels = kernels.costing(16 * teams.share());
    let has_parts = teams.parts() > 1;
    let totals = gpu.buffer(if has_parts { lines.count() * teams.parts() * 16 } else { 0 })?;
    let (input, sums) = (input.buffer()?, gpu.buffer(input.size * dtype.size())?);
    if has_parts {
        kernels.run_items("sum_parts", teams.items(), arguments![input, &teams, &totals])?;
    }
    kernels.run_items("cumulate", teams.items(), arguments![input, &teams, &totals, &sums])?;
    Ok(sums)
}

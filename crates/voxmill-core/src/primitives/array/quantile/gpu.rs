//! Two launches for each byte of the keys, with nothing read back in between.

use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, unsigned_of_size};
use crate::primitives::array::sort::keys::Coding;
use crate::primitives::common::lines::Lines;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "quantile",
    text: concat!(include_str!("../sort/keys.cl"), include_str!("quantile.cl")),
};
/// As many as have counters in local memory.
pub(super) const MAX_RANKS: usize = 16;

pub(super) fn select(gpu: Gpu, input: &Dense, rows: Lines, ranks: &[usize]) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[("T", unsigned_of_size(input.dtype.size()))], &[])?;
    let (coding, count) = (Coding::of(input.dtype), rows.outer * ranks.len());
    let parts =
        kernels.striding_groups(input.size / 32).div_ceil(rows.outer).max(rows.length >> 31);
    let counting = kernels.costing(32 * rows.length.div_ceil(parts * kernels.group()));
    let (length, picks, goal_count) = (rows.length as u64, ranks.len() as u32, count as u64);
    let first_goals: Vec<_> = ranks.iter().map(|&rank| [0, rank as u64]).collect();
    let first_goals = gpu.constant(bytemuck::cast_slice(&first_goals))?;
    let (results, mut narrowed) = (gpu.buffer(count * input.dtype.size())?, None);
    for shift in (0..8 * input.dtype.size() as u32).step_by(8).rev() {
        let (totals, next) = (gpu.zeroed(count * 256 * 8)?, gpu.buffer(count * 16)?);
        let (input, goals) = (input.buffer()?, narrowed.as_ref().unwrap_or(&*first_goals));
        counting.run_groups(
            "count_next_digit",
            rows.outer * parts,
            arguments![input, &length, &(parts as u32), &coding, goals, &picks, &shift, &totals],
        )?;
        kernels.run_items(
            "choose_digit",
            count * 16,
            arguments![&totals, &goal_count, &coding, goals, &picks, &shift, &next, &results],
        )?;
        narrowed = Some(next);
    }
    Ok(results)
}

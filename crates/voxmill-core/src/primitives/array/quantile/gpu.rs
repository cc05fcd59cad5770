//! A launch for each byte of the keys and one more, with nothing read back in between.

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
        kernels.striding_groups(input.size / 16).div_ceil(rows.outer).max(rows.length >> 31);
    let counting = kernels.costing(32 * rows.length.div_ceil(parts * kernels.group()));
    let (length, picks, row_count) = (rows.length as u64, ranks.len() as u32, rows.outer as u64);
    let first_goals: Vec<_> = ranks.iter().map(|&rank| [0, rank as u64]).collect();
    let first_goals = gpu.constant(bytemuck::cast_slice(&first_goals))?;
    let (results, mut narrowed) = (gpu.buffer(count * input.dtype.size())?, None);
    let (totals, input, bytes) =
        (gpu.zeroed(input.dtype.size() * count * 256 * 8)?, input.buffer()?, input.dtype.size());
    for byte in 0..bytes as u32 {
        let (next, goals) = (gpu.buffer(count * 16)?, narrowed.as_ref().unwrap_or(&*first_goals));
        let parts_each = parts as u32;
        counting.run_groups(
            "count_next_digit",
            rows.outer * parts,
            arguments![
                input,
                &length,
                &row_count,
                &parts_each,
                &coding,
                goals,
                &picks,
                &byte,
                &totals,
                &next
            ],
        )?;
        narrowed = Some(next);
    }
    let goals = narrowed.as_ref().unwrap_or(&*first_goals);
    let arguments = arguments![&totals, &row_count, &coding, goals, &picks, &results];
    kernels.run_groups("choose_digit", rows.outer, arguments).map(|()| results)
}

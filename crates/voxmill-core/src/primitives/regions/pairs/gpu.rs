//! Counts into a hash table, sorts its keys, and reads back one entry per pair.

use super::{Pair, Pairs};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::regions::measure::tiles::{
    Grid, STRIP_STEPS, fetch, grown_table, sorted_keys,
};
use crate::{Array, Device};
use voxmill_base::{DType, Result};

const SOURCE: Source = Source {
    name: "pairs",
    text: concat!(include_str!("../measure/tiles.cl"), include_str!("pairs.cl")),
};

pub(super) fn count(
    gpu: Gpu,
    device: &Device,
    labels: &Dense,
    other: Option<&Dense>,
    extent: [usize; 3],
) -> Result<Pairs> {
    let kernels = gpu.kernels(&SOURCE, &[], &[])?;
    let (first, second) = (labels.buffer()?, other.unwrap_or(labels).buffer()?);
    let is_contact = u32::from(other.is_none());
    let ((keys, counts), slots) = grown_table(gpu, labels.size, |slots, is_full| {
        let (keys, counts) = (gpu.zeroed(slots * 8)?, gpu.zeroed(slots * 24)?);
        let grid = Grid::new(&kernels, extent, slots);
        let arguments = arguments![first, second, &is_contact, &grid, &keys, &counts, is_full];
        kernels
            .costing(STRIP_STEPS)
            .run_groups("count_pairs", grid.tiles(), arguments)
            .map(|()| (keys, counts))
    })?;
    let keys = Array::new(device, &[slots], DType::U64, keys)?;
    let (sorted, keys) = (sorted_keys(&keys)?.dense()?, keys.dense()?);
    let bytes = sorted.size * size_of::<Pair>();
    let (pairs, count, slots) = (gpu.buffer(bytes)?, sorted.size as u32, slots as u32);
    let arguments = arguments![sorted.buffer()?, &count, keys.buffer()?, &counts, &slots, &pairs];
    kernels.run_items("list_pairs", sorted.size, arguments)?;
    Ok(Pairs(fetch(gpu, &pairs, bytes)?, sorted.size))
}

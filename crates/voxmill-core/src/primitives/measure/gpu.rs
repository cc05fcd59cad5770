//! Launches the measuring kernels and reads back one record a label.

use super::record::{Labelled, Record};
use super::table::BATCH;
use super::{Columns, Detail, Quantity};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use crate::primitives::reduce;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source { name: "measure", text: include_str!("measure.cl") };
/// Rows a work-item; `STRIP` in the kernels.
const STRIP: usize = 16;
/// Ids index the records directly up to this, or up to a share of the pixels.
const FEW_IDS: usize = 1 << 14;
const PIXELS_AN_ID: usize = 128;

/// `Grid` in the kernels: how tiles cover the image.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Grid {
    width: u32,
    height: u32,
    tiles_across: u32,
    tiles_down: u32,
    lane_bits: u32,
    /// The size of the hash table of ids, or 0 if an id is its record's number.
    slots: u32,
}

pub(super) fn measure(
    gpu: Gpu,
    pixels: &Dense,
    intensity: Option<&Dense>,
    [depth, height, width]: [usize; 3],
    detail: Detail,
    quantities: &[Quantity],
) -> Result<Columns> {
    let greatest = reduce::range(Some(gpu), pixels)?.1.to_f64() as usize;
    let dtype = intensity.map_or(DType::U32, |image| image.dtype);
    let kernels = gpu.kernels(&SOURCE, &[("T", dtype)], &[])?;
    let (ids, slots) = match greatest <= FEW_IDS.max(pixels.size / PIXELS_AN_ID) {
        true => (gpu.buffer(0)?, 0),
        false => collect_ids(gpu, &kernels, pixels)?,
    };
    let count = if slots == 0 { greatest + 1 } else { slots };
    let records = gpu.zeroed(count * size_of::<Record>())?;

    let lanes = width.next_power_of_two().min(if height > STRIP { 64 } else { gpu.group() });
    let (tiles_across, tiles_down) =
        (width.div_ceil(lanes), height.div_ceil(gpu.group() / lanes * STRIP));
    let [width, height, across, down, table] =
        [width, height, tiles_across, tiles_down, slots].map(|n| n as u32);
    let grid = Grid {
        width,
        height,
        tiles_across: across,
        tiles_down: down,
        lane_bits: lanes.ilog2(),
        slots: table,
    };
    let values = intensity.unwrap_or(pixels).buffer()?;
    let over_tiles = |kernel, option: bool| {
        let (groups, option) = (tiles_across * tiles_down * depth, u32::from(option));
        let arguments: &[Argument] =
            arguments![pixels.buffer()?, values, &grid, &ids, &records, &option];
        kernels.run_groups(kernel, groups, arguments)
    };
    over_tiles("gather_extents", intensity.is_some())?;
    if dtype.size() == 8 {
        over_tiles("refine_range", true)?;
    }
    if detail >= Detail::Mean {
        kernels.run_items("choose_scales", count, arguments![&records, &(count as u64)])?;
        over_tiles("gather_moments", detail == Detail::Deviation)?;
    }

    // Where an id is its record's number, the background's record is always empty.
    let (ids, first) = (gpu.read::<u32>(&ids, slots)?, usize::from(slots == 0));
    let size = size_of::<Record>();
    let table = Columns::build(quantities, count - first, |batches| {
        let receivers = batches.into_iter().enumerate();
        gpu.download_pieces(
            &records,
            first * size..count * size,
            BATCH * size,
            receivers,
            |(index, batch), bytes| {
                let labelled = |(row, record): (usize, _)| Labelled {
                    label: ids.get(row).copied().unwrap_or(row as u32),
                    dtype,
                    record,
                };
                let mut regions = Vec::with_capacity(BATCH);
                let records = (first + index * BATCH..).zip(bytemuck::cast_slice(bytes));
                regions.extend(records.map(labelled).filter(|region| region.record.area > 0));
                batch.fill(&regions);
            },
        )
    })?;
    if slots == 0 {
        return Ok(table);
    }
    let mut rows: Vec<_> = ids.iter().filter(|&&id| id != 0).zip(0..).collect();
    rows.sort_unstable();
    table.rearranged(&rows.into_iter().map(|(_, row)| row).collect::<Vec<_>>())
}

/// A hash table of the ids that occur, grown until they fit, and its size.
fn collect_ids(gpu: Gpu, kernels: &Kernels, labels: &Dense) -> Result<(Buffer, usize)> {
    for slots in (12..32).step_by(2).map(|bits| 1usize << bits) {
        let (ids, is_full) = (gpu.zeroed(slots * 4)?, gpu.zeroed(4)?);
        let (size, table) = (labels.size as u64, slots as u32);
        let arguments = arguments![labels.buffer()?, &size, &ids, &table, &is_full];
        kernels.run_items("collect_ids", labels.size, arguments)?;
        if gpu.read::<u32>(&is_full, 1)?[0] == 0 {
            return Ok((ids, slots));
        }
    }
    bail!(OutOfMemory, "the label image has too many different ids to measure")
}

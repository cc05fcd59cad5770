//! Merges trees where every step can be reversed, and settles tiles otherwise. Only a flag crosses
//! to the host.

use super::{Grid, Order};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use voxmill_base::{DType, Result};
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "reconstruct",
    text: concat!(
        include_str!("../label/forest.cl"),
        include_str!("keys.cl"),
        include_str!("merge.cl"),
        include_str!("settle.cl")
    ),
};
/// Rounds of tiles between two questions to the device grow to this.
const MAX_BATCH: u32 = 16;

struct Field<'a> {
    gpu: Gpu,
    kernels: Kernels,
    grid: &'a Grid,
    /// The kernels' `Grid`.
    layout: [u64; 6],
    key_size: usize,
    seeds: Buffer,
    limits: Buffer,
}

pub(super) fn reconstruct(
    gpu: Gpu,
    seed: &Dense,
    mask: &Dense,
    grid: &Grid,
    order: Order,
) -> Result<Buffer> {
    let (key_size, cells) = (mask.dtype.size(), grid.cells());
    let key = if key_size == 4 { DType::U32 } else { DType::U64 };
    let ([depth, height, width], [plane, row]) = (grid.extent, grid.pitch);
    let field = Field {
        gpu,
        kernels: gpu.kernels(&SOURCE, &[("K", key)], &[])?,
        grid,
        layout: [depth, height, width, plane, row, grid.margin].map(|it| it as u64),
        key_size,
        seeds: gpu.buffer(cells * key_size)?,
        limits: gpu.buffer(cells * key_size)?,
    };
    let Field { kernels, layout, seeds, limits, .. } = &field;
    let (order, count) = (&[order.flips[0], order.flips[1], order.infinity], &(cells as u64));
    let encode = arguments![seed.buffer()?, mask.buffer()?, layout, order, count, seeds, limits];
    kernels.run_items("encode", cells, encode)?;
    let levels = match u32::try_from(cells) {
        Ok(cells) if grid.is_symmetric() => field.merge(cells)?,
        _ => field.settle()?,
    };
    let values = gpu.buffer(mask.size * key_size)?;
    kernels.run_items("decode", mask.size, arguments![levels, layout, order, &values])?;
    Ok(values)
}

impl Field<'_> {
    fn merge(&self, cells: u32) -> Result<&Buffer> {
        let Self { gpu, kernels, grid, key_size, seeds, limits, .. } = self;
        let steps: Vec<_> = grid.steps.iter().map(|&step| step as u32).collect();
        let (steps, count) = (&*gpu.constant(bytemuck::cast_slice(&steps))?, &(steps.len() as u32));
        let (size, cells) = (cells as usize, &cells);
        let kernels = kernels.costing(16 * *count as usize);
        let run = |name, arguments: &[_]| kernels.run_items(name, size, arguments);
        let (trees, parents) = (&gpu.buffer(size * 4)?, &gpu.buffer(size * 4)?);
        let offers = &gpu.buffer(size * key_size)?;
        let (flag, mut round) = (&gpu.zeroed(4)?, 0u32);
        let mut is_unfinished_after = |best: &Buffer| {
            round += 1;
            let end = arguments![best, cells, limits, trees, parents, flag, &round];
            kernels.run_items("end_round", size, end)?;
            gpu.read::<u32>(flag, 1).map(|flag| flag[0] == round)
        };

        run("plant", arguments![seeds, limits, cells, trees, parents])?;
        run("merge_cells", arguments![seeds, limits, steps, count, cells, offers, parents])?;
        let mut is_unfinished = is_unfinished_after(offers)?;
        while is_unfinished {
            let best = &gpu.zeroed(size * key_size + size.div_ceil(8))?;
            let offer = arguments![seeds, limits, trees, steps, count, cells, offers, best];
            kernels.run_items("offer", size, offer)?;
            if *key_size > 4 {
                kernels.run_items(
                    "offer_low_words",
                    size,
                    arguments![trees, offers, cells, best],
                )?;
            }
            let merge =
                arguments![seeds, limits, trees, steps, count, cells, offers, best, parents];
            kernels.run_items("merge_trees", size, merge)?;
            is_unfinished = is_unfinished_after(best)?;
        }
        Ok(limits)
    }

    fn settle(&self) -> Result<&Buffer> {
        let Self { gpu, kernels, grid, layout, seeds: levels, limits, .. } = self;
        let steps: Vec<_> = grid.steps.iter().map(|&step| step as i64).collect();
        let (steps, count) = (&*gpu.constant(bytemuck::cast_slice(&steps))?, &(steps.len() as u32));
        let usual = match grid.extent {
            [1, 1, _] => [1, 1, 256],
            [1, _, _] => [1, 16, 32],
            _ => [4, 8, 16],
        };
        let side = [0, 1, 2].map(|axis| grid.reach[axis].max(usual[axis]));
        let tiles = [0, 1, 2].map(|axis| grid.extent[axis].div_ceil(side[axis]));
        let settled = &gpu.zeroed(tiles.iter().product::<usize>() * 4)?;
        // A level crosses a tile in about as many laps as that is long.
        let visits = side.iter().product::<usize>().div_ceil(kernels.group()) * side[2];
        let settling = kernels.costing(visits.saturating_mul(4 * *count as usize));
        let xyz = |[z, y, x]: [usize; 3]| [x as u64, y as u64, z as u64, 0];
        let (side, last_wake, mut round) = (&xyz(side), &gpu.zeroed(4)?, 0u32);
        loop {
            for _ in 0..(round / 2).clamp(1, MAX_BATCH) {
                round += 1;
                for colour in (0..8).map(|colour| [colour >> 2, colour >> 1 & 1, colour & 1]) {
                    let groups = (0..3).map(|axis| (tiles[axis] + 1 - colour[axis]) / 2).product();
                    let colour = &xyz(colour);
                    let settle = arguments![
                        levels, limits, steps, count, layout, side, colour, settled, &round,
                        last_wake
                    ];
                    settling.run_groups("settle_levels", groups, settle)?;
                }
            }
            if gpu.read::<u32>(last_wake, 1)?[0] < round {
                return Ok(levels);
            }
        }
    }
}

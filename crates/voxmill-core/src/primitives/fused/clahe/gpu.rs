//! Launches the four steps of equalisation.

use super::Plan;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::grid::{Grid, grid_source};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("clahe");
/// A tile's rows are counted in segments of at most this length, as in the kernels.
const SEGMENT: usize = 1024;
const PIXELS_A_GROUP: usize = 1 << 15;

pub(super) fn levels(gpu: Gpu, image: &Dense, plan: &Plan) -> Result<Buffer> {
    let (dtype, kernels) = (image.dtype, gpu.kernels(&SOURCE, &[("T", image.dtype)], &[])?);
    let xyz = |[z, y, x]: [usize; 3]| [x as u32, y as u32, z as u32, 0];
    let (grid, tile, tiles) = (Grid::new(&kernels, plan.extent), xyz(plan.tile), xyz(plan.tiles));
    let (bin_count, tile_count) = (plan.bins as u32, plan.tiles.iter().product::<usize>());

    let (bins, edges) =
        (gpu.buffer(image.size * 2)?, gpu.constant(&encode_all(&plan.edges, dtype))?);
    let (size, used, guess) =
        (image.size as u64, plan.edges.len() as u32 - 1, encode_all(&plan.guess, dtype));
    let own = arguments![image.buffer()?, &bins, &size, &*edges, &used, Argument::Value(&guess)];
    kernels.run_items("find_bins", image.size.div_ceil(4), own)?;

    let tables = gpu.zeroed(tile_count.saturating_mul(plan.bins * 4))?;
    let parts = plan.tile.iter().product::<usize>().div_ceil(PIXELS_A_GROUP) as u32;
    let lane_bits =
        plan.tile[2].min(SEGMENT).div_ceil(8).next_power_of_two().min(kernels.group()).ilog2();
    let own =
        arguments![&bins, &tables, &grid, &tile, &tiles, &bin_count, &used, &parts, &lane_bits];
    kernels.costing(32 * PIXELS_A_GROUP / kernels.group()).run_groups(
        "count",
        tile_count * parts as usize,
        own,
    )?;
    kernels.costing(plan.bins).run_groups(
        "to_levels",
        tile_count,
        arguments![&tables, &bin_count, &plan.limit],
    )?;

    let target = gpu.buffer(image.size * dtype.size())?;
    let own = arguments![&bins, &tables, &target, &grid, &tile, &tiles, &bin_count];
    kernels.run_groups("blend", grid.groups(), own)?;
    Ok(target)
}

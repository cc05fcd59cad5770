//! Grows by fronts, and where those are long in coming or too wide to list, by tiles. They are settled
//! a colour at a time, until none wakes a neighbour. Where that takes long, the
//! mask is contracted.

use super::contract::{Links, contract};
use super::{Moves, front};
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "propagate", text: include_str!("propagate.cl") };
/// As in the kernel.
const PIXELS_AN_ITEM: usize = 4;
/// For some dozens of sweeps, with 26 neighbours a pixel.
const SETTLING_STEPS: usize = 16 << 10;
const MAX_CELLS: usize = 2048;
/// Rounds between two questions to the device grow to this.
const MAX_BATCH: u32 = 16;

/// Few masks take more rounds than this.
const USUAL_ROUNDS: u32 = 12;
/// Once a wave in the open would enter so many tiles a round, one in a corridor can be told from it.
const SPREAD: u32 = 48;
/// Rounds between the first contractions of a thick mask. They grow by a quarter each time.
const MENDING_ROUNDS: u32 = 3;

/// The tiles that a round changed at their rims.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Front {
    tiles: u32,
    /// Those of them in which a pixel was reached for the first time.
    pioneers: u32,
    /// The least new distance there, with its bits inverted. Lesser ones are final.
    nearness: u32,
}

/// Lowers the keys in the mask until no path gives a lesser one. A pixel with the label 0 has none.
/// With `seeds`, the keys start as those labels in the mask, at the distance 0.
pub(in crate::primitives) fn settle(
    gpu: Gpu,
    [distances, labels]: [&Buffer; 2],
    seeds: Option<&Buffer>,
    mask: &Buffer,
    moves: &Moves,
) -> Result<()> {
    if front::advance(gpu, [distances, labels], seeds, mask, moves)? {
        return Ok(());
    }
    let (kernels, extent, steps) = (gpu.kernels(&SOURCE, &[], &[])?, moves.extent, moves.lengths);
    let tile = tile_shape(extent, kernels.group() * PIXELS_AN_ITEM);
    let tiles: [usize; 3] = std::array::from_fn(|axis| extent[axis].div_ceil(tile[axis]));
    let all_awake = || gpu.zeroed(tiles.iter().product::<usize>() * 4);
    let mut settled = all_awake()?;
    // A wave passes two tiles per round, so after so many only winding paths are left.
    let mut crossing = tiles.iter().sum::<usize>() as u32 / 2 + USUAL_ROUNDS;
    let thickness = tiles.into_iter().min().unwrap_or(1) as u32;
    let spreading = (SPREAD / thickness).max(USUAL_ROUNDS + 1);
    let mut next_contraction = USUAL_ROUNDS;

    let xyz = |[z, y, x]: [usize; 3]| [x as u32, y as u32, z as u32, 0];
    let (size, tile_bits) = (xyz(extent), xyz(tile.map(|side| side.ilog2() as usize)));
    let (mut round, mut batch, mut widest) = (0u32, 2, 0);
    loop {
        let fronts = gpu.zeroed(batch as usize * size_of::<Front>())?;
        for place in 0..batch {
            for colour in 0..8 {
                let colour = [colour >> 2, colour >> 1 & 1, colour & 1];
                let groups = (0..3).map(|axis| (tiles[axis] + 1 - colour[axis]) / 2).product();
                let colour = xyz(colour);
                kernels.costing(SETTLING_STEPS).run_groups(
                    "settle",
                    groups,
                    arguments![
                        mask, labels, distances, &size, &tile_bits, &colour, &steps, &settled,
                        &place, &fronts
                    ],
                )?;
            }
        }
        round += batch;
        let fronts = gpu.read::<Front>(&fronts, batch as usize)?;
        widest = fronts.iter().fold(widest, |widest, front| widest.max(front.pioneers));
        let front = fronts[batch as usize - 1];
        if front.tiles == 0 {
            return Ok(());
        }
        let is_time_to_tell = (round - batch..round).contains(&(spreading - 1));
        if is_time_to_tell && widest <= round * round.min(thickness) {
            (crossing, next_contraction) = (crossing.min(round), round);
        }
        if round >= next_contraction {
            let links = if round < crossing { Links::AllIfThin } else { Links::Few };
            if contract(gpu, [distances, labels], (mask, !front.nearness), moves, links)? {
                return Ok(());
            }
            settled = all_awake()?;
            next_contraction = match links {
                Links::AllIfThin => crossing,
                Links::Few => round + MENDING_ROUNDS + (round - crossing) / 4,
            };
        }
        batch = (round / 2).clamp(1, MAX_BATCH).min(next_contraction - round);
    }
}

/// Powers of two, as near a cube as the image allows, whose rim still fits in local memory.
fn tile_shape(extent: [usize; 3], max_pixels: usize) -> [usize; 3] {
    let cells = |tile: [usize; 3]| -> usize {
        (0..3).map(|axis| if extent[axis] > 1 || axis == 2 { tile[axis] + 2 } else { 1 }).product()
    };
    let mut tile = [1; 3];
    loop {
        let before = tile;
        for axis in (0..3).rev() {
            let mut larger = tile;
            larger[axis] *= 2;
            let fits = larger.iter().product::<usize>() <= max_pixels && cells(larger) <= MAX_CELLS;
            if tile[axis] < extent[axis] && fits {
                tile = larger;
            }
        }
        if tile == before {
            return tile;
        }
    }
}

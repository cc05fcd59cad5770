//! The host's side of `tiles.cl`.

use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::border::Border;
use crate::primitives::common::window::{Job, Sweep};
use bytemuck::{Pod, Zeroable, cast_slice};
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "rank in tiles",
    text: concat!(
        include_str!("../../common/window/fold.cl"),
        include_str!("../../common/window/borders.cl"),
        include_str!("order.cl"),
        include_str!("tiles.cl")
    ),
};

/// Pixels that a work-item sorts.
const HELD: usize = 16;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tiling {
    first: [i64; 3],
    /// Each length with its reciprocal times 2^31.
    sides: [[u32; 2]; 3],
    results: [[u32; 2]; 3],
    tiles: [u32; 3],
    words: u32,
}

/// Whether a tile of `count` pixels has enough results to pay for sorting it.
fn fits(sweep: Sweep, count: usize) -> bool {
    sweep.extent.iter().map(|&side| if side > 1 { side + 2 } else { 1 }).product::<usize>() <= count
}

/// The results along each axis of a tile of up to `count` pixels, such that the image has the fewest.
fn results_a_tile(sweep: Sweep, count: usize) -> [usize; 3] {
    let Sweep { image, extent, .. } = sweep;
    let most = |axis: usize, room: usize| (room + 1).saturating_sub(extent[axis]).min(image[axis]);
    let choices =
        |axis: usize, room: usize| 1..=most(axis, if extent[axis] > 1 { room } else { 1 });
    let all = choices(0, count / extent[1] / extent[2]).flat_map(|z| {
        let room = count / (z + extent[0] - 1);
        choices(1, room / extent[2]).map(move |y| [z, y, most(2, room / (y + extent[1] - 1))])
    });
    let tiles =
        |it: &[usize; 3]| (0..3).map(|axis| image[axis].div_ceil(it[axis])).product::<usize>();
    all.min_by_key(tiles).unwrap_or([1; 3])
}

/// The footprint in a tile with these sides, as words of 32 bits and the place of each.
fn words(sweep: Sweep, sides: [usize; 3]) -> Vec<[u32; 2]> {
    let mut words: Vec<[u32; 2]> = Vec::new();
    for place in sweep.pixels().map(|[z, y, x]| ((z * sides[1] + y) * sides[2] + x) as u32) {
        match words.last_mut() {
            Some([start, bits]) if place - *start < 32 => *bits |= 1 << (place - *start),
            _ => words.push([place, 1]),
        }
    }
    words
}

/// `None` if the footprint or the type is too large. The job's pixels are read as their bits.
pub(super) fn run(gpu: Gpu, (sweep, input, working): Job, rank: usize) -> Result<Option<Buffer>> {
    let bytes = working.dtype.size();
    let is_cramped = bytes == 4 && gpu.capabilities().local_memory < 33 << 10;
    let gpu = gpu.with_group(if is_cramped { 128 } else { 256 });
    if bytes > 4 || !fits(sweep, HELD * gpu.usual_group()) {
        return Ok(None);
    }
    let kernels = working.kernels(gpu, &SOURCE, "RANK")?;
    let count = HELD * kernels.group();
    if !fits(sweep, count) {
        return Ok(None);
    }
    let results = results_a_tile(sweep, count);
    let sides = std::array::from_fn(|axis| results[axis] + sweep.extent[axis] - 1);
    let tiles: [_; 3] = std::array::from_fn(|axis| sweep.image[axis].div_ceil(results[axis]));
    let words = words(sweep, sides);
    let divisor = |length: usize| [length as u32, (1u32 << 31).div_ceil(length as u32)];
    let tiling = Tiling {
        first: sweep.first,
        sides: sides.map(divisor),
        results: results.map(divisor),
        tiles: tiles.map(|it| it as u32),
        words: words.len() as u32,
    };
    let groups =
        tiles.iter().product::<usize>() * (input.size / sweep.image.iter().product::<usize>());
    let borders = sweep.image.map(|length| Border::new(sweep.mode, length));
    let (target, table) = (gpu.buffer(input.size * bytes)?, gpu.constant(cast_slice(&words))?);
    let [flip, outside] = [&working.flip[..], &working.outside].map(Argument::Value);
    let (is_float, rank) = (u32::from(input.dtype.is_float()), rank as u32);
    let arguments = arguments![
        &target,
        input.buffer()?,
        &borders,
        flip,
        outside,
        &tiling,
        &*table,
        &is_float,
        &rank
    ];
    kernels.costing(HELD * (500 + 20 * words.len())).run_groups(
        "rank_in_tiles",
        groups,
        arguments,
    )?;
    Ok(Some(target))
}

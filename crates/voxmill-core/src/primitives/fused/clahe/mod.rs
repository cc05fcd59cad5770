//! `clahe`: contrast-limited adaptive histogram equalisation (Zuiderveld, 1994).
//!
//! Pixels are put in bins. Each tile's histogram is clipped, and its running sum becomes a table of
//! levels. A pixel's result blends its bin's levels in the tiles around it. Tiles start at the
//! image's origin, and the last ones are filled by mirroring.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::primitives::common::real::{dense_reals, with_real};
use crate::primitives::fused::rescale;
use crate::primitives::volume;
use std::array::from_fn;
use voxmill_base::{DType, Result, Scalar};

/// The greatest level. Bins are whole numbers of levels wide, as in scikit-image.
const TOP: u32 = (1 << 14) - 1;
/// The bin of NaN, which no histogram counts.
const NO_BIN: u16 = u16::MAX;

struct Plan {
    extent: [usize; 3],
    tile: [usize; 3],
    tiles: [usize; 3],
    bins: usize,
    /// The most that a bin may hold.
    limit: u32,
    /// The least value of each bin that a pixel can have, between two NaNs, which end any search.
    edges: Vec<f64>,
    /// A value minus the first, times the second, is near its bin.
    guess: [f64; 2],
}

/// Levels from 0 to 16383, as floats, for an image whose finite values span `range`, which is not
/// empty. A tile has at most 2³⁰ pixels, of which a bin may hold `limit`. NaN stays.
pub fn levels(
    image: &Array,
    range: [Scalar; 2],
    tile: &[usize],
    bins: usize,
    limit: u32,
) -> Result<Array> {
    // Integers that float32 would round become halves of levels first.
    let (ends, top) = (range.map(Scalar::to_f64), 2 * i128::from(TOP));
    if ends.iter().any(|end| end.abs() > f64::from(1 << 24))
        && let Some(halves) = rescale::linear(image, range, [0, top], DType::U16)?
    {
        return levels(&halves, [(-0.5).into(), (top as f64 - 0.5).into()], tile, bins, limit);
    }
    let (extent, tile, dense) = (volume(image.shape())?, volume(tile)?, dense_reals(image)?);
    let bin_width = bin_width(bins);
    let firsts = (bin_width..=TOP as usize).step_by(bin_width);
    let edges = firsts.map(|level| least_value_at(level, ends, dense.dtype));
    let plan = Plan {
        extent,
        tile,
        tiles: from_fn(|axis| extent[axis].div_ceil(tile[axis])),
        bins,
        limit,
        edges: [f64::NAN].into_iter().chain(edges).chain([f64::NAN]).collect(),
        guess: [ends[0], f64::from(TOP) / bin_width as f64 / (ends[1] - ends[0])],
    };
    let memory: Memory = match image.device().gpu()? {
        Some(gpu) => gpu::levels(gpu, &dense, &plan)?.into(),
        None => with_real!(dense.dtype, T => cpu::levels::<T>(dense.host()?, &plan)?.into()),
    };
    Array::new(image.device(), image.shape(), dense.dtype, memory)
}

/// The least value of `dtype` that rounds to `level` or above. Comparing with it gives the same
/// bins on every device.
fn least_value_at(level: usize, [low, high]: [f64; 2], dtype: DType) -> f64 {
    let level_of = |value: f64| {
        ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) * f64::from(TOP)).round_ties_even()
    };
    // Rounding moves it only a little from where it should be, which spares most of the halvings.
    let share = (level as f64 - 0.5) / f64::from(TOP);
    let (guess, slack) =
        (low * (1.0 - share) + high * share, low.abs().max(high.abs()) * 4.0 * f64::EPSILON);
    let is_near = level_of(guess - slack) < level as f64 && level_of(guess + slack) >= level as f64;
    let (mut below, mut above, halvings) =
        if is_near { (guess - slack, guess + slack, 16) } else { (low, high, 64) };
    for _ in 0..halvings {
        let middle = below.midpoint(above);
        *(if level_of(middle) < level as f64 { &mut below } else { &mut above }) = middle;
    }
    match above as f32 {
        _ if dtype == DType::F64 => above,
        single if f64::from(single) < above => single.next_up().into(),
        single => single.into(),
    }
}

/// In levels.
fn bin_width(bins: usize) -> usize {
    1 + (TOP as usize + 1) / bins
}

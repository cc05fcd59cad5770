//! Thresholds that an image's histogram suggests.

use super::statistics::{bin_count, equal_edges, finite_range};
use crate::{Array, DType, Result, Scalar};
use voxmill_core::primitives::histogram;
use voxmill_macros::operation;

/// An integer image has one bin a value up to this many.
const MAX_INTEGER_BINS: i128 = 1 << 20;

/// The level that best splits an image into dark and bright pixels, by Otsu's method.
///
/// Pixels above the level are the bright ones. Of equally good levels the lowest is returned, and
/// a constant image gives its value. An integer image has one bin a value, unless it spans more
/// than 1,048,576 values: then neighbouring values share a bin.
///
/// N. Otsu, "A threshold selection method from gray-level histograms", 1979.
#[operation(reach = Whole)]
pub fn threshold_otsu(
    /// The image, with no NaN or infinity.
    image: &Array,
    /// The number of bins for a float image.
    #[param(default = 256, Positive)]
    nbins: i64,
) -> Result<Scalar> {
    let nbins = bin_count(nbins, "nbins")?;
    let (low, high) = finite_range(image)?;
    if low == high {
        return Ok(low);
    }
    if let Some((low, high)) = low.to_i128().zip(high.to_i128()) {
        let width = (high - low) / MAX_INTEGER_BINS + 1;
        let counts = if width == 1 {
            let counts =
                histogram::tally(image, low, (high - low) as usize + 1)?.to_vec::<i64>()?;
            counts.into_iter().map(|count| count as u64).collect()
        } else {
            let starts = (0..=(high - low) / width).map(|bin| low + bin * width);
            histogram::count(image, &Vec::from_iter(starts.chain([high]).map(Scalar::Int)))?
        };
        let last_dark = best_split(&counts) as i128;
        return Ok(Scalar::Int(low + (last_dark + 1) * width - 1));
    }
    let is_float32 = image.dtype() == DType::F32;
    let edges = equal_edges((low.to_f64(), high.to_f64()), nbins, is_float32);
    let limits: Vec<Scalar> = edges.iter().map(|&edge| edge.into()).collect();
    let last_dark = best_split(&histogram::count(image, &limits)?);
    let centre = edges[last_dark].midpoint(edges[last_dark + 1]);
    Ok(if is_float32 { (centre as f32).into() } else { centre.into() })
}

/// The last bin of the dark class, for which the variance between the classes is greatest. Bins are
/// equal, so their numbers can stand for their values, and the sums are exact.
fn best_split(counts: &[u64]) -> usize {
    let moment = |(bin, &count): (usize, &u64)| bin as u128 * u128::from(count);
    let (all, all_moment): (u64, u128) =
        (counts.iter().sum(), counts.iter().enumerate().map(moment).sum());
    let (mut dark, mut dark_moment, mut best) = (0, 0, (0, 0.0));
    for (bin, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        (dark, dark_moment) = (dark + count, dark_moment + moment((bin, count)));
        let gap = (all_moment * u128::from(dark) - dark_moment * u128::from(all)) as f64;
        let variance = gap * gap / (dark as f64 * (all - dark) as f64);
        if variance > best.1 {
            best = (bin, variance);
        }
    }
    best.0
}

//! scikit-image's bilateral filter, whose weights come from tables.

use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, index_type, sum_of};
use crate::{Array, DType, Expr, Result};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// Taps in one pass, so that all windows share a kernel.
const TAPS: usize = 7;

/// From a padded plane with its channels first. `weights` has one for each pixel of the square
/// window. A difference in colour, times `scale`, is rounded down to an index of `table`.
#[internal_operation]
fn tabulated_bilateral(
    padded: &Array,
    weights: Vec<f64>,
    table: &Array,
    scale: f64,
) -> Result<Array> {
    let side = weights.len().isqrt();
    let &[count @ 1..=8, height, width] = padded.shape() else {
        bail!(Value, "the image must be a plane of 1 to 8 channels");
    };
    let pixels =
        Pixels::new(padded.device(), &[height, width].map(|it| (it + 1).saturating_sub(side)));
    let corner = pixels.index(0).astype(index_type(padded.size())) * width + pixels.index(1);
    let colour = |tap: usize| {
        let at = |channel: usize| (channel * height + tap / side) * width + tap % side;
        Vec::from_iter((0..count).map(|channel| (&corner + at(channel)).gather(padded)))
    };
    let (own, zero) =
        (colour(side / 2 * (side + 1)), Array::zeros(padded.device(), &[], padded.dtype())?);
    // The channels' sums, and then the weights'.
    let mut sums = vec![Expr::from(zero); count + 1];
    for first in (0..weights.len()).step_by(TAPS) {
        for tap in first..first + TAPS {
            let other = colour(tap.min(weights.len() - 1));
            let distance = sum_of(own.iter().zip(&other).map(|(a, b)| (a - b).pow(2))).sqrt();
            let likeness = (distance * scale)
                .minimum(table.size() as f64 - 1.0)
                .astype(DType::I32)
                .gather(table);
            let weight = likeness * weights.get(tap).copied().unwrap_or(0.0);
            let terms = other.iter().map(|value| value * &weight).chain([weight.clone()]);
            sums = sums.iter().zip(terms).map(|(sum, term)| sum + term).collect();
        }
        sums = pixels.eval_each(&sums)?.into_iter().map(Expr::from).collect();
    }
    pixels.eval_planes(&Vec::from_iter(sums[..count].iter().map(|sum| sum / &sums[count])))
}

//! Registering two images by the correlation of their valid pixels (Padfield, 2012).
//!
//! At each shift, the overlap's size, sums and sums of squares and of products are all
//! cross-correlations, which Fourier transforms give at once.

use super::cross_correlation::unit_of;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::Pixels;
use crate::ops::common::spectra::{all_sizes, precision};
use crate::{Array, DType, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{Fold, sum, whole};
use voxmill_core::primitives::transform::fft::{Transform, fast_size, transform};

/// The spectra of the mask, and of the valid values and their squares.
fn spectra(
    image: &Array,
    mask: &Array,
    sizes: &[(usize, usize)],
    real: DType,
) -> Result<Vec<Array>> {
    let (pixels, is_valid) = (Pixels::of(image), mask.ne(0));
    let ones = pixels.eval(is_valid.astype(real))?;
    let valid = pixels.eval(is_valid.select(image.astype(real), 0.0))?;
    // Around their mean, variances do not cancel.
    let mean = sum(&valid)?.to_f64() / sum(&ones)?.to_f64().max(1.0);
    let centred = (&valid - mean) / unit_of(&valid)? * &ones;
    let powers = pixels.eval_each(&[centred.clone(), &centred * &centred])?;
    [&ones]
        .into_iter()
        .chain(&powers)
        .map(|it| transform(it, Transform::ToHalf, sizes, 1.0))
        .collect()
}

/// By how much to move the second image onto the first, from where their centres meet.
pub(super) fn masked_shift(
    images: [&Array; 2],
    masks: [&Array; 2],
    overlap_ratio: f64,
    real: DType,
) -> Result<Vec<f64>> {
    let [fixed, moving] = images.map(Array::shape);
    if fixed.len() != moving.len() || images.iter().any(|it| it.size() == 0) {
        let [fixed, moving] = [Shape(fixed), Shape(moving)];
        bail!(
            Value,
            "the images have shapes {fixed} and {moving}, which must have as many axes and not be empty"
        );
    }
    if images.iter().any(|it| it.dtype().is_complex()) {
        bail!(Value, "an image is complex, and with a mask both must be real");
    }
    ensure_shape("reference_mask", Some(masks[0]), images[0])?;
    ensure_shape("moving_mask", Some(masks[1]), images[1])?;
    let shape: Vec<_> = fixed.iter().zip(moving).map(|(a, b)| fast_size(a + b - 1)).collect();
    let (sizes, pixels) = (all_sizes(&shape), Pixels::new(images[0].device(), &shape));
    let (a, b) =
        (spectra(images[0], masks[0], &sizes, real)?, spectra(images[1], masks[1], &sizes, real)?);
    let scale = 1.0 / shape.iter().product::<usize>() as f64;
    let sums = |i: usize, j: usize| {
        transform(&(&a[i] * b[j].conj()).eval()?, Transform::FromHalf, &sizes, scale)
    };
    let (counts, sum_a, sum_b) = (sums(0, 0)?, sums(1, 0)?, sums(0, 1)?);
    let count = counts.rint().maximum(1.0);
    let spread = |squares: Array, sum: &Array| (&squares - sum * sum / &count).maximum(0.0);
    let covariance = &sums(1, 1)? - &sum_a * &sum_b / &count;
    let deviations = spread(sums(2, 0)?, &sum_a).sqrt() * spread(sums(0, 2)?, &sum_b).sqrt();
    let parts = pixels.eval_each(&[covariance, deviations])?;
    drop((a, b, sum_a, sum_b));

    let largest = |array: &Array| whole(array, Fold::Maximum).map(|it| it.to_f64());
    let least_count = (overlap_ratio * largest(&counts)?.round()).max(1.0);
    let is_sound =
        parts[1].gt(1e3 * precision(real)[0] * largest(&parts[1])?) & counts.rint().ge(least_count);
    let correlation = pixels.eval(is_sound.select((&parts[0] / &parts[1]).minimum(1.0), 0.0))?;
    let peak = largest(&correlation)?;
    if peak <= 0.0 {
        return Ok(vec![0.0; shape.len()]);
    }
    // Equal peaks give their mean.
    let is_peak = correlation.eq(peak);
    let peaks = sum(&is_peak.eval()?)?.to_f64();
    let along = |axis: usize| {
        let index = pixels.index(axis);
        let shift = index.lt(fixed[axis]).select(index, index - shape[axis]);
        let mean = sum(&pixels.eval(is_peak.select(shift, 0))?)?.to_f64() / peaks;
        Ok(mean + (moving[axis] as f64 - fixed[axis] as f64) / 2.0)
    };
    (0..shape.len()).map(along).collect()
}

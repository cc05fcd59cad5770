//! The coefficients of the cubic B-spline through an image's pixels.
//!
//! The filter that undoes the spline's (1, 4, 1) / 6 has weights that shrink by a factor of
//! 2 - √3 with each pixel (Unser, 1999). Cut off where the type cannot tell, it is a short
//! window: quick in parallel, and NaN stays near where it was.

use super::{Coordinate, Order, ResampleMode, Sampling, affine};
use crate::Array;
use crate::primitives::stencil::separable::{Pass, correlate};
use voxmill_base::{DType, Result};

pub(super) fn radius(dtype: DType) -> usize {
    if dtype == DType::F64 { 27 } else { 12 }
}

/// What the taps read, and by how many pixels it starts before the image along the `sampled` axes.
pub(super) fn coefficients(
    image: &Array,
    sampled: [bool; 3],
    sampling: &Sampling,
) -> Result<(Array, usize)> {
    if !sampling.is_prefiltered() || image.size() == 0 || !sampled.contains(&true) {
        return Ok((image.clone(), 0));
    }
    let (sampled, radius) = (&sampled[3 - image.ndim()..], radius(image.dtype()));
    // In the other modes the coefficients continue as the pixels do.
    let (padded, margin) = match sampling.mode {
        ResampleMode::Nearest | ResampleMode::GridConstant => {
            (padded(image, sampled, radius, sampling)?, radius)
        }
        _ => (image.clone(), 0),
    };
    let powers = (0..=2 * radius).map(|tap| (3f64.sqrt() - 2.0).powi(tap.abs_diff(radius) as i32));
    let total: f64 = powers.clone().sum();
    let weights: Vec<_> = powers.map(|power| power / total).collect();
    let (mode, first) = (sampling.mode.of_taps(), -(radius as i64));
    let passes: Vec<_> = (0..image.ndim())
        .filter(|&axis| sampled[axis])
        .map(|axis| Pass::weighted(padded.shape(), axis, mode, first, &weights))
        .collect();
    Ok((correlate(&padded, &passes, sampling.constant)?, margin))
}

/// In floats, which can hold the constant.
fn padded(image: &Array, sampled: &[bool], margin: usize, sampling: &Sampling) -> Result<Array> {
    let widen = |axis: usize| {
        let margin = if sampled[axis] { margin } else { 0 };
        let coordinate = Coordinate::along(axis, image.ndim(), [-(margin as f64), 1.0, 0.0]);
        (coordinate, image.shape()[axis] + 2 * margin)
    };
    let (coordinates, shape): (Vec<_>, Vec<_>) = (0..image.ndim()).map(widen).unzip();
    affine(image, &coordinates, &shape, &Sampling { order: Order::Linear, ..*sampling })
}

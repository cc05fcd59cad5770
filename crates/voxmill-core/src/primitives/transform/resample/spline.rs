//! The coefficients of the B-spline through an image's pixels.
//!
//! The filter that gives them is a product of two-sided geometric series (Unser, 1999). Cut off
//! where the type cannot tell, it is a short window: quick in parallel, and NaN stays near where it was.

use super::{Coordinate, Order, ResampleMode, Sampling, affine};
use crate::Array;
use crate::primitives::Mode;
use crate::primitives::stencil::separable::{Pass, correlate};
use voxmill_base::{DType, Result, Scalar};

/// The ratios of the series, the largest first.
fn poles(order: usize) -> Vec<f64> {
    // With w = z + 1/z, the sampled spline is a polynomial in w. These are its roots.
    let roots = match order {
        2 => vec![-6.0],
        3 => vec![-4.0],
        4 => vec![-38.0 + 1216f64.sqrt(), -38.0 - 1216f64.sqrt()],
        5 => vec![-13.0 + 105f64.sqrt(), -13.0 - 105f64.sqrt()],
        _ => Vec::new(),
    };
    roots.into_iter().map(|w: f64| 2.0 / (w - (w * w - 4.0).sqrt())).collect()
}

/// How far the pixels that make a coefficient may lie.
pub fn prefilter_radius(order: usize, dtype: DType) -> usize {
    let negligible: f64 = if dtype == DType::F64 { 4e-16 } else { 1.5e-7 };
    poles(order).first().map_or(0, |pole| (negligible.ln() / pole.abs().ln()).ceil() as usize)
}

/// The coefficients of the spline of an order up to 5 through the pixels along `axes`, as floats.
pub fn prefiltered(
    image: &Array,
    order: usize,
    axes: &[usize],
    mode: Mode,
    cval: Scalar,
) -> Result<Array> {
    let (poles, radius) = (poles(order), prefilter_radius(order, image.dtype()));
    // Partial fractions turn the product of the series into a sum.
    let term = |(which, pole): (usize, &f64), distance: usize| {
        let sign = if which == 0 { 1.0 } else { -1.0 };
        sign * pole.powi(distance as i32) / (pole - 1.0 / pole)
    };
    let weight = |tap: usize| match poles.len() {
        0 => 1.0,
        _ => poles.iter().enumerate().map(|it| term(it, tap.abs_diff(radius))).sum(),
    };
    let total: f64 = (0..=2 * radius).map(weight).sum();
    let weights: Vec<_> = (0..=2 * radius).map(|tap| weight(tap) / total).collect();
    let pass = |axis: usize| Pass::weighted(image.shape(), axis, mode, -(radius as i64), &weights);
    let passes: Vec<_> = (0..image.ndim()).filter(|it| axes.contains(it)).map(pass).collect();
    correlate(image, &passes, cval)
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
    let (sampled, radius) = (&sampled[3 - image.ndim()..], prefilter_radius(3, image.dtype()));
    // In the other modes the coefficients continue as the pixels do.
    let (padded, margin) = match sampling.mode {
        ResampleMode::Nearest | ResampleMode::GridConstant => {
            (padded(image, sampled, radius, sampling)?, radius)
        }
        _ => (image.clone(), 0),
    };
    let axes = Vec::from_iter((0..image.ndim()).filter(|&axis| sampled[axis]));
    Ok((prefiltered(&padded, 3, &axes, sampling.mode.of_taps(), sampling.constant)?, margin))
}

/// In floats, which can hold the constant.
fn padded(image: &Array, sampled: &[bool], margin: usize, sampling: &Sampling) -> Result<Array> {
    let widen = |axis: usize| {
        let margin = if sampled[axis] { margin } else { 0 };
        let coordinate = Coordinate::along(axis, image.ndim(), [-(margin as f64), 1.0, 0.0]);
        (coordinate, image.shape()[axis] + 2 * margin)
    };
    let (coordinates, shape): (Vec<_>, Vec<_>) = (0..image.ndim()).map(widen).unzip();
    affine(
        image,
        &coordinates,
        &shape,
        &Sampling { order: Order::Linear, limits: None, ..*sampling },
    )
}

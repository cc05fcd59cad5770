//! The extent and the weights of filters' windows.

use super::axes::chosen_axes;
use crate::{Array, PerAxis, Result};
use voxmill_base::bail;

/// The farthest that a window may reach, in pixels.
pub(crate) const MAX_RADIUS: usize = 1 << 22;

/// The narrowest Gaussian whose derivatives can be sampled, in pixels. The second derivative of one of
/// 0.7 gives a flat image 0.5% of its value, and that of one of 0.5 gives it 56%.
pub(crate) const LEAST_SIGMA: f64 = 0.7;

pub(crate) fn gaussian_radii(
    sigmas: &[f64],
    truncate: f64,
    radius: &Option<PerAxis<usize>>,
) -> Result<Vec<usize>> {
    let radii = match radius {
        Some(radius) => radius.expand(sigmas.len(), "radius")?,
        None => sigmas.iter().map(|sigma| (truncate * sigma + 0.5) as usize).collect(),
    };
    if let Some((sigma, radius)) = sigmas.iter().zip(&radii).find(|pair| *pair.1 > MAX_RADIUS) {
        bail!(
            Value,
            "sigma {sigma:?} has a radius of {radius} pixels, and the limit is {MAX_RADIUS}"
        );
    }
    Ok(radii)
}

pub(crate) fn gaussian_reach(
    input: &Array,
    axes: &Option<PerAxis<i64>>,
    sigma: &PerAxis<f64>,
    truncate: f64,
    radius: &Option<PerAxis<usize>>,
) -> Result<Vec<usize>> {
    let axes = chosen_axes(input, axes)?;
    let radii = gaussian_radii(&sigma.expand(axes.len(), "sigma")?, truncate, radius)?;
    Ok(on_all_axes(input, &axes, radii))
}

/// A derivative of the Gaussian is the Gaussian times a Hermite polynomial.
pub(crate) fn gaussian_weights(sigma: f64, order: usize, radius: usize) -> Vec<f64> {
    let positions = || (0..=2 * radius).map(|tap| (tap as f64 - radius as f64) / sigma);
    let bell = |x: f64| (-0.5 * x * x).exp();
    let hermite = |x: f64| {
        (0..order).fold((1.0, 0.0), |(now, before), n| (x * now - n as f64 * before, now)).0
    };
    let scale = positions().map(bell).sum::<f64>() * sigma.powi(order as i32);
    positions().map(|x| hermite(x) * bell(x) / scale).collect()
}

fn usual_weights(sigma: f64) -> Vec<f64> {
    gaussian_weights(sigma.max(1e-3), 0, ((4.0 * sigma + 0.5) as usize).min(MAX_RADIUS))
}

/// The central weight of a Gaussian.
pub(crate) fn gaussian_peak(sigma: f64) -> f64 {
    usual_weights(sigma).into_iter().fold(0.0, f64::max)
}

/// The deviation that is left of white noise after a Gaussian and some further weights.
pub(crate) fn gaussian_noise_gain(sigma: f64, further: &[f64]) -> f64 {
    let weights = usual_weights(sigma);
    let mut both = vec![0.0; weights.len() + further.len()];
    for (by, factor) in further.iter().enumerate() {
        both[by..].iter_mut().zip(&weights).for_each(|(sum, weight)| *sum += factor * weight);
    }
    both.iter().map(|it| it * it).sum::<f64>().sqrt()
}

/// The filtered axes' reaches in their places, and 0 for the others.
pub(crate) fn on_all_axes(
    input: &Array,
    axes: &[usize],
    reaches: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    let mut all = vec![0; input.ndim()];
    axes.iter().zip(reaches).for_each(|(&axis, reach)| all[axis] = reach);
    all
}

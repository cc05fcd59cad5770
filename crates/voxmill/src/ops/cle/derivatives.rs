//! Gaussians, their derivatives, and the Hessian's eigenvalues.

use super::{as_type, floats_on};
use crate::ops::array::stack;
use crate::ops::feature::hessian_matrix_eigvals;
use crate::ops::filters::{correlate1d, gaussian_filter};
use crate::{Array, DType, Device, Index, Mode, Result};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// Cut off at four sigmas, rounded down.
#[internal_operation]
pub(super) fn blurred(image: &Array, sigmas: Vec<f64>) -> Result<Array> {
    let radii: Vec<_> = sigmas.iter().map(|sigma| (4.0 * sigma) as usize).collect();
    gaussian_filter(image, sigmas).radius(radii).mode(Mode::Nearest).run()
}

/// The weights' magnitudes add up to 1, where a weight of 0 counts as 1.
fn derivative_weights(sigma: f64, order: usize) -> Result<Vec<f64>> {
    if !(f64::MIN_POSITIVE..1e4).contains(&sigma) {
        bail!(Value, "sigma is {sigma}, and must be above 0 and below 10000");
    }
    let radius = ((8.0 * sigma) as i32 - 1).max(0) / 2;
    let weight = |x: i32| {
        let (x, variance) = (f64::from(x), sigma * sigma);
        let factor = [1.0, x / variance, (x * x - variance) / (variance * variance)][order.min(2)];
        factor * (-x * x / (2.0 * variance)).exp()
    };
    let weights: Vec<_> = (-radius..=radius).map(weight).collect();
    let total: f64 = weights.iter().map(|&it| if it == 0.0 { 1.0 } else { it.abs() }).sum();
    Ok(weights.iter().map(|it| it / total).collect())
}

/// The weights of two filters, one after the other.
fn chained(first: &[f64], second: &[f64]) -> Vec<f64> {
    let mut weights = vec![0.0; first.len() + second.len() - 1];
    for (start, factor) in first.iter().enumerate() {
        weights[start..].iter_mut().zip(second).for_each(|(sum, weight)| *sum += factor * weight);
    }
    weights
}

fn along(image: &Array, axis: usize, weights: Vec<f64>) -> Result<Array> {
    correlate1d(image, &floats_on(&Device::cpu(), &[weights.len()], weights)?)
        .axis(axis as i64)
        .mode(Mode::Nearest)
        .run()
}

/// An axis with a sigma of 0 is left as it is.
#[internal_operation]
fn gaussian_derivative(image: &Array, sigmas: Vec<f64>, orders: Vec<usize>) -> Result<Array> {
    let mut passes = sigmas.into_iter().zip(orders).enumerate().filter(|pass| pass.1.0 != 0.0);
    let first = image.astype(DType::F32).eval()?;
    passes.try_fold(first, |image, (axis, (sigma, order))| {
        along(&image, axis, derivative_weights(sigma, order)?)
    })
}

/// The Hessian's eigenvalues along a new first axis, from the greatest down: by differences, or by
/// derivatives of a Gaussian.
#[internal_operation]
fn hessian_eigenvalues(image: &Array, sigma: Option<f64>) -> Result<Array> {
    let (image, ndim) = (as_type(image, DType::F32)?, image.ndim());
    let element = |(first, second): (usize, usize)| {
        (0..ndim).try_fold(image.clone(), |image, axis| {
            let orders = [first, second].map(|it| usize::from(it == axis));
            let weights = match (sigma, orders) {
                // Two first derivatives, each with half of the variance.
                (Some(sigma), _) => {
                    let [one, other] =
                        orders.map(|order| derivative_weights(sigma / 2f64.sqrt(), order));
                    chained(&one?, &other?)
                }
                (None, [0, 0]) => return Ok(image),
                (None, [1, 1]) => vec![1.0, -2.0, 1.0],
                (None, _) => vec![-0.5, 0.0, 0.5],
            };
            along(&image, axis, weights)
        })
    };
    let pairs = (0..ndim).flat_map(|first| (first..ndim).map(move |second| (first, second)));
    hessian_matrix_eigvals(&stack(pairs.map(element).collect::<Result<Vec<_>>>()?).run()?).run()
}

/// The greatest response of bright ridges over some scales.
#[internal_operation]
fn ridges(image: &Array, sigmas: Vec<f64>) -> Result<Array> {
    let none = Array::zeros(image.device(), image.shape(), DType::F32)?;
    sigmas.into_iter().try_fold(none, |best, sigma| {
        let values = hessian_eigenvalues(image, Some(sigma))?;
        let depth =
            |rank: isize| values.slice(&[Index::At(rank)]).map(|value| (-&value).maximum(0));
        let across = if image.ndim() == 3 { (depth(1)? * depth(2)?).sqrt() } else { depth(-1)? };
        best.maximum(across * (sigma * sigma)).eval()
    })
}

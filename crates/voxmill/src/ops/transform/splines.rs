//! B-splines of orders 0 to 5: the weights of their taps, and their coefficients.
//!
//! The filter that gives the coefficients is a product of two-sided geometric series (Unser, 1999).
//! Cut off where the type cannot tell, it is a short window, which is quick in parallel.

use crate::{Array, DType, Expr, Mode, Result, Scalar};
use voxmill_core::primitives::stencil::separable::{Pass, correlate};
use voxmill_macros::internal_operation;

pub(super) const MAX_ORDER: usize = 5;

/// The weights of `order + 1` taps, at a `share` of the way between two knots, by de Boor's recurrence.
pub(super) fn spline_weights(order: usize, share: &Expr) -> Vec<Expr> {
    let rising: Vec<_> =
        (0..order).map(|it| if it == 0 { share.clone() } else { share + it as f64 }).collect();
    let falling: Vec<_> = (1..=order).map(|it| it as f64 - share).collect();
    if order == 0 {
        return Vec::new();
    }
    let mut weights = vec![falling[0].clone(), share.clone()];
    for degree in 2..=order {
        let raised = |tap: usize| match tap {
            0 => &falling[0] * &weights[0],
            _ if tap == degree => share * &weights[tap - 1],
            _ => &rising[degree - tap] * &weights[tap - 1] + &falling[tap] * &weights[tap],
        };
        weights = (0..=degree).map(raised).collect();
    }
    let scale = Expr::from(1.0 / (1..=order).product::<usize>() as f64);
    weights.into_iter().map(|weight| if order > 1 { weight * &scale } else { weight }).collect()
}

/// The weights of the four taps of cubic convolution (Keys, 1981), which needs no coefficients.
pub(super) fn convolution_weights(share: &Expr) -> Vec<Expr> {
    let rest = 1.0 - share;
    let outer = share * &rest * -0.5;
    let inner = |distance: &Expr| 1.0 + distance * distance * (distance * 1.5 - 2.5);
    vec![&outer * &rest, inner(share), inner(&rest), outer * share]
}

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
pub(super) fn prefilter_radius(order: usize, dtype: DType) -> usize {
    let negligible: f64 = if dtype == DType::F64 { 4e-16 } else { 1.5e-7 };
    poles(order).first().map_or(0, |pole| (negligible.ln() / pole.abs().ln()).ceil() as usize)
}

/// The coefficients of the spline through the pixels along `axes`, as floats.
#[internal_operation]
pub(super) fn spline_coefficients(
    image: &Array,
    order: usize,
    axes: Vec<usize>,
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

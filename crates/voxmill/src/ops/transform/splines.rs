//! B-splines of orders 0 to 5: the weights of their taps, and their coefficients.

use crate::{Array, Expr, Mode, Result, Scalar};
use voxmill_core::primitives::transform::resample::prefiltered;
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

/// The coefficients of the spline through the pixels along `axes`, as floats.
#[internal_operation]
pub(super) fn spline_coefficients(
    image: &Array,
    order: usize,
    axes: Vec<usize>,
    mode: Mode,
    cval: Scalar,
) -> Result<Array> {
    prefiltered(image, order, &axes, mode, cval)
}

//! Iterative Lucas-Kanade (Le Besnerais and Champagnat, 2005).

use super::{Level, coarse_to_fine, median_filtered};
use crate::ops::common::axes::slice_at;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::pixels::sum_of;
use crate::registry::Out;
use crate::{Array, Expr, Mode, Result};
use voxmill_core::primitives::stencil::separable::{Pass, correlate};
use voxmill_macros::operation;

/// A window whose equations have a smaller determinant has no flow.
const LEAST_DETERMINANT: f64 = 1e-14;

/// Finds how far each pixel has moved, by taking the motion as even within a window around it.
///
/// This is the iterative Lucas-Kanade method, run from a coarse copy of the images to the fine
/// one. The pixel at `p` in the reference is at `p + flow` in the moving image. It is quicker than
/// `optical_flow_tvl1`, but blurs the edges of moving objects, and gives 0 or noise where a window
/// is flat. NaN and infinities are errors. The result agrees with scikit-image's to a small fraction
/// of a pixel where the windows have texture.
///
/// Returns the motion in pixels, with a new first axis that has an entry for each of the image's.
/// It is float32 unless an input is float64.
///
/// ```pycon
/// >>> reference = vm.gaussian_filter(np.random.default_rng(0).random((64, 64)), 2)
/// >>> moving = vm.shift(reference, (1, -2), mode="nearest")
/// >>> print(vm.optical_flow_ilk(reference, moving)[:, 32, 32].round())
/// [ 1. -2.]
/// ```
///
/// See also `optical_flow_tvl1`, `phase_cross_correlation` and `map_coordinates`.
#[operation(reach = Whole, voxel_size = Unknown, temporaries = 34)]
pub fn optical_flow_ilk(
    /// An image of 1 to 3 axes.
    reference_image: &Array,
    /// Another of its shape.
    moving_image: &Array,
    /// How many pixels the window reaches beyond its centre.
    #[param(keyword, default = 7, Within(0, 4096), length)]
    radius: usize,
    /// How often the flow is improved at each size.
    #[param(default = 10, Within(0, 100_000))]
    num_warp: usize,
    /// Whether the window is a Gaussian, a quarter as wide as the box that it is otherwise.
    #[param(default = false)]
    gaussian: bool,
    /// Whether a median of 3 pixels along each axis removes outliers before each round.
    #[param(default = false)]
    prefilter: bool,
    out: Out,
) -> Result<Array> {
    let (axes, reach) = (1..=reference_image.ndim(), radius as i64);
    let bell =
        Gaussian::along(axes.clone().collect(), &((radius as f64 + 0.5) / 2.0).into(), "radius")?;
    let window = |planes: &Array| {
        if gaussian {
            return bell.smooth(planes, Mode::Mirror, 0.into());
        }
        let pass = |axis| Pass::mean(planes.shape(), axis, Mode::Mirror, -reach..=reach);
        correlate(planes, &Vec::from_iter(axes.clone().map(pass)), 0.into())
    };
    coarse_to_fine([reference_image, moving_image], |level, mut flow| {
        for _ in 0..num_warp {
            if prefilter {
                flow = median_filtered(&flow)?;
            }
            let terms = equations(level, flow)?;
            let means = window(&terms)?;
            drop(terms);
            flow = solved(level, &means)?;
        }
        Ok(flow)
    })
}

/// Each pixel's share of the normal equations: the right sides, then the matrix's lower triangle.
fn equations(level: &Level, flow: Vec<Array>) -> Result<Array> {
    let warped = level.warped(&flow)?;
    let gradient = level.gradient(&warped);
    let error =
        sum_of(gradient.iter().zip(&flow).map(|it| it.0 * it.1)) + &level.reference - &warped;
    let mut terms: Vec<_> = gradient.iter().map(|slope| slope * &error).collect();
    for (row, slope) in gradient.iter().enumerate() {
        terms.extend(gradient[..=row].iter().map(|other| slope * other));
    }
    level.pixels.eval_planes(&terms)
}

/// By Cramer's rule.
fn solved(level: &Level, equations: &Array) -> Result<Vec<Array>> {
    let planes = (0..equations.shape()[0]).map(|at| slice_at(equations, 0, at).map(Expr::from));
    let (numerators, determinant) = match &planes.collect::<Result<Vec<_>>>()?[..] {
        [p, q, r, a, b, c, d, e, f] => {
            let (ab, ac, bc) = (d * e - b * f, b * e - c * d, b * d - a * e);
            let adjugate = [
                [c * f - e * e, ab.clone(), ac.clone()],
                [ab, a * f - d * d, bc.clone()],
                [ac, bc, a * c - b * b],
            ];
            let dot =
                |row: &[Expr; 3], by: [&Expr; 3]| sum_of(row.iter().zip(by).map(|it| it.0 * it.1));
            (adjugate.iter().map(|row| dot(row, [p, q, r])).collect(), dot(&adjugate[0], [a, b, d]))
        }
        [p, q, a, b, c] => (vec![c * p - b * q, a * q - b * p], a * c - b * b),
        line => (line[..1].to_vec(), line[1].clone()),
    };
    let is_flat = determinant.abs().lt(LEAST_DETERMINANT);
    level.pixels.eval_each(&Vec::from_iter(
        numerators.iter().map(|it| is_flat.select(0.0, it / &determinant)),
    ))
}

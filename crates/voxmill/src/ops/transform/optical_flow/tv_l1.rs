//! TV-L1 (Zach, Pock and Bischof, 2007).
//!
//! Each round moves every pixel's flow toward matching the images, and then smooths it by two steps
//! of Chambolle's projection, whose dual field is kept between rounds.

use super::{Level, coarse_to_fine, median_filtered};
use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::registry::Out;
use crate::{Array, Expr, Result};
use voxmill_core::primitives::array::reduce::sum;
use voxmill_macros::operation;

/// Finds how far each pixel has moved, as a field that is smooth except at the edges of objects.
///
/// This is the TV-L1 method, run from a coarse copy of the images to the fine one. The pixel at `p`
/// in the reference is at `p + flow` in the moving image. The images keep their units, and the
/// default `attachment` suits values from 0 to 1: for others, divide it by their range. NaN and
/// infinities are errors. The result agrees with scikit-image's to a small fraction of a pixel.
///
/// Returns the motion in pixels, with a new first axis that has an entry for each of the image's.
/// It is float32 unless an input is float64.
///
/// ```pycon
/// >>> reference = vm.gaussian_filter(np.random.default_rng(0).random((64, 64)), 2)
/// >>> moving = vm.shift(reference, (1, -2), mode="nearest")
/// >>> print(vm.optical_flow_tvl1(reference, moving)[:, 32, 32].round())
/// [ 1. -2.]
/// ```
///
/// See also `optical_flow_ilk`, `phase_cross_correlation` and `map_coordinates`.
#[operation(reach = Whole, voxel_size = Unknown, temporaries = 40)]
pub fn optical_flow_tvl1(
    /// An image of 1 to 3 axes.
    reference_image: &Array,
    /// Another of its shape.
    moving_image: &Array,
    /// The cost of a difference of 1 between the images. Less gives a smoother flow.
    #[param(keyword, default = 15.0, NonNegative)]
    attachment: f64,
    /// How far the matching and the smooth flow may part within a round. It should be small.
    #[param(default = 0.3, Positive)]
    tightness: f64,
    /// How often the moving image is warped anew at each size.
    #[param(default = 5, Within(0, 100_000))]
    num_warp: usize,
    /// The rounds after each warp.
    #[param(default = 10, Within(0, 100_000))]
    num_iter: usize,
    /// A size is finished when the mean squared change during one warp is less than this.
    #[param(default = 1e-4, NonNegative)]
    tol: f64,
    /// Whether a median of 3 pixels along each axis removes outliers before each warp.
    #[param(default = false)]
    prefilter: bool,
    out: Out,
) -> Result<Array> {
    coarse_to_fine([reference_image, moving_image], |level, mut flow| {
        let (pixels, ndim) = (&level.pixels, flow.len());
        let zeros = Array::zeros(level.reference.device(), level.reference.shape(), level.dtype)?;
        let mut dual = vec![zeros; ndim * ndim];
        for _ in 0..if num_iter == 0 { 0 } else { num_warp } {
            let mut before = flow.clone();
            if prefilter {
                flow = median_filtered(&flow)?;
            }
            let mismatch = Mismatch::around(level, &flow)?;
            let mut smooth: Vec<_> = flow.drain(..).map(Expr::from).collect();
            for round in 0..num_iter {
                let matched =
                    pixels.eval_each(&mismatch.lessened(&smooth, attachment * tightness))?;
                smooth.clear();
                // scikit-image measures the change from here.
                if round == 0 && !prefilter {
                    before.clone_from(&matched);
                }
                dual = projected(pixels, &dual, &matched, tightness)?;
                let halfway = pixels.eval_each(&smoothed(pixels, &matched, &dual))?;
                dual = projected(pixels, &dual, &halfway, tightness)?;
                smooth = smoothed(pixels, &matched, &dual);
            }
            let changes = smooth.iter().zip(&before).map(|(now, before)| now - before);
            smooth.push(sum_of(changes.map(|change| &change * &change)));
            flow = pixels.eval_each(&smooth)?;
            let change = flow.split_off(ndim);
            if sum(&change[0])?.to_f64() < tol * level.reference.size() as f64 {
                break;
            }
        }
        Ok(flow)
    })
}

/// The difference between the images, as a linear function of the flow.
struct Mismatch {
    gradient: Vec<Array>,
    at_zero: Array,
}

impl Mismatch {
    fn around(level: &Level, flow: &[Array]) -> Result<Self> {
        let warped = level.warped(flow)?;
        let mut terms = level.gradient(&warped);
        terms.push(
            &warped - &level.reference - sum_of(terms.iter().zip(flow).map(|it| it.0 * it.1)),
        );
        let mut gradient = level.pixels.eval_each(&terms)?;
        Ok(Self { at_zero: gradient.remove(flow.len()), gradient })
    }

    /// The flow moved along the gradient until the images match, but by at most `limit` times it.
    fn lessened(&self, flow: &[Expr], limit: f64) -> Vec<Expr> {
        let difference =
            sum_of(flow.iter().zip(&self.gradient).map(|it| it.0 * it.1)) + &self.at_zero;
        let steepness = sum_of(self.gradient.iter().map(|slope| slope * slope));
        let step =
            (difference / steepness.eq(0.0).select(1.0, &steepness)).maximum(-limit).minimum(limit);
        flow.iter().zip(&self.gradient).map(|(flow, slope)| flow - &step * slope).collect()
    }
}

/// One step of the dual field, which has an array for each axis of each of the flow's.
fn projected(
    pixels: &Pixels,
    dual: &[Array],
    flow: &[Array],
    tightness: f64,
) -> Result<Vec<Array>> {
    let (ndim, mut next) = (flow.len(), Vec::new());
    let (pace, ahead) =
        (0.5 / ndim as f64, Vec::from_iter((0..ndim).map(|it| pixels.moved_along(it, 1))));
    for (flow, dual) in flow.iter().zip(dual.chunks(ndim)) {
        let slopes: Vec<_> = ahead.iter().map(|at| at.clone().gather(flow) - flow).collect();
        let damping =
            1.0 / (sum_of(slopes.iter().map(|it| it * it)).sqrt() * (pace / tightness) + 1.0);
        // As tables they take less of a kernel's arguments, which leaves room for the sizes.
        let dual = dual.iter().map(|it| pixels.position().clone().gather(it));
        next.extend(dual.zip(slopes).map(|(dual, slope)| (dual - slope * pace) * &damping));
    }
    pixels.eval_each(&next)
}

/// The flow less the dual field's divergence.
fn smoothed(pixels: &Pixels, flow: &[Array], dual: &[Array]) -> Vec<Expr> {
    let before = |axis: usize| (pixels.has(axis, -1), pixels.moved_along(axis, -1));
    let behind: Vec<_> = (0..flow.len()).map(before).collect();
    let difference = |(dual, (exists, at)): (&Array, &(Expr, Expr))| {
        pixels.position().clone().gather(dual) - exists.select(at.clone().gather(dual), 0.0)
    };
    let each = flow.iter().zip(dual.chunks(flow.len()));
    each.map(|(flow, dual)| flow - sum_of(dual.iter().zip(&behind).map(difference))).collect()
}

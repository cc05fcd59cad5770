//! Two regions of even brightness with a short boundary (Chan and Vese 2001).

use crate::internal::ExprInternals;
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::operands::{converted, ensure_shape, row_of};
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::common::totals::totals;
use crate::registry::Out;
use crate::{Array, DType, Expr, Result, Scalar};
use std::f64::consts::PI;
use voxmill_base::bail;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

/// Divides an image into two regions of even brightness, without looking for edges.
///
/// A level set is moved by Getreuer's semi-implicit steps (IPOL 2012), on the image scaled from 0
/// to 1. It suits objects that differ from the background in their mean but have blurred borders.
/// Which region comes out as true depends on the start. NaN and infinities count as the least value.
///
/// Returns a bool mask of the image's shape, where the level set is above 0.
///
/// ```pycon
/// >>> image = np.random.default_rng(0).normal(100, 5, (12, 12))
/// >>> image[:, 7:] += 50
/// >>> mask = vm.chan_vese(image)
/// >>> print((mask[5] != mask[5, 0]).astype("uint8"))
/// [0 0 0 0 0 0 0 1 1 1 1 1]
/// ```
///
/// See also `morphological_chan_vese`, `random_walker` and `threshold_otsu`.
#[operation(temporaries = 7, reach = Unbounded)]
pub fn chan_vese(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The weight of the boundary's length. More gives rounder regions.
    #[param(default = 0.25, NonNegative)]
    mu: f64,
    /// The weight of the variation inside.
    #[param(default = 1.0, NonNegative)]
    lambda1: f64,
    /// The weight of the variation outside.
    #[param(default = 1.0, NonNegative)]
    lambda2: f64,
    /// The root mean square change of the level set at which to stop.
    #[param(default = 0.001, NonNegative)]
    tol: f64,
    /// The most rounds.
    #[param(default = 500, Within(0, 100_000))]
    max_num_iter: usize,
    /// The time step.
    #[param(default = 0.5, NonNegative)]
    dt: f64,
    /// The start, which is above 0 inside. By default it is a checkerboard with squares of 5 pixels.
    init_level_set: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let (weights, dtype) = (vec![mu, lambda1, lambda2, tol, dt], image.dtype().float_result());
    evolved_level_set(image, init_level_set, weights, max_num_iter, false, dtype)?[0].gt(0).eval()
}

/// The level set, and if asked the energy before each round. `weights` are those of `chan_vese`.
#[internal_operation]
fn evolved_level_set(
    image: &Array,
    start: Option<&Array>,
    weights: Vec<f64>,
    rounds: usize,
    with_energies: bool,
    dtype: DType,
) -> Result<Vec<Array>> {
    volume(image.shape())?;
    ensure_shape("init_level_set", start, image)?;
    let [mu, lambda1, lambda2, tolerance, dt] = weights[..] else {
        bail!(Value, "five weights are needed")
    };
    let (pixels, size, axes) = (Pixels::of(image), image.size() as f64, 0..image.ndim());
    let [low, high] = finite_range(image)?.map(Scalar::to_f64);
    let scaled = (image.astype(dtype) - low) / if high > low { high - low } else { 1.0 };
    let image = &scaled.isfinite().select(&scaled, 0).eval()?;
    let waves = axes.clone().map(|axis| (pixels.index(axis).astype(dtype) * (PI / 5.0)).sin());
    let mut level = match start {
        Some(start) => converted(start, Some(dtype))?,
        None => pixels.eval(waves.fold(1.0.into(), |product: Expr, wave| product * wave))?,
    };
    let [total] = totals(&pixels, [image.into()])?;
    // The squared differences from the two regions' means, each weighted.
    let misfits = |[area, sum]: [f64; 2]| {
        let means = [
            sum / if area == 0.0 { 1.0 } else { area },
            (total - sum) / if area == size { 1.0 } else { size - area },
        ];
        [(image - means[0]).pow(2) * lambda1, (image - means[1]).pow(2) * lambda2]
    };
    let (mut energies, mut before) = (Vec::new(), level.clone());
    for round in 0..if image.size() == 0 { 0 } else { rounds } {
        let inside = level.gt(0).astype(dtype);
        let [area, sum, change] =
            totals(&pixels, [inside.clone(), inside * image, (&level - &before).pow(2)])?;
        if round > 0 && (change / size).sqrt() <= tolerance {
            break;
        }
        let sides: Vec<_> = axes
            .clone()
            .map(|axis| [1, -1].map(|by| pixels.moved_along(axis, by).gather(&level)))
            .collect();
        let slopes: Vec<_> =
            sides.iter().map(|[next, last]| ((next - last) * 0.5).pow(2)).collect();
        let delta = 1.0 / (level.pow(2) + 1.0);
        if with_energies {
            let step = level.arctan2(1.0) * (1.0 / PI) + 0.5;
            let [within, beyond] = misfits(totals(&pixels, [step.clone(), &step * image])?);
            let length = sum_of(slopes.clone()).sqrt() * &delta * mu;
            energies.extend(totals(&pixels, [within * &step + beyond * (1.0 - step) + length])?);
        }
        let (mut pull, mut stiffness) = (Vec::<Expr>::new(), Vec::<Expr>::new());
        for axis in axes.clone().rev() {
            let across = sum_of(axes.clone().filter(|&it| it != axis).map(|it| slopes[it].clone()));
            for side in &sides[axis] {
                let weight = 1.0 / ((side - &level).pow(2) + 1e-16 + &across).sqrt();
                pull.push(side * &weight);
                stiffness.push(weight);
            }
        }
        let ([within, beyond], rate) = (misfits([area, sum]), delta * dt);
        let moved = &level + &rate * (sum_of(pull) * mu + (beyond - within));
        before = std::mem::replace(
            &mut level,
            pixels.eval(moved / (rate * mu * sum_of(stiffness) + 1.0))?,
        );
    }
    Ok(vec![level, row_of(&energies, DType::F64)?])
}

//! Keypoints: places where a level is strong in every direction.

use super::sampling::extent;
use crate::internal::ExprInternals;
use crate::ops::common::axes::slice_at;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::registry::choices;
use crate::{Array, Expr, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, PartialEq)]
enum Energy {
    /// A power of the product of the bands (Fauqueur, Kingsbury and Anderson, 2006).
    Fauqueur,
    /// The weakest band (Bendale, Triggs and Kingsbury, 2010).
    Bendale,
    /// The products of bands at right angles, less a share of all.
    Kingsbury,
}

choices!(Energy { "fauqueur" => Fauqueur, "bendale" => Bendale, "kingsbury" => Kingsbury });

/// Fauqueur's energy is multiplied by `factor`, and has the power `beta`.
#[internal_operation]
fn keypoint_energy(
    #[param(complex)] highpass: &Array,
    method: Energy,
    factor: f64,
    beta: f64,
    kappa: f64,
) -> Result<Array> {
    if extent(highpass)?[2] != 6 {
        bail!(Value, "a highpass has shape {}, and must have 6 bands", Shape(highpass.shape()));
    }
    let bands = (0..6).map(|band| Ok(slice_at(highpass, 2, band)?.abs()));
    let bands = bands.collect::<Result<Vec<_>>>()?;
    match method {
        Energy::Fauqueur => {
            // In halves, since the whole product may not fit a float32.
            let half = |of: &[Expr]| (&of[0] * &of[1] * &of[2]).pow(beta);
            half(&bands[..3]) * half(&bands[3..]) * factor
        }
        Energy::Bendale => bands[1..].iter().fold(bands[0].clone(), |least, it| least.minimum(it)),
        Energy::Kingsbury => {
            let all = sum_of(bands.iter().map(|it| it * it)).sqrt();
            let crossed = sum_of((0..3).map(|band| &bands[band] * &bands[band + 3]));
            (crossed / all.maximum(1e-8) - all * kappa).maximum(0.0)
        }
    }
    .eval()
}

/// Central differences, and one-sided ones at the edges.
fn slope(values: &Array, pixels: &Pixels, axis: usize) -> Expr {
    let [before, after] = [-1, 1].map(|by| pixels.moved_along(axis, by).gather(values));
    let rise = after - before;
    (pixels.has(axis, -1) & pixels.has(axis, 1)).select(&rise * 0.5, &rise)
}

/// The x, y and energy of each local maximum, on a level whose samples lie `scale` pixels apart.
///
/// As in `dtcwt`, the first and the last two rows and columns have none, and refinement takes the
/// second differences themselves as the coefficients of a quadratic.
#[internal_operation]
fn keypoint_maxima(
    energy: &Array,
    scale: f64,
    threshold: Option<f64>,
    refines: bool,
) -> Result<Vec<Array>> {
    if energy.ndim() != 2 {
        bail!(Value, "the energy has shape {}, and must have 2 axes", Shape(energy.shape()));
    }
    let pixels = Pixels::of(energy);
    let mut is_kept = energy.ge(threshold.unwrap_or(f64::NEG_INFINITY));
    for axis in 0..2 {
        is_kept = is_kept & pixels.has(axis, -1) & pixels.has(axis, 2);
    }
    for cell in (0..9).filter(|&cell| cell != 4) {
        is_kept = is_kept & energy.ge(pixels.moved(&[cell / 3 - 1, cell % 3 - 1]).gather(energy));
    }
    let [mut y, mut x] = [0, 1].map(|axis| pixels.index(axis).astype(energy.dtype()));
    let mut peak = Expr::from(energy);
    if refines {
        let slopes = pixels.eval_each(&[0, 1].map(|axis| slope(energy, &pixels, axis)))?;
        let (dy, dx) = (&slopes[0], &slopes[1]);
        let [yy, xy, xx] = [(dy, 0), (dx, 0), (dx, 1)].map(|it| slope(it.0, &pixels, it.1));
        let determinant = &xx * &yy * 4.0 - &xy * &xy;
        let right = (&xy * dy - yy * dx * 2.0) / &determinant;
        let down = (xy * dx - xx * dy * 2.0) / determinant;
        is_kept = is_kept & right.abs().le(0.5) & down.abs().le(0.5);
        peak = peak + (dx * &right + dy * &down) * 0.5;
        (x, y) = (x + right, y + down);
    }
    let [x, y] = [x, y].map(|it| (it + 0.5) * scale - 0.5);
    let maps = pixels.eval_each(&[is_kept, x, y, peak])?;
    let chosen = Chosen::by(&maps[0])?;
    maps[1..].iter().map(|map| chosen.elements(map)).collect()
}

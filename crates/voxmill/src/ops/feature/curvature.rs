//! What `voxmill.skimage` makes of the Hessian. Images are floats already.

use super::hessian_matrix;
use crate::internal::ExprInternals;
use crate::ops::array::stack;
use crate::ops::common::axes::slice_at;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::operands::{ensure_plane, ensure_shape};
use crate::ops::common::pixels::{Pixels, sum_of, widest_real};
use crate::{Array, Expr, Mode, PerAxis, Result, Scalar};
use std::f64::consts::FRAC_2_PI;
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::array::scan;
use voxmill_core::primitives::fused::tensor;
use voxmill_core::primitives::volume;
use voxmill_macros::internal_operation;

/// The greater and the lesser eigenvalue of the matrix with the elements yy, yx and xx.
pub(super) fn eigenvalues_2d([yy, yx, xx]: &[Array; 3]) -> [Expr; 2] {
    let (mean, radius) = ((yy + xx) * 0.5, ((yy - xx) * 0.5).hypot(yx));
    [&mean + &radius, mean - radius]
}

fn planes(stack: &Array) -> Result<Vec<Array>> {
    (0..stack.shape()[0]).map(|at| slice_at(stack, 0, at)).collect()
}

/// From the greatest down. In 2D they are not stored.
fn eigenvalues(elements: Vec<Array>) -> Result<Vec<Expr>> {
    match <[Array; 3]>::try_from(elements) {
        Ok(elements) => Ok(eigenvalues_2d(&elements).into()),
        Err(elements) => {
            let stacked = tensor::eigenvalues(&stack(elements).run()?)?;
            Ok(planes(&stacked)?.into_iter().map(Expr::from).collect())
        }
    }
}

/// The stacked eigenvalues of a symmetric matrix whose elements are separate arrays.
#[internal_operation]
fn listed_eigenvalues(elements: Vec<Array>) -> Result<Array> {
    if !matches!(elements.len(), 1 | 3 | 6) {
        bail!(Value, "there are {} elements, and must be 1, 3 or 6", elements.len());
    }
    elements.iter().try_for_each(|it| ensure_shape("an element", Some(it), &elements[0]))?;
    match <[Array; 3]>::try_from(elements) {
        Ok(elements) => Pixels::of(&elements[0]).eval_planes(&eigenvalues_2d(&elements)),
        Err(elements) => tensor::eigenvalues(&stack(elements).run()?),
    }
}

/// Meijering's neuriteness, scaled to end at 1 at each scale, and the greatest of those.
#[internal_operation]
fn neuriteness(
    image: &Array,
    sigmas: Vec<f64>,
    alpha: f64,
    black_ridges: bool,
    mode: Mode,
    cval: f64,
) -> Result<Array> {
    volume(image.shape())?;
    let (sign, axes) = (if black_ridges { 1.0 } else { -1.0 }, Vec::from_iter(0..image.ndim()));
    let mut best = Array::zeros(image.device(), image.shape(), image.dtype())?;
    for sigma in sigmas {
        let gaussian = Gaussian::half_of(image, &sigma.into(), image.dtype())?;
        let values = eigenvalues(gaussian.hessian(image, mode, (sign * cval).into(), false)?)?;
        let others = sum_of(values.iter().cloned()) * (sign * alpha);
        // The mixed values keep their order or reverse it, so the largest lies at one end.
        let [first, last] =
            [0, values.len() - 1].map(|at| &values[at] * (sign * (1.0 - alpha)) + &others);
        let largest = first.abs().ge(last.abs()).select(&first, &last).maximum(0).eval()?;
        let peak = reduce::along(&largest, &axes, Fold::Maximum)?;
        best = best.maximum(peak.gt(0).select(&largest / &peak, &largest)).eval()?;
    }
    Ok(best)
}

/// Koenderink and van Doorn's index, from -1 in a cup to 1 on a cap.
#[internal_operation]
fn shape_index_of(image: &Array, sigma: PerAxis<f64>, mode: Mode, cval: Scalar) -> Result<Array> {
    ensure_plane(image)?;
    let values =
        eigenvalues(planes(&hessian_matrix(image).sigma(sigma).mode(mode).cval(cval).run()?)?)?;
    let (sum, gap) = (&values[0] + &values[1], &values[1] - &values[0]);
    // As the arc tangent of `sum / gap`, whose sign turns where the gap is exactly 0.
    let angle = gap.eq(0).select(&sum / sum.abs(), (-&sum).arctan2(-&gap) * FRAC_2_PI);
    angle.eval()
}

/// The determinant of the Hessian of the smoothed image, by central differences.
#[internal_operation]
fn hessian_determinant(image: &Array, sigma: PerAxis<f64>) -> Result<Array> {
    match &planes(&hessian_matrix(image).sigma(sigma).run()?)?[..] {
        [yy, yx, xx] => (yy * xx - yx * yx).eval(),
        [zz, zy, zx, yy, yx, xx] => {
            (zz * (yy * xx - yx * yx) - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx)).eval()
        }
        only => only[0].copy(),
    }
}

/// A 2D image's sums up to and with each pixel, in the device's widest float.
pub(super) fn summed_area(image: &Array) -> Result<Array> {
    ensure_plane(image)?;
    let wide = image.astype(widest_real(image.device())).eval()?;
    scan::sum(&scan::sum(&wide, 0)?, 1)
}

/// The Hessian's determinant from the box filters of Bay and others, "SURF", 2008. Boxes lie as in
/// scikit-image: they are moved inside at the upper and left edges, and no sum is below 0.
pub(super) fn box_determinant(table: &Array, sigma: f64) -> Result<Array> {
    let size = (3.0 * sigma) as i64;
    if !(1..1 << 24).contains(&size) {
        bail!(Value, "sigma is {sigma}, and must be from 1/3 to 5 million for box filters");
    }
    let (pixels, lobe) = (Pixels::of(table), size / 3);
    let spans = |axis: usize| {
        let last = table.shape()[axis] as i64 - 1;
        let ends = |(start, length): (i64, i64)| {
            let start = (pixels.index(axis) + start).maximum(0).minimum(last);
            let end = (&start + length).maximum(0).minimum(last);
            [start, end].map(|it| if axis == 0 { it * table.shape()[1] } else { it })
        };
        [
            (-lobe, lobe),
            (1, lobe),
            (1 - lobe, 2 * lobe - 1),
            (-((size - 1) / 2), size),
            (-(lobe / 2), lobe),
        ]
        .map(ends)
    };
    let (rows, columns) = (spans(0), spans(1));
    let [before, after, across, whole, middle] = [0, 1, 2, 3, 4];
    let sum = |row: usize, column: usize| {
        let corner = |y: usize, x: usize| (&rows[row][y] + &columns[column][x]).gather(table);
        (corner(0, 0) + corner(1, 1) - corner(0, 1) - corner(1, 0)).maximum(0)
    };
    let yx = sum(before, after) + sum(after, before) - sum(before, before) - sum(after, after);
    let xx = sum(across, whole) - sum(across, middle) * 3.0;
    let yy = sum(whole, across) - sum(middle, across) * 3.0;
    pixels.eval((xx * yy - &yx * &yx * 0.81) * (size as f64).powi(-4))
}

/// The same from box filters, in the widest float.
#[internal_operation]
fn approximate_hessian_determinant(image: &Array, sigma: f64) -> Result<Array> {
    box_determinant(&summed_area(image)?, sigma)
}

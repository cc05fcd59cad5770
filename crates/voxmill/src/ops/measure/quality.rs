//! The sums and maps behind scikit-image's measures of overlap, blur and similarity.

use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::common::totals::totals;
use crate::ops::filters::correlate1d;
use crate::{Array, DType, Expr, Index, Result};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// The sums of `a * a`, `a * b` and `b * b` within a mask, and how many pixels there are negative.
#[internal_operation]
fn product_sums(a: &Array, b: &Array, mask: Option<&Array>) -> Result<Vec<f64>> {
    ensure_shape("image1", Some(b), a)?;
    ensure_shape("mask", mask, a)?;
    let dtype = match [a, b].map(Array::dtype) {
        [DType::F32, DType::F32] => DType::F32,
        [DType::U8, DType::U8] => DType::U16,
        _ => widest_real(a.device()),
    };
    let within =
        |it: &Array| mask.map_or(it.astype(dtype), |mask| mask.ne(0).select(it.astype(dtype), 0));
    let (x, y) = (within(a), within(b));
    Pixels::of(a).sums(&[&x * &x, &x * &y, &y * &y, (x.lt(0) | y.lt(0)).astype(dtype)])
}

/// The share of the slopes along an axis that is left after blurring along it (Crété-Roffet and
/// others, 2007). The image is already smoothed across it. Slopes count as at least `floor`, and
/// those at the edge not at all.
#[internal_operation]
fn kept_slopes(sharp: &Array, blurred: &Array, axis: usize, floor: f64) -> Result<f64> {
    if axis >= sharp.ndim() {
        bail!(Value, "axis is {axis}, and the image has {} axes", sharp.ndim());
    }
    if sharp.shape().iter().any(|&length| length < 4) {
        return Ok(f64::NAN);
    }
    let inner = |image: &Array, by: isize| {
        let mut part = vec![Index::Range { start: Some(2), stop: Some(-1), step: 1 }; sharp.ndim()];
        part[axis] = (2 + by..sharp.shape()[axis] as isize - 1 + by).into();
        image.slice(&part)
    };
    let slope =
        |it| -> Result<Expr> { Ok((&inner(it, 1)? - &inner(it, -1)?).abs().maximum(floor)) };
    let (before, after) = (slope(sharp)?, slope(blurred)?);
    let [kept, all] = totals(&Pixels::of(&inner(sharp, 0)?), [before.minimum(after), before])?;
    Ok(kept / all)
}

/// The derivative of the mean structural similarity by `y` (Avanaki, 2009), for a window's weights
/// along each axis. `correction` multiplies the variances.
#[internal_operation]
fn similarity_gradient(
    x: &Array,
    y: &Array,
    weights: &Array,
    c1: f64,
    c2: f64,
    correction: f64,
) -> Result<Array> {
    let mean = |values: Expr| {
        (0..x.ndim() as i64)
            .try_fold(values.eval()?, |it, axis| correlate1d(&it, weights).axis(axis).run())
    };
    let (x_mean, y_mean) = (mean(x.into())?, mean(y.into())?);
    let (product, squares) = (&x_mean * &y_mean, x_mean.pow(2) + y_mean.pow(2));
    let (luminance, structure) =
        (&product * 2.0 + c1, (&mean(x * y)? - &product) * (2.0 * correction) + c2);
    let (brightness, contrast) =
        (&squares + c1, (&mean(x * x + y * y)? - &squares) * correction + c2);
    let both = &brightness * &contrast;
    let similarity = &luminance * &structure / &both;
    let constant =
        &x_mean * (&structure - &luminance) - &y_mean * (&contrast - &brightness) * &similarity;
    let by_x = mean(&luminance / &both)?;
    let by_y = mean(&similarity / &contrast)?;
    ((&by_x * x - &by_y * y + &mean(constant / &both)?) * (2.0 / x.size() as f64)).eval()
}

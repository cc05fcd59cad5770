//! The sums and maps behind scikit-image's measures of overlap, blur and similarity.

use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::filters::correlate1d;
use crate::{Array, DType, Expr, Index, Result};
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::internal_operation;

/// The sum of each formula over the pixels of an array.
pub(super) fn totals(like: &Array, terms: &[Expr]) -> Result<Vec<f64>> {
    let planes = Pixels::of(like).eval_planes(terms)?.reshape(&[terms.len(), like.size()])?;
    let sums = reduce::along(&planes, &[1], Fold::Sum)?.to_device(&crate::Device::cpu())?;
    sums.astype(DType::F64).eval()?.to_vec()
}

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
    totals(a, &[&x * &x, &x * &y, &y * &y, (x.lt(0) | y.lt(0)).astype(dtype)])
}

/// The share of an image's slopes that is left after blurring it (Crété-Roffet and others, 2007).
/// Slopes count as at least `floor`, and those at the edge not at all.
#[internal_operation]
fn kept_slopes(sharp: &Array, blurred: &Array, floor: f64) -> Result<f64> {
    let inner = vec![Index::Range { start: Some(2), stop: Some(-1), step: 1 }; sharp.ndim()];
    let (sharp, blurred) = (sharp.slice(&inner)?, blurred.slice(&inner)?);
    let [before, after] = [&sharp, &blurred].map(|it| it.abs().maximum(floor));
    let sums = totals(&sharp, &[before.minimum(after), before])?;
    Ok(sums[0] / sums[1])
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

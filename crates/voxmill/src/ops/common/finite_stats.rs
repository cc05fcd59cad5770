//! Statistics for default parameters, which leave out NaN and infinities so that those stay local.

use crate::{Array, Expr, Result, Scalar};
use voxmill_core::primitives::array::reduce::{Fold, min_max, sum, whole};
use voxmill_core::tiling::shortcut;

/// The least and the greatest finite value, or zeros if there is none.
pub(crate) fn finite_range(image: &Array) -> Result<[Scalar; 2]> {
    let is_finite = |range: &[Scalar; 2]| range.iter().all(|end| end.to_f64().is_finite());
    if image.size() == 0 {
        return Ok([0.into(); 2]);
    }
    if !image.dtype().is_float() {
        return Ok(min_max(image)?.into());
    }
    if let Some(range) = shortcut(image, || Ok(Some(min_max(image)?.into()).filter(is_finite)))? {
        return Ok(range);
    }
    let with = |others: f64| min_max(&image.isfinite().select(image, others).eval()?);
    let range = [with(f64::INFINITY)?.0, with(f64::NEG_INFINITY)?.1];
    Ok(if is_finite(&range) { range } else { [0.into(); 2] })
}

/// The distance between them.
pub(crate) fn finite_span(image: &Array) -> Result<f64> {
    let [low, high] = finite_range(image)?.map(Scalar::to_f64);
    Ok(high - low)
}

/// The mean of the finite values, or NaN if there is none.
pub(crate) fn finite_mean(image: &Array) -> Result<f64> {
    let mean = || whole(image, Fold::Mean).map(Scalar::to_f64);
    if image.size() == 0 || !image.dtype().is_float() {
        return mean();
    }
    if let Some(mean) = shortcut(image, || Ok(Some(mean()?).filter(|it| it.is_finite())))? {
        return Ok(mean);
    }
    let with_zeros = whole(&image.isfinite().select(image, 0).eval()?, Fold::Mean)?.to_f64();
    Ok(with_zeros * (image.size() as f64 / sum(&image.isfinite().eval()?)?.to_f64()))
}

/// The standard deviation of the finite values, or 0 if there is none.
pub(crate) fn finite_deviation(image: &Array) -> Result<f64> {
    let [low, high] = finite_range(image)?.map(Scalar::to_f64);
    let (half_span, middle) = (high / 2.0 - low / 2.0, low.midpoint(high));
    if half_span == 0.0 {
        return Ok(0.0);
    }
    let count = sum(&image.isfinite().eval()?)?.to_f64();
    let mean_of = |values: Expr| -> Result<f64> {
        Ok(sum(&image.isfinite().select(values, 0).eval()?)?.to_f64() / count)
    };
    // Within -1 to 1, no square overflows.
    let scaled = (image - middle) / half_span;
    let centred = scaled.clone() - mean_of(scaled)?;
    Ok(half_span * mean_of(centred.clone() * centred)?.sqrt())
}

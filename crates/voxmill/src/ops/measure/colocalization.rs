//! How far the signals of two channels lie in the same places.

use crate::internal::Deferral;
use crate::ops::common::offset_float::OffsetFloat;
use crate::ops::common::operands::{converted, ensure_shape};
use crate::ops::common::pixels::Pixels;
use crate::ops::common::totals::totals;
use crate::{Array, DType, Expr, Result};
use statrs::function::beta::checked_beta_reg;
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::promote;
use voxmill_macros::operation;

/// Pearson's correlation between two images' pixels, and its two-sided p-value.
///
/// The p-value assumes independent, normally distributed pixels. Both are NaN if an image is
/// constant, or holds NaN or an infinity, within the mask. A large offset costs no precision.
///
/// Returns two numbers: the correlation, from -1 to 1, and the p-value.
///
/// ```pycon
/// >>> r, p = vm.pearson_corr_coeff([1, 2, 3, 4], [10, 30, 20, 40])
/// >>> round(r, 3), round(p, 3)
/// (0.8, 0.2)
/// ```
///
/// See also `manders_coloc_coeff` and `structural_similarity`.
#[operation(reach = Passes)]
pub fn pearson_corr_coeff(
    /// One channel, with at least two pixels.
    image0: &Array,
    /// Another of the same shape.
    image1: &Array,
    /// The pixels that count, as bool or as 0 and 1. By default all do.
    mask: Option<&Array>,
) -> Result<(f64, f64)> {
    ensure_shape("image1", Some(image1), image0)?;
    let mask = mask.map(|mask| binary(image0, mask, "mask")).transpose()?;
    let (r, count) = match plain_correlation(image0, image1, mask.as_ref())? {
        Some(found) => found,
        None => scaled_correlation(image0, image1, mask.as_ref())?,
    };
    let r = r.clamp(-1.0, 1.0);
    Ok(match count - 2 {
        _ if r.is_nan() => (r, r),
        0 => (r.signum(), 1.0),
        freedom => {
            let p = checked_beta_reg(freedom as f64 / 2.0, 0.5, (1.0 - r) * (1.0 + r));
            (r, p.unwrap_or(f64::NAN))
        }
    })
}

/// The correlation and the number of pixels, if sums of their products in float64 are precise enough.
fn plain_correlation(a: &Array, b: &Array, mask: Option<&Array>) -> Result<Option<(f64, usize)>> {
    if !a.device().has_float64() || [a, b].into_iter().chain(mask).any(Array::is_deferred) {
        return Ok(None);
    }
    let count = mask.map_or(Ok(a.size() as f64), |mask| reduce::sum(mask).map(|it| it.to_f64()))?;
    let within = |it: Expr| mask.map_or(it.clone(), |mask| Expr::from(mask).select(&it, 0.0));
    let [x, y] = [a, b].map(|it| within(it.astype(DType::F64)));
    let terms = [&x * &x, &x * &y, &y * &y, x, y];
    let [xx, xy, yy, x, y] = totals(&Pixels::of(a), terms)?.map(|sum| sum / count);
    let variances = [xx - x * x, yy - y * y];
    let is_precise = |(variance, square): (f64, f64)| {
        variance > 1e-3 * square && (1e-100..1e100).contains(&square)
    };
    let r = (xy - x * y) / (variances[0] * variances[1]).sqrt();
    Ok(variances.into_iter().zip([xx, yy]).all(is_precise).then_some((r, count as usize)))
}

/// The same for any offset and scale.
fn scaled_correlation(a: &Array, b: &Array, mask: Option<&Array>) -> Result<(f64, usize)> {
    let dtype = promote(a.dtype(), b.dtype()).float_result();
    let chosen = mask.map(Chosen::by).transpose()?;
    let pixels = |image: &Array| {
        let within = chosen.as_ref().map_or(Ok(image.clone()), |chosen| chosen.elements(image))?;
        OffsetFloat::new(&within, dtype).map(|floats| floats.values)
    };
    let (x, y) = (pixels(a)?, pixels(b)?);
    if x.size() < 2 {
        bail!(Value, "{} pixels count, and a correlation needs at least 2", x.size());
    }
    let (Some(a), Some(b)) = (Centred::new(&x)?, Centred::new(&y)?) else {
        return Ok((f64::NAN, x.size()));
    };
    Ok((a.covariance(&b)? / (a.covariance(&a)? * b.covariance(&b)?).sqrt(), x.size()))
}

/// Values within -1 to 1 around a mean that is 0 but for rounding.
struct Centred {
    values: Expr,
    mean: f64,
}

impl Centred {
    /// `None` unless the floats are finite and differ.
    fn new(floats: &Array) -> Result<Option<Self>> {
        let (low, high) = reduce::min_max(floats)?;
        let (mean, span) = (mean_of(floats)?, high.to_f64() - low.to_f64());
        let centre = if floats.dtype() == DType::F32 { f64::from(mean as f32) } else { mean };
        let centred = || Self { values: (floats - centre) / span, mean: (mean - centre) / span };
        Ok((span > 0.0 && span.is_finite()).then(centred))
    }

    fn covariance(&self, other: &Self) -> Result<f64> {
        Ok(mean_of(&(self.values.clone() * other.values.clone()).eval()?)? - self.mean * other.mean)
    }
}

fn mean_of(values: &Array) -> Result<f64> {
    Ok(reduce::whole(values, Fold::Mean)?.to_f64())
}

/// The share of one channel's intensity that lies within another channel's objects.
///
/// It is 0 if there is no intensity, and NaN if a pixel that counts is.
///
/// E. Manders, F. Verbeek and J. Aten, "Measurement of co-localization of objects in dual-colour
/// confocal images", 1993.
///
/// Returns a number from 0 to 1.
///
/// ```pycon
/// >>> vm.manders_coloc_coeff([10, 15, 25, 50], [False, False, True, True])
/// 0.75
/// ```
///
/// See also `pearson_corr_coeff` and `overlap_table`.
#[operation(reach = Passes)]
pub fn manders_coloc_coeff(
    /// The intensities, of which none that counts is negative.
    image0: &Array,
    /// The other channel's objects, as bool or as 0 and 1.
    image1_mask: &Array,
    /// The pixels that count, in the same form. By default all do.
    mask: Option<&Array>,
) -> Result<f64> {
    let objects = binary(image0, image1_mask, "image1_mask")?;
    // The sum of 64-bit integers could wrap.
    let dtype = image0.dtype();
    let dtype = if dtype.size() == 8 { dtype.float_result() } else { dtype };
    let mut counted = image0.astype(dtype);
    if let Some(mask) = mask {
        counted = Expr::from(&binary(image0, mask, "mask")?).select(&counted, false);
    }
    let (pixels, shared) = (Pixels::of(image0), Expr::from(&objects).select(&counted, false));
    let mut terms = vec![counted.clone(), shared];
    if dtype.is_float() || dtype.is_signed_integer() {
        terms.push(counted.lt(0).astype(dtype));
    }
    let sums = pixels.sums(&terms)?;
    // A dry run's count is a stand-in, so only the value itself may refuse.
    if sums.get(2).is_some_and(|&negatives| negatives > 0.0) {
        let least = reduce::min_max(&pixels.eval(counted.lt(0).select(&counted, 0))?)?.0;
        if least.to_f64() < 0.0 {
            bail!(Value, "image0 holds {least}, and must not be negative");
        }
    }
    match sums[..] {
        [all, shared, ..] if all != 0.0 => Ok(shared / all),
        _ => Ok(0.0),
    }
}

/// A parameter's mask for an image, as bool.
fn binary(image: &Array, mask: &Array, parameter: &str) -> Result<Array> {
    ensure_shape(parameter, Some(mask), image)?;
    if mask.dtype() != DType::Bool
        && reduce::sum(&(mask.ne(0) & mask.ne(1)).eval()?)?.to_f64() > 0.0
    {
        bail!(Value, "{parameter} holds values other than 0 and 1, and must be a mask");
    }
    converted(mask, Some(DType::Bool))
}

//! How far the signals of two channels lie in the same places.

use crate::ops::common::offset_float::OffsetFloat;
use crate::ops::common::operands::{converted, ensure_shape};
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
    let dtype = promote(image0.dtype(), image1.dtype()).float_result();
    let chosen = mask.map(|mask| Chosen::by(&binary(image0, mask, "mask")?)).transpose()?;
    let pixels = |image: &Array| {
        let within = chosen.as_ref().map_or(Ok(image.clone()), |chosen| chosen.elements(image))?;
        OffsetFloat::new(&within, dtype).map(|floats| floats.values)
    };
    let (x, y) = (pixels(image0)?, pixels(image1)?);
    if x.size() < 2 {
        bail!(Value, "{} pixels count, and a correlation needs at least 2", x.size());
    }
    let (Some(a), Some(b)) = (Centred::new(&x)?, Centred::new(&y)?) else {
        return Ok((f64::NAN, f64::NAN));
    };
    let r = (a.covariance(&b)? / (a.covariance(&a)? * b.covariance(&b)?).sqrt()).clamp(-1.0, 1.0);
    Ok(match x.size() - 2 {
        0 => (r.signum(), 1.0),
        freedom => {
            let p = checked_beta_reg(freedom as f64 / 2.0, 0.5, (1.0 - r) * (1.0 + r));
            (r, p.unwrap_or(f64::NAN))
        }
    })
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
    let mut counted = converted(image0, (dtype.size() == 8).then_some(dtype.float_result()))?;
    let within = |mask: &Array, values: &Array| Expr::from(mask).select(values, false).eval();
    if let Some(mask) = mask {
        counted = within(&binary(image0, mask, "mask")?, &counted)?;
    }
    if counted.size() > 0
        && let (least, _) = reduce::min_max(&counted)?
        && least.to_f64() < 0.0
    {
        bail!(Value, "image0 holds {least}, and must not be negative");
    }
    Ok(match reduce::sum(&counted)?.to_f64() {
        0.0 => 0.0,
        all => reduce::sum(&within(&objects, &counted)?)?.to_f64() / all,
    })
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

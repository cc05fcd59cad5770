//! Undoing a known blur.

use super::psf::Blur;
use crate::ops::array::pad;
use crate::ops::common::operands::converted;
use crate::ops::common::spectra::precision;
use crate::registry::Out;
use crate::{Array, DType, Mode, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{Fold, min_max, sum, whole};
use voxmill_core::primitives::transform::fft::Finish;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

/// Sharpens an image with photon noise by the iteration of Richardson (1972) and Lucy (1974).
///
/// Each round divides the image by the blurred estimate, blurs that ratio with the mirrored `psf`,
/// and multiplies the estimate by it. The estimate starts at half the image's greatest value, and
/// 1e-12 of that value is added to each divisor, so the result scales with the image.
///
/// A `psf` that is small, or a product of one line for each axis, is applied directly. Any other
/// goes through Fourier transforms, and the ratio is then 0 where the blurred estimate is lost in
/// their rounding: in float32, below 2e-6 of the image's root mean square.
///
/// NaN and infinities are errors. Negative pixels of the image and of `psf`, as are left by
/// subtracting a background, count as 0: they would make the iteration diverge.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> blurred = [0, 0, 25, 50, 25, 0, 0]  # a point of 100
/// >>> print(vm.richardson_lucy(blurred, psf=[1, 2, 1]).round())
/// [  0.   0.   0. 100.   0.   0.   0.]
/// ```
///
/// See also `wiener`, `fftconvolve` and `unsharp_mask`.
#[operation(temporaries = 10, reach = Unbounded)]
pub fn richardson_lucy(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The image of a point, with as many axes and of any size. Its sum does not matter. Its
    /// centre is at half its shape, rounded down.
    psf: &Array,
    /// The number of rounds. More give a sharper and noisier result.
    #[param(default = 50, Within(0, 100_000))]
    num_iter: usize,
    /// Whether to limit the result to the range from -1 to 1.
    #[param(default = false)]
    clip: bool,
    /// The ratio is 0 where the blurred estimate is below this.
    #[param(NonNegative)]
    filter_epsilon: Option<f64>,
    /// How the image continues past its edges. `constant` is scikit-image's: it takes the outside for
    /// black, which spoils the edges, and its two blurs are a pixel apart along an even axis of `psf`.
    #[param(keyword, default = "reflect")]
    mode: Mode,
    out: Out,
) -> Result<Array> {
    let dtype = image.dtype().float_result();
    let (image, psf) =
        (&converted(image, Some(dtype))?, &checked_filter(image, psf, "psf", dtype)?);
    if image.size() == 0 {
        return image.copy();
    }
    let Some((image, peak)) = &as_counts(image)? else {
        bail!(Value, "the image holds NaN or an infinity, and must be finite");
    };
    let Some((mut psf, _)) = as_counts(psf)?.filter(|it| it.1 > 0.0) else {
        bail!(Value, "psf must be finite, and not all 0 or below");
    };
    if mode != Mode::Constant && psf.shape().iter().any(|length| length % 2 == 0) {
        // Only along an odd axis does the mirror image have the same centre.
        let widths = Vec::from_iter(psf.shape().iter().map(|length| (0, 1 - length % 2)));
        psf = pad(&psf, &widths[..]).run()?;
    }
    let (peak, [blur, mirrored]) = (*peak, Blur::both_ways(image.shape(), &psf, mode)?);
    let [epsilon, tiny] = precision(dtype);
    // A transform's error follows the root mean square of its input, which starts flat.
    let [first_noise, later_noise] = match blur {
        Blur::Spectral(..) => {
            let gain = 16.0 * epsilon * sum(&psf)?.to_f64();
            let (mean, deviation) =
                (whole(image, Fold::Mean)?, whole(image, Fold::Deviation { ddof: 0.0 })?);
            [gain * peak / 2.0, gain * mean.to_f64().hypot(deviation.to_f64()).min(peak)]
        }
        _ => [0.0; 2],
    };
    let offset = (1e-12 * peak).max(tiny);
    let least = filter_epsilon.filter(|&least| least > 0.0).unwrap_or(f64::NEG_INFINITY);
    let mut estimate = Array::full(image.device(), image.shape(), peak / 2.0, dtype)?;
    for round in 0..num_iter {
        let noise = if round == 0 { first_noise } else { later_noise };
        let ratio = blur.apply(&estimate, Finish::Divide { offset, least, noise }, image)?;
        estimate = mirrored.apply(&ratio, Finish::Multiply, &estimate)?;
    }
    clipped(estimate, clip)
}

/// The array with 0 for its negative values, and its greatest, if all are finite. It is not empty.
fn as_counts(array: &Array) -> Result<Option<(Array, f64)>> {
    let [low, high] = <[_; 2]>::from(min_max(array)?).map(crate::Scalar::to_f64);
    if !(low.is_finite() && high.is_finite()) {
        return Ok(None);
    }
    Ok(Some((if low < 0.0 { array.maximum(0).eval()? } else { array.clone() }, high.max(0.0))))
}

/// The parameter `name`, which filters `image`, in the precision of `real`.
pub(super) fn checked_filter(
    image: &Array,
    filter: &Array,
    name: &str,
    real: DType,
) -> Result<Array> {
    volume(image.shape())?;
    if filter.ndim() != image.ndim() || (filter.size() == 0 && image.size() > 0) {
        let (shape, count) = (Shape(filter.shape()), image.ndim());
        bail!(Value, "{name} has shape {shape}, and must have {count} axes and at least one pixel");
    }
    converted(filter, Some(if filter.dtype().is_complex() { real.complex_result() } else { real }))
}

pub(super) fn clipped(result: Array, clip: bool) -> Result<Array> {
    if clip { result.maximum(-1).minimum(1).eval() } else { Ok(result) }
}

/// Richardson-Lucy as scikit-image has it, in which negative pixels stay negative.
#[internal_operation]
fn signed_richardson_lucy(image: &Array, psf: &Array, rounds: usize, least: f64) -> Result<Array> {
    let psf = checked_filter(image, psf, "psf", image.dtype())?;
    let [blur, mirrored] = Blur::both_ways(image.shape(), &psf, Mode::Constant)?;
    (0..rounds).try_fold(
        Array::full(image.device(), image.shape(), 0.5, image.dtype())?,
        |estimate, _| {
            let blurred = &blur.blurred(&estimate)? + 1e-12;
            let ratio = blurred.lt(least).select(0, image / &blurred).eval()?;
            (&estimate * &mirrored.blurred(&ratio)?).eval()
        },
    )
}

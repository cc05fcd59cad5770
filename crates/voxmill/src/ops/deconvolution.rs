//! Undoing a known blur.

use super::blur::Blur;
use super::operands::beside;
use super::reducing::converted;
use super::roll;
use super::spectra::{all_sizes, largest_part, power, precision};
use crate::registry::Out;
use crate::{Array, DType, Expr, Result};
use std::f64::consts::PI;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::fft::{Finish, Transform, transform};
use voxmill_core::primitives::reduce::{Fold, sum, whole};
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// Sharpens an image with photon noise by the iteration of Richardson (1972) and Lucy (1974).
///
/// Each round divides the image by the blurred estimate, blurs that ratio with the mirrored `psf`,
/// and multiplies the estimate by it. The image counts as 0 past its edges. The estimate starts at
/// half the image's largest magnitude, and 1e-12 of that magnitude is added to each divisor, so the
/// result scales with the image. It is float32 unless the image is float64.
///
/// A `psf` that is small, or a product of one line for each axis, is applied directly. Any other goes
/// through Fourier transforms, and the ratio is then 0 where the blurred estimate is lost in their
/// rounding: in float32, below 2e-6 of the image's root mean square.
///
/// NaN and infinities are errors. Negative pixels are used as they are, and can make the iteration
/// diverge, so clip them after subtracting a background.
#[operation(temporaries = 24, reach = Unbounded)]
pub fn richardson_lucy(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The image of a point, with as many axes and of any size. Its sum does not matter. Prefer odd
    /// lengths: along an even one the two blurs of a round are a pixel apart, as in scikit-image.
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
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let dtype = image.dtype().float_result();
    let (image, psf) = (&converted(image, Some(dtype))?, &response(image, psf, "psf", dtype)?);
    if image.size() == 0 {
        return image.copy();
    }
    let (peak, psf_peak) = (largest_part(image)?, largest_part(psf)?);
    if !peak.is_finite() {
        bail!(Value, "the image holds NaN or an infinity, and must be finite");
    }
    if !psf_peak.is_finite() || psf_peak == 0.0 {
        bail!(Value, "psf must be finite, and not all 0");
    }
    let [blur, mirrored] = Blur::both_ways(image.shape(), psf)?;
    let [epsilon, tiny] = precision(dtype);
    // A transform's error follows the root mean square of its input, which starts flat.
    let [first_noise, later_noise] = match blur {
        Blur::Spectral(_) => {
            let gain = 16.0 * epsilon * sum(&psf.abs().eval()?)?.to_f64();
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

/// Sharpens an image in one step, by the Wiener-Hunt filter.
///
/// The image's spectrum is multiplied by `conj(H) / (|H|² + balance * |R|²)`, where `H` and `R` are
/// the spectra of `psf` and `reg`. A frequency at which that divisor is 0 is dropped. The image wraps
/// around at its edges. The result is float32 unless the image is float64. NaN or an infinity spoils
/// all of it. On a device without float64, the error grows past 1e-5 where both spectra nearly vanish.
#[operation(temporaries = 24, reach = Unbounded)]
pub fn wiener(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The image of a point, no larger than the image and centred at half its shape, rounded down.
    /// A complex array is its spectrum.
    #[param(complex)]
    psf: &Array,
    /// How much smoothness counts against fitting the image.
    #[param(NonNegative)]
    balance: f64,
    /// A filter whose response should stay small, in either form of `psf`. By default the Laplacian.
    #[param(complex)]
    reg: Option<&Array>,
    /// Whether spectra have the shape that `rfftn` gives. Otherwise they have the image's, and the
    /// result is complex.
    #[param(default = true)]
    is_real: bool,
    /// Whether to limit the result to the range from -1 to 1. It must then be real.
    #[param(default = false)]
    clip: bool,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let (dtype, sizes) = (image.dtype().float_result(), all_sizes(image.shape()));
    let psf = &response(image, psf, "psf", dtype)?;
    if clip && !is_real {
        bail!(Value, "clip needs a real result, so is_real must be true");
    }
    if image.size() == 0 {
        return Array::empty(
            image.device(),
            image.shape(),
            if is_real { dtype } else { dtype.complex_result() },
        );
    }
    let (there, back) = match is_real {
        true => (Transform::ToHalf, Transform::FromHalf),
        false => (Transform::Forward, Transform::Inverse),
    };
    let spectrum =
        transform(&converted(image, Some(dtype))?, there, &sizes, 1.0 / image.size() as f64)?;
    let spectrum_of = |filter: &Array, name: &str| {
        let (own, whole, needed) =
            (Shape(filter.shape()), Shape(image.shape()), Shape(spectrum.shape()));
        match filter.dtype().is_complex() {
            true if own.0 == needed.0 => Ok(filter.clone()),
            true => {
                bail!(Value, "{name} is a spectrum of shape {own}, and must have shape {needed}")
            }
            false if own.0.iter().zip(whole.0).all(|(own, whole)| own <= whole) => {
                // The gain is greatest where the spectra are least, so those need every digit.
                let exact = converted(filter, image.device().has_float64().then_some(DType::F64))?;
                converted(&transform(&exact, there, &sizes, 1.0)?, Some(spectrum.dtype()))
            }
            false => bail!(Value, "{name} has shape {own}, and must fit in the image's, {whole}"),
        }
    };
    let penalty = match reg {
        Some(reg) => power(&spectrum_of(&response(image, reg, "reg", dtype)?, "reg")?)?,
        None => laplacian_power(&spectrum, image.shape())?,
    };
    let blur = spectrum_of(psf, "psf")?;
    let divisor = power(&blur)? + penalty * balance;
    let gain = divisor.clone().eq(0).select(0, 1.0 / divisor);
    let mut result = transform(&(blur.conj() * gain * &spectrum).eval()?, back, &sizes, 1.0)?;
    if !psf.dtype().is_complex() {
        // Its spectrum was taken about its corner.
        let centre: Vec<_> = psf.shape().iter().map(|&length| length as i64 / 2).collect();
        result = roll(&result, centre).axis(Vec::from_iter(0..image.ndim() as i64)).run()?;
    }
    clipped(result, clip)
}

/// The parameter `name`, which filters `image`, in the precision of `real`.
fn response(image: &Array, filter: &Array, name: &str, real: DType) -> Result<Array> {
    volume(image.shape())?;
    if filter.ndim() != image.ndim() || (filter.size() == 0 && image.size() > 0) {
        let (shape, count) = (Shape(filter.shape()), image.ndim());
        bail!(Value, "{name} has shape {shape}, and must have {count} axes and at least one pixel");
    }
    converted(filter, Some(if filter.dtype().is_complex() { real.complex_result() } else { real }))
}

/// The Laplacian's squared response at each frequency of the spectrum of an image of `shape`.
fn laplacian_power(spectrum: &Array, shape: &[usize]) -> Result<Expr> {
    let mut response = Expr::from(0.0);
    for (axis, (&count, &length)) in spectrum.shape().iter().zip(shape).enumerate() {
        let at = |frequency| (2.0 * (PI * frequency as f64 / length as f64).sin()).powi(2);
        let (values, mut along) = (Vec::from_iter((0..count).map(at)), vec![1; shape.len()]);
        along[axis] = count;
        response = response + beside(spectrum, &values, &along, spectrum.dtype().float_result())?;
    }
    Ok(response.clone() * response)
}

fn clipped(result: Array, clip: bool) -> Result<Array> {
    if clip { result.maximum(-1).minimum(1).eval() } else { Ok(result) }
}

//! Undoing a known blur.

use super::edge_extension::made_periodic;
use super::psf::Blur;
use crate::ops::array::{pad, roll};
use crate::ops::common::operands::{converted, on_device_of};
use crate::ops::common::spectra::{all_sizes, power, precision};
use crate::registry::Out;
use crate::{Array, DType, Expr, Index, Mode, Result};
use std::f64::consts::PI;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{Fold, min_max, sum, whole};
use voxmill_core::primitives::transform::fft::{Finish, Transform, transform};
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

/// Sharpens an image in one step, by the Wiener-Hunt filter.
///
/// The image's spectrum is multiplied by `conj(H) / (|H|² + balance * |R|²)`, where `H` and `R` are
/// the spectra of `psf` and `reg`. A frequency at which that divisor is 0 is dropped. NaN or an
/// infinity spoils the whole result. On a device without float64, the error grows past 1e-5 where
/// both spectra nearly vanish.
///
/// Returns an image of the input's shape. It is float32 unless the input is float64, or complex if
/// `is_real` is false.
///
/// ```pycon
/// >>> blurred = [10, 10, 30, 70, 30, 10, 10]  # a point of 100 on a background of 10
/// >>> print(vm.wiener(blurred, psf=[1, 3, 1], balance=0).round())
/// [ 10.  10.  10. 110.  10.  10.  10.]
/// ```
///
/// See also `richardson_lucy` and `unsharp_mask`.
#[operation(temporaries = 16, reach = Unbounded)]
pub fn wiener(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The image of a point, centred at half its shape, rounded down. It is scaled to a sum of 1, so
    /// the brightness is kept. A complex array is its spectrum.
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
    /// How the image continues past its edges: by default `reflect`, or `wrap` with a spectrum, which
    /// allows no other. `wrap` is scikit-image's: each edge rings with the opposite one, and `psf` is
    /// not scaled and must fit in the image.
    #[param(keyword)]
    mode: Option<Mode>,
    out: Out,
) -> Result<Array> {
    let dtype = image.dtype().float_result();
    let psf = &checked_filter(image, psf, "psf", dtype)?;
    let reg = reg.map(|reg| checked_filter(image, reg, "reg", dtype)).transpose()?;
    let has_spectrum = reg.iter().chain([psf]).any(|it| it.dtype().is_complex());
    let mode = mode.unwrap_or(if has_spectrum { Mode::Wrap } else { Mode::Reflect });
    if has_spectrum && mode != Mode::Wrap {
        bail!(Value, "a spectrum has the image's size, so mode must be wrap");
    }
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
    let image = &converted(image, Some(dtype))?;
    if mode == Mode::Wrap {
        return clipped(
            periodic_wiener(image, (psf, 1.0), (reg.as_ref(), balance), is_real)?,
            clip,
        );
    }
    let total = sum(psf)?.to_f64();
    if !total.is_finite() || total <= 0.0 {
        bail!(Value, "psf adds up to {total}, and must have a finite sum above 0");
    }
    let longest =
        |axis: usize| reg.iter().fold(psf.shape()[axis], |most, it| most.max(it.shape()[axis]));
    let wider = made_periodic(image, &Vec::from_iter((0..image.ndim()).map(longest)), mode)?;
    let result = periodic_wiener(&wider, (psf, total), (reg.as_ref(), balance), is_real)?;
    let own = Vec::from_iter(image.shape().iter().map(|&length| Index::from(..length as isize)));
    clipped(result.slice(&own)?.copy()?, clip)
}

/// For a float image that wraps around, and `psf` divided by `total`.
fn periodic_wiener(
    image: &Array,
    (psf, total): (&Array, f64),
    (reg, balance): (Option<&Array>, f64),
    is_real: bool,
) -> Result<Array> {
    let sizes = all_sizes(image.shape());
    let (there, back) = match is_real {
        true => (Transform::ToHalf, Transform::FromHalf),
        false => (Transform::Forward, Transform::Inverse),
    };
    let spectrum = transform(image, there, &sizes, 1.0 / image.size() as f64)?;
    let spectrum_of = |filter: &Array, name: &str, scale: f64| {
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
                converted(&transform(&exact, there, &sizes, scale)?, Some(spectrum.dtype()))
            }
            false => bail!(Value, "{name} has shape {own}, and must fit in the image's, {whole}"),
        }
    };
    let penalty = match reg {
        Some(reg) => power(&spectrum_of(reg, "reg", 1.0)?)?,
        None => laplacian_power(&spectrum, image.shape())?,
    };
    let blur = spectrum_of(psf, "psf", 1.0 / total)?;
    let divisor = power(&blur)? + penalty * balance;
    let gain = divisor.clone().eq(0).select(0, 1.0 / divisor);
    let mut result = transform(&(blur.conj() * gain * &spectrum).eval()?, back, &sizes, 1.0)?;
    if !psf.dtype().is_complex() {
        // Its spectrum was taken about its corner.
        let centre: Vec<_> = psf.shape().iter().map(|&length| length as i64 / 2).collect();
        result = roll(&result, centre).axis(Vec::from_iter(0..image.ndim() as i64)).run()?;
    }
    Ok(result)
}

/// The parameter `name`, which filters `image`, in the precision of `real`.
fn checked_filter(image: &Array, filter: &Array, name: &str, real: DType) -> Result<Array> {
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
        response =
            response + on_device_of(spectrum, &values, &along, spectrum.dtype().float_result())?;
    }
    Ok(response.clone() * response)
}

fn clipped(result: Array, clip: bool) -> Result<Array> {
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

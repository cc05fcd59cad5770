//! Wiener's deconvolution.

use super::deconvolution::{checked_filter, clipped};
use super::edge_extension::made_periodic;
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::common::spectra::{all_sizes, angle_of, last_axis_first, power, turned_sums};
use crate::registry::Out;
use crate::{Array, DType, Expr, Index, Mode, Result, Scalar};
use std::f64::consts::PI;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::sum;
use voxmill_core::primitives::transform::fft::{Transform, transform};
use voxmill_macros::operation;

/// Up to this length of a filter, plain sums give its spectrum sooner than transforms do.
const MAX_SUMMED: usize = 48;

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
#[operation(temporaries = 12, reach = Unbounded)]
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
            true if own.0 == needed.0 => Ok(Expr::from(filter)),
            true => {
                bail!(Value, "{name} is a spectrum of shape {own}, and must have shape {needed}")
            }
            false if own.0.iter().zip(whole.0).all(|(own, whole)| own <= whole) => {
                let exact = centred_spectrum(filter, image.shape(), needed.0, there)?;
                Ok((exact * scale).astype(spectrum.dtype()))
            }
            false => bail!(Value, "{name} has shape {own}, and must fit in the image's, {whole}"),
        }
    };
    let penalty = match reg {
        Some(reg) => power(spectrum_of(reg, "reg", 1.0)?),
        None => laplacian_power(&spectrum, image.shape())?,
    };
    let blur = spectrum_of(psf, "psf", 1.0 / total)?;
    let divisor = power(&blur) + penalty * balance;
    let gain = divisor.clone().eq(0).select(0, 1.0 / divisor);
    let product = Pixels::of(&spectrum).eval(blur.conj() * gain * &spectrum)?;
    drop((blur, spectrum));
    transform(&product, back, &sizes, 1.0)
}

/// The first `counts` frequencies of a real filter about its centre, for an image of `shape`. The
/// gain is greatest where they are least, so they have every digit that the device can give.
fn centred_spectrum(
    filter: &Array,
    shape: &[usize],
    counts: &[usize],
    forward: Transform,
) -> Result<Expr> {
    let (real, ndim, taps) = (widest_real(filter.device()), filter.ndim(), filter.shape());
    let size: usize = counts.iter().product();
    // The sums along an axis take a table, which must be small beside the spectrum.
    if (0..ndim).all(|axis| taps[axis] <= MAX_SUMMED.min(size / counts[axis] / 4)) {
        // The last axis is done last, so that the spectrum is written once.
        let mut values = last_axis_first(&converted(filter, Some(real.complex_result()))?)?;
        for axis in (0..ndim - 1).rev().chain([ndim - 1]) {
            values = turned_sums(&values, counts[axis], |tap, frequency| {
                (angle_of((taps[axis] as i64 / 2 - tap) * frequency, shape[axis], real), 1.0.into())
            })?;
            values = if axis + 1 == ndim { values } else { last_axis_first(&values)? };
        }
        return Ok(values.into());
    }
    let about_corner = transform(&converted(filter, Some(real))?, forward, &all_sizes(shape), 1.0)?;
    (0..ndim).try_fold(Expr::from(&about_corner), |spectrum, axis| {
        let shift = along_axis(&about_corner, axis, |frequency| {
            (angle_of(frequency * (taps[axis] / 2), shape[axis], real) * Scalar::Complex(0.0, 1.0))
                .exp()
        })?;
        Ok(spectrum * shift)
    })
}

/// A short array that broadcasts to the spectrum's shape, from the frequencies along one axis.
fn along_axis(spectrum: &Array, axis: usize, formula: impl FnOnce(Expr) -> Expr) -> Result<Array> {
    let shape = [&spectrum.shape()[axis..=axis], &vec![1; spectrum.ndim() - 1 - axis]].concat();
    let line = Pixels::new(spectrum.device(), &shape);
    line.eval(formula(line.position().astype(DType::I64)))
}

/// The Laplacian's squared response at each frequency of the spectrum of an image of `shape`.
fn laplacian_power(spectrum: &Array, shape: &[usize]) -> Result<Expr> {
    let mut response = Expr::from(0.0);
    for (axis, &length) in shape.iter().enumerate() {
        let own = along_axis(spectrum, axis, |frequency| {
            let cycles = frequency.minimum(length as i64 - &frequency);
            let sine = (cycles.astype(widest_real(spectrum.device())) * (PI / length as f64)).sin();
            (&sine * &sine * 4.0).astype(spectrum.dtype().float_result())
        })?;
        response = response + own;
    }
    Ok(response.clone() * response)
}

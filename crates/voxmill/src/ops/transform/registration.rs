//! Finding how far one image is shifted from another.

use super::cross_correlation::{Spectrum, best_overlap, correlation_near, element, peak_of};
use super::masked_correlation::masked_shift;
use crate::ops::common::operands::{converted, on_device_of};
use crate::ops::common::spectra::{all_sizes, precision};
use crate::registry::{Convert, Kind, Value, choices};
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_core::primitives::transform::fft::{Transform, transform};
use voxmill_core::{Shape, promote};
use voxmill_macros::operation;

/// What the arrays to register hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Images.
    Real,
    /// Their `fftn`.
    Fourier,
}
choices!(Space { "real" => Real, "fourier" => Fourier });

/// How frequencies are weighted in a cross-correlation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalization {
    /// All alike.
    Phase,
}
choices!(Normalization { "phase" => Phase });

/// What [`phase_cross_correlation()`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The pixels along each axis by which to move the moving image onto the reference.
    pub shift: Array,
    /// The root mean square of the difference that remains, as a share of the images' own.
    pub error: f64,
    /// The phase between the images, in radians.
    pub phasediff: f64,
}

impl Convert for Translation {
    const KIND: Kind = Kind::List(&Kind::Either(&Kind::Array, &Kind::Real));

    fn into_value(self) -> Value {
        Value::List(vec![Value::Array(self.shift), self.error.into(), self.phasediff.into()])
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::List(items) = value else { return None };
        let [shift, error, phasediff] = items.try_into().ok()?;
        let (error, phasediff) = (f64::from_value(error)?, f64::from_value(phasediff)?);
        Some(Self { shift: Array::from_value(shift)?, error, phasediff })
    }
}

/// Finds the shift that lays one image on another, at the peak of their cross-correlation.
///
/// Of equal peaks, the first in raster order counts, starting from no shift. The error is the root
/// mean square of the difference that remains, as a share of the images' own, and means that only
/// with no `normalization`; in float32 it is good to about 1e-3 near 0. The phase is 0 if neither
/// image has negative pixels.
///
/// Fractions of a pixel come from a matrix-multiply transform around the peak (Guizar-Sicairos et
/// al. 2008), in float64 where the device has it. NaN and infinities are errors.
///
/// With a mask, only the pixels that it marks count, and the shift is the whole number of pixels at
/// which they correlate best (Padfield 2012). The error and the phase are then NaN, and
/// `upsample_factor`, `space`, `disambiguate` and `normalization` are not used. With both masks the
/// images may differ in shape, and the shift is from where their centres meet.
///
/// Returns the shift, the error, and the phase between the images. The shift has an entry for each
/// axis, and is float32 unless an input is float64 or complex128.
///
/// ```pycon
/// >>> reference = np.random.default_rng(0).random((32, 32))
/// >>> moving = np.roll(reference, (3, -5), axis=(0, 1))
/// >>> shift, error, phase = vm.phase_cross_correlation(reference, moving)
/// >>> print(shift)
/// [-3.  5.]
/// ```
///
/// See also `shift` and `fftconvolve`.
#[operation(reach = Whole, gives = Shift)]
pub fn phase_cross_correlation(
    /// An image.
    #[param(complex)]
    reference_image: &Array,
    /// Another of its shape.
    #[param(complex)]
    moving_image: &Array,
    /// The shift is found in steps of one over this.
    #[param(keyword, default = 1, Within(1, 100_000))]
    upsample_factor: usize,
    /// Whether the arrays are images, or their `fftn`.
    #[param(default = "real")]
    space: Space,
    /// A shift is at most half the shape. With this it may be larger: of the shifts that differ by a
    /// whole length, the one counts at which the overlap correlates best, or of equals is largest.
    #[param(default = false)]
    disambiguate: bool,
    /// With `phase` all frequencies count alike, which copes with uneven lighting. With none they
    /// count by their strength, which copes with noise.
    #[param(default = "phase")]
    normalization: Option<Normalization>,
    /// Which pixels of the reference are valid. By default the other mask is used, if there is one.
    reference_mask: Option<&Array>,
    /// The same for the moving image.
    moving_mask: Option<&Array>,
    /// With masks, a shift counts only if at least this share of the largest overlap remains.
    #[param(default = 0.3, NonNegative)]
    overlap_ratio: f64,
) -> Result<Translation> {
    let (shape, images) = (reference_image.shape(), [reference_image, moving_image]);
    let real = promote(reference_image.dtype().float_result(), moving_image.dtype().float_result());
    if shape.is_empty() {
        bail!(Value, "reference_image has shape (), and must have at least one axis");
    }
    if let Some(mask) = reference_mask.or(moving_mask) {
        let shift = masked_shift(images, [mask, moving_mask.unwrap_or(mask)], overlap_ratio, real)?;
        let shift = on_device_of(reference_image, &shift, &[shape.len()], real)?;
        return Ok(Translation { shift, error: f64::NAN, phasediff: f64::NAN });
    }
    if moving_image.shape() != shape || moving_image.size() == 0 {
        let [reference, moving] = images.map(|it| Shape(it.shape()));
        bail!(
            Value,
            "the images have shapes {reference} and {moving}, which must be equal and not empty"
        );
    }
    let is_real = space == Space::Real && images.iter().all(|it| !it.dtype().is_complex());
    let [forward, inverse] = match is_real {
        true => [Transform::ToHalf, Transform::FromHalf],
        false => [Transform::Forward, Transform::Inverse],
    };
    let spectrum = |image: &Array| Spectrum::of(image, space, forward, real);
    let (a, b) = (spectrum(reference_image)?, spectrum(moving_image)?);

    let (mut product, mut dc) = (&a.ac * b.ac.conj(), a.dc * b.dc.conj());
    let mut norm = a.norm() * b.norm();
    if normalization.is_some() {
        // Frequencies that hold little but rounding stay weak.
        let ([epsilon, tiny], points) = (precision(real), moving_image.size() as f64);
        let floor = (100.0 * epsilon * (a.power * b.power).sqrt() / points.powi(2)).max(tiny);
        product = product.clone() / product.abs().maximum(floor);
        (dc, norm) = (dc / dc.norm().max(floor), norm * a.unit * b.unit);
    }
    let product = product.eval()?;
    let mut correlation = transform(&product, inverse, &all_sizes(shape), 1.0)?;
    let (mut best, place) = peak_of(&correlation, dc)?;
    let signed = |(&at, &length): (&usize, &usize)| {
        at as f64 - if at > length / 2 { length as f64 } else { 0.0 }
    };
    let mut shift: Vec<_> = place.iter().zip(shape).map(signed).collect();

    if upsample_factor > 1 && a.power * b.power > 0.0 {
        drop(correlation);
        correlation = correlation_near((&product, is_real), shape, &place, upsample_factor)?;
        let steps;
        (best, steps) = peak_of(&correlation, dc)?;
        for ((shift, step), count) in shift.iter_mut().zip(steps).zip(correlation.shape()) {
            *shift += (step as f64 - (count / 2) as f64) / upsample_factor as f64;
        }
    }
    let peak = element(&correlation, best)? + dc;
    if disambiguate {
        let pixels = |image: &Array| match space {
            Space::Real => Ok(image.clone()),
            Space::Fourier => {
                let spectrum = converted(image, Some(real.complex_result()))?;
                transform(
                    &spectrum,
                    Transform::Inverse,
                    &all_sizes(shape),
                    1.0 / image.size() as f64,
                )
            }
        };
        shift = best_overlap([&pixels(reference_image)?, &pixels(moving_image)?], &shift, real)?;
    }
    Ok(Translation {
        shift: on_device_of(reference_image, &shift, &[shape.len()], real)?,
        error: (1.0 - (peak.norm() / norm).powi(2)).abs().sqrt(),
        phasediff: peak.arg(),
    })
}

impl PhaseCrossCorrelation {
    /// Lets frequencies count by their strength, as a `normalization` of `None` does in Python.
    pub fn no_normalization(self) -> Self {
        Self(self.0.with_named("normalization", None::<Normalization>))
    }
}

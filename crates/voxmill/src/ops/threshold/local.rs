//! Thresholds that depend on a pixel's surroundings.

use crate::ops::common::finite_stats::finite_span;
use crate::ops::common::offset_float::{OffsetFloat, type_span};
use crate::ops::common::operands::converted;
use crate::ops::common::window::gaussian_radii;
use crate::ops::filters::{gaussian_filter, median_filter, uniform_filter};
use crate::registry::{Out, choices};
use crate::{Array, Expr, Mode, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::regions::label::connected_to;
use voxmill_core::primitives::stencil::moments::{self, Moments};
use voxmill_macros::operation;

/// The longest window for local variances. In a longer one, float32 sums would drift.
pub(crate) const MAX_WINDOW: usize = 4095;

/// What [`threshold_local`] makes of a pixel's window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LocalMethod {
    /// The mean with Gaussian weights.
    Gaussian,
    /// The mean.
    Mean,
    /// The median.
    Median,
}

choices!(LocalMethod { "gaussian" => Gaussian, "mean" => Mean, "median" => Median });

/// A level for each pixel: the mean or median of its surroundings, less an offset.
///
/// A window that holds NaN gives NaN. Where the image is flat, only rounding separates a pixel from
/// the mean, so give an `offset`.
///
/// Returns the levels, in the image's shape. They are float32 unless the image is float64.
///
/// ```pycon
/// >>> image = vm.asarray([10, 30, 10, 10, 50, 50, 70, 50])  # spots on two backgrounds
/// >>> levels = vm.threshold_local(image, 3, method="median", offset=-5)
/// >>> print((image > levels).astype("uint8"))
/// [0 1 0 0 0 0 1 0]
/// ```
///
/// See also `threshold`, `threshold_sauvola` and `white_tophat`.
#[operation(reach = Window(match method {
    LocalMethod::Gaussian => gaussian_radii(&sigmas(image, &block_size, param)?, 4.0, &None),
    _ => Ok(odd_lengths(image, &block_size, "block_size")?.iter().map(|length| length / 2).collect()),
}))]
pub fn threshold_local(
    /// The image.
    image: &Array,
    /// The window's odd length in pixels.
    #[param(default = 3, Positive)]
    block_size: PerAxis<usize>,
    /// What is made of the window.
    #[param(default = "gaussian")]
    method: LocalMethod,
    /// How far the level lies below that.
    #[param(default = 0.0, Finite)]
    offset: f64,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: Mode,
    /// The Gaussian's standard deviation in pixels, by default `(block_size - 1) / 6`.
    #[param(NonNegative, length_per_axis)]
    param: Option<PerAxis<f64>>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: f64,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let lengths = odd_lengths(image, &block_size, "block_size")?;
    let dtype = image.dtype().float_result();
    let usual = match method {
        LocalMethod::Gaussian => gaussian_filter(image, sigmas(image, &block_size, param)?)
            .mode(mode)
            .cval(cval)
            .run()?,
        LocalMethod::Mean => uniform_filter(image).size(lengths).mode(mode).cval(cval).run()?,
        LocalMethod::Median => {
            // The constant need not fit the image's type.
            let image = converted(image, (mode == Mode::Constant && cval != 0.0).then_some(dtype))?;
            median_filter(&image).size(lengths).mode(mode).cval(cval).run()?
        }
    };
    if offset == 0.0 { converted(&usual, Some(dtype)) } else { (&usual - offset).eval() }
}

fn sigmas(
    image: &Array,
    block_size: &PerAxis<usize>,
    given: Option<PerAxis<f64>>,
) -> Result<Vec<f64>> {
    let lengths = odd_lengths(image, block_size, "block_size")?;
    let usual = || Ok(lengths.iter().map(|&length| (length - 1) as f64 / 6.0).collect());
    given.map_or_else(usual, |given| given.expand(image.ndim(), "param"))
}

pub(super) fn odd_lengths(
    image: &Array,
    lengths: &PerAxis<usize>,
    parameter: &str,
) -> Result<Vec<usize>> {
    if let Some(even) = lengths.listed().iter().find(|length| length.is_multiple_of(2)) {
        bail!(Value, "{parameter} holds {even}, and must be odd");
    }
    lengths.expand(image.ndim(), parameter)
}

/// A level for each pixel, which sinks below the local mean where the contrast is low.
///
/// It is `m * (1 + k * (s / r - 1))`, for the mean `m` and standard deviation `s` of a box, with
/// the image mirrored at its edges. A large offset costs `s` no precision, and the time grows with
/// the box's sides, not its area. A box that holds NaN or an infinity gives NaN.
///
/// J. Sauvola and M. Pietikäinen, "Adaptive document image binarization", 2000.
///
/// Returns the levels, in the image's shape. They are float32 unless the image is float64.
///
/// ```pycon
/// >>> image = vm.asarray([200, 200, 120, 200, 200], dtype="uint8")  # a dark mark
/// >>> print(image > vm.threshold_sauvola(image, window_size=3))
/// [ True  True False  True  True]
/// ```
///
/// See also `threshold` and `threshold_local`.
#[operation(temporaries = 4, reach = Window(match r.is_none() && image.dtype().is_float() {
    true => Ok(image.shape().to_vec()),
    false => Ok(odd_lengths(image, &window_size, "window_size")?.iter().map(|length| length / 2).collect()),
}), defaults = Ok(vec![("r", deviation_range(image, r)?)]))]
pub fn threshold_sauvola(
    /// The image.
    image: &Array,
    /// The box's odd length in pixels, up to 4095.
    #[param(default = 15, Positive)]
    window_size: PerAxis<usize>,
    /// The share by which the level lies below the mean of a flat box.
    #[param(default = 0.2, Finite)]
    k: f64,
    /// The standard deviation at which the level is the mean. By default it is half the range of an
    /// integer type, or the range of a float image's finite values.
    #[param(Positive)]
    r: Option<f64>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let lengths = odd_lengths(image, &window_size, "window_size")?;
    let (mean, deviation) = local_moments(image, &lengths, deviation_range(image, r)?)?;
    (mean * (deviation * k + (1.0 - k))).eval()
}

/// The mean of a box of odd lengths, and its standard deviation in a `unit`.
pub(super) fn local_moments(image: &Array, lengths: &[usize], unit: f64) -> Result<(Expr, Expr)> {
    if let Some(length) = lengths.iter().find(|&&length| length > MAX_WINDOW) {
        bail!(Value, "window_size holds {length}, and must be at most {MAX_WINDOW}");
    }
    let OffsetFloat { values, base } = OffsetFloat::new(image, image.dtype().float_result())?;
    let window: Vec<_> = lengths.iter().map(|&length| vec![1.0; length]).enumerate().collect();
    let Moments { shifts: [shift], variances: [variance] } =
        moments::of_one(&values, &window, Mode::Mirror, unit)?;
    Ok((&shift * unit + &values + base, variance.maximum(0).sqrt()))
}

/// Sauvola's `r`.
fn deviation_range(image: &Array, given: Option<f64>) -> Result<f64> {
    Ok(match given.or(type_span(image.dtype()).map(|span| span / 2.0)) {
        Some(r) => r,
        None => Some(finite_span(image)?).filter(|&span| span > 0.0).unwrap_or(1.0),
    })
}

/// The mask of the pixels above `high`, and of those above `low` that connect to them.
///
/// Pixels connect through their faces. NaN is above no level.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> print(vm.apply_hysteresis_threshold([0, 4, 9, 4, 0, 4], low=3, high=8).astype("uint8"))
/// [0 1 1 1 0 0]
/// ```
///
/// See also `threshold`, `canny` and `reconstruction`.
#[operation(reach = Passes)]
pub fn apply_hysteresis_threshold(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The lower level: a number, or an array with one for each pixel. Where it is above `high`, that counts.
    low: Expr,
    /// The higher level, in the same forms.
    high: Expr,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let seeds = image.gt(high).eval()?;
    let mask = (image.gt(low) | &seeds).eval()?;
    if mask.shape() != image.shape() {
        let (own, wanted) = (Shape(mask.shape()), Shape(image.shape()));
        bail!(Value, "low and high make the shape {own}, and must fit the image's {wanted}");
    }
    connected_to(&mask, &seeds, 1)
}

//! Canny's edge detector.

use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::finite_stats::finite_span;
use crate::ops::common::operands::ensure_shape;
use crate::ops::filters::maximum_filter;
use crate::registry::Out;
use crate::{Array, DType, Device, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce;
use voxmill_core::primitives::fused::canny;
use voxmill_core::primitives::regions::label;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

/// Finds thin edges: curves in 2D, surfaces in 3D.
///
/// A pixel is an edge if the smoothed image's Sobel gradient there is greatest across the edge and
/// reaches the low threshold, and if such pixels connect it to one that reaches the high threshold.
/// In any number of axes a slope of 1 has a gradient of 8. Where two pixels tie, both are edges.
/// The result is false on the image's border and where a window is not finite.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> image = [[0, 0, 0, 50, 100, 100, 100]] * 4
/// >>> print(vm.canny(image).astype("uint8"))
/// [[0 0 0 0 0 0 0]
///  [0 0 0 1 0 0 0]
///  [0 0 0 1 0 0 0]
///  [0 0 0 0 0 0 0]]
/// ```
///
/// See also `sobel`, `gaussian_gradient_magnitude` and `apply_hysteresis_threshold`.
#[operation(temporaries = 5, reach = Unbounded, defaults = {
    if use_quantiles {
        bail!(Tiling, "cannot be run tile by tile with use_quantiles: give the thresholds as gradients");
    }
    // A flat image has no edges at any threshold above 0.
    let unit = unit_of(image, low_threshold.and(high_threshold), mask)?;
    let [low, high] = thresholds([low_threshold, high_threshold], if unit > 0.0 { unit } else { 1.0 });
    Ok(vec![("low_threshold", low), ("high_threshold", high_threshold.unwrap_or(high.max(low)))])
})]
pub fn canny(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The Gaussian's standard deviation in pixels.
    #[param(default = 1.0, NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    /// The gradient that continues an edge, in the data's units. By default a tenth of the data's range.
    #[param(Finite)]
    low_threshold: Option<f64>,
    /// The gradient that starts an edge. By default a fifth of the data's range.
    #[param(Finite)]
    high_threshold: Option<f64>,
    /// Non-zero where the image counts. Edges keep one pixel away from the rest.
    mask: Option<&Array>,
    /// Whether the thresholds are quantiles of the gradient, from 0 to 1, by default 0.1 and 0.2.
    #[param(default = false)]
    use_quantiles: bool,
    /// How the image continues past its edges.
    #[param(keyword, default = "constant")]
    mode: Mode,
    /// The value past the edges in the mode `constant`. With 0, what lies there does not count.
    #[param(default = 0.0)]
    cval: Scalar,
    out: Out,
) -> Result<Array> {
    volume(image.shape())?;
    let gaussian = Gaussian::of_all_axes(image, &sigma)?;
    ensure_shape("mask", mask, image)?;
    let mask = mask.map(|mask| mask.astype(DType::Bool).eval()).transpose()?;
    let given = low_threshold.and(high_threshold);
    let unit = if use_quantiles { 1.0 } else { unit_of(image, given, mask.as_ref())? };
    let [low, high] = thresholds([low_threshold, high_threshold], unit);
    for (name, value) in [("low_threshold", low), ("high_threshold", high)] {
        if use_quantiles && !(0.0..=1.0).contains(&value) {
            bail!(Value, "{name} is {value}, and must be from 0 to 1 with use_quantiles");
        }
    }
    // A flat image has only rounding errors, which thresholds of 0 would let through.
    if unit == 0.0 || image.size() == 0 {
        return Array::zeros(image.device(), image.shape(), DType::Bool);
    }
    if high < low {
        bail!(
            Value,
            "high_threshold is {high}, and must be at least low_threshold, which is {low}"
        );
    }

    let smooth = smoothed(image, &gaussian, mask.as_ref(), mode, cval)?;
    edges_of_smoothed(smooth, low, high, mask.as_ref(), use_quantiles)
}

/// What follows the smoothing, of a float image and with a bool mask.
#[internal_operation]
fn edges_of_smoothed(
    smooth: Array,
    low: f64,
    high: f64,
    mask: Option<&Array>,
    use_quantiles: bool,
) -> Result<Array> {
    let (magnitude, ndim) = (canny::magnitude(&smooth)?, smooth.ndim());
    let levels = if use_quantiles { quantiles(&magnitude, [low, high])? } else { [low, high] };
    let mut edge_classes = canny::thin(&smooth, &magnitude, levels)?;
    drop((smooth, magnitude));
    if let Some(mask) = mask {
        let is_near_hole = maximum_filter(&(!mask).eval()?).size(3).run()?;
        edge_classes = Expr::from(is_near_hole).select(0, edge_classes).eval()?;
    }
    label::connected_to(&edge_classes.gt(0).eval()?, &edge_classes.gt(1).eval()?, ndim)
}

/// What the default thresholds are shares of, unless both are `given`.
fn unit_of(image: &Array, given: Option<f64>, mask: Option<&Array>) -> Result<f64> {
    ensure_shape("mask", mask, image)?;
    match (given, mask) {
        (Some(_), _) => Ok(1.0),
        (_, None) => finite_span(image),
        (_, Some(mask)) => finite_span(&Expr::from(mask).select(image, f64::NAN).eval()?),
    }
}

fn thresholds([low, high]: [Option<f64>; 2], unit: f64) -> [f64; 2] {
    [low.unwrap_or(0.1 * unit), high.unwrap_or(0.2 * unit)]
}

/// The Gaussian mean of the pixels that count, so that those that do not leave no edge.
fn smoothed(
    image: &Array,
    gaussian: &Gaussian,
    mask: Option<&Array>,
    mode: Mode,
    cval: Scalar,
) -> Result<Array> {
    let (dtype, outside_counts) = (image.dtype().float_result(), cval.to_f64() != 0.0);
    if let Some(mask) = mask {
        let sums = gaussian.smooth(&Expr::from(mask).select(image, false).eval()?, mode, cval)?;
        let weights = gaussian.smooth(&mask.astype(dtype).eval()?, mode, outside_counts.into())?;
        return weights.gt(0).select(&sums / &weights, 0).eval();
    }
    let sums = gaussian.smooth(image, mode, cval)?;
    if mode != Mode::Constant || outside_counts {
        return Ok(sums);
    }
    // The share of a window that lies inside is the product of a share along each axis.
    let mut mean = Expr::from(sums);
    for (axis, &sigma) in gaussian.sigmas.iter().enumerate() {
        let mut shape = vec![1; image.ndim() - axis];
        shape[0] = image.shape()[axis];
        let ones = Array::ones(image.device(), &shape[..1], dtype)?;
        let inside = Gaussian::of_all_axes(&ones, &sigma.into())?.smooth(&ones, mode, cval)?;
        mean = mean * (1.0 / &inside).eval()?.reshape(&shape)?;
    }
    mean.eval()
}

/// Of the magnitudes that are not NaN.
fn quantiles(magnitude: &Array, fractions: [f64; 2]) -> Result<[f64; 2]> {
    let (size, missing) =
        (magnitude.size() as f64, reduce::sum(&magnitude.isnan().eval()?)?.to_f64());
    // As zeros they come first, and the quantiles move past them.
    let filled =
        if missing > 0.0 { &magnitude.isnan().select(0, magnitude).eval()? } else { magnitude };
    let skipped = (missing / (size - 1.0).max(1.0)).min(1.0);
    let percents = fractions.map(|it| (100.0 * (skipped + it * (1.0 - skipped))).min(100.0));
    let found =
        crate::ops::stats::percentile(filled, percents).run_each()?.to_device(&Device::cpu())?;
    let found = found.astype(DType::F64).eval()?.to_vec::<f64>()?;
    Ok([found[0], found[1]])
}

//! Derivatives and band passes.

use crate::ops::common::axes::{axis_among, chosen_axes};
use crate::ops::common::channels::spatial_axes;
use crate::ops::common::derivatives::{Gaussian, SOBEL, smoothed_difference};
use crate::ops::common::window::{LEAST_SIGMA, gaussian_reach, on_all_axes};
use crate::registry::Out;
use crate::{Array, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::stencil::differences;
use voxmill_core::primitives::stencil::separable::{Combination, Pass, correlate};
use voxmill_macros::operation;

/// The derivative along one axis, smoothed with the weights 1, 2, 1 along all others.
///
/// It is not normalised: in 2D a slope of 1 gives 8.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> step = [[0, 0, 1, 1]] * 2
/// >>> print(vm.sobel(step, axis=1))
/// [[0. 4. 4. 0.]
///  [0. 4. 4. 0.]]
/// ```
///
/// See also `prewitt`, `gaussian_gradient_magnitude` and `canny`.
#[operation(reach = Window(Ok(vec![1; input.ndim()])))]
pub fn sobel(
    /// The image.
    input: &Array,
    /// The axis of the derivative.
    #[param(default = -1)]
    axis: i64,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
) -> Result<Array> {
    let modes = mode.expand(input.ndim(), "mode")?;
    smoothed_difference(input, axis_among(input.ndim(), axis, "axis")?, SOBEL, &modes, cval)
}

/// The derivative along one axis, summed over three pixels along all others.
///
/// It is not normalised: in 2D a slope of 1 gives 6.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> step = [[0, 0, 1, 1]] * 2
/// >>> print(vm.prewitt(step, axis=1))
/// [[0. 3. 3. 0.]
///  [0. 3. 3. 0.]]
/// ```
///
/// See also `sobel` and `gaussian_gradient_magnitude`.
#[operation(reach = Window(Ok(vec![1; input.ndim()])))]
pub fn prewitt(
    /// The image.
    input: &Array,
    /// The axis of the derivative.
    #[param(default = -1)]
    axis: i64,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
) -> Result<Array> {
    let modes = mode.expand(input.ndim(), "mode")?;
    smoothed_difference(input, axis_among(input.ndim(), axis, "axis")?, [1.0; 3], &modes, cval)
}

/// The sum of the second differences along the axes.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.laplace([[0, 0, 0], [0, 1, 0], [0, 0, 0]]))
/// [[ 0.  1.  0.]
///  [ 1. -4.  1.]
///  [ 0.  1.  0.]]
/// ```
///
/// See also `gaussian_laplace` and `sobel`.
#[operation(reach = Window(Ok(on_all_axes(input, &chosen_axes(input, &axes)?, [1; 5]))))]
pub fn laplace(
    /// The image.
    input: &Array,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// The axes to filter, by default all. Lists of values follow this order.
    #[param(keyword)]
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    let axes = chosen_axes(input, &axes)?;
    let chosen = axes.iter().copied().zip(mode.expand(axes.len(), "mode")?);
    if input.ndim() <= 3 && !axes.is_empty() {
        let mut modes = vec![None; input.ndim()];
        chosen.for_each(|(axis, mode)| modes[axis] = Some(mode));
        return differences::laplace(input, &modes, cval);
    }
    let pass = |(axis, mode)| Pass::weighted(input.shape(), axis, mode, -1, &[1.0, -2.0, 1.0]);
    let terms = chosen.map(|along| correlate(input, &[pass(along)], cval));
    let sum = terms.collect::<Result<Vec<_>>>()?.into_iter().map(Expr::from).reduce(|a, b| a + b);
    sum.unwrap_or_else(|| input.astype(input.dtype().float_result())).eval()
}

/// Declares operations that combine a Gaussian's derivatives of one order along each axis.
macro_rules! gaussian_derivatives {
    ($($(#[doc = $doc:tt])+ $name:ident, order = $order:literal, joined by $how:ident;)+) => {$(
        $(#[doc = $doc])+
        #[operation(temporaries = 3, reach = Window(gaussian_reach(input, &axes, &sigma, truncate, &radius)), least_sigma = Always(LEAST_SIGMA))]
        pub fn $name(
            /// The image.
            input: &Array,
            /// The Gaussian's standard deviation in pixels. As in SciPy, an axis with 0 counts the smoothed
            /// image itself as its derivative: leave it out of `axes` instead.
            #[param(NonNegative, length_per_axis)]
            sigma: PerAxis<f64>,
            out: Out,
            /// How the image continues past its edges. A list has the mode for each axis's derivative.
            #[param(default = "reflect")]
            mode: PerAxis<Mode>,
            /// The value past the edges in the mode `constant`.
            #[param(default = 0.0)]
            cval: Scalar,
            /// The axes to filter, by default all. Lists of values follow this order, and the other axes
            /// are not smoothed.
            #[param(keyword)]
            axes: Option<PerAxis<i64>>,
            /// Where the Gaussian is cut off, in standard deviations.
            #[param(default = 4.0, NonNegative)]
            truncate: f64,
            /// Where it is cut off in pixels, in place of `truncate`.
            #[param(NonNegative)]
            radius: Option<PerAxis<usize>>,
        ) -> Result<Array> {
            let (gaussian, modes) = gaussian_of(input, &axes, &sigma, &mode, truncate, &radius)?;
            match gaussian.joined(input, $order, &modes, cval, Combination::$how)? {
                Some(slope) if $order == 1 && modes.len() == 1 => slope.abs().eval(),
                Some(joined) => Ok(joined),
                None => input.astype(input.dtype().float_result()).eval(),
            }
        }
    )+};
}

gaussian_derivatives! {
    /// The sum of a Gaussian's second derivatives along the axes. Bright blobs give negative
    /// values.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.gaussian_laplace([0, 0, 0, 100, 0, 0, 0], sigma=1).round(1)[3])
    /// -39.9
    /// ```
    ///
    /// See also `blob_log`, `difference_of_gaussians` and `laplace`.
    gaussian_laplace, order = 2, joined by Sum;

    /// The length of the gradient of the image, smoothed with a Gaussian.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> step = [0, 0, 0, 100, 100, 100]
    /// >>> print(vm.gaussian_gradient_magnitude(step, sigma=1).round())
    /// [ 1. 12. 36. 36. 12.  1.]
    /// ```
    ///
    /// See also `sobel`, `canny` and `watershed`.
    gaussian_gradient_magnitude, order = 1, joined by Hypot;
}

fn gaussian_of(
    input: &Array,
    axes: &Option<PerAxis<i64>>,
    sigma: &PerAxis<f64>,
    mode: &PerAxis<Mode>,
    truncate: f64,
    radius: &Option<PerAxis<usize>>,
) -> Result<(Gaussian, Vec<Mode>)> {
    let axes = chosen_axes(input, axes)?;
    let (sigmas, modes) = (sigma.expand(axes.len(), "sigma")?, mode.expand(axes.len(), "mode")?);
    Ok((Gaussian::new(axes, sigmas, truncate, radius)?, modes))
}

/// Keeps the features between two sizes, by subtracting a wide Gaussian's result from a narrow
/// one's.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> spot = [500, 500, 500, 600, 500, 500, 500]  # the background of 500 goes
/// >>> print(vm.difference_of_gaussians(spot, 1, 2).round())
/// [-6. -7.  7. 20.  7. -7. -6.]
/// ```
///
/// See also `gaussian_filter`, `gaussian_laplace` and `white_tophat`.
#[operation(reach = Window(Ok(
    band(image, &low_sigma, &high_sigma, channel_axis, truncate)?[1].reach(image, 1, 0)
)))]
pub fn difference_of_gaussians(
    /// The image.
    image: &Array,
    /// The narrow Gaussian's standard deviation in pixels.
    #[param(NonNegative, length_per_axis)]
    low_sigma: PerAxis<f64>,
    /// The wide one's, by default 1.6 times as much.
    #[param(NonNegative, length_per_axis)]
    high_sigma: Option<PerAxis<f64>>,
    /// How the image continues past its edges.
    #[param(keyword, default = "nearest")]
    mode: Mode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0)]
    cval: Scalar,
    /// The axis of the channels, which are filtered apart.
    channel_axis: Option<i64>,
    /// Where the Gaussians are cut off, in standard deviations.
    #[param(default = 4.0, NonNegative)]
    truncate: f64,
    out: Out,
) -> Result<Array> {
    let [narrow, wide] = band(image, &low_sigma, &high_sigma, channel_axis, truncate)?;
    let smoothed = narrow.smooth(image, mode, cval)?;
    wide.smooth_and(image, mode, cval, Some((Combination::Shortfall, &smoothed)))
}

fn band(
    image: &Array,
    low_sigma: &PerAxis<f64>,
    high_sigma: &Option<PerAxis<f64>>,
    channel_axis: Option<i64>,
    truncate: f64,
) -> Result<[Gaussian; 2]> {
    let axes = spatial_axes(image, channel_axis)?;
    let lows = low_sigma.expand(axes.len(), "low_sigma")?;
    let highs = match high_sigma {
        Some(sigma) => sigma.expand(axes.len(), "high_sigma")?,
        None => lows.iter().map(|low| 1.6 * low).collect(),
    };
    if let Some((low, high)) = lows.iter().zip(&highs).find(|(low, high)| high < low) {
        bail!(Value, "high_sigma is {high}, and must be at least low_sigma, which is {low}");
    }
    let gaussian = |sigmas| Gaussian::new(axes.clone(), sigmas, truncate, &None);
    Ok([gaussian(lows)?, gaussian(highs)?])
}

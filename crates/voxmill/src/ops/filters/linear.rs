//! Linear filters, and the local variance.

use crate::ops::common::axes::chosen_axes;
use crate::ops::common::neighbourhood::Placement;
use crate::ops::common::window::{LEAST_SIGMA, gaussian_radii, gaussian_reach, gaussian_weights};
use crate::ops::common::windowed::{flat_windowed, windowed};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::stencil::footprint;
use voxmill_core::primitives::stencil::separable::{self, Pass};
use voxmill_macros::operation;

const MAX_ORDER: usize = 32;

/// Smooths with a Gaussian, or takes a smoothed derivative.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.gaussian_filter([0, 0, 100, 0, 0], sigma=1).round())
/// [ 6. 24. 40. 24.  6.]
/// ```
///
/// See also `gaussian_filter1d`, `median_filter` and `difference_of_gaussians`.
#[operation(reach = Window(gaussian_reach(input, &axes, &sigma, truncate, &radius)), least_sigma = Where("order", LEAST_SIGMA))]
pub fn gaussian_filter(
    /// The image.
    input: &Array,
    /// The Gaussian's standard deviation in pixels. An axis with 0 is left alone.
    #[param(NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    /// The order of the derivative, where 0 is plain smoothing.
    #[param(default = 0, NonNegative)]
    order: PerAxis<usize>,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Where the Gaussian is cut off, in standard deviations.
    #[param(default = 4.0, NonNegative)]
    truncate: f64,
    /// Where it is cut off in pixels, in place of `truncate`.
    #[param(keyword, NonNegative)]
    radius: Option<PerAxis<usize>>,
    /// The axes to filter, by default all. Lists of values follow this order.
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    let axes = chosen_axes(input, &axes)?;
    let (sigmas, orders) = (sigma.expand(axes.len(), "sigma")?, order.expand(axes.len(), "order")?);
    let (radii, modes) =
        (gaussian_radii(&sigmas, truncate, &radius)?, mode.expand(axes.len(), "mode")?);
    if let Some(order) = orders.iter().find(|&&order| order > MAX_ORDER) {
        bail!(Value, "order is {order}, and must be at most {MAX_ORDER}");
    }
    let pass = |index: usize| {
        let weights = gaussian_weights(sigmas[index], orders[index], radii[index]);
        Pass::weighted(input.shape(), axes[index], modes[index], -(radii[index] as i64), &weights)
    };
    let passes: Vec<_> = (0..axes.len()).filter(|&index| sigmas[index] > 1e-15).map(pass).collect();
    separable::correlate(input, &passes, cval)
}

windowed! {
    /// The mean of a box around each pixel.
    ///
    /// The cost hardly depends on the size.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.uniform_filter([0, 0, 9, 0, 0], size=3).round())
    /// [0. 3. 3. 3. 0.]
    /// ```
    ///
    /// See also `gaussian_filter`, `variance_filter` and `uniform_filter1d`.
    fn uniform_filter(input, cval;
        /// The box's length in pixels.
        #[param(default = 3, Positive)]
        size: PerAxis<usize>,
    )
    steps = 1, window = |placement| placement.box_of(&size), |window| window.mean(input)
}

windowed! {
    /// The sum of the pixels around each one, each times the weight that lies on it.
    ///
    /// A weight of 0 leaves its pixel out, even NaN.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.correlate([0, 0, 1, 0, 0], [1, 2, 3]))
    /// [0. 3. 2. 1. 0.]
    /// ```
    ///
    /// See also `convolve`, `correlate1d` and `fftconvolve`.
    fn correlate(input, cval;
        /// An array with an axis for each filtered one.
        #[param(host)]
        weights: &Array,
    )
    steps = 1, window = |placement| placement.weighted(weights), |window| window.weighted_sum(input)
}

windowed! {
    /// `correlate` with the window mirrored, so that a single bright pixel turns into the weights.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.convolve([0, 0, 1, 0, 0], [1, 2, 3]))
    /// [0. 1. 2. 3. 0.]
    /// ```
    ///
    /// See also `correlate`, `convolve1d` and `fftconvolve`.
    fn convolve(input, cval;
        /// An array with an axis for each filtered one.
        #[param(host)]
        weights: &Array,
    )
    steps = 1, window = |placement| placement.weighted(weights),
    |window| window.mirrored().weighted_sum(input)
}

flat_windowed! {
    /// The variance of the values in a box or footprint around each pixel.
    ///
    /// This is the mean squared distance from their mean, and stays accurate on a large offset. In
    /// float32, values beyond 1e25 can make it overflow even where they are all equal.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.variance_filter([5, 5, 5, 8, 8, 8], size=3).round(2))
    /// [0. 0. 2. 2. 0. 0.]
    /// ```
    ///
    /// See also `uniform_filter`, `var` and `threshold_sauvola`.
    fn variance_filter(input, cval;) |window| footprint::variance(input, &window.footprint()?, cval);
}

//! Linear filters, and the local variance.

use crate::ops::common::axes::chosen_axes;
use crate::ops::common::neighbourhood::{Placement, flat_windowed, windowed};
use crate::ops::common::window::{LEAST_SIGMA, gaussian_radii, gaussian_reach, gaussian_weights};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::stencil::footprint;
use voxmill_core::primitives::stencil::separable::{self, Pass};
use voxmill_macros::operation;

const MAX_ORDER: usize = 32;

/// Smooths with a Gaussian, or takes a smoothed derivative.
///
/// The result is float32 unless the input is float64.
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
    /// The result is float32 unless the input is float64. The cost hardly depends on the size.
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
    /// The result is float32 unless the input is float64. A weight of 0 leaves its pixel out, even NaN.
    fn correlate(input, cval;
        /// An array with an axis for each filtered one.
        #[param(host)]
        weights: &Array,
    )
    steps = 1, window = |placement| placement.weighted(weights), |window| window.weighted_sum(input)
}

windowed! {
    /// `correlate` with the window mirrored, so that a single bright pixel turns into the weights.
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
    /// This is the mean squared distance from their mean, and stays accurate on a large offset. The
    /// result is float32 unless the input is float64. In float32, values beyond 1e25 can make it
    /// overflow even where they are all equal.
    fn variance_filter(input, cval;) |window| footprint::variance(input, &window.footprint()?, cval);
}

//! Filters along a single axis.

use super::gaussian_filter;
use crate::ops::common::axes::axis_among;
use crate::ops::common::neighbourhood::{Neighbourhood, Placement};
use crate::ops::common::window::{LEAST_SIGMA, gaussian_reach};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_core::primitives::Extreme;
use voxmill_macros::operation;

/// `gaussian_filter` along one axis.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.gaussian_filter1d([[0, 0, 100, 0, 0], [0, 0, 0, 0, 0]], sigma=1).round())
/// [[ 6. 24. 40. 24.  6.]
///  [ 0.  0.  0.  0.  0.]]
/// ```
///
/// See also `gaussian_filter` and `uniform_filter1d`.
#[operation(reach = Window(
    gaussian_reach(input, &one_axis(input, axis)?, &sigma.into(), truncate, &radius.map(Into::into))
), least_sigma = Where("order", LEAST_SIGMA))]
pub fn gaussian_filter1d(
    /// The image.
    input: &Array,
    /// The Gaussian's standard deviation in pixels.
    #[param(NonNegative, length)]
    sigma: f64,
    /// The axis to filter.
    #[param(default = -1)]
    axis: i64,
    /// The order of the derivative, where 0 is plain smoothing.
    #[param(default = 0, NonNegative)]
    order: usize,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: Mode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Where the Gaussian is cut off, in standard deviations.
    #[param(default = 4.0, NonNegative)]
    truncate: f64,
    /// Where it is cut off in pixels, in place of `truncate`.
    #[param(keyword, NonNegative)]
    radius: Option<usize>,
) -> Result<Array> {
    one_axis(input, axis)?;
    let call = gaussian_filter(input, sigma).axes(axis).order(order).mode(mode).cval(cval);
    radius.into_iter().fold(call.truncate(truncate), |call, radius| call.radius(radius)).run()
}

fn one_axis(input: &Array, axis: i64) -> Result<Option<PerAxis<i64>>> {
    axis_among(input.ndim(), axis, "axis").map(|_| Some(axis.into()))
}

/// The window that `make` makes of these parameters.
fn line(
    (input, axis, origin): (&Array, i64, i64),
    (mode, cval): (Mode, Scalar),
    make: impl FnOnce(Placement) -> Result<Neighbourhood>,
) -> Result<Neighbourhood> {
    make(Placement {
        input,
        axes: &one_axis(input, axis)?,
        origin: &origin.into(),
        mode: &mode.into(),
        cval,
    })
}

macro_rules! line_filters {
    ($own:tt, $make:expr, |$input:ident, $window:ident| $($(#[doc = $doc:tt])+ $name:ident => $body:expr;)+) => {
        $(line_filters!(@one $own, $make, $input, $window, [$($doc)+] $name, $body);)+
    };
    (@one [$($own:tt)+], $make:expr, $input:ident, $window:ident, [$($doc:tt)+] $name:ident, $body:expr) => {
        $(#[doc = $doc])+
        #[operation(reach = Window(line(($input, axis, origin), (mode, cval), $make).map(|it| it.reach(1))))]
        pub fn $name(
            /// The image.
            $input: &Array,
            $($own)+,
            /// The axis to filter.
            #[param(default = -1)]
            axis: i64,
            out: Out,
            /// How the image continues past its edges.
            #[param(default = "reflect")]
            mode: Mode,
            /// The value past the edges in the mode `constant`.
            #[param(default = 0.0)]
            cval: Scalar,
            /// How far the window is moved toward lower indices.
            #[param(default = 0)]
            origin: i64,
        ) -> Result<Array> {
            let $window = line(($input, axis, origin), (mode, cval), $make)?;
            $body
        }
    };
}

line_filters! {
    [
        /// An array of one axis.
        #[param(host)]
        weights: &Array
    ],
    |placement| placement.weighted(weights),
    |input, window|
    /// The weighted sum of the pixels around each one along an axis.
    ///
    /// NaN spreads under a weight of 0 too.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.correlate1d([0, 1, 4, 9, 16], [-1, 0, 1]))  # the next less the previous
    /// [ 1.  4.  8. 12.  7.]
    /// ```
    ///
    /// See also `correlate` and `convolve1d`.
    correlate1d => window.weighted_line(input);

    /// `correlate1d` with the window mirrored.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.convolve1d([[0, 1, 0], [0, 10, 0]], [1, 2, 3], mode="constant"))
    /// [[ 1.  2.  3.]
    ///  [10. 20. 30.]]
    /// ```
    ///
    /// See also `convolve` and `correlate1d`.
    convolve1d => window.mirrored().weighted_line(input);
}

line_filters! {
    [
        /// The window's length in pixels.
        #[param(Positive)]
        size: usize
    ],
    |placement| placement.box_of(&size.into()),
    |input, window|
    /// `uniform_filter` along one axis.
    ///
    /// Returns an image of the input's shape, as float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.uniform_filter1d([[0, 9, 0], [3, 3, 3]], size=3).round())
    /// [[3. 3. 3.]
    ///  [3. 3. 3.]]
    /// ```
    ///
    /// See also `uniform_filter` and `gaussian_filter1d`.
    uniform_filter1d => window.mean(input);

    /// `minimum_filter` along one axis.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.minimum_filter1d([[5, 1, 5, 5], [7, 7, 7, 7]], size=3))
    /// [[1 1 1 5]
    ///  [7 7 7 7]]
    /// ```
    ///
    /// See also `minimum_filter` and `maximum_filter1d`.
    minimum_filter1d => window.extreme(input, Extreme::Least);

    /// `maximum_filter` along one axis.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.maximum_filter1d([[0, 8, 0, 0], [1, 1, 1, 1]], size=3))
    /// [[8 8 8 0]
    ///  [1 1 1 1]]
    /// ```
    ///
    /// See also `maximum_filter` and `minimum_filter1d`.
    maximum_filter1d => window.extreme(input, Extreme::Greatest);
}

//! Grey morphology.

use crate::internal::ExprInternals;
use crate::ops::common::neighbourhood::{MAX_PIXELS, Neighbourhood, Placement};
use crate::ops::common::windowed::windowed;
use crate::registry::Out;
use crate::{Array, DType, Device, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::stencil::separable::Combination;
use voxmill_core::primitives::{Extreme, volume};
use voxmill_macros::operation;

macro_rules! grey {
    ($($(#[doc = $doc:tt])+ fn $name:ident, steps = $steps:literal, |$input:ident, $element:ident| $body:expr;)+) => {$(
        windowed! {
            $(#[doc = $doc])+
            fn $name($input, cval;
                /// The length of a flat box in pixels. Give this, `footprint` or `structure`.
                #[param(Positive)]
                size: Option<PerAxis<usize>>,
                /// An array that is non-zero on the element's pixels.
                #[param(host)]
                footprint: Option<&Array>,
                /// The element's height at each pixel, if it is not flat. An integer result then stops at the ends of
                /// its type. Erosion and dilation round it down, and the others to the nearest whole number.
                #[param(host)]
                structure: Option<&Array>,
            )
            steps = $steps, window = |placement| placement.element(&size, footprint, structure), |$element| $body
        }
    )+};
}

grey! {
    /// Shrinks bright things: the least value under a structuring element, less the element's
    /// height.
    ///
    /// A window that holds NaN gives NaN.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.grey_erosion([1, 7, 8, 9, 1], size=3))
    /// [1 1 7 1 1]
    /// ```
    ///
    /// See also `grey_dilation`, `minimum_filter` and `binary_erosion`.
    fn grey_erosion, steps = 1, |input, element| element.erode(input);

    /// Grows bright things: the greatest value under the mirrored element, plus the element's
    /// height.
    ///
    /// A window that holds NaN gives NaN.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.grey_dilation([1, 1, 7, 1, 1], size=3))
    /// [1 7 7 7 1]
    /// ```
    ///
    /// See also `grey_erosion`, `maximum_filter` and `binary_dilation`.
    fn grey_dilation, steps = 1, |input, element| element.dilate(input);

    /// Removes bright things that the element does not fit into: `grey_erosion`, then
    /// `grey_dilation`.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.grey_opening([1, 9, 1, 5, 5, 5, 1], size=3))
    /// [1 1 1 5 5 5 1]
    /// ```
    ///
    /// See also `grey_closing`, `white_tophat` and `binary_opening`.
    fn grey_opening, steps = 2, |input, element| composed(input, element, opened);

    /// Fills dark things that the element does not fit into: `grey_dilation`, then `grey_erosion`.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.grey_closing([9, 1, 9, 5, 5, 5, 9], size=3))
    /// [9 9 9 5 5 5 9]
    /// ```
    ///
    /// See also `grey_opening`, `black_tophat` and `binary_closing`.
    fn grey_closing, steps = 2, |input, element| composed(input, element, closed);

    /// Keeps the small bright things and removes the background: the image less its `grey_opening`.
    ///
    /// An integer result stops at the ends of its type.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.white_tophat([10, 15, 10, 10, 50, 50, 55, 50], size=3))
    /// [0 5 0 0 0 0 5 0]
    /// ```
    ///
    /// See also `black_tophat`, `rolling_ball` and `grey_opening`.
    fn white_tophat, steps = 2, |input, element| composed(input, element, above_opening);

    /// Keeps the small dark things, as bright ones: the image's `grey_closing` less the image.
    ///
    /// An integer result stops at the ends of its type.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.black_tophat([90, 90, 60, 90, 90], size=3))
    /// [ 0  0 30  0  0]
    /// ```
    ///
    /// See also `white_tophat` and `grey_closing`.
    fn black_tophat, steps = 2, |input, element| composed(input, element, below_closing);

    /// Outlines: the image's `grey_dilation` less its `grey_erosion`.
    ///
    /// An integer result stops at the ends of its type.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.morphological_gradient([1, 1, 1, 6, 6, 6], size=3))
    /// [0 0 5 5 0 0]
    /// ```
    ///
    /// See also `find_boundaries` and `gaussian_gradient_magnitude`.
    fn morphological_gradient, steps = 1, |input, element| composed(input, element, gradient);
}

fn opened(input: &Array, element: &Neighbourhood) -> Result<Array> {
    element.dilate(&element.erode(input)?)
}

fn closed(input: &Array, element: &Neighbourhood) -> Result<Array> {
    element.erode(&element.dilate(input)?)
}

fn above_opening(input: &Array, element: &Neighbourhood) -> Result<Array> {
    let finish = Some((Combination::Shortfall, input));
    element.clone().mirrored().extreme_and(&element.erode(input)?, Extreme::Greatest, finish)
}

fn below_closing(input: &Array, element: &Neighbourhood) -> Result<Array> {
    element.extreme_and(&element.dilate(input)?, Extreme::Least, Some((Combination::Excess, input)))
}

fn gradient(input: &Array, element: &Neighbourhood) -> Result<Array> {
    let dilated = &element.dilate(input)?;
    element.extreme_and(input, Extreme::Least, Some((Combination::Shortfall, dilated)))
}

/// Heights take integers past the ends of their type between two steps, so those run in a wider one.
fn composed(
    input: &Array,
    element: Neighbourhood,
    steps: impl Fn(&Array, &Neighbourhood) -> Result<Array>,
) -> Result<Array> {
    let dtype = input.dtype();
    if dtype.is_float() || !element.has_heights() {
        return steps(input, &element);
    }
    if dtype == DType::U64
        && input.size() > 0
        && min_max(input)?.1.to_i128() > Some(i64::MAX.into())
    {
        bail!(Value, "with structure, the pixels must be below 2 to the 63");
    }
    let result = match dtype.size() {
        ..=2 => steps(&input.astype(DType::F32).eval()?, &element)?.rint(),
        _ => steps(&input.astype(DType::I64).eval()?, &element.with_whole_heights())?.into(),
    };
    if dtype == DType::Bool { result.gt(0) } else { result.astype(dtype).saturating() }.eval()
}

/// Estimates an uneven background, as the height of a ball's top when it is pushed up under each
/// pixel.
///
/// A window that holds NaN gives NaN. The cost grows with the ball's area or volume, unlike that of
/// `white_tophat`.
///
/// Returns the background, for you to subtract from the image. It has the image's type, with
/// integers rounded down.
///
/// ```pycon
/// >>> image = vm.asarray([20, 20, 20, 90, 20, 20, 20])
/// >>> print(image - vm.rolling_ball(image, radius=3))
/// [ 0  0  0 70  0  0  0]
/// ```
///
/// See also `white_tophat` and `difference_of_gaussians`.
#[operation(reach = Window(ball_under(image, radius, kernel).map(|ball| ball.reach(1))))]
pub fn rolling_ball(
    /// An image of 1 to 3 axes, with a dark background.
    image: &Array,
    /// The ball's radius, in pixels and in the image's units at once.
    #[param(default = 100, keyword, NonNegative, length)]
    radius: f64,
    /// Another shape in place of the ball: its height at each pixel, and infinity outside it.
    #[param(host)]
    kernel: Option<&Array>,
    /// Has no effect, since NaN is always handled.
    #[param(default = false)]
    nansafe: bool,
    out: Out,
) -> Result<Array> {
    let _ = nansafe;
    ball_under(image, radius, kernel)?.erode(image)
}

fn ball_under(image: &Array, radius: f64, kernel: Option<&Array>) -> Result<Neighbourhood> {
    volume(image.shape())?;
    let kernel =
        kernel.map_or_else(|| ball_heights(image.shape(), radius), |kernel| Ok(kernel.clone()))?;
    let (mode, cval) = (&Mode::Constant.into(), f64::INFINITY.into());
    let (window, heights) = Placement { input: image, axes: &None, origin: &0.into(), mode, cval }
        .box_around(&kernel, "kernel")?;
    let top = heights[kernel.shape().iter().fold(0, |at, length| at * length + length / 2)];
    if !top.is_finite() {
        bail!(Value, "kernel holds {top} at its centre, and must be finite there");
    }
    let below_top = |height: f64| if height == f64::INFINITY { -height } else { height - top };
    window.with_heights(heights.into_iter().map(below_top).collect(), "kernel")
}

/// As much of the ball as can lie over the image.
fn ball_heights(image: &[usize], radius: f64) -> Result<Array> {
    let shape: Vec<_> = image
        .iter()
        .map(|length| 2 * (radius as usize).min(length.saturating_sub(1)) + 1)
        .collect();
    if shape.iter().fold(1, |size: usize, &side| size.saturating_mul(side)) > MAX_PIXELS {
        bail!(
            Value,
            "radius is {radius}, which needs a window of {}, and the limit is {MAX_PIXELS} pixels",
            Shape(&shape)
        );
    }
    let squares = shape.iter().fold(vec![0.0], |squares, &side| {
        let along = (0..side).map(move |at| (at.abs_diff(side / 2) as f64).powi(2));
        squares.iter().flat_map(|&sum| along.clone().map(move |square| sum + square)).collect()
    });
    let height = |square: f64| match radius * radius - square {
        left if left < 0.0 => f64::INFINITY,
        left => left.sqrt(),
    };
    let heights: Vec<_> = squares.into_iter().map(height).collect();
    Array::from_slice(&Device::cpu(), &shape, &heights)
}

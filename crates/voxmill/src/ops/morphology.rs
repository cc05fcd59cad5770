//! Grey morphology.

use super::neighbourhood::{MAX_PIXELS, Neighbourhood, Placement, windowed};
use crate::registry::Out;
use crate::{Array, DType, Device, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::volume;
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
                /// The element's height at each pixel, if it is not flat. With it, integers are rounded down and stop
                /// at the ends of their type.
                #[param(host)]
                structure: Option<&Array>,
            )
            steps = $steps, window = |placement| placement.element(&size, footprint, structure), |$element| $body
        }
    )+};
}

grey! {
    /// Shrinks bright things: the least value under a structuring element, less the element's height.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN.
    fn grey_erosion, steps = 1, |input, element| element.erode(input);
    /// Grows bright things: the greatest value under the mirrored element, plus the element's height.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN.
    fn grey_dilation, steps = 1, |input, element| element.dilate(input);
    /// Removes bright things that the element does not fit into: `grey_erosion`, then `grey_dilation`.
    fn grey_opening, steps = 2, |input, element| element.dilate(&element.erode(input)?);
    /// Fills dark things that the element does not fit into: `grey_dilation`, then `grey_erosion`.
    fn grey_closing, steps = 2, |input, element| element.erode(&element.dilate(input)?);
    /// Keeps the small bright things and removes the background: the image less its `grey_opening`.
    fn white_tophat, steps = 2, |input, element| difference(input, &element.dilate(&element.erode(input)?)?);
    /// Keeps the small dark things, as bright ones: the image's `grey_closing` less the image.
    fn black_tophat, steps = 2, |input, element| difference(&element.erode(&element.dilate(input)?)?, input);
    /// Outlines: the image's `grey_dilation` less its `grey_erosion`.
    fn morphological_gradient, steps = 1, |input, element| difference(&element.dilate(input)?, &element.erode(input)?);
}

fn difference(larger: &Array, smaller: &Array) -> Result<Array> {
    if larger.dtype() == DType::Bool { larger ^ smaller } else { larger - smaller }.eval()
}

/// Estimates an uneven background, as the height of a ball's top when it is pushed up under each pixel.
///
/// Subtract the result from the image. It has the image's type, with integers rounded down. A window
/// that holds NaN gives NaN. The cost grows with the ball's area or volume, unlike that of `white_tophat`.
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
    let height =
        |offsets: Vec<f64>| match radius * radius - offsets.iter().map(|it| it * it).sum::<f64>() {
            square if square < 0.0 => f64::INFINITY,
            square => square.sqrt(),
        };
    let heights: Vec<_> = super::footprints::from_centre(&shape).map(height).collect();
    Array::from_slice(&Device::cpu(), &shape, &heights)
}

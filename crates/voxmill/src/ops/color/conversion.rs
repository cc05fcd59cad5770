//! Converting between colour spaces, and to grey.

use super::channels::{Channels, across_channels, color_axis, stacked_along};
use super::matrix::weighted_sum;
use super::spaces::{
    ColorSpace, D65, White, XYZ_FROM_RGB, YCBCR_OF_BLACK, lab_roots, linear_light,
};
use crate::ops::common::axes::slice_at;
use crate::ops::common::unit_scale::{full_scale, on_unit_scale};
use crate::ops::common::value_table::ValueTable;
use crate::registry::Out;
use crate::{Array, DType, Expr, Result, Scalar};
use std::array::from_fn;
use voxmill_base::error;
use voxmill_core::primitives::array::reduce;
use voxmill_core::primitives::fused::color as native;
use voxmill_macros::{internal_operation, operation};

/// ITU-R BT.709.
const LUMINANCE: [f64; 3] = [0.2125, 0.7154, 0.0721];

/// Converts a colour image from one colour space to another.
///
/// `hsv` separates a colour's hue from its saturation and brightness, each from 0 to 1. In `lab`,
/// distances follow the differences that the eye sees, and lightness runs from 0 to 100. `lch` is
/// `lab` with the hue as an angle in radians. White is that of daylight (D65). In a pipeline,
/// join the channels first, with `stack [channel0, channel1, channel2]`.
///
/// Returns an image of the input's shape, as float32 unless the input is float64. RGB runs from 0
/// to 1.
///
/// ```pycon
/// >>> green = vm.asarray([0, 204, 0], "uint8")
/// >>> print(vm.convert_colorspace(green, "rgb", "hsv").round(2))
/// [0.33 1.   0.8 ]
/// ```
///
/// See also `rgb2gray` and `separate_stains`.
#[operation(reach = Window(across_channels(arr, channel_axis)))]
pub fn convert_colorspace(
    /// The image, with three channels.
    arr: &Array,
    /// The image's colour space.
    fromspace: ColorSpace,
    /// The result's colour space.
    tospace: ColorSpace,
    /// The axis of the channels. By default it is the last if that has a length of 3, or else the
    /// first.
    #[param(keyword)]
    channel_axis: Option<i64>,
    /// The value of white in an RGB image, such as 4095 for a camera of 12 bits. By default it is
    /// the greatest of an integer type, and 1 for floats.
    #[param(Positive)]
    max_value: Option<f64>,
    out: Out,
) -> Result<Array> {
    let (axis, dtype) = (color_axis(arr, channel_axis)?, arr.dtype().float_result());
    let scale = match fromspace {
        ColorSpace::Rgb => max_value.unwrap_or(full_scale(arr.dtype())),
        _ => 1.0,
    };
    if (fromspace, tospace) == (ColorSpace::Rgb, ColorSpace::Hsv)
        && let Some(result) = native::hsv(arr, axis, 1.0 / scale)?
    {
        return Ok(result);
    }
    converted(arr, axis, [fromspace, tospace], D65, |value| value.astype(dtype) * (1.0 / scale))
}

/// `real` gives a stored value as a float in the space's own units.
fn converted(
    image: &Array,
    axis: usize,
    [from, to]: [ColorSpace; 2],
    white: White,
    real: impl Fn(Expr) -> Expr,
) -> Result<Array> {
    let channels = Channels::of(image, axis)?;
    let color = if from == ColorSpace::Rgb && to.comes_from(ColorSpace::Xyz) {
        let light = ValueTable::new(image, |value| linear_light(&real(value)))?;
        ColorSpace::Xyz.convert(XYZ_FROM_RGB.apply(&channels.map(|it| light.of(it))), to, white)
    } else {
        from.convert(channels.map(|it| real(it.into())), to, white)
    };
    channels.joined(&color)
}

/// Turns a colour image into a grey one of the same brightness to the eye.
///
/// Red, green and blue count for 21%, 72% and 7%. The values keep their units, whereas scikit-image
/// scales integers to end at 1. In a pipeline, join the channels first, with
/// `stack [channel0, channel1, channel2]`.
///
/// Returns an image without the axis of the channels, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.rgb2gray([[200, 0, 0], [0, 200, 0], [200, 200, 200]]).round(1))
/// [ 42.5 143.1 200. ]
/// ```
///
/// See also `convert_colorspace` and `mean`.
#[operation(
    reach = Passes,
    voxel_size = Changed(|voxels| Some(voxels.without(&[color_axis(rgb, channel_axis).ok()?])))
)]
pub fn rgb2gray(
    /// The image, with a red, a green and a blue channel.
    rgb: &Array,
    /// The axis of the channels. By default it is the last if that has a length of 3, or else the
    /// first.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let axis = color_axis(rgb, channel_axis)?;
    if let Some(result) = native::weighted_sum(rgb, axis, LUMINANCE)? {
        return Ok(result);
    }
    let channels = Channels::of(rgb, axis)?;
    weighted_sum(&channels.map(|it| it.into()), LUMINANCE).eval()
}

/// Grey on scikit-image's scale.
#[internal_operation]
fn unit_gray(rgb: &Array, axis: usize, dtype: DType) -> Result<Array> {
    let color = Channels::of(rgb, axis)?.map(|it| on_unit_scale(it.into(), rgb.dtype(), dtype));
    weighted_sum(&color, LUMINANCE).eval()
}

/// A conversion in which integers of any space are on scikit-image's scale.
#[internal_operation]
fn unit_color_converted(
    image: &Array,
    axis: usize,
    from: ColorSpace,
    to: ColorSpace,
    white: Vec<f64>,
    dtype: DType,
) -> Result<Array> {
    let white = white.try_into().map_err(|_| error!(Value, "a white has three coordinates"))?;
    let real = |value| on_unit_scale(value, image.dtype(), dtype);
    if from != ColorSpace::YCbCr || image.dtype().is_float() {
        return converted(image, axis, [from, to], white, real);
    }
    // scikit-image subtracts black in the integer type, and only then scales.
    let channels = Channels::of(image, axis)?;
    let above_black = from_fn(|i| {
        real(
            (channels.views[i].astype(DType::I64) - YCBCR_OF_BLACK[i] as i64).astype(image.dtype()),
        )
    });
    let rgb = from.matrix().inverse().apply(&above_black);
    channels.joined(&ColorSpace::Rgb.convert(rgb, to, white))
}

/// How many pixels of a Lab image have a Z below 0, which no colour has.
#[internal_operation]
fn impossible_lab_count(lab: &Array, axis: usize, dtype: DType) -> Result<Scalar> {
    let color = Channels::of(lab, axis)?.map(|it| on_unit_scale(it.into(), lab.dtype(), dtype));
    reduce::sum(&lab_roots(&color)[2].lt(0.0).eval()?)
}

/// An RGBA image over a plain background.
#[internal_operation]
fn alpha_blended(rgba: &Array, axis: usize, background: Vec<f64>, dtype: DType) -> Result<Array> {
    let real = |channel: &Array| on_unit_scale(channel.into(), rgba.dtype(), dtype);
    let channels = Channels::of(rgba, axis)?;
    let alpha = real(&slice_at(rgba, axis, 3)?);
    let rest = 1.0 - &alpha;
    let blend = |(own, behind)| (&rest * behind + &alpha * real(own)).maximum(0.0).minimum(1.0);
    channels.joined(&Vec::from_iter(channels.views.iter().zip(background).map(blend)))
}

/// A grey image three times along a new axis, and then any alpha.
#[internal_operation]
fn gray_as_color(image: &Array, alpha: Option<Expr>, axis: usize) -> Result<Array> {
    let mut formulas = vec![Expr::from(image); 3];
    formulas.extend(alpha.map(|it| it.astype(image.dtype())));
    stacked_along(image, &formulas, axis)
}

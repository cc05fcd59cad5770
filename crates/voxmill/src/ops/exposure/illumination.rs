//! Flat fields: evening out the illumination, and estimating it from images.

use super::light_surface::{Surface, blocks_of};
use crate::ops::common::finite_stats::finite_mean;
use crate::registry::Out;
use crate::{Array, DType, Expr, Result};
use voxmill_base::{bail, warning};
use voxmill_core::Shape;
use voxmill_macros::operation;

/// Evens out the illumination with a flat field, which is an image of an even sample.
///
/// The result is `(image - dark) / gain`. The gain is `flat - dark`, scaled to a mean of 1, so
/// intensities keep their size. Where it is not positive and finite, it is taken as 1. A flat field
/// whose mean is 1 already, or no higher than `dark`'s, is taken to be free of `dark`.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.correct_flat_field([150, 250], flat=[600, 1600], dark=100))
/// [100. 100.]
/// ```
///
/// See also `estimate_flat_field`.
#[operation(reach = Passes, temporaries = 3)]
pub fn correct_flat_field(
    /// The image, of any number of axes.
    image: &Array,
    /// The flat field. It has the shape of the image or of its last axes, so a plane serves a stack.
    flat: &Array,
    /// What the camera reads without light: a number, or an image like `flat`. By default 0.
    dark: Option<Expr>,
    out: Out,
) -> Result<Array> {
    ensure_ending("flat", flat, image)?;
    let dark = dark_for(image, dark)?;
    let dtype = image.dtype().float_result();
    (less_dark(image, dark.as_ref(), dtype) / gain(flat, dark.as_ref(), dtype)?).eval()
}

/// Estimates a flat field from the background of many images that were lit alike.
///
/// Each plane is cut into about 24 by 24 blocks, and the darkest part of each stands for its
/// background. The lower quartile across the planes leaves out the remaining cells. Where they are
/// too crowded for that, the 5th percentile or the geometric mean is taken. The logarithm is then
/// fitted with a polynomial of degree 4 in y and in x, which follows vignetting and slopes, but not dust.
///
/// Give `dark`, or the camera's offset is taken for light and the result is too flat. You get ones
/// and a warning if the odd and the even planes show the estimate to be uncertain by over 2%, or if
/// the background is not positive.
///
/// Returns one plane with a mean of 1, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.estimate_flat_field([[[10, 20, 30]], [[20, 40, 60]]]).round(2))
/// [[0.5 1.  1.5]]
/// ```
///
/// See also `correct_flat_field`.
#[operation(reach = Whole, temporaries = 3, voxel_size = Changed(|voxels| voxels.reduced(Some(0i64))))]
pub fn estimate_flat_field(
    /// A stack of planes from one channel, or a single plane.
    images: &Array,
    /// What the camera reads without light: a number, or a plane. By default 0.
    dark: Option<Expr>,
    out: Out,
) -> Result<Array> {
    let (&[_, height, width] | &[height, width], 1..) = (images.shape(), images.size()) else {
        bail!(
            Value,
            "images has shape {}, and must be a plane or a stack with pixels",
            Shape(images.shape())
        );
    };
    let dark = dark_for(images, dark)?;
    let planes = images.reshape(&[images.size() / (height * width), height, width])?;
    let blocks = blocks_of(&less_dark(&planes, dark.as_ref(), DType::F32).eval()?)?;
    let (surface, doubt) = Surface::estimated(&blocks, [height, width])?;
    doubt.into_iter().for_each(warning::warn);
    surface.image(images.device(), [height, width], images.dtype().float_result())
}

fn ensure_ending(name: &str, array: &Array, image: &Array) -> Result<()> {
    if !image.shape().ends_with(array.shape()) {
        let (shape, wanted) = (Shape(array.shape()), Shape(image.shape()));
        bail!(Value, "{name} has shape {shape}, and must have the shape {wanted} or its last axes");
    }
    Ok(())
}

/// A number becomes an array without axes.
fn dark_for(image: &Array, dark: Option<Expr>) -> Result<Option<Array>> {
    let Some(dark) = dark else { return Ok(None) };
    let dark = (dark + &Array::zeros(image.device(), &[], image.dtype().float_result())?).eval()?;
    ensure_ending("dark", &dark, image).map(|()| Some(dark))
}

pub(crate) fn less_dark(image: &Array, dark: Option<&Array>, dtype: DType) -> Expr {
    dark.into_iter().fold(image.astype(dtype), |image, dark| image - dark.astype(dtype))
}

/// What an image is divided by.
pub(crate) fn gain(flat: &Array, dark: Option<&Array>, dtype: DType) -> Result<Array> {
    let (mean, offset) = (finite_mean(flat)?, dark.map_or(Ok(0.0), finite_mean)?);
    let has_dark = mean > offset && (mean - 1.0).abs() > 1e-3;
    let gain = match has_dark {
        true => less_dark(flat, dark, dtype) / (mean - offset),
        false => flat.astype(dtype) / mean,
    };
    (gain.isfinite() & gain.gt(0)).select(gain, 1).eval()
}

//! scikit-image's changes of size.

use super::interpolation::Interpolation;
use super::mapping::{Coordinate, affine, ensure_possible, pixels_for, rounded_away_from_zero};
use super::warping::within_range;
use crate::internal::ExprInternals;
use crate::ops::array::PadMode;
use crate::ops::common::channels::spatial_axes;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::pixels::{index_type, sum_of, widest_real};
use crate::registry::Out;
use crate::{Array, DType, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::{internal_operation, operation};

/// Brings the image to another shape.
///
/// The outer edges of the first and last pixels stay in place. The values keep their units. Ties
/// and NaN are as for `affine_transform`.
///
/// Returns the resized image. Order 0 keeps the type, and the others give float32 unless the input
/// is float64.
///
/// ```pycon
/// >>> print(vm.resize([0, 8], 4, mode="edge"))
/// [0. 2. 6. 8.]
/// ```
///
/// See also `rescale`, `zoom` and `downscale_local_mean`.
#[operation(reach = Whole, temporaries = 7, voxel_size = Changed(|voxels| {
    Some(voxels.scaled(|axis| voxels.shape[axis] as f64 / voxels.result_shape[axis] as f64))
}))]
pub fn resize(
    /// The image.
    image: &Array,
    /// The new lengths of its first axes. Any further ones, such as channels, keep theirs.
    #[param(Positive)]
    output_shape: PerAxis<usize>,
    /// 0 takes the nearest pixel, as labels need. 1 interpolates linearly, and 2 to 5 with a spline.
    /// By default it is 0 for a mask, and otherwise 1.
    order: Option<i64>,
    /// How the image continues past its edges, as for `pad`.
    #[param(default = "reflect")]
    mode: PadMode,
    /// The value there in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Whether to keep the result within the range of the image's values.
    #[param(default = true)]
    clip: bool,
    /// Whether to smooth first. By default that is done if an axis shrinks, except for integers at order 0 and masks.
    #[param(keyword)]
    anti_aliasing: Option<bool>,
    /// That Gaussian's width in old pixels. By default it is `(f - 1) / 2` on an axis that shrinks by `f`.
    #[param(NonNegative)]
    anti_aliasing_sigma: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    let (old, given, dtype) = (image.shape(), output_shape.listed(), image.dtype());
    if given.len() > old.len() {
        let (given, ndim) = (Shape(given), old.len());
        bail!(Value, "output_shape is {given}, and must have at most the image's {ndim} axes");
    }
    if image.size() == 0 {
        bail!(Value, "the image has shape {}, and must not be empty", Shape(old));
    }
    let new = [given, &old[given.len()..]].concat();
    let how = Interpolation::padding(order.unwrap_or((dtype != DType::Bool).into()), mode, cval)?;
    let factors: Vec<_> = old.iter().zip(&new).map(|it| *it.0 as f64 / *it.1 as f64).collect();
    let is_blended = dtype.is_float() || how.order > 0 && dtype != DType::Bool;
    let mut smooth = image.clone();
    if anti_aliasing.unwrap_or(is_blended && factors.iter().any(|&it| it > 1.0)) {
        let fitting: Vec<_> = factors.iter().map(|it| (it - 1.0).max(0.0) / 2.0).collect();
        let (axes, sigma) =
            ((0..old.len()).collect(), anti_aliasing_sigma.unwrap_or(fitting.into()));
        let mode = match mode {
            PadMode::Constant => Mode::Constant,
            PadMode::Edge => Mode::Nearest,
            PadMode::Reflect => Mode::Mirror,
            PadMode::Symmetric => Mode::Reflect,
            PadMode::Wrap => Mode::Wrap,
        };
        smooth = Gaussian::along(axes, &sigma, "anti_aliasing_sigma")?.smooth(image, mode, cval)?;
    } else if how.order == 0 {
        return stretched(image, &new, &how);
    }
    let result = within_range(image, (&how, clip), move |how| stretched(&smooth, &new, how))?;
    match how.order == 0 && !dtype.is_float() {
        true => rounded_away_from_zero(&result, dtype)?.eval(),
        false => Ok(result),
    }
}

/// The image in another shape, with its outer edges in place.
pub(super) fn stretched(image: &Array, shape: &[usize], how: &Interpolation) -> Result<Array> {
    let along = |(axis, (&old, &new)): (usize, (&usize, &usize))| match old == new {
        true => Coordinate::kept(axis, shape.len()),
        false => Coordinate::along(axis, shape.len(), [-0.5, old as f64 / new as f64, 0.5]),
    };
    let coordinates: Vec<_> = image.shape().iter().zip(shape).enumerate().map(along).collect();
    affine(image, &coordinates, shape, how)
}

/// Enlarges or shrinks the image by a factor.
///
/// This is `resize`, to the shape that the factors give. Each length is rounded, and is at least 1.
///
/// Returns the resized image. Order 0 keeps the type, and the others give float32 unless the input
/// is float64.
///
/// ```pycon
/// >>> print(vm.rescale([1, 2, 3], 2, order=0))
/// [1 1 2 2 3 3]
/// ```
///
/// See also `resize`, `zoom` and `resample_isotropic`.
#[operation(reach = Whole, temporaries = 7, voxel_size = Changed(|voxels| {
    Some(voxels.scaled(|axis| voxels.shape[axis] as f64 / voxels.result_shape[axis] as f64))
}))]
pub fn rescale(
    /// The image.
    image: &Array,
    /// The factor on the length of each axis but the channels'.
    #[param(Positive)]
    scale: PerAxis<f64>,
    /// 0 takes the nearest pixel, as labels need. 1 interpolates linearly, and 2 to 5 with a spline.
    /// By default it is 0 for a mask, and otherwise 1.
    order: Option<i64>,
    /// How the image continues past its edges, as for `pad`.
    #[param(default = "reflect")]
    mode: PadMode,
    /// The value there in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Whether to keep the result within the range of the image's values.
    #[param(default = true)]
    clip: bool,
    /// Whether to smooth first, as for `resize`.
    #[param(keyword)]
    anti_aliasing: Option<bool>,
    /// That Gaussian's width in old pixels, along each axis but the channels'.
    #[param(NonNegative)]
    anti_aliasing_sigma: Option<PerAxis<f64>>,
    /// The axis of the channels, which keeps its length.
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let (axes, mut shape) = (spatial_axes(image, channel_axis)?, image.shape().to_vec());
    for (&axis, scale) in axes.iter().zip(scale.expand(axes.len(), "scale")?) {
        shape[axis] = ((shape[axis] as f64 * scale).round_ties_even() as usize).max(1);
    }
    ensure_possible(&shape)?;
    let mut sigmas = None;
    if let Some(sigma) = anti_aliasing_sigma {
        let all = sigmas.insert(vec![0.0; shape.len()]);
        let given = sigma.expand(axes.len(), "anti_aliasing_sigma")?;
        axes.iter().zip(given).for_each(|(&axis, sigma)| all[axis] = sigma);
    }
    let mut resizing = resize(image, shape).mode(mode).cval(cval).clip(clip);
    if let Some(order) = order {
        resizing = resizing.order(order);
    }
    if let Some(anti_aliasing) = anti_aliasing {
        resizing = resizing.anti_aliasing(anti_aliasing);
    }
    if let Some(sigmas) = sigmas {
        resizing = resizing.anti_aliasing_sigma(sigmas);
    }
    resizing.run()
}

/// Gives an axis of a float image a new length. Each new pixel is the mean of the old ones that it
/// covers, weighted by how much of them. Without `grid_mode` the end pixels are half as long.
#[internal_operation]
fn resized_by_area(image: &Array, axis: usize, length: usize, grid_mode: bool) -> Result<Array> {
    const TAPS_PER_PASS: usize = 4;
    let mut shape = image.shape().to_vec();
    let Some(old) =
        shape.get_mut(axis).map(|it| std::mem::replace(it, length)).filter(|&it| it > 0)
    else {
        bail!(
            Value,
            "the image has shape {}, with no pixels along axis {axis}",
            Shape(image.shape())
        );
    };
    let (pixels, real) = (pixels_for(image, &shape)?, widest_real(image.device()));
    // Old pixel j covers j to j + 1.
    let inset = if grid_mode || old == 1 { 0.0 } else { 0.5 };
    let step = (old as f64 - 2.0 * inset) / (length as f64 - 2.0 * inset).max(0.5);
    let start = (pixels.index(axis).astype(real) - inset) * step + inset;
    let (start, end) = (start.maximum(inset), (start + step).minimum(old as f64 - inset));
    let first = start.floor();
    let [start, end] = [start, end].map(|it| (it - &first).astype(image.dtype()));
    let (stride, dtype) = (shape[axis + 1..].iter().product::<usize>(), index_type(image.size()));
    let index = |it: usize| if it == axis { &first } else { pixels.index(it) }.astype(dtype);
    let first = (1..shape.len()).fold(index(0), |flat, it| flat * image.shape()[it] + index(it));
    let mut total: Option<Array> = None;
    for pass in 0..(step.ceil() as usize + 1).min(old).div_ceil(TAPS_PER_PASS) {
        let term = |tap: usize| {
            let overlap = end.minimum(tap as f64 + 1.0) - start.maximum(tap as f64);
            overlap.gt(0.0).select(&overlap * (&first + tap * stride).gather(image), 0.0)
        };
        let terms = (pass * TAPS_PER_PASS..(pass + 1) * TAPS_PER_PASS).map(term);
        let mean = sum_of(terms) / (&end - &start);
        total = Some(pixels.eval(total.as_ref().map_or(mean.clone(), |total| total + &mean))?);
    }
    Ok(total.unwrap_or(image.clone()))
}

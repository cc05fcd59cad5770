//! Changes of an image's grid: binning, cubic voxels, and light-sheet stacks.

use super::ResampleMode;
use super::interpolation::{Interpolation, sine_and_cosine};
use super::mapping::{Coordinate, affine};
use crate::ops::array::pad;
use crate::ops::filters::gaussian_filter;
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::transform::resample::bin;
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// Shrinks the image by whole factors, to the mean of each block of pixels.
///
/// NaN affects only its own block.
///
/// Returns the smaller image, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.downscale_local_mean([[1, 3, 10, 10], [1, 3, 20, 20]], 2))
/// [[ 2. 15.]]
/// ```
///
/// See also `zoom` and `uniform_filter`.
#[operation(reach = Whole, voxel_size = Changed(|voxels| {
    let factors = factors.expand(image.ndim(), "factors").ok()?;
    Some(voxels.scaled(|axis| factors[axis] as f64))
}))]
pub fn downscale_local_mean(
    /// The image.
    image: &Array,
    /// A block's length along each axis.
    #[param(Positive)]
    factors: PerAxis<usize>,
    /// What fills up the last blocks, where a factor does not divide its axis.
    #[param(default = 0.0)]
    cval: f64,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    volume(image.shape())?;
    let factors = factors.expand(image.ndim(), "factors")?;
    let small: Vec<_> = factors.iter().map(|&it| if it > bin::MAX_SIDE { 1 } else { it }).collect();
    let mut result = bin::means(image, &small, cval)?;
    for (axis, &factor) in factors.iter().enumerate().filter(|it| *it.1 > bin::MAX_SIDE) {
        let (mut shape, mut widths) = (result.shape().to_vec(), vec![(0, 0); image.ndim()]);
        widths[axis].1 = shape[axis].next_multiple_of(factor) - shape[axis];
        if widths[axis].1 > 0 {
            result = pad(&result, &widths[..]).constant_values(cval).run()?;
        }
        shape[axis] = shape[axis].div_ceil(factor);
        let blocks = result.reshape(&[&shape[..=axis], &[factor], &shape[axis + 1..]].concat())?;
        result = reduce::along(&blocks, &[axis + 1], Fold::Mean)?.reshape(&shape)?;
    }
    Ok(result)
}

/// An uncalibrated file has no spacing, and taking it as 1 would give a wrong shape without a word.
fn required(spacing: Option<PerAxis<f64>>, image: &Array) -> Result<Vec<f64>> {
    let Some(spacing) = spacing else { bail!(Type, "spacing is missing") };
    spacing.expand(image.ndim(), "spacing")
}

fn cubic_side(voxel_size: Option<f64>, spacing: &[f64]) -> f64 {
    voxel_size.unwrap_or(spacing.iter().copied().fold(f64::INFINITY, f64::min))
}

/// Resamples the image to square pixels or cubic voxels.
///
/// The old and the new grid start at the same corner: the outer one of the first voxel. So the new
/// voxel `i` is centred at `(i + 0.5) * voxel_size / spacing - 0.5` in the old ones. Each axis
/// keeps its physical length to the nearest whole voxel, and has at least one. Past the edges the
/// image repeats its outermost values, so a constant stays constant.
///
/// Except at order 0, an axis that gets coarser by a factor `f` is first smoothed by a Gaussian of
/// `(f - 1) / 2` old voxels, against aliasing. Ties and NaN are otherwise as for
/// `affine_transform`.
///
/// Returns the image on the new grid. Order 0 keeps the type, and the others give float32 unless
/// the input is float64.
///
/// ```pycon
/// >>> stack = vm.zeros((10, 32, 32))
/// >>> vm.resample_isotropic(stack, spacing=(1.5, 0.5, 0.5)).shape
/// (30, 32, 32)
/// ```
///
/// See also `zoom` and `deskew`.
#[operation(reach = Whole, voxel_size = Changed(|_| {
    Some(vec![cubic_side(voxel_size, &required(spacing, image).ok()?); image.ndim()])
}))]
pub fn resample_isotropic(
    /// The image.
    image: &Array,
    /// The size of its voxels along each axis, which must be given.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// The side of the new voxels in the same unit, by default the least of `spacing`.
    #[param(keyword, Positive, length)]
    voxel_size: Option<f64>,
    /// 0 takes the nearest voxel, as labels need. 1 interpolates linearly, and 2 to 5 with a spline.
    #[param(default = 1)]
    order: i64,
    out: Out,
) -> Result<Array> {
    volume(image.shape())?;
    let sampling = Interpolation::new(order, ResampleMode::Nearest, 0.into(), true)?;
    let spacing = required(spacing, image)?;
    let side = cubic_side(voxel_size, &spacing);
    let steps: Vec<_> = spacing.iter().map(|old| side / old).collect();
    let stretched = |(axis, &length): (usize, &usize)| {
        let new = ((length as f64 / steps[axis]).round() as usize).max(length.min(1));
        (Coordinate::along(axis, image.ndim(), [-0.5, steps[axis], 0.5]), new)
    };
    let (coordinates, shape): (Vec<_>, Vec<_>) =
        image.shape().iter().enumerate().map(stretched).unzip();
    let sigmas: Vec<_> = steps.iter().map(|step| (step - 1.0).max(0.0) / 2.0).collect();
    let smooth = match sampling.order > 0 && sigmas.iter().any(|&it| it > 0.0) {
        true => &gaussian_filter(image, sigmas).mode(Mode::Nearest).run()?,
        false => image,
    };
    affine(smooth, &coordinates, &shape, &sampling)
}

/// Undoes the shear of a light-sheet stack that was taken by moving the stage.
///
/// The stack's axes are (plane, y, x). The sheet meets the coverslip at `angle`: y runs along its
/// slope, and x along the line where they meet. Between planes the stage moves by `step` along the
/// coverslip, at right angles to x. With `spacing = (step, dy, dx)`, a point of the sample
/// therefore appears `step * cos(angle) / dy` rows earlier in each next plane, or later if the
/// angle is negative.
///
/// Without `rotate`, each plane is moved along y to make up for that. The voxels measure
/// `(step * abs(sin(angle)), dy, dx)`, and the rows start with the first plane's, or for a negative
/// angle the last one's.
///
/// With `rotate` that volume is also turned about x, in the same resampling, so that its planes are
/// parallel to the coverslip. The voxels measure `(dy, dy, dx)`. Row `j` of plane `k` lies at
/// `z = -j * dy * sin(angle)` and `y = j * dy * cos(angle) + k * step * sign(angle)`, and the
/// result starts at the least z and y of any row.
///
/// The result is just large enough to hold every pixel's centre, and the stack blends into `cval`
/// as in the mode `grid-constant`. Ties and NaN are as for `affine_transform`.
///
/// Returns the straightened stack. Order 0 keeps the type, and the others give float32 unless the
/// input is float64.
///
/// ```pycon
/// >>> stack = np.uint8([[0, 0, 9], [0, 9, 0], [9, 0, 0]])[..., None]  # a point in 3 planes
/// >>> print(vm.deskew(stack, 60, spacing=(2, 1, 1), order=0)[..., 0])
/// [[0 0 9 0 0]
///  [0 0 9 0 0]
///  [0 0 9 0 0]]
/// ```
///
/// See also `resample_isotropic` and `affine_transform`.
#[operation(reach = Whole, voxel_size = Changed(|_| {
    let mut size = required(spacing, image).ok()?;
    size[0] = if rotate { size[1] } else { size[0] * angle.to_radians().sin().abs() };
    Some(size)
}))]
pub fn deskew(
    /// The stack.
    image: &Array,
    /// Between the sheet and the coverslip, in degrees: from -90 to 90, but not 0.
    angle: f64,
    /// The stage's step, and a pixel's size in the sample along y and x, which must be given.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// Whether to turn the result into the coverslip's frame.
    #[param(keyword, default = false)]
    rotate: bool,
    /// 0 takes the nearest voxel, 1 interpolates linearly, and 2 to 5 with a spline.
    #[param(default = 1)]
    order: i64,
    /// The value where nothing was imaged.
    #[param(default = 0.0)]
    cval: Scalar,
    out: Out,
) -> Result<Array> {
    let &[planes, rows, columns] = image.shape() else {
        bail!(Value, "the image has shape {}, and must have 3 axes", Shape(image.shape()));
    };
    if angle == 0.0 || !(-90.0..=90.0).contains(&angle) {
        bail!(Value, "angle is {angle}, and must be from -90 to 90 degrees, but not 0");
    }
    let sampling = Interpolation::new(order, ResampleMode::GridConstant, cval, true)?;
    let (spacing, (sine, cosine)) = (required(spacing, image)?, sine_and_cosine(angle));
    // From here on, lengths are in rows.
    let step = spacing[0] / spacing[1] * angle.signum();
    let [last_plane, last_row] = [planes, rows].map(|length| length as f64 - 1.0);
    let (spans, plane, row) = if rotate {
        let (least_z, least_y) = ((-last_row * sine).min(0.0), (last_plane * step).min(0.0));
        let (first_row, row_step) = (-least_z / sine, -1.0 / sine);
        let plane_steps = [-row_step * cosine / step, 1.0 / step, 0.0];
        (
            [last_row * sine.abs(), last_row * cosine + last_plane * step.abs()],
            Coordinate::new((least_y - first_row * cosine) / step, &plane_steps),
            Coordinate::new(first_row, &[row_step, 0.0, 0.0]),
        )
    } else {
        let shear = step * cosine;
        (
            [last_plane, last_row + last_plane * shear.abs()],
            Coordinate::kept(0, 3),
            Coordinate::new((last_plane * shear).min(0.0), &[-shear, 1.0, 0.0]),
        )
    };
    // A span that is whole but for rounding gets no extra voxel.
    let [depth, height] = match planes.min(rows) {
        0 => [0; 2],
        _ => spans.map(|span| (span + 1.0 - 1e-6).ceil() as usize),
    };
    affine(image, &[plane, row, Coordinate::kept(2, 3)], &[depth, height, columns], &sampling)
}

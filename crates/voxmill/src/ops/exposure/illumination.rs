//! Flat fields: evening out the illumination, and estimating it from images.

use crate::ops::common::finite_stats::finite_mean;
use crate::ops::common::operands::on_device_of;
use crate::registry::Out;
use crate::{
    Array, DType, Device, Expr, Index, PercentileMethod, Result, downscale_local_mean, matmul,
    percentile,
};
use voxmill_base::{bail, warning};
use voxmill_core::Shape;
use voxmill_macros::operation;

/// A plane is reduced to between so many and twice as many blocks along each side.
const BLOCKS: usize = 24;
/// Cells are bright, so the background is sought at this percentile.
const BACKGROUND: f64 = 25.0;
/// The number of polynomials along each side.
const TERMS: usize = 5;
const ROUNDS: usize = 30;
/// In each round, a block counts as lying within so many median residuals of the surface.
const RESIDUALS: f64 = 2.0;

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
/// Each plane is averaged in blocks, 24 to 47 along a side, and divided by their lower quartile.
/// The lower quartile of each block across the planes then leaves out the cells. A polynomial of
/// degree 4 in y and in x is fitted to its logarithm, with little weight for outliers, so the result
/// follows vignetting and slopes but not dust. Give `dark`, or the camera's offset is taken for light
/// and the result is too flat. Images without a positive background give ones, and a warning.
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
    let surface = Surface::fitted(&blocks_of(&planes, dark.as_ref())?, [height, width])?;
    if surface.is_none() {
        warning::warn("the images have no background from which to estimate a flat field".into());
    }
    surface.unwrap_or_default().image(
        images.device(),
        [height, width],
        images.dtype().float_result(),
    )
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

fn less_dark(image: &Array, dark: Option<&Array>, dtype: DType) -> Expr {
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

fn block_side(length: usize) -> usize {
    (length / BLOCKS).max(1)
}

/// The means of the whole blocks of a plane, or of each plane of a stack.
pub(crate) fn blocks_of(planes: &Array, dark: Option<&Array>) -> Result<Array> {
    let side = |(axis, &length)| if axis + 2 < planes.ndim() { 1 } else { block_side(length) };
    let sides = Vec::from_iter(planes.shape().iter().enumerate().map(side));
    let part = planes
        .shape()
        .iter()
        .zip(&sides)
        .map(|(length, side)| Index::from(0..(length - length % side) as isize));
    let lit = less_dark(planes, dark, DType::F32).eval()?.slice(&Vec::from_iter(part))?;
    downscale_local_mean(&lit, &sides[..]).run()
}

/// The logarithm of a flat field, as the coefficients of polynomials in y and in x. By default it is even.
#[derive(Debug, Default)]
pub(crate) struct Surface([[f64; TERMS]; TERMS]);

/// The polynomials that are orthonormal on the centres of a side's blocks, at some places in pixels.
fn polynomials(length: usize, places: impl Iterator<Item = f64>) -> Vec<[f64; TERMS]> {
    let (side, count) = (block_side(length) as f64, length / block_side(length));
    let squared = (count * count) as f64;
    // The recurrence of Gram's polynomials.
    let norm = |k: f64| (k * k * (squared - k * k) / (16.0 * k * k - 4.0)).abs().sqrt();
    let at = |place: f64| {
        let (x, mut values) = ((place + 0.5) / side - count as f64 / 2.0, [0.0; TERMS]);
        values[0] = (count as f64).sqrt().recip();
        for k in 1..TERMS.min(count) {
            let earlier = if k > 1 { norm(k as f64 - 1.0) * values[k - 2] } else { 0.0 };
            values[k] = (x * values[k - 1] - earlier) / norm(k as f64);
        }
        values
    };
    places.map(at).collect()
}

impl Surface {
    /// From a stack of [`blocks_of`] planes of this shape. Nothing if most have no positive background.
    pub fn fitted(blocks: &Array, shape: [usize; 2]) -> Result<Option<Self>> {
        let quartile = |values: Expr, axes: &[i64]| {
            percentile(&values.eval()?, BACKGROUND)
                .method(PercentileMethod::Lower)
                .run_along_keepdims(axes)
        };
        // What says nothing counts as brightest, and so is passed over.
        let known = blocks.isfinite().select(blocks, f64::INFINITY);
        let levels = quartile(known.clone(), &[1, 2])?;
        let scaled = (levels.isfinite() & levels.gt(0)).select(known / &levels, f64::INFINITY);
        let typical = quartile(scaled, &[0])?.to_vec::<f32>()?;
        let logarithms = Vec::from_iter(typical.into_iter().map(|it| f64::from(it).ln()));
        if logarithms.iter().filter(|it| it.is_finite()).count() * 2 <= logarithms.len() {
            return Ok(None);
        }
        let [down, across] = shape.map(|length| {
            let side = block_side(length);
            polynomials(length, (0..length / side).map(|it| (it as f64 + 0.5) * side as f64 - 0.5))
        });
        let terms = |block: usize| {
            let (ys, xs) = (down[block / across.len()], across[block % across.len()]);
            (0..TERMS * TERMS).map(move |it| ys[it / TERMS] * xs[it % TERMS])
        };
        // Huber's estimate: each round fits the residuals, with the large ones cut back.
        let mut surface = Self::default();
        for round in 0..ROUNDS {
            let fit =
                |block| terms(block).zip(surface.0.as_flattened()).map(|(a, b)| a * b).sum::<f64>();
            let residuals =
                logarithms.iter().enumerate().map(|(block, it)| (block, it - fit(block)));
            let residuals = Vec::from_iter(residuals.filter(|it| it.1.is_finite()));
            let mut sizes = Vec::from_iter(residuals.iter().map(|it| it.1.abs()));
            let median = *sizes.select_nth_unstable_by(residuals.len() / 2, f64::total_cmp).1;
            let limit = if round == 0 { f64::INFINITY } else { RESIDUALS * median };
            for (block, residual) in residuals {
                let changes = terms(block).map(|it| it * residual.clamp(-limit, limit));
                surface
                    .0
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(changes)
                    .for_each(|(it, change)| *it += change);
            }
        }
        Ok(Some(surface))
    }

    /// The flat field, with a mean of 1.
    pub fn image(&self, device: &Device, shape: [usize; 2], dtype: DType) -> Result<Array> {
        let [down, across] =
            shape.map(|length| polynomials(length, (0..length).map(|it| it as f64)));
        let row = |ys: &[f64; TERMS]| -> [f64; TERMS] {
            std::array::from_fn(|x| ys.iter().zip(&self.0).map(|(y, all)| y * all[x]).sum())
        };
        let (rows, like) =
            (Vec::from_iter(down.iter().map(row)), Array::empty(device, &[0], dtype)?);
        let left = on_device_of(&like, rows.as_flattened(), &[shape[0], TERMS], dtype)?;
        let right = on_device_of(&like, across.as_flattened(), &[shape[1], TERMS], dtype)?;
        let flat = matmul(&left, &right.transpose(&[1, 0])?).run()?.exp().eval()?;
        (&flat / finite_mean(&flat)?).eval()
    }
}

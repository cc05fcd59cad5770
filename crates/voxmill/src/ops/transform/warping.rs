//! scikit-image's warps of a plane.

use super::ResampleMode;
use super::interpolation::Interpolation;
use super::mapping::{Coordinate, affine, at_points, mapped, projective};
use crate::ops::array::PadMode;
use crate::ops::common::axes::axis_among;
use crate::ops::common::pixels::sum_of;
use crate::registry::{Out, choices};
use crate::{Array, DType, Expr, PerAxis, Result, Scalar};
use std::f64::consts::{LN_2, TAU};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{Fold, min_max, whole};
use voxmill_macros::{internal_operation, operation};

/// How distances from the centre are spread over the columns of a polar image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RadialScaling {
    /// Evenly, from 0.
    Linear,
    /// With even ratios, from 1.
    Log,
}
choices!(RadialScaling { "linear" => Linear, "log" => Log });

/// The least and greatest value, NaN aside.
fn range_of(array: &Array) -> Result<[f64; 2]> {
    let (low, high) = min_max(array)?;
    if !low.to_f64().is_nan() {
        return Ok([low.to_f64(), high.to_f64()]);
    }
    let end = |fold, nan: f64| whole(&array.isnan().select(nan, array).eval()?, fold);
    let ends = [end(Fold::Minimum, f64::INFINITY)?, end(Fold::Maximum, f64::NEG_INFINITY)?];
    Ok(ends.map(|it| it.to_f64()))
}

/// What `resample` gives, kept within the image's range if `clip`. The constant extends that range
/// if the result reaches it.
pub(super) fn within_range(
    image: &Array,
    (how, clip): (&Interpolation, bool),
    resample: impl FnOnce(&Interpolation) -> Result<Array>,
) -> Result<Array> {
    if !clip || image.size() == 0 {
        return resample(how);
    }
    let [mut low, mut high] = range_of(image)?;
    let constant = how.constant.to_f64();
    let is_single = image.dtype().float_result() == DType::F32;
    let constant = if is_single { f64::from(constant as f32) } else { constant };
    let may_extend = how.mode == ResampleMode::GridConstant && (constant < low || constant > high);
    if !may_extend && how.order > 0 && low <= high {
        return resample(&Interpolation { limits: Some([low, high]), ..*how });
    }
    let result = resample(how)?;
    if may_extend && result.size() > 0 {
        let [least, most] = range_of(&result)?;
        if (least..=most).contains(&constant) {
            (low, high) = (low.min(constant), high.max(constant));
        }
        if low <= least && most <= high {
            return Ok(result);
        }
    }
    if low > high { Ok(result) } else { result.maximum(low).minimum(high).eval() }
}

/// The parameters that all warps have.
struct Warping<'a> {
    image: &'a Array,
    how: Interpolation,
    clip: bool,
}

impl<'a> Warping<'a> {
    fn new(
        image: &'a Array,
        order: Option<i64>,
        mode: PadMode,
        cval: Scalar,
        clip: bool,
    ) -> Result<Self> {
        let order = order.unwrap_or((image.dtype() != DType::Bool).into());
        Ok(Self { image, how: Interpolation::padding(order, mode, cval)?, clip })
    }

    /// The image's rows and columns.
    fn plane(&self) -> Result<[usize; 2]> {
        match *self.image.shape() {
            [rows, columns] | [rows, columns, _] => Ok([rows, columns]),
            ref shape => {
                bail!(
                    Value,
                    "the image has shape {}, and must have 2 axes and perhaps channels",
                    Shape(shape)
                )
            }
        }
    }

    fn clipped(&self, resample: impl FnOnce(&Interpolation) -> Result<Array>) -> Result<Array> {
        within_range(self.image, (&self.how, self.clip && self.how.order > 0), resample)
    }

    fn run(
        &self,
        size: (usize, usize),
        map: impl FnOnce(&Expr, &Expr) -> [Expr; 2],
    ) -> Result<Array> {
        self.plane()?;
        self.clipped(|how| mapped(self.image, size.into(), how, map))
    }
}

/// Resamples a plane by a projective map, which may turn, stretch, shear and tilt it.
///
/// As in scikit-image, the matrix works on (column, row): the result's pixel there comes from the
/// image at `(x / w, y / w)`, where `(x, y, w) = inverse_map @ (column, row, 1)`. Order 3 is cubic
/// convolution (Keys 1981), and no spline. Where `w` is 0, the result is `cval`. The values keep
/// their units. Ties and NaN are as for `affine_transform`.
///
/// Returns the warped image. Order 0 keeps the type, and the others give float32 unless the input
/// is float64.
///
/// ```pycon
/// >>> print(vm.warp([[0, 10, 20, 30]], [[1, 0, 1.5], [0, 1, 0], [0, 0, 1]]))
/// [[15. 25. 15.  0.]]
/// ```
///
/// See also `affine_transform`, `map_coordinates` and `warp_polar`.
#[operation(reach = Whole, voxel_size = Unknown, temporaries = 7)]
pub fn warp(
    /// An image of 2 axes, or of 3 with its channels last.
    image: &Array,
    /// The matrix, of 3 by 3.
    #[param(host)]
    inverse_map: &Array,
    /// The result's rows and columns, by default the image's.
    #[param(keyword, NonNegative)]
    output_shape: Option<(usize, usize)>,
    /// 0 takes the nearest pixel, as labels need. 1 interpolates linearly, and 2 to 5 more smoothly.
    /// By default it is 0 for a mask, and otherwise 1.
    order: Option<i64>,
    /// How the image continues past its edges, as for `pad`.
    #[param(default = "constant")]
    mode: PadMode,
    /// The value there in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Whether to keep the result within the range of the image's values, and `cval` if it reaches that.
    #[param(default = true)]
    clip: bool,
    out: Out,
) -> Result<Array> {
    let mut warp = Warping::new(image, order, mode, cval, clip)?;
    warp.how.is_convolution = warp.how.order == 3;
    let size = output_shape.unwrap_or(warp.plane()?.into());
    if inverse_map.shape() != [3, 3] {
        bail!(
            Value,
            "inverse_map has shape {}, and must have shape (3, 3)",
            Shape(inverse_map.shape())
        );
    }
    let entries: Vec<f64> = inverse_map.astype(DType::F64).eval()?.to_vec()?;
    if let Some(entry) = entries.iter().find(|entry| !entry.is_finite()) {
        bail!(Value, "inverse_map holds {entry}, and must hold finite numbers");
    }
    let [x, y, w] = [0, 3, 6].map(|row| &entries[row..row + 3]);
    if w == [0.0, 0.0, 1.0] {
        let ndim = image.ndim();
        let along = |row: &[f64]| Coordinate::new(row[2], &[row[1], row[0], 0.0][..ndim]);
        let coordinates = [along(y), along(x), Coordinate::kept(2, 3)];
        let shape = [&[size.0, size.1], &image.shape()[2..]].concat();
        return warp.clipped(|how| affine(image, &coordinates[..ndim], &shape, how));
    }
    if image.ndim() == 2 && !image.device().is_opencl() && warp.how.order < 2 {
        let matrix = std::array::from_fn(|at| entries[at]);
        return warp.clipped(|how| projective(image, matrix, size.into(), how));
    }
    warp.run(size, |row, column| {
        let [x, y, w] = [x, y, w].map(|it| column * it[0] + row * it[1] + it[2]);
        [y / &w, x / w]
    })
}

/// Unrolls a plane around a point, so that rows are angles and columns are distances.
///
/// The first row runs from the centre to the right, and the next ones turn clockwise. So a rotation
/// becomes a shift along the rows, and with `log` scaling a change of size becomes one along the
/// columns. The values keep their units. Ties and NaN are as for `affine_transform`.
///
/// Returns the polar image. Order 0 keeps the type, and the others give float32 unless the input is
/// float64.
///
/// ```pycon
/// >>> image = [[0, 4, 0], [3, 9, 1], [0, 2, 0]]
/// >>> print(vm.warp_polar(image, radius=2, output_shape=(4, 2), order=0))
/// [[9 1]
///  [9 2]
///  [9 3]
///  [9 4]]
/// ```
///
/// See also `warp` and `phase_cross_correlation`.
#[operation(reach = Whole, voxel_size = Unknown, temporaries = 7)]
pub fn warp_polar(
    /// An image of 2 axes, and perhaps one of channels.
    image: &Array,
    /// The point's row and column, by default the middle of the image.
    #[param(Finite, length_per_axis)]
    center: Option<PerAxis<f64>>,
    /// The distance at which the columns end, by default that of the image's corners from its middle.
    #[param(keyword, Positive, length)]
    radius: Option<f64>,
    /// The number of angles and of distances, by default 360 and `radius` rounded up.
    #[param(Positive)]
    output_shape: Option<(usize, usize)>,
    /// Whether the distances rise evenly from 0, or with even ratios from 1.
    #[param(default = "linear")]
    scaling: RadialScaling,
    /// The axis of the channels, which they keep.
    channel_axis: Option<i64>,
    /// 0 takes the nearest pixel, as labels need. 1 interpolates linearly, and 2 to 5 with a spline.
    /// By default it is 0 for a mask, and otherwise 1.
    order: Option<i64>,
    /// How the image continues past its edges, as for `pad`.
    #[param(default = "constant")]
    mode: PadMode,
    /// The value there in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Whether to keep the result within the range of the image's values, and `cval` if it reaches that.
    #[param(default = true)]
    clip: bool,
    out: Out,
) -> Result<Array> {
    if image.ndim() != 2 + usize::from(channel_axis.is_some()) {
        let shape = Shape(image.shape());
        bail!(Value, "the image has shape {shape}, and must have 2 axes beside any channel_axis");
    }
    let [there, back]: [&[usize]; 2] =
        match channel_axis.map(|it| axis_among(3, it, "channel_axis")).transpose()? {
            None => [&[0, 1], &[0, 1]],
            Some(0) => [&[1, 2, 0], &[2, 0, 1]],
            Some(1) => [&[0, 2, 1], &[0, 2, 1]],
            Some(_) => [&[0, 1, 2], &[0, 1, 2]],
        };
    let image = image.transpose(there)?;
    let warp = Warping::new(&image, order, mode, cval, clip)?;
    let half = warp.plane()?.map(|it| it as f64 / 2.0);
    let center = center.unwrap_or(half.map(|it| it - 0.5).into()).expand(2, "center")?;
    let radius = radius.unwrap_or(half[0].hypot(half[1]));
    let (angles, distances) = output_shape.unwrap_or((360, radius.ceil() as usize));
    let polar = warp.run((angles, distances), |row, column| {
        let distance = match scaling {
            RadialScaling::Linear => column / (distances as f64 / radius),
            RadialScaling::Log => (column / (distances as f64 / radius.ln())).exp(),
        };
        let angle = row / (angles as f64 / TAU);
        [&distance * angle.sin() + center[0], distance * angle.cos() + center[1]]
    })?;
    if back.is_sorted() { Ok(polar) } else { polar.transpose(back)?.copy() }
}

/// Turns each pixel about `center`, a row and column, by `rotation` and an angle that starts at
/// `strength` and fades within about `radius`.
#[internal_operation]
#[allow(clippy::too_many_arguments)]
fn swirled(
    image: &Array,
    center: (f64, f64),
    strength: f64,
    radius: f64,
    rotation: f64,
    size: (usize, usize),
    order: i64,
    mode: PadMode,
    cval: Scalar,
    clip: bool,
) -> Result<Array> {
    Warping::new(image, Some(order), mode, cval, clip)?.run(size, |row, column| {
        let (y, x) = (row - center.0, column - center.1);
        let distance = (&y * &y + &x * &x).sqrt();
        let angle = (distance * (-5.0 / (radius * LN_2))).exp() * strength + rotation;
        let (sine, cosine) = (angle.sin(), angle.cos());
        [&x * &sine + &y * &cosine + center.0, x * cosine - y * sine + center.1]
    })
}

/// Warps by polynomials for the column and the row, whose terms go 1, x, y, x², xy, y² and so on.
#[internal_operation]
fn warped_by_polynomials(
    image: &Array,
    coefficients: (Vec<f64>, Vec<f64>),
    size: (usize, usize),
    order: i64,
    mode: PadMode,
    cval: Scalar,
    clip: bool,
) -> Result<Array> {
    Warping::new(image, Some(order), mode, cval, clip)?.run(size, |y, x| {
        // With a product, a constant polynomial too has the positions' type.
        let mut degree = vec![x * 0.0 + 1.0];
        let mut terms = degree.clone();
        while terms.len() < coefficients.0.len() {
            let last = &degree[degree.len() - 1] * y;
            degree = degree.iter().map(|term| term * x).chain([last]).collect();
            terms.extend_from_slice(&degree);
        }
        let sum = |factors: &[f64]| sum_of(terms.iter().zip(factors).map(|it| it.0 * *it.1));
        [sum(&coefficients.1), sum(&coefficients.0)]
    })
}

/// Warps to listed positions. If there are only rows and columns, they serve all channels.
#[internal_operation]
fn warped_to_points(
    image: &Array,
    points: &Array,
    order: i64,
    mode: PadMode,
    cval: Scalar,
    clip: bool,
) -> Result<Array> {
    let warp = Warping::new(image, Some(order), mode, cval, clip)?;
    match *points.shape() {
        [count, _, ..] if count == image.ndim() => {
            warp.clipped(|how| at_points(image, points, how))
        }
        [2, rows, columns] if image.ndim() == 3 => {
            let planes = points.reshape(&[2, rows, columns, 1])?;
            let (y, x) = (planes.slice(&[0.into()])?, planes.slice(&[1.into()])?);
            warp.run((rows, columns), |_, _| [y.into(), x.into()])
        }
        _ => bail!(
            Value,
            "the positions have shape {}, which does not fit the image",
            Shape(points.shape())
        ),
    }
}

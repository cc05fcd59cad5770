//! Growing, shrinking and outlining labelled objects.

use super::expansion::nearest_labels;
use crate::internal::ExprInternals;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::connectivity::{Steps, adjacency};
use crate::ops::common::label_inputs::refuse_floats;
use crate::ops::common::neighbourhood::MAX_PIXELS;
use crate::ops::common::pixels::Pixels;
use crate::ops::filters::{maximum_filter, minimum_filter};
use crate::ops::morphology::from_centre;
use crate::registry::{Out, choices};
use crate::{Array, DType, Device, Expr, Index, Mode, PerAxis, Result, Scalar, Storage};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

/// Keeps a pixel that lies at just the distance asked for from being lost to float32's rounding.
const SLACK: f64 = 1.0 + 2.0 * f32::EPSILON as f64;

/// Grows each label into the background, up to a Euclidean distance.
///
/// A pixel takes the label of the nearest labelled pixel, and of equally near ones that of the
/// first in raster order. Beyond a dozen pixels, the cost does not depend on the distance.
///
/// Returns labels of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.expand_labels([0, 0, 1, 0, 0, 2, 0, 0, 0], distance=2))
/// [1 1 1 1 2 2 2 2 0]
/// ```
///
/// See also `erode_labels`, `watershed` and `binary_dilation`.
#[operation(temporaries = 7, reach = Window(reach_of(label_image, distance, &spacing)))]
pub fn expand_labels(
    /// Integer labels or a mask, of 1 to 3 axes, with 0 for the background.
    label_image: &Array,
    /// How far labels grow.
    #[param(default = 1.0, NonNegative, length)]
    distance: f64,
    /// The size of a pixel. With it, the distance is in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    refuse_floats("label_image", label_image)?;
    nearest_labels(label_image, distance * SLACK, &pixel_size(label_image, &spacing)?)
}

/// Shrinks each label away from the background and from other labels.
///
/// A pixel keeps its label if all pixels within a Euclidean distance have it too, and becomes 0
/// otherwise. The image's edge does not shrink a label.
///
/// Returns labels of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.erode_labels([0, 1, 1, 1, 2, 2, 2, 0]))
/// [0 0 1 0 0 2 0 0]
/// ```
///
/// See also `expand_labels`, `smooth_labels` and `binary_erosion`.
#[operation(temporaries = 3, reach = Window(reach_of(label_image, distance, &spacing)))]
pub fn erode_labels(
    /// Integer labels or a mask, of 1 to 3 axes, with 0 for the background.
    label_image: &Array,
    /// How far labels shrink.
    #[param(default = 1.0, NonNegative, length)]
    distance: f64,
    /// The size of a pixel. With it, the distance is in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    refuse_floats("label_image", label_image)?;
    let ball = ball_within(label_image, distance, spacing)?;
    (label_image * !has_others(label_image, &ball)?).eval()
}

/// Rounds the labels' outlines and removes what is thin, by opening each label with a ball.
///
/// A pixel keeps its label if a ball that lies within that label covers it, and becomes 0
/// otherwise. So labels never grow or merge, and one too thin for the ball goes. A ball may stick
/// out of the image.
///
/// Returns labels of the input's shape and type.
///
/// ```pycon
/// >>> spur = [[0, 0, 3, 0, 0], [0, 3, 3, 3, 0], [0, 0, 3, 0, 0], [0, 0, 3, 0, 0]]
/// >>> print(vm.smooth_labels(spur))
/// [[0 0 3 0 0]
///  [0 3 3 3 0]
///  [0 0 3 0 0]
///  [0 0 0 0 0]]
/// ```
///
/// See also `erode_labels`, `mode_filter` and `binary_opening`.
#[operation(temporaries = 3, reach = Window(reach_of(label_image, distance, &spacing).map(doubled)))]
pub fn smooth_labels(
    /// Integer labels or a mask, of 1 to 3 axes, with 0 for the background.
    label_image: &Array,
    /// The ball's radius.
    #[param(default = 1.0, NonNegative, length)]
    distance: f64,
    /// The size of a pixel. With it, the radius is in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    refuse_floats("label_image", label_image)?;
    let ball = ball_within(label_image, distance, spacing)?;
    // A ball that fits holds one label, so all labels' balls can be drawn at once.
    let centres = (!has_others(label_image, &ball)?).eval()?;
    (label_image * &maximum_filter(&centres).footprint(&ball).mode(Mode::Nearest).run()?).eval()
}

/// How many pixels a distance spans along each axis, within the image.
fn reach_of(image: &Array, distance: f64, spacing: &Option<PerAxis<f64>>) -> Result<Vec<usize>> {
    let steps = pixel_size(image, spacing)?.into_iter().zip(image.shape());
    let reach = |(step, length): (f64, &usize)| {
        ((distance * SLACK / step) as usize).min(length.saturating_sub(1))
    };
    Ok(steps.map(reach).collect())
}

fn doubled(reach: Vec<usize>) -> Vec<usize> {
    reach.into_iter().map(|reach| 2 * reach).collect()
}

/// A footprint of the pixels within a distance, as far as they can lie in the image.
fn ball_within(image: &Array, distance: f64, spacing: Option<PerAxis<f64>>) -> Result<Array> {
    let shape: Vec<_> = reach_of(image, distance, &spacing)?.iter().map(|it| 2 * it + 1).collect();
    let spacing = pixel_size(image, &spacing)?;
    if shape.iter().product::<usize>() > MAX_PIXELS {
        let shape = Shape(&shape);
        bail!(Value, "distance {distance} spans {shape} pixels, and the limit is {MAX_PIXELS}");
    }
    let is_near = |offsets: Vec<f64>| {
        let lengths = offsets.iter().zip(&spacing).map(|(offset, step)| offset * step);
        lengths.fold(0.0, f64::hypot) <= distance * SLACK
    };
    Array::from_slice(&Device::cpu(), &shape, &from_centre(&shape).map(is_near).collect::<Vec<_>>())
}

/// Whether a footprint holds another label than that of the pixel in its middle.
fn has_others(labels: &Array, footprint: &Array) -> Result<Expr> {
    /// Reading so many neighbours takes an OpenCL device less time than two filters.
    const FEW_STEPS: usize = 32;
    let steps = Steps::from_middle(labels, Some(footprint))?.0;
    if !labels.device().is_opencl() || steps.len() > FEW_STEPS || labels.size() == 0 {
        return is_mixed(labels, labels, footprint);
    }
    let row = &labels.to_storage(Storage::Buffer)?.reshape(&[labels.size()])?;
    let (pixels, own) = (Pixels::of(labels), &row.reshape(labels.shape())?);
    let differs = |step: &[i64; 3]| own.ne(pixels.moved(&step[3 - labels.ndim()..]).gather(row));
    Ok(steps.iter().map(differs).fold(own.ne(own), |any, it| any | it))
}

/// Whether the least of `lows` around a pixel is less than the greatest of `highs`.
fn is_mixed(lows: &Array, highs: &Array, footprint: &Array) -> Result<Expr> {
    let least = minimum_filter(lows).footprint(footprint).mode(Mode::Nearest).run()?;
    Ok(least.lt(maximum_filter(highs).footprint(footprint).mode(Mode::Nearest).run()?))
}

/// Which pixels [`find_boundaries()`] marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BoundaryMode {
    /// Those on both sides.
    Thick,
    /// Those in objects.
    Inner,
    /// Those in the background, and those where two objects touch, if only at a corner.
    Outer,
    /// New ones between the pixels.
    Subpixel,
}

choices!(BoundaryMode {
    "thick" => Thick, "inner" => Inner, "outer" => Outer, "subpixel" => Subpixel
});

/// Marks the pixels that have a neighbour with another label.
///
/// The image's edge is no boundary.
///
/// Returns a bool mask. It has the input's shape, except in the mode `subpixel`.
///
/// ```pycon
/// >>> print(vm.find_boundaries([0, 1, 1, 1, 2, 2, 2], mode="inner").astype("uint8"))
/// [0 1 0 1 1 0 0]
/// ```
///
/// See also `contact_table`, `erode_labels` and `morphological_gradient`.
#[operation(temporaries = 5, reach = Window(Ok(vec![1; label_img.ndim()])))]
pub fn find_boundaries(
    /// Integer labels or a mask, of 1 to 3 axes.
    label_img: &Array,
    /// Along how many axes at once a step to a neighbour may go.
    #[param(default = 1, Positive)]
    connectivity: usize,
    /// `thick` marks both sides and `inner` only objects. `outer` marks the background, and objects
    /// where they touch another. `subpixel` gives 2n - 1 pixels for an axis of n, and marks those in
    /// between that lie beside different labels.
    #[param(default = "thick")]
    mode: BoundaryMode,
    /// The label of the background, for `inner` and `outer`.
    #[param(default = 0)]
    background: Scalar,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    refuse_floats("label_img", label_img)?;
    let labels = &match label_img.dtype() {
        DType::Bool => label_img.astype(DType::U8).eval()?,
        _ => label_img.clone(),
    };
    let within = |steps| Steps(adjacency(labels, steps)?.offsets()).footprint(labels.ndim());
    let neighbours = within(connectivity)?;
    let thick = || has_others(labels, &neighbours);
    match mode {
        BoundaryMode::Thick => thick()?.eval(),
        BoundaryMode::Inner => (thick()? & labels.ne(background)).eval(),
        BoundaryMode::Outer => {
            let (least, greatest) = labels.dtype().integer_range().unwrap_or_default();
            let with = |end| labels.eq(background).select(Scalar::Int(end), labels).eval();
            let touches = is_mixed(&with(greatest)?, &with(least)?, &within(labels.ndim())?)?;
            (thick()? & (labels.eq(background) | touches)).eval()
        }
        BoundaryMode::Subpixel => boundaries_between(labels),
    }
}

fn boundaries_between(labels: &Array) -> Result<Array> {
    let shape: Vec<_> =
        labels.shape().iter().map(|length| (2 * length).saturating_sub(1)).collect();
    let marks = Array::zeros(labels.device(), &shape, DType::Bool)?;
    // A bit for each axis along which the new pixels lie between old ones.
    for between in 1..1usize << shape.len() {
        let has = |bits: usize, axis: usize| bits >> axis & 1 == 1;
        let corner = |later: usize| {
            let part = |axis| match (has(between, axis), has(later, axis)) {
                (false, _) => Index::from(..),
                (true, false) => (..-1).into(),
                (true, true) => (1..).into(),
            };
            labels.slice(&(0..shape.len()).map(part).collect::<Vec<_>>())
        };
        let (first, mut differs) = (corner(0)?, Expr::from(false));
        for later in (1..=between).filter(|later| later & !between == 0) {
            differs = differs | first.ne(corner(later)?);
        }
        let place =
            |axis| Index::Range { start: Some(has(between, axis).into()), stop: None, step: 2 };
        marks.slice(&(0..shape.len()).map(place).collect::<Vec<_>>())?.assign(differs)?;
    }
    Ok(marks)
}

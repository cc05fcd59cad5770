//! Finding each pixel's nearest label.

use crate::internal::ExprInternals;
use crate::ops::common::operands::row_of;
use crate::ops::common::pixels::{Pixels, element_at, index_type};
use crate::{Array, DType, Expr, Mode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::regions::distance::euclidean;
use voxmill_core::primitives::stencil::footprint::extreme_with_heights;
use voxmill_core::primitives::{Extreme, Footprint, volume};

/// Up to so many pixels, trying every step is quicker than a distance transform.
const SHORT_REACH: f64 = 12.0;

/// The label of the nearest labelled pixel that is at most `limit` away, and of equally near ones
/// that of the first in raster order.
pub(super) fn nearest_labels(labels: &Array, limit: f64, spacing: &[f64]) -> Result<Array> {
    volume(labels.shape())?;
    let (limit, side) = (limit.min(f32::MAX.into()), spacing[0]);
    if labels.size() == 0 {
        return labels.copy();
    }
    if limit / side < SHORT_REACH + 1.0 && spacing.iter().all(|&it| it == side) {
        // As the distance transform rounds.
        let is_near = |&square: &u32| (square as f32).sqrt() * side as f32 <= limit as f32;
        let squares = 0..(SHORT_REACH as u32 + 2).pow(2);
        return within_square(labels, squares.take_while(is_near).last().unwrap_or(0));
    }
    let (distances, Some(indices)) = euclidean(&labels.eq(0).eval()?, spacing, true)? else {
        bail!(Device, "expected the nearest pixels");
    };
    let along = |axis: usize| Ok(Expr::from(indices.slice(&[(axis as isize).into()])?));
    let nearest: Vec<_> = (0..labels.ndim()).map(along).collect::<Result<_>>()?;
    distances.le(limit).select(element_at(labels, &nearest), labels).eval()
}

/// A key holds a squared distance above the number of a cell in the box around its pixel. Both
/// add up along the axes, so an erosion along each finds the least key.
fn within_square(labels: &Array, square: u32) -> Result<Array> {
    let (pixels, shape, reach) = (Pixels::of(labels), labels.shape(), i64::from(square.isqrt()));
    let (side, ndim) = (2 * reach + 1, shape.len());
    let cells = side.pow(ndim as u32);
    let unit = (cells as u64).next_power_of_two() as i64;
    let too_far = (i64::from(square) + 1) * unit;
    let dtype = if too_far <= u16::MAX.into() { DType::U16 } else { DType::U32 };
    let key = |value: i64| Expr::typed(Scalar::from(value), dtype);
    let mut keys = labels.eq(0).select(key(too_far), key(cells / 2)).eval()?;
    // The distance in memory to each cell.
    let mut offsets = vec![0];
    for axis in (0..ndim).rev() {
        let (steps, worth) = (-reach..=reach, offsets.len() as i64);
        let heights = Vec::from_iter(steps.clone().map(|by| -(by * by * unit + by * worth) as f64));
        let mut spans = vec![0..=0; ndim];
        spans[axis] = steps.clone();
        let line = Footprint { spans, selected: vec![true; heights.len()], mode: Mode::Constant };
        keys = extreme_with_heights(&keys, &line, &heights, Extreme::Least, too_far.into())?;
        let stride = shape[axis + 1..].iter().product::<usize>() as i64;
        offsets = steps.flat_map(|by| offsets.iter().map(move |it| by * stride + it)).collect();
    }
    // Steps that leave the image are never taken.
    let farthest = labels.size() as i64;
    offsets.iter_mut().for_each(|offset| *offset = (*offset).clamp(-farthest, farthest));
    let offsets = row_of(&offsets, index_type(labels.size()))?.to_device(labels.device())?;
    let cell = keys.lt(too_far).select(&keys & (unit - 1), cells / 2);
    pixels.eval((pixels.position() + cell.gather(&offsets)).gather(labels))
}

//! Moments of lists of points, and the corners of polygons.

use crate::ops::common::operands::converted;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::{Array, Device, Expr, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::internal_operation;

/// How many sums one pass gives.
const BATCH: usize = 16;
const MAX_MOMENTS: usize = 1 << 16;

/// In row-major order, for an array of coordinates along each axis. The centre defaults to the mean.
#[internal_operation]
fn point_moments(along: Vec<Array>, center: Option<Vec<f64>>, order: usize) -> Result<Vec<f64>> {
    let count = order.saturating_add(1).saturating_pow(along.len() as u32);
    let Some(first) = along.first().filter(|_| order <= 32 && count <= MAX_MOMENTS) else {
        bail!(Value, "points need an axis, an order up to 32, and at most {MAX_MOMENTS} moments");
    };
    if along.iter().any(|it| it.shape() != [first.size()]) {
        bail!(Value, "the coordinates must be 1D and equally many along each axis");
    }
    let mut products = vec![Expr::from(1.0).astype(widest_real(first.device()))];
    for (axis, values) in along.iter().enumerate() {
        let values = converted(values, Some(widest_real(first.device())))?;
        let centre = match center.as_ref().and_then(|it| it.get(axis)) {
            Some(&given) => given,
            None => reduce::whole(&values, Fold::Mean)?.to_f64(),
        };
        let offset = &values - centre;
        let powers =
            |product| std::iter::successors(Some(product), |it| Some(it * &offset)).take(order + 1);
        products = products.into_iter().flat_map(powers).collect();
    }
    let mut sums = Vec::new();
    for batch in products.chunks(BATCH) {
        sums.extend(Pixels::of(first).sums(batch)?);
    }
    Ok(sums)
}

/// Which rows of a polygon's float64 points Douglas and Peucker's method keeps.
#[internal_operation]
fn polygon_corners(points: &Array, tolerance: f64) -> Result<Array> {
    let &[count, 2] = points.shape() else {
        bail!(Value, "coords must have two columns");
    };
    let values: Vec<f64> = points.to_vec()?;
    let points = values.as_chunks::<2>().0;
    let (mut is_kept, mut pending) =
        (vec![false; count], Vec::from_iter(count.checked_sub(1).map(|last| (0, last))));
    while let Some((first, last)) = pending.pop() {
        (is_kept[first], is_kept[last]) = (true, true);
        let distances =
            (first + 1..last).map(|at| (at, distance(points[at], points[first], points[last])));
        let farthest = distances.reduce(|best, next| if next.1 > best.1 { next } else { best });
        if let Some((at, _)) = farthest.filter(|it| it.1 > tolerance) {
            pending.extend([(first, at), (at, last)]);
        }
    }
    Array::from_slice(&Device::cpu(), &[count], &is_kept)
}

/// From a point to a segment.
fn distance(point: [f64; 2], start: [f64; 2], end: [f64; 2]) -> f64 {
    let from = |origin: [f64; 2], to: [f64; 2]| [to[0] - origin[0], to[1] - origin[1]];
    let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
    let (along, first, second) = (from(start, end), from(start, point), from(end, point));
    if dot(first, along) > 0.0 && dot(second, along) < 0.0 {
        return dot(first, [along[1], -along[0]]).abs() / dot(along, along).sqrt();
    }
    dot(first, first).min(dot(second, second)).sqrt()
}

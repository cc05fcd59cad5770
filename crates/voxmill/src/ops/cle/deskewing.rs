//! Deskewing that interpolates at right angles to the planes (Maioli, thesis, Imperial College, 2016).

use super::{as_type, floats_on};
use crate::ops::array::take;
use crate::{Array, DType, Expr, Result};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// A stack of the axes (plane, slope, other) as `depth` by `length` pixels along its first two.
///
/// `step` is the distance between planes in the result's pixels, and `zoom` is how many of those a
/// pixel of the stack spans. A position that does not lie between two planes is 0.
#[internal_operation]
fn deskewed(
    stack: &Array,
    depth: usize,
    length: usize,
    angle: f64,
    step: f64,
    zoom: f64,
) -> Result<Array> {
    let &[planes, rows, columns] = stack.shape() else {
        bail!(Value, "the stack must have 3 axes")
    };
    let (sine, cosine) = angle.to_radians().sin_cos();
    // Each of a position's four sources: its row among all planes' rows, and its weight.
    let sources = |index: usize| {
        let (z, y) = ((depth - index / length - 1) as f64, (index % length) as f64);
        let along = (y - z * cosine / sine) / step;
        let corners = [0, 1, 2, 3].map(|corner| {
            let plane = along.floor() + f64::from(corner / 2);
            let at = (z / sine + (along - plane) * step * cosine) / zoom;
            let row = at.floor() + f64::from(corner % 2);
            let is_inside =
                (0.0..planes as f64).contains(&plane) && (0.0..rows as f64).contains(&row);
            is_inside.then_some((
                plane as i64 * rows as i64 + row as i64,
                (1.0 - (along - plane).abs()) * (1.0 - (at - row).abs()),
            ))
        });
        if corners.contains(&None) { [(0, 0.0); 4] } else { corners.map(Option::unwrap_or_default) }
    };
    let result = Array::empty(stack.device(), &[depth, length, columns], DType::F32)?;
    let all: Vec<_> = (0..depth * length).map(sources).collect();
    let (lines, mut sum) =
        (as_type(stack, DType::F32)?.reshape(&[planes * rows, columns])?, Expr::from(0));
    for corner in 0..4 {
        let (places, weights): (Vec<_>, Vec<_>) = all.iter().map(|sources| sources[corner]).unzip();
        let values = take(&lines, &Array::from_slice(stack.device(), &[depth, length], &places)?)
            .axis(0)
            .run()?;
        sum = sum + &values * &floats_on(stack.device(), &[depth, length, 1], weights)?;
    }
    result.assign(sum).map(|()| result)
}

//! Lists of points.

use super::growth::grown;
use super::{as_type, floats_on, on_host};
use crate::internal::ExprInternals;
use crate::ops::array::concatenate;
use crate::{Array, DType, Expr, Index, Result};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// Each point's place among an image's pixels, and whether it lies in the image. A point outside
/// gets the nearest pixel, and an axis without a row the index 0.
fn places_of(points: &Array, shape: &[usize]) -> Result<(Array, Array)> {
    let &[rows, count] = points.shape() else { bail!(Value, "a point list must have 2 axes") };
    let (mut place, mut is_inside, mut stride) = (Expr::from(0), Expr::from(true), 1);
    for (row, &length) in shape.iter().rev().enumerate().take(rows) {
        let index = points.slice(&[Index::At(row as isize)])?.astype(DType::I64);
        let nearest = index.clone().maximum(0).minimum(length.max(1) - 1);
        (place, is_inside) = (place + nearest.clone() * stride, is_inside & nearest.eq(index));
        stride *= length;
    }
    Ok((place.eval_as(points.device(), &[count])?, is_inside.eval_as(points.device(), &[count])?))
}

/// The image's value at each point.
#[internal_operation]
fn values_at(image: &Array, points: &Array) -> Result<Array> {
    image.reshape(&[image.size()])?.get(&[(&places_of(points, image.shape())?.0).into()])
}

/// A copy of the image with a value at each point that lies in it.
#[internal_operation]
fn with_values_at(image: &Array, points: &Array, values: &Array) -> Result<Array> {
    let (result, (places, is_inside)) = (image.copy()?, places_of(points, image.shape())?);
    let inside = |list: &Array| list.get(&[(&is_inside).into()]);
    result
        .reshape(&[image.size()])?
        .set(&[(&inside(&places)?).into()], &inside(&as_type(values, image.dtype())?)?)?;
    Ok(result)
}

/// The distances from the first list's points, in columns, to the second's, after a row and a column of 0.
#[internal_operation]
fn distances(first: &Array, second: &Array) -> Result<Array> {
    let (&[rows, across], &[other_rows, down]) = (first.shape(), second.shape()) else {
        bail!(Value, "a point list must have 2 axes");
    };
    if rows != other_rows {
        bail!(
            Value,
            "the points have {rows} and {other_rows} coordinates, and must have equally many"
        );
    }
    let mut squares = Expr::from(0);
    for row in (0..rows).map(|row| Index::At(row as isize)) {
        let gap = first.slice(&[row])?.astype(DType::F32)
            - second.slice(&[row, (..).into(), Index::NewAxis])?.astype(DType::F32);
        squares = squares + gap.clone() * gap;
    }
    let matrix = Array::zeros(first.device(), &[down + 1, across + 1], DType::F32)?;
    matrix.slice(&[(1..).into(), (1..).into()])?.assign(squares.sqrt()).map(|()| matrix)
}

/// Labels that fill an image's shape, from a grid of seeds that `shifts` moves. Every second row of
/// seeds is offset by half a step.
#[internal_operation]
fn tissue(like: &Array, steps: Vec<f64>, shifts: &Array) -> Result<Array> {
    let (ndim, device) = (like.ndim(), like.device());
    let counts: Vec<_> = like
        .shape()
        .iter()
        .rev()
        .zip(&steps)
        .map(|(&length, step)| (length as f64 / step).ceil() as usize)
        .collect();
    let count: usize = counts.iter().product();
    let shifts = on_host(shifts)?;
    if counts.len() != ndim || shifts.len() != ndim * count {
        bail!(Value, "each of the {count} seeds needs a shift along each axis");
    }
    let index =
        |seed: usize, axis: usize| seed / counts[..axis].iter().product::<usize>() % counts[axis];
    let row = |axis: usize| {
        let offset = |seed| {
            if axis == 0 && ndim > 1 { (index(seed, axis + 1) % 2) as f64 / 2.0 } else { 0.0 }
        };
        let place = |seed| {
            (index(seed, axis) as f64 + offset(seed)) * steps[axis] + shifts[axis * count + seed]
        };
        floats_on(device, &[1, count], (0..count).map(place))
    };
    let points = concatenate((0..ndim).map(row).collect::<Result<Vec<_>>>()?).run()?;
    let numbers = (Expr::position() + 1).eval_as(device, &[count])?;
    let seeds =
        with_values_at(&Array::zeros(device, like.shape(), DType::U32)?, &points, &numbers)?;
    crate::ops::segmentation::relabel_sequential(&grown(&seeds, None, None)?).run()
}

//! Linear filters whose results are cut to whole numbers, exactly as SciPy cuts them.

use crate::ops::common::neighbourhood::{Neighbourhood, Placement};
use crate::ops::common::pixels::{sum_of, widest_real};
use crate::{Array, DType, Expr, Index, Mode, Result};
use voxmill_core::primitives::stencil::ordered::{self, Term};
use voxmill_core::primitives::volume;
use voxmill_macros::internal_operation;

/// Shorter rows fill neither vectors nor work-groups.
const SHORT_ROW: usize = 16;

/// The whole part, wrapped into the type. A bool is a byte that is not 0.
fn truncated(sums: Expr, dtype: DType) -> Result<Array> {
    if dtype == DType::Bool { sums.astype(DType::U8) } else { sums }.astype(dtype).eval()
}

/// The greatest magnitude that a window can meet, if all that it can meet is whole.
fn whole_bound(input: &Array, cval: f64) -> Option<f64> {
    let (low, high) = input.dtype().integer_range().filter(|_| cval.fract() == 0.0)?;
    Some((high.max(-low) as f64).max(cval.abs()))
}

/// `correlate` into an integer type. `weights` and `origin` cover all axes. With `is_line` the terms
/// are added in the order of `correlate1d`.
#[internal_operation]
pub(crate) fn truncated_correlation(
    input: &Array,
    #[param(host)] weights: &Array,
    origin: Vec<i64>,
    mode: Mode,
    cval: f64,
    dtype: DType,
    is_line: bool,
) -> Result<Array> {
    let (modes, origins) = (&mode.into(), &origin.clone().into());
    let placement =
        Placement { input, axes: &None, origin: origins, mode: modes, cval: cval.into() };
    let (_, values) = placement.box_around(weights, "weights")?;
    let gain: f64 = values.iter().map(|it| it.abs()).sum();
    let is_exact = values.iter().all(|it| it.fract() == 0.0)
        && whole_bound(input, cval).is_some_and(|bound| bound * gain <= f64::from(1 << 24));
    if is_exact || !input.device().has_float64() {
        return truncated(placement.weighted(weights)?.weighted_sum(input)?.into(), dtype);
    }
    let (shape, ndim) = (weights.shape(), input.ndim());
    let mut order: Vec<_> = (0..ndim).collect();
    if ndim > 3 || (ndim > 1 && shape[ndim - 1] == 1 && input.shape()[ndim - 1] < SHORT_ROW) {
        order.sort_by_key(|&axis| shape[axis] > 1);
    }
    let filtered = shape.iter().filter(|&&length| length > 1).count();
    volume(&vec![1; filtered.max(1)])?;
    let offset = |cell: usize| {
        let mut offset = [0; 3];
        for (place, &axis) in offset.iter_mut().rev().zip(order.iter().rev()) {
            let index = cell / shape[axis + 1..].iter().product::<usize>() % shape[axis];
            *place = index as i64 - shape[axis] as i64 / 2 - origin[axis];
        }
        offset
    };
    let term = |(cell, partner, pairing): (usize, usize, f64)| Term {
        offset: offset(cell),
        partner: offset(partner),
        weight: values[cell],
        pairing,
    };
    let terms: Vec<_> = in_order(&values, is_line).into_iter().map(term).collect();
    let source = if input.dtype() == dtype { input } else { &input.astype(DType::F64).eval()? };
    let sums = by_volumes(&source.transpose(&order)?, filtered, |volume| {
        ordered::correlate(volume, &terms, mode, cval)
    })?;
    if order.is_sorted() && sums.dtype() == dtype {
        return Ok(sums);
    }
    let mut back: Vec<_> = (0..ndim).collect();
    back.sort_by_key(|&place| order[place]);
    truncated(sums.transpose(&back)?.into(), dtype)
}

/// Each term's cell, the cell that shares its weight, and the sign of that one or 0.
fn in_order(weights: &[f64], is_line: bool) -> Vec<(usize, usize, f64)> {
    let (last, alone) = (weights.len() - 1, |cell| (cell, cell, 0.0));
    if !is_line {
        return (0..=last).filter(|&cell| weights[cell].abs() > f64::EPSILON).map(alone).collect();
    }
    let mirrors = |sign: &f64| {
        let is_near =
            |cell: usize| (weights[cell] - sign * weights[last - cell]).abs() <= f64::EPSILON;
        last % 2 == 0 && (0..last / 2).all(is_near)
    };
    match [1.0, -1.0].into_iter().find(mirrors) {
        Some(sign) => {
            let pairs = (0..last / 2).map(|cell| (cell, last - cell, sign));
            [alone(last / 2)].into_iter().chain(pairs).collect()
        }
        None => [last].into_iter().chain(0..last).map(alone).collect(),
    }
}

/// Filters the last axes, of which there are `filtered`, of an array that may have more than three.
fn by_volumes(
    input: &Array,
    filtered: usize,
    filter: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    if input.ndim() <= 3 {
        return filter(input);
    }
    let (stacked, own) = input.shape().split_at(input.ndim() - filtered.max(2));
    let stack = input.reshape(&[&[stacked.iter().product()], own].concat())?;
    if filtered < 3 {
        return filter(&stack)?.reshape(input.shape());
    }
    let result = Array::empty(input.device(), stack.shape(), DType::F64)?;
    for at in 0..stack.shape()[0] as isize {
        result.slice(&[Index::from(at)])?.assign(filter(&stack.slice(&[at.into()])?)?)?;
    }
    result.reshape(input.shape())
}

/// `uniform_filter1d` into an integer type.
#[internal_operation]
fn truncated_mean(
    input: &Array,
    size: usize,
    axis: i64,
    origin: i64,
    mode: Mode,
    cval: f64,
    dtype: DType,
) -> Result<Array> {
    let (axes, origin, mode) = (&Some(axis.into()), &origin.into(), &mode.into());
    let window: Neighbourhood =
        Placement { input, axes, origin, mode, cval: cval.into() }.box_of(&size.into())?;
    let bound = whole_bound(input, cval);
    let mean =
        Expr::from(match bound.is_some_and(|it| it * (size * size) as f64 <= f64::from(1 << 22)) {
            true => window.mean(input)?,
            false => window.mean(&input.astype(widest_real(input.device())).eval()?)?,
        });
    // A mean of whole numbers is a multiple of 1 / size, so half of that outweighs its rounding.
    let margin = if bound.is_some() { 0.5 / size as f64 } else { 0.0 };
    truncated(&mean + mean.sign() * margin, dtype)
}

/// The length of vectors whose components share a type, in that type. Integer squares wrap.
#[internal_operation]
fn root_sum_of_squares(
    #[param(complex)] components: Vec<Array>,
    #[param(complex)] dtype: DType,
) -> Result<Array> {
    let squares = sum_of(components.iter().map(|it| it * it));
    match (dtype.integer_range(), components.first()) {
        (Some(_), Some(first)) => {
            truncated(squares.astype(widest_real(first.device())).sqrt(), dtype)
        }
        _ => squares.sqrt().eval(),
    }
}

/// The sum of the outer two minus twice the middle one, each as `dtype`. Integers wrap.
#[internal_operation]
fn second_difference(above: &Array, middle: &Array, below: &Array, dtype: DType) -> Result<Array> {
    let middle = middle.astype(dtype);
    (above.astype(dtype) + below.astype(dtype) - &middle - &middle).eval()
}

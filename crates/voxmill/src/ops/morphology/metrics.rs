//! Distances to the background as SciPy gives them: in float64, and in steps.

use crate::internal::ExprInternals;
use crate::ops::array::flip;
use crate::ops::common::connectivity::{Steps, as_mask};
use crate::ops::common::pixels::{Pixels, index_type, sum_of, widest_real};
use crate::ops::filters::minimum_filter;
use crate::registry::choices;
use crate::{Array, DType, Expr, Index, Mode, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::regions::distance::euclidean;
use voxmill_core::primitives::sequential::chamfer;
use voxmill_macros::internal_operation;

/// Up to so many pixels, a distance in float32 still tells its whole square.
const EXACT_DISTANCE: f64 = 700.0;

/// Which of several equally near pixels counts as the nearest.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ties {
    FirstByColumns,
    Last,
}

choices!(Ties { "first by columns" => FirstByColumns, "last" => Last });

/// The distances in the widest float, and with `ties` the nearest pixels' indices. Without any
/// background, the nearest pixel is the one before the first along the first axis.
#[internal_operation]
fn precise_distances(input: &Array, spacing: Vec<f64>, ties: Option<Ties>) -> Result<Vec<Array>> {
    let (mask, real) = (as_mask(input)?, widest_real(input.device()));
    if ties.is_none() && mask.size() > 0 && spacing.iter().all(|it| *it == spacing[0]) {
        let (rough, _) = euclidean(&mask, &vec![1.0; spacing.len()], false)?;
        if min_max(&rough)?.1.to_f64() < EXACT_DISTANCE {
            return Ok(vec![((&rough * &rough).rint().astype(real).sqrt() * spacing[0]).eval()?]);
        }
    }
    let (pixels, nearest) = (Pixels::of(&mask), nearest_indices(&mask, &spacing, ties)?);
    let square = |(axis, &length): (usize, &f64)| {
        let apart = (&nearest[axis] - pixels.index(axis)).astype(real) * length;
        &apart * &apart
    };
    let distances = pixels.eval(sum_of(spacing.iter().enumerate().map(square)).sqrt());
    [distances].into_iter().chain(ties.map(|_| pixels.eval_planes(&nearest))).collect()
}

/// The primitive takes the first in raster order, so other ties need it to see the mask turned.
fn nearest_indices(mask: &Array, spacing: &[f64], ties: Option<Ties>) -> Result<Vec<Expr>> {
    let mut order: Vec<_> = (0..mask.ndim()).collect();
    let mut spacing = spacing.to_vec();
    if ties == Some(Ties::FirstByColumns) {
        order.reverse();
        spacing.reverse();
    }
    let turned = |array: &Array| match ties {
        Some(Ties::Last) => flip(array).run(),
        _ => array.transpose(&order),
    };
    let (_, Some(indices)) = euclidean(&turned(mask)?, &spacing, true)? else {
        bail!(Value, "the distance transform gave no indices");
    };
    let along = |(axis, &length): (usize, &usize)| {
        let found = Expr::from(turned(&indices.slice(&[Index::from(order[axis] as isize)])?)?);
        let index = if ties == Some(Ties::Last) {
            Expr::from(length as i64 - 1) - &found
        } else {
            found.clone()
        };
        Ok(found.lt(0).select(-i32::from(axis == 0), index))
    };
    mask.shape().iter().enumerate().map(along).collect()
}

/// Where the background is farther than `radius`, or with `dilates` where an object is not.
#[internal_operation]
fn isotropic_step(input: &Array, radius: f64, spacing: Vec<f64>, dilates: bool) -> Result<Array> {
    let mask = if dilates { input.eq(0).eval()? } else { as_mask(input)? };
    let (rough, _) = euclidean(&mask, &spacing, false)?;
    let Some(&side) = spacing.first() else { return Ok(mask) };
    let is_far = if spacing.iter().all(|&it| it == side) && radius / side < EXACT_DISTANCE {
        // The threshold lies half way between two whole squares, out of rounding's reach.
        let below = ((radius / side).powi(2) - 1.0).max(0.0) as u32;
        let square =
            (below..below + 4).find(|&it| f64::from(it).sqrt() * side > radius).unwrap_or(0);
        rough.gt(if square == 0 { -1.0 } else { (f64::from(square) - 0.5).sqrt() * side })
    } else {
        precise_distances(&mask, spacing, None)?[0].gt(radius) | rough.isinf()
    };
    if dilates { !is_far } else { is_far }.eval()
}

/// The steps to the background by two sweeps on the host, as int32, and the indices of where they
/// lead. Where they lead nowhere, those are -1 and the pixel's own.
#[internal_operation]
fn swept_distances(input: &Array, #[param(host)] structure: &Array) -> Result<Vec<Array>> {
    let mut earlier = Steps::from_middle(input, Some(structure))?.0;
    earlier.retain(|step| *step < [0; 3]);
    let (steps, nearest) = chamfer::distances(&as_mask(input)?, &earlier)?;
    let indices = unravelled(&nearest.into(), input.shape(), DType::I32);
    Ok(vec![steps.astype(DType::I32).eval()?, Pixels::of(input).eval_planes(&indices)?])
}

/// The same for the taxicab or the chessboard metric, on the device. The indices, if asked for, are
/// those of the last of equally near pixels.
#[internal_operation]
fn step_distances(input: &Array, is_chessboard: bool, with_indices: bool) -> Result<Vec<Array>> {
    let (pixels, ndim, size) = (Pixels::of(input), input.ndim(), input.size().max(1));
    // A key is the distance in units that leave room for the position below it.
    let unit = if with_indices { size } else { 1 };
    let longest: usize = input.shape().iter().sum();
    let Some(unreached) = (longest + 1).checked_mul(unit).filter(|&it| it < 1 << 60) else {
        bail!(Value, "the image has {size} pixels, which are too many for indices by this metric");
    };
    let dtype = if unreached < 1 << 14 { DType::U16 } else { index_type(2 * unreached) };
    let own = if with_indices { Expr::from(size - 1) - pixels.position() } else { 0.into() };
    let mut keys = pixels.eval(input.ne(0).select(unreached, own.astype(dtype)).astype(dtype))?;
    let mut reach = 1;
    // After steps of 1, 2, 4 and so on up to r, every distance below 2 r is final.
    while input.size() > 0 && reach <= longest {
        if is_chessboard {
            let least = minimum_filter(&keys).size(2 * reach + 1).mode(Mode::Nearest).run()?;
            keys = keys.minimum(&least + reach * unit).eval()?;
        }
        for axis in (0..ndim).filter(|_| !is_chessboard) {
            let [before, after] =
                [-1, 1].map(|sign| pixels.moved_along(axis, sign * reach as i64).gather(&keys));
            keys = pixels.eval(keys.minimum(before.minimum(after) + reach * unit))?;
        }
        reach *= 2;
        if reach >= 8 && min_max(&keys)?.1.to_f64() < (reach * unit) as f64 {
            break;
        }
    }
    let is_reached = keys.lt(unreached);
    let count = if with_indices { keys.floor_divide(unit) } else { Expr::from(&keys) };
    let mut results = vec![is_reached.select(count.astype(DType::I32), -1).eval()?];
    if with_indices {
        let nearest = is_reached.select(Expr::from(size - 1) - &keys % unit, pixels.position());
        results.push(pixels.eval_planes(&unravelled(&nearest, input.shape(), DType::I32))?);
    }
    Ok(results)
}

fn unravelled(position: &Expr, shape: &[usize], dtype: DType) -> Vec<Expr> {
    let mut rest = position.astype(index_type(shape.iter().product()));
    let mut indices = Vec::new();
    for &length in shape.iter().skip(1).rev() {
        let above = rest.floor_divide(length.max(1));
        indices.push((rest - &above * length).astype(dtype));
        rest = above;
    }
    indices.into_iter().chain([rest.astype(dtype)]).rev().collect()
}

/// The int64 indices along each axis of these row-major positions.
#[internal_operation]
fn unravelled_positions(positions: &Array, shape: Vec<usize>) -> Result<Vec<Array>> {
    Pixels::of(positions).eval_each(&unravelled(&positions.into(), &shape, DType::I64))
}

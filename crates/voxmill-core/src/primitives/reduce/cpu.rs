//! Reduces fixed pieces in parallel and joins them in order, so the thread count changes nothing.

use crate::backend::Number;
use crate::backend::native::{JOB, vectorised};
use rayon::prelude::*;
use voxmill_base::{Result, threads};

/// Independent accumulators, which the compiler turns into vectors.
const LANES: usize = 32;

fn partials<T: Number, P: Send>(values: &[T], reduce: impl Fn(&[T]) -> P + Sync) -> Result<Vec<P>> {
    threads::parallel(|| values.par_chunks(JOB).map(&reduce).collect())
}

#[inline(always)]
fn fold_lanes<T: Copy, A: Copy>(values: &[T], start: A, step: impl Fn(A, T) -> A) -> [A; LANES] {
    let mut lanes = [start; LANES];
    let (whole, rest) = values.as_chunks::<LANES>();
    for chunk in whole {
        lanes = std::array::from_fn(|lane| step(lanes[lane], chunk[lane]));
    }
    for (lane, &value) in lanes.iter_mut().zip(rest) {
        *lane = step(*lane, value);
    }
    lanes
}

pub(super) fn float_sum<T: Number>(values: &[T]) -> Result<f64> {
    let sum = |piece: &[T]| {
        vectorised(
            #[inline(always)]
            || pairwise_sum(&fold_lanes(piece, 0.0, |sum, value| sum + value.to_f64())),
        )
    };
    Ok(pairwise_sum(&partials(values, sum)?))
}

pub(super) fn pairwise_sum(values: &[f64]) -> f64 {
    match values {
        [] => 0.0,
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len() / 2);
            pairwise_sum(left) + pairwise_sum(right)
        }
    }
}

pub(super) fn integer_sum<T: Number>(values: &[T], widen: impl Fn(T) -> u64 + Sync) -> Result<u64> {
    let sum = |piece: &[T]| {
        vectorised(
            #[inline(always)]
            || piece.iter().fold(0u64, |sum, &value| sum.wrapping_add(widen(value))),
        )
    };
    Ok(partials(values, sum)?.into_iter().fold(0, u64::wrapping_add))
}

pub(super) fn min_max<T: Number>(values: &[T]) -> Result<(T, T)> {
    Ok(range_of(partials(values, |piece| <[T; 2]>::from(range_of(piece)))?.as_flattened()))
}

/// `values` is not empty.
pub(super) fn range_of<T: Number>(values: &[T]) -> (T, T) {
    let first = values[0];
    vectorised(
        #[inline(always)]
        || {
            let low = fold_lanes(values, first, T::lesser_of).into_iter().fold(first, T::lesser_of);
            let high = fold_lanes(values, first, T::greater_of);
            (low, high.into_iter().fold(first, T::greater_of))
        },
    )
}

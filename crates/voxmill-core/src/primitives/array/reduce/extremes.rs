//! The extremes of a whole array on the native device.

use super::Fold;
use crate::backend::Number;
use crate::backend::native::{self, JOB, vectorised};
use rayon::prelude::*;
use voxmill_base::{Result, Scalar, threads};

/// Elements that are searched again for the position of an extreme, which the first cache holds.
const PIECE: usize = JOB / 4;

/// Stops at the first piece with the byte. The start is searched before any thread is woken.
pub(super) fn holds(bytes: &[u8], sought: u8) -> Result<bool> {
    let has_it = |piece: &[u8]| {
        vectorised(
            #[inline(always)]
            || piece.iter().fold(0, |found, &byte| found | u8::from(byte == sought)) != 0,
        )
    };
    let (start, rest) = bytes.split_at(bytes.len().min(native::FEW_BYTES));
    Ok(start.chunks(JOB).any(has_it)
        || !rest.is_empty() && threads::parallel(|| rest.par_chunks(4 * JOB).any(has_it))?)
}

/// `values` is not empty, here and below.
pub(super) fn min_max<T: Number>(values: &[T]) -> Result<(T, T)> {
    let ranges = of_pieces(values, &|piece| [least(piece), greatest(piece)])?;
    Ok((least(ranges.as_flattened()), greatest(ranges.as_flattened())))
}

/// One extreme, or its first position.
pub(super) fn one<T: Number>(values: &[T], fold: Fold) -> Result<Scalar> {
    let best = if matches!(fold, Fold::Minimum | Fold::FirstMinimum) { least } else { greatest };
    let bests = of_pieces(values, &|piece| [best(piece); 2])?;
    let found = best(bests.as_flattened());
    if matches!(fold, Fold::Minimum | Fold::Maximum) {
        return Ok(found.to_scalar());
    }
    let place =
        |values: &[T]| values.iter().position(|&it| it == found || it.is_nan()).unwrap_or(0);
    let start = place(bests.as_flattened()) / 2 * PIECE;
    Ok((start + place(&values[start..])).into())
}

fn of_pieces<T: Number>(
    values: &[T],
    find: &(dyn Fn(&[T]) -> [T; 2] + Sync),
) -> Result<Vec<[T; 2]>> {
    if size_of_val(values) <= native::FEW_BYTES {
        return Ok(values.chunks(PIECE).map(find).collect());
    }
    threads::parallel(|| values.par_chunks(PIECE).with_min_len(4).map(find).collect())
}

fn least<T: Number>(values: &[T]) -> T {
    extreme(values, |a, b| if a < b { a } else { b })
}

fn greatest<T: Number>(values: &[T]) -> T {
    extreme(values, |a, b| if a > b { a } else { b })
}

/// NaN is looked for apart, so that `better` is one instruction.
#[inline(always)]
fn extreme<T: Number>(values: &[T], better: impl Fn(T, T) -> T) -> T {
    vectorised(
        #[inline(always)]
        || {
            let (mut lanes, mut nans) = ([values[0]; 64], [T::default(); 32]);
            let (whole, rest) = values.as_chunks::<64>();
            for chunk in whole {
                for lane in 0..64 {
                    lanes[lane] = better(lanes[lane], chunk[lane]);
                }
                for lane in 0..32 {
                    let has_nan = chunk[lane].is_nan() | chunk[lane + 32].is_nan();
                    nans[lane] = if has_nan { T::LOWEST } else { nans[lane] };
                }
            }
            let is_suspect = nans.iter().fold(false, |any, &it| any | (it != T::default()));
            let nan = if is_suspect { values } else { rest }.iter().find(|it| it.is_nan());
            let best = rest.iter().copied().fold(native::folded_lanes(lanes, &better), &better);
            nan.copied().unwrap_or(best)
        },
    )
}

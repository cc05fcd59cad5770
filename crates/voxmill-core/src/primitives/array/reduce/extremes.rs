//! The extremes of a whole array on the native device.

use super::Fold;
use crate::backend::Number;
use crate::backend::native::{self, JOB, vectorised};
use bytemuck::{Pod, cast_slice};
use num_traits::PrimInt;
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
    Ok(range_of(ranges_of_pieces(values)?.as_flattened()).into())
}

/// One extreme, or its first position.
pub(super) fn one<T: Number>(values: &[T], fold: Fold) -> Result<Scalar> {
    let end = usize::from(matches!(fold, Fold::Maximum | Fold::FirstMaximum));
    let ranges = ranges_of_pieces(values)?;
    let found = range_of(ranges.as_flattened())[end];
    if matches!(fold, Fold::Minimum | Fold::Maximum) {
        return Ok(found.to_scalar());
    }
    let place =
        |values: &[T]| values.iter().position(|&it| it == found || it.is_nan()).unwrap_or(0);
    let start = place(ranges.as_flattened()) / 2 * PIECE;
    Ok((start + place(&values[start..])).into())
}

fn ranges_of_pieces<T: Number>(values: &[T]) -> Result<Vec<[T; 2]>> {
    if size_of_val(values) <= native::FEW_BYTES {
        return Ok(values.chunks(PIECE).map(range_of).collect());
    }
    threads::parallel(|| values.par_chunks(PIECE).with_min_len(8).map(range_of).collect())
}

/// The least and the greatest, which are both NaN if any element is.
fn range_of<T: Number>(values: &[T]) -> [T; 2] {
    let [low, high] = match size_of::<T>() {
        1 => range_by_bits::<T, i8>(values),
        2 => range_by_bits::<T, i16>(values),
        4 => range_by_bits::<T, i32>(values),
        _ => range_by_bits::<T, i64>(values),
    };
    [low.lesser_of(high), high.greater_of(low)]
}

/// Compares signed integers in the elements' order, with NaN beyond an end, since only a search
/// among integers becomes SIMD.
fn range_by_bits<T: Number, I: Pod + PrimInt>(values: &[T]) -> [T; 2] {
    // It is its own inverse.
    #[inline(always)]
    fn ordered<T: Number, I: PrimInt>(bits: I) -> I {
        match T::LOWEST.to_f64() {
            0.0 => bits ^ I::min_value(),
            f64::NEG_INFINITY => bits ^ (bits >> (8 * size_of::<I>() - 1) & I::max_value()),
            _ => bits,
        }
    }
    let ends = vectorised(
        #[inline(always)]
        || {
            let (mut low, mut high) = (I::max_value(), I::min_value());
            for &bits in cast_slice::<T, I>(values) {
                let key = ordered::<T, I>(bits);
                (low, high) = (low.min(key), high.max(key));
            }
            [low, high]
        },
    );
    ends.map(|key| bytemuck::cast(ordered::<T, I>(key)))
}

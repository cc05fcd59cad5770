//! Each thread counts one chunk of the array, guessing a block's bins with SIMD first.

use super::Bins;
use crate::backend::Number;
use crate::backend::native::{JOB, vectorised};
use rayon::prelude::*;
use voxmill_base::{Result, threads};

const BLOCK: usize = 256;

pub(super) fn count<T: Number>(
    values: &[T],
    weights: Option<&[u64]>,
    bins: &Bins<T>,
) -> Result<Vec<u64>> {
    let share = values.len().div_ceil(threads::count()?).max(JOB).max(bins.starts.len());
    let add = |mut totals: Vec<u64>, counts: Vec<u64>| {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total = total.wrapping_add(count));
        totals
    };
    threads::parallel(|| {
        let shares = values.par_chunks(share).enumerate().map(|(at, values)| {
            count_share(values, weights.map(|weights| &weights[at * share..]), bins)
        });
        shares.reduce_with(add).unwrap_or_default()
    })
}

fn count_share<T: Number>(values: &[T], weights: Option<&[u64]>, bins: &Bins<T>) -> Vec<u64> {
    let starts = &bins.starts[..];
    let (first, last_bin) = (starts[0], (starts.len() - 1) as f64);
    let origin = first.to_f64() - bins.bias;
    let (mut counts, mut guesses) = (vec![0u64; starts.len()], [0; BLOCK]);
    for (start, block) in (0..).step_by(BLOCK).zip(values.chunks(BLOCK)) {
        let weights = weights.map_or(&[1; BLOCK][..], |weights| &weights[start..]);
        vectorised(
            #[inline(always)]
            || {
                for (guess, value) in guesses.iter_mut().zip(block) {
                    let position = ((value.to_f64() - origin) * bins.scale).max(0.0).min(last_bin);
                    // SAFETY: `max` and `min` have dropped NaN and kept it within the bin count.
                    *guess = unsafe { position.to_int_unchecked::<i32>() };
                }
            },
        );
        for ((&guess, &value), &weight) in guesses.iter().zip(block).zip(weights) {
            let guess = guess as usize;
            let bin = if let [start, next, ..] = starts[guess..]
                && start <= value
                && value < next
            {
                guess
            } else if first <= value && value <= bins.end {
                starts.partition_point(|&start| start <= value) - 1
            } else {
                continue;
            };
            counts[bin] = counts[bin].wrapping_add(weight);
        }
    }
    counts
}

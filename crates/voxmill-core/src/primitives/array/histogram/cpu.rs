//! Each thread counts one chunk of the array, guessing a block's bins with SIMD first.

use super::Bins;
use crate::backend::Number;
use crate::backend::native::{JOB, vectorised};
use crate::primitives::array::sort::keys::Key;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{Result, threads};

const BLOCK: usize = 256;

pub(super) fn count<T: Number>(
    values: &[T],
    weights: Option<&[u64]>,
    bins: &Bins<T>,
) -> Result<Vec<u64>> {
    in_shares(values.len(), bins.starts.len(), &|share| {
        count_share(&values[share.clone()], weights.map(|weights| &weights[share]), bins)
    })
}

/// How often each of `count` integers from `first` on occurs. Their bits are taken as unsigned.
pub(super) fn tally<K: Key>(values: &[K], first: K, count: usize) -> Result<Vec<u64>> {
    in_shares(values.len(), count, &|share| {
        // Two counters a value, so that a run does not wait on one. The last pair takes the others.
        let mut counts = vec![[0u64; 2]; count + 1];
        let bin = |value: K| {
            K::from_bits(value.bits().wrapping_sub(first.bits())).bits().min(count as u64) as usize
        };
        for block in values[share].chunks(16) {
            if block.iter().fold(true, |all, &it| all & (it == block[0])) {
                counts[bin(block[0])][0] += block.len() as u64;
                continue;
            }
            block.iter().enumerate().for_each(|(at, &value)| counts[bin(value)][at % 2] += 1);
        }
        counts[..count].iter().map(|pair| pair[0] + pair[1]).collect()
    })
}

fn in_shares(
    size: usize,
    bins: usize,
    count: &(dyn Fn(Range<usize>) -> Vec<u64> + Sync),
) -> Result<Vec<u64>> {
    let share = size.div_ceil(threads::count()?).max(JOB).max(4 * bins);
    let add = |mut totals: Vec<u64>, counts: Vec<u64>| {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total = total.wrapping_add(count));
        totals
    };
    threads::parallel(|| {
        let starts = (0..size.max(1)).into_par_iter().step_by(share);
        starts
            .map(|start| count(start..size.min(start + share)))
            .reduce_with(add)
            .unwrap_or_default()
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

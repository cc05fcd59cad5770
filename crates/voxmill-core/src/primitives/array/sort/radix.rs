//! A stable radix sort on the host, a byte per pass from the lowest.

use super::keys::Key;
use crate::backend::native::JOB;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::interrupt;

/// Sorts by some of each key's `bytes`. `spare` is as long as `keys`.
pub(super) fn sort<K: Key>(keys: &mut [K], spare: &mut [K], bytes: Range<usize>) {
    let share = keys.len().div_ceil(rayon::current_num_threads()).max(2 * JOB);
    let (mut from, mut to, mut is_in_spare) = (keys, spare, false);
    for byte in bytes {
        let digit = move |key: &K| usize::from(key.byte(byte));
        let count = |keys: &[K]| {
            // Several copies, so that a run of one digit does not wait on one counter.
            let mut counts = [[0; 256]; 4];
            let (quads, rest) = keys.as_chunks::<4>();
            for quad in quads {
                counts.iter_mut().zip(quad).for_each(|(counts, key)| counts[digit(key)] += 1);
            }
            rest.iter().for_each(|key| counts[0][digit(key)] += 1);
            std::array::from_fn(|digit| counts.iter().map(|counts| counts[digit]).sum())
        };
        interrupt::checkpoint();
        let counts: Vec<[usize; 256]> = from.par_chunks(share).map(count).collect();
        if counts.iter().map(|counts| counts[digit(&from[0])]).sum::<usize>() == from.len() {
            continue;
        }
        let mut places: Vec<[_; 256]> =
            counts.iter().map(|_| std::array::from_fn(|_| [].iter_mut())).collect();
        let mut rest = &mut *to;
        for digit in 0..256 {
            for (places, counts) in places.iter_mut().zip(&counts) {
                let (own, later) = rest.split_at_mut(counts[digit]);
                (places[digit], rest) = (own.iter_mut(), later);
            }
        }
        from.par_chunks(share).zip(&mut places).for_each(|(keys, places)| {
            for key in keys {
                if let Some(place) = places[digit(key)].next() {
                    *place = *key;
                }
            }
        });
        (from, to, is_in_spare) = (to, from, !is_in_spare);
    }
    if is_in_spare {
        to.copy_from_slice(from);
    }
}

/// From this length on, keys of 16 bits repay a table of all their values.
pub(super) const LEAST_COUNTED: usize = 1 << 16;

/// Sorts keys of up to 16 bits as one digit, which says all that there is to write.
pub(super) fn by_counting<K: Key>(keys: &mut [K]) {
    let values = 1 << (8 * size_of::<K>()).min(16);
    let share = keys.len().div_ceil(rayon::current_num_threads()).clamp(4 * JOB, u32::MAX as usize);
    let count = |keys: &[K]| {
        let mut counts = vec![0u32; values];
        keys.iter().for_each(|key| counts[key.bits() as usize % values] += 1);
        counts
    };
    let shares: Vec<_> = keys.par_chunks(share).map(count).collect();
    let mut rest = keys;
    for first in (0..values).step_by(64) {
        let mut totals = [0; 64];
        for counts in &shares {
            totals.iter_mut().zip(&counts[first..]).for_each(|(total, &it)| *total += it as usize);
        }
        for (value, total) in (first as u64..).zip(totals).filter(|it| it.1 > 0) {
            rest.split_off_mut(..total).unwrap_or_default().fill(K::from_bits(value));
        }
        if rest.is_empty() {
            break;
        }
    }
}

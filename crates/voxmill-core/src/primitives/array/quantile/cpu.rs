//! Counts a row's keys by their top 16 bits, and then selects among the few in the ranks' buckets.

use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::array::sort::select as select_in_place;
use rayon::prelude::*;
use voxmill_base::Result;

/// Longer lines are worth a table of counts.
pub(super) const LONG: usize = 1 << 17;
const BUCKETS: usize = 1 << 16;

pub(super) fn select<K: Key>(input: &Dense, length: usize, ranks: &[usize]) -> Result<HostBlock> {
    let (values, coding) = (input.host::<K>()?, Coding::of(input.dtype));
    native::produce(input.size / length * ranks.len(), |results: &mut [K]| {
        let rows = results.par_chunks_mut(ranks.len()).zip(values.par_chunks(length));
        rows.for_each(|(results, row)| {
            let keys = ranked_keys(row, coding, ranks);
            results.iter_mut().zip(keys).for_each(|(result, key)| *result = key.decoded(coding));
        });
    })
}

fn bucket_of<K: Key>(key: K) -> usize {
    (key.bits() >> (8 * size_of::<K>()).saturating_sub(16)) as usize % BUCKETS
}

fn for_each_key<K: Key>(values: &[K], coding: Coding, mut visit: impl FnMut(K)) {
    let mut keys = [K::MAX; 512];
    for block in values.chunks(keys.len()) {
        vectorised(
            #[inline(always)]
            || keys.iter_mut().zip(block).for_each(|(key, value)| *key = value.encoded(coding)),
        );
        keys[..block.len()].iter().for_each(|&key| visit(key));
    }
}

fn ranked_keys<K: Key>(row: &[K], coding: Coding, ranks: &[usize]) -> Vec<K> {
    let share = row.len().div_ceil(rayon::current_num_threads()).clamp(8 * JOB, u32::MAX as usize);
    let count = |share: &[K]| {
        let mut counts = vec![0u32; BUCKETS];
        for_each_key(share, coding, |key| counts[bucket_of(key)] += 1);
        counts
    };
    let counts: Vec<_> = row.par_chunks(share).map(count).collect();

    // For each rank, its bucket and its place among the keys of the wanted buckets.
    let (mut is_wanted, mut found) = (vec![false; BUCKETS], Vec::new());
    let (mut through, mut skipped) = (0, 0);
    for bucket in 0..BUCKETS {
        let count: usize = counts.iter().map(|counts| counts[bucket] as usize).sum();
        through += count;
        while let Some(rank) = ranks.get(found.len()).filter(|&&rank| rank < through) {
            found.push((bucket, rank - skipped));
            is_wanted[bucket] = true;
        }
        skipped += if is_wanted[bucket] { 0 } else { count };
    }
    if size_of::<K>() <= 2 {
        return found.into_iter().map(|(bucket, _)| K::from_bits(bucket as u64)).collect();
    }

    let gather = |share: &[K]| {
        let mut keys = Vec::new();
        for_each_key(share, coding, |key| keys.extend(is_wanted[bucket_of(key)].then_some(key)));
        keys
    };
    let mut keys = row.par_chunks(share).map(gather).collect::<Vec<_>>().concat();
    let places: Vec<_> = found.into_iter().map(|(_, place)| place).collect();
    select_in_place(&mut keys, &places, 0);
    places.into_iter().map(|place| keys[place]).collect()
}

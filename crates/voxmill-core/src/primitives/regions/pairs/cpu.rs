//! Counts by runs into a hash table for each slab of rows, and merges those by sorting.

use super::{Pair, Pairs};
use crate::backend::native::{self, vectorised};
use crate::primitives::common::runs::for_each_run;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use voxmill_base::{Result, threads};

const SLAB: usize = 1 << 16;

pub(super) fn count(
    labels: &[u32],
    other: Option<&[u32]>,
    [depth, height, width]: [usize; 3],
) -> Result<Pairs> {
    let rows_a_slab = SLAB.div_ceil(width);
    let count_slab = |(slab, rows): (usize, &[u32])| {
        let mut counts = FxHashMap::<u64, [u64; 3]>::default();
        let mut add = |own: u32, met: u32, axis: usize, count: usize| {
            if met != 0 && (other.is_some() || met != own) {
                let (first, second) =
                    if other.is_none() && met < own { (met, own) } else { (own, met) };
                counts.entry(u64::from(first) << 32 | u64::from(second)).or_default()[axis] +=
                    count as u64;
            }
        };
        vectorised(
            #[inline(always)]
            || {
                for (row, ids) in (slab * rows_a_slab..).zip(rows.chunks(width)) {
                    let rows_on = |rows: usize| &labels[(row + rows) * width..];
                    let facing = match other {
                        Some(other) => [Some(&other[row * width..]), None],
                        None => [
                            (row / height + 1 < depth).then(|| rows_on(height)),
                            (row % height + 1 < height).then(|| rows_on(1)),
                        ],
                    };
                    for_each_run(ids, |span, id| {
                        if id == 0 {
                            return;
                        }
                        if let (None, Some(&next)) = (other, ids.get(span.end)) {
                            add(id, next, 2, 1);
                        }
                        for (axis, met) in facing.into_iter().enumerate() {
                            if let Some(met) = met {
                                for_each_run(&met[span.clone()], |part, met| {
                                    add(id, met, axis, part.len())
                                });
                            }
                        }
                    });
                }
            },
        );
        let mut pairs: Vec<_> =
            counts.into_iter().map(|(key, counts)| Pair { key, counts }).collect();
        pairs.sort_unstable_by_key(|pair| pair.key);
        pairs
    };
    merged(threads::parallel(|| {
        labels.par_chunks(rows_a_slab * width).enumerate().map(count_slab).collect()
    })?)
}

/// Joins sorted lists, which a stable sort does by merging.
pub(super) fn merged(lists: Vec<Vec<Pair>>) -> Result<Pairs> {
    let total = lists.iter().map(Vec::len).sum();
    let mut block = native::allocate(total * size_of::<Pair>())?;
    let pairs: &mut [Pair] = &mut block.elements_mut()[..total];
    pairs.iter_mut().zip(lists.into_iter().flatten()).for_each(|(to, pair)| *to = pair);
    pairs.sort_by_key(|pair| pair.key);
    let mut count = 0;
    for at in 0..total {
        let pair = pairs[at];
        match pairs[..count].last_mut() {
            Some(last) if last.key == pair.key => {
                (0..3).for_each(|axis| last.counts[axis] += pair.counts[axis])
            }
            _ => (pairs[count], count) = (pair, count + 1),
        }
    }
    Ok(Pairs(block, count))
}

//! Dijkstra's algorithm, on each connected part of the mask as a job of its own.

use super::{FAR, StepLengths};
use crate::Array;
use crate::backend::native::{self, JOB};
use crate::primitives::label::label;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use voxmill_base::{Result, threads};

/// Jobs touch different pixels. The atomics only let them share the slices.
fn shared(values: &mut [u32]) -> &[AtomicU32] {
    // SAFETY: `AtomicU32` has the layout of `u32`, and the borrow is exclusive.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}

struct Field<'a> {
    mask: &'a [u8],
    labels: &'a [AtomicU32],
    /// Meaningful only where there is a label.
    distances: &'a [AtomicU32],
    extent: [usize; 3],
    steps: StepLengths,
}

pub(super) fn grow(
    labels: &mut [u32],
    mask: &Array,
    extent: [usize; 3],
    steps: StepLengths,
) -> Result<()> {
    let seeds = seeds_by_part(labels, mask)?;
    let (mask, mut distances) = (mask.dense()?, native::allocate(labels.len() * 4)?);
    let distances = shared(distances.elements_mut());
    let field = Field { mask: mask.host()?, labels: shared(labels), distances, extent, steps };
    threads::parallel(|| seeds.par_chunk_by(|a, b| a.0 == b.0).for_each(|seeds| field.flood(seeds)))
}

/// Each seed pixel's part of the mask and its position, in order.
fn seeds_by_part(labels: &[u32], mask: &Array) -> Result<Vec<(u32, usize)>> {
    let parts = label(mask, 0, mask.ndim())?.dense()?;
    let parts = parts.host::<u32>()?;
    threads::parallel(|| {
        let pixels = labels.par_iter().enumerate().with_min_len(JOB);
        let mut seeds: Vec<_> =
            pixels.filter(|seed| *seed.1 != 0).map(|(at, _)| (parts[at], at)).collect();
        seeds.par_sort_unstable();
        seeds
    })
}

impl Field<'_> {
    fn key(&self, at: usize) -> (u32, u32) {
        match self.labels[at].load(Relaxed) {
            0 => (FAR, 0),
            label => (self.distances[at].load(Relaxed), label),
        }
    }

    fn flood(&self, seeds: &[(u32, usize)]) {
        let [depth, height, width] = self.extent;
        let mut queue = BinaryHeap::new();
        for &(_, at) in seeds {
            self.distances[at].store(0, Relaxed);
            queue.push(Reverse((0, at)));
        }
        let around =
            |centre: usize, length: usize| centre.saturating_sub(1)..length.min(centre + 2);
        while let Some(Reverse((queued_distance, at))) = queue.pop() {
            let (distance, label) = self.key(at);
            if distance != queued_distance {
                continue;
            }
            let (z, y, x) = (at / width / height, at / width % height, at % width);
            for (nz, ny) in
                around(z, depth).flat_map(|nz| around(y, height).map(move |ny| (nz, ny)))
            {
                let row = (nz * height + ny) * width;
                for nx in around(x, width).filter(|nx| self.mask[row + nx] != 0) {
                    let axes =
                        usize::from(nz != z) * 4 + usize::from(ny != y) * 2 + usize::from(nx != x);
                    let (offered, held) =
                        ((distance + self.steps[axes], label), self.key(row + nx));
                    if offered < held {
                        self.distances[row + nx].store(offered.0, Relaxed);
                        self.labels[row + nx].store(label, Relaxed);
                        if offered.0 < held.0 {
                            queue.push(Reverse((offered.0, row + nx)));
                        }
                    }
                }
            }
        }
    }
}

//! Two sweeps and then a queue, after Vincent (1993). The queue gives the best key first, so it
//! settles each pixel once, however the paths wind. Each thread does that for a slab, and then one
//! more queue carries values across the seams.

use super::queue::Queue;
use super::{Grid, Order};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{Result, interrupt, threads};

/// Cells that are compared with their neighbours at once.
const CHUNK: usize = 64;

pub(super) trait Key: bytemuck::Pod + Ord + Default + Send + Sync + Into<u64> {
    const TOP: u64;
    fn narrowed(bits: u64) -> Self;
}

macro_rules! keys {
    ($($rust:ty),+) => {$(
        impl Key for $rust {
            const TOP: u64 = 1 << (Self::BITS - 1);
            #[inline(always)]
            fn narrowed(bits: u64) -> Self {
                bits as Self
            }
        }
    )+};
}
keys!(u32, u64);

impl Order {
    #[inline(always)]
    fn is_nan<K: Key>(self, value: K) -> bool {
        (self.infinity != 0) & (K::narrowed(value.into() & !K::TOP) > K::narrowed(self.infinity))
    }

    #[inline(always)]
    fn key<K: Key>(self, value: K) -> K {
        // The two zeros of a float are one value.
        let bits = if (self.infinity != 0) & (value.into() == K::TOP) { 0 } else { value.into() };
        K::narrowed(bits ^ if bits & K::TOP == 0 { self.flips[0] } else { self.flips[1] })
    }

    #[inline(always)]
    fn value<K: Key>(self, key: K) -> K {
        let plain = key.into() ^ self.flips[0];
        K::narrowed(if plain & K::TOP == 0 { plain } else { key.into() ^ self.flips[1] })
    }
}

pub(super) fn reconstruct<K: Key>(
    seed: &[K],
    mask: &[K],
    grid: &Grid,
    order: Order,
) -> Result<HostBlock> {
    let ([_, height, width], [plane, pitch], cells) = (grid.extent, grid.pitch, grid.cells());
    let padded = |values: &[K], others: &[K]| {
        native::produce(cells, |keys: &mut [K]| {
            keys[..grid.margin].fill(K::default());
            let rows = keys[grid.margin..].par_chunks_mut(pitch).with_min_len(JOB.div_ceil(pitch));
            rows.enumerate().for_each(|(row, keys)| {
                keys.fill(K::default());
                let (z, y) = (row / (plane / pitch), row % (plane / pitch));
                let first = if y < height { (z * height + y) * width } else { usize::MAX };
                let Some(row) = values.get(first..).and_then(|rest| rest.get(..width)) else {
                    return;
                };
                for ((key, &value), &other) in keys.iter_mut().zip(row).zip(&others[first..]) {
                    let is_wall = order.is_nan(value) | order.is_nan(other);
                    *key = if is_wall { K::default() } else { order.key(value) };
                }
            });
        })
    };
    let (mut levels, mut limits) = (padded(seed, mask)?, padded(mask, seed)?);
    let (levels, limits) = (&mut levels.elements_mut()[..cells], &limits.elements_mut()[..cells]);

    let steps = &grid.steps[..];
    let slab = cells.div_ceil(threads::count()?).max(8 * grid.margin).max(JOB);
    threads::parallel(|| {
        let slabs = levels.par_chunks_mut(slab).zip(limits.par_chunks(slab));
        slabs.for_each(|(levels, limits)| Field::<K> { levels, limits, steps }.settle());
    })?;
    let seams = (slab..cells).step_by(slab).map(|at| at - grid.margin..cells.min(at + grid.margin));
    threads::parallel(|| Field { levels, limits, steps }.flood(seams))?;

    native::produce(seed.len(), |target: &mut [K]| {
        let rows = target.par_chunks_mut(width).with_min_len(JOB.div_ceil(width));
        rows.enumerate().for_each(|(row, target)| {
            let first = grid.margin + row / height * plane + row % height * pitch;
            target.iter_mut().zip(&levels[first..]).for_each(|(to, &key)| *to = order.value(key));
        });
    })
}

/// A stretch of the padded image. Nothing moves past its ends.
struct Field<'a, K> {
    levels: &'a mut [K],
    limits: &'a [K],
    steps: &'a [isize],
}

/// The chunk that starts `step` from `start`, if all of it is there.
#[inline(always)]
fn chunk_at<K>(cells: &[K], start: usize, step: isize) -> Option<&[K; CHUNK]> {
    cells.get(start.wrapping_add_signed(step)..)?.first_chunk()
}

impl<K: Key> Field<'_, K> {
    fn settle(&mut self) {
        vectorised(
            #[inline(always)]
            || {
                let chunks = 0..self.levels.len() / CHUNK;
                chunks.clone().for_each(|chunk| self.sweep::<true>(chunk * CHUNK));
                chunks.rev().for_each(|chunk| self.sweep::<false>(chunk * CHUNK));
            },
        );
        self.flood(std::iter::once(0..self.levels.len()));
    }

    /// Raises a chunk from the cells that the sweep has passed.
    #[inline(always)]
    fn sweep<const FORWARD: bool>(&mut self, start: usize) {
        interrupt::checkpoint();
        let own = chunk_at(self.levels, start, 0).zip(chunk_at(self.limits, start, 0));
        let Some((&(mut best), limits)) = own.filter(|own| own.0 != own.1) else { return };
        let mut moves_along_rows = false;
        for &step in self.steps.iter().filter(|&&step| (step > 0) == FORWARD) {
            moves_along_rows |= step.abs() == 1;
            if let Some(others) = chunk_at(self.levels, start, -step) {
                best = std::array::from_fn(|lane| best[lane].max(others[lane]));
            }
        }
        let (levels, mut carried) = (&mut self.levels[start..][..CHUNK], K::default());
        for lane in (0..CHUNK).map(|lane| if FORWARD { lane } else { CHUNK - 1 - lane }) {
            levels[lane] = best[lane].max(carried).min(limits[lane]);
            carried = if moves_along_rows { levels[lane] } else { carried };
        }
    }

    /// A bit for each cell of a chunk that may be able to raise a neighbour.
    #[inline(always)]
    fn unsettled(&self, start: usize) -> u64 {
        let Some(own) = chunk_at(self.levels, start, 0) else { return u64::MAX };
        let mut lowest_open = *own;
        for &step in self.steps {
            match chunk_at(self.levels, start, step).zip(chunk_at(self.limits, start, step)) {
                Some((levels, limits)) => {
                    lowest_open = std::array::from_fn(|lane| {
                        let is_open = levels[lane] < limits[lane];
                        lowest_open[lane].min(if is_open { levels[lane] } else { own[lane] })
                    });
                }
                None => return u64::MAX,
            }
        }
        (0..CHUNK).fold(0, |bits, lane| bits | u64::from(lowest_open[lane] < own[lane]) << lane)
    }

    /// Spreads values from these cells until nothing changes.
    fn flood(&mut self, sources: impl Iterator<Item = Range<usize>>) {
        let mut queue = Queue::new();
        for cells in sources {
            for start in cells.clone().step_by(CHUNK) {
                let mut bits = vectorised(
                    #[inline(always)]
                    || self.unsettled(start),
                );
                bits &= u64::MAX >> CHUNK.saturating_sub(cells.end - start);
                while bits != 0 {
                    let at = start + bits.trailing_zeros() as usize;
                    queue.push(self.levels[at], at);
                    bits &= bits - 1;
                }
            }
        }
        while let Some((level, at)) = queue.pop() {
            interrupt::checkpoint();
            if self.levels[at] != level {
                continue;
            }
            for &step in self.steps {
                let to = at.wrapping_add_signed(step);
                if let Some((held, &limit)) = self.levels.get_mut(to).zip(self.limits.get(to))
                    && *held < level.min(limit)
                {
                    *held = level.min(limit);
                    queue.push(*held, to);
                }
            }
        }
    }
}

//! Packs the mask to bits, and gives each job its own part of the result.

use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::backend::with_size;
use rayon::prelude::*;
use voxmill_base::{Result, threads};

pub(super) struct Ranks {
    /// Each job's bits, and how many are set.
    jobs: Vec<(Vec<u64>, usize)>,
}

impl Ranks {
    /// Also how many elements are chosen.
    pub fn of(mask: &[u8]) -> Result<(Self, usize)> {
        let jobs: Vec<_> = threads::parallel(|| mask.par_chunks(JOB).map(packed).collect())?;
        let count = jobs.iter().map(|job| job.1).sum();
        Ok((Self { jobs }, count))
    }

    pub fn elements(&self, source: &Dense, count: usize) -> Result<HostBlock> {
        with_size!(source.dtype, T => {
            let source = source.host::<T>()?;
            self.collect(count, |position| source[position])
        })
    }

    pub fn coordinates(&self, step: usize, length: usize, count: usize) -> Result<HostBlock> {
        // Positions only rise, so a division serves until the end of a row.
        let (mut end, mut coordinate) = (0, 0);
        self.collect(count, move |position| {
            if position >= end {
                let run = if step == 1 { length } else { step };
                (end, coordinate) = ((position / run + 1) * run, position / step % length);
            }
            (if step == 1 { position + length - end } else { coordinate }) as i64
        })
    }

    /// Each job calls its own clone of `value` with its chosen positions, in order.
    fn collect<T: bytemuck::Pod + Send>(
        &self,
        count: usize,
        value: impl FnMut(usize) -> T + Clone + Send + Sync,
    ) -> Result<HostBlock> {
        native::produce(count, |mut result: &mut [T]| {
            let parts = self.jobs.iter().filter_map(|job| result.split_off_mut(..job.1));
            let parts: Vec<_> = parts.collect();
            parts.into_par_iter().zip(&self.jobs).enumerate().for_each(
                |(job, (part, (words, _)))| {
                    let (mut value, mut done) = (value.clone(), 0);
                    for (first, &word) in (job * JOB..).step_by(64).zip(words) {
                        let (mut rest, count) = (word, word.count_ones() as usize);
                        for place in &mut part[done..done + count] {
                            *place = value(first + rest.trailing_zeros() as usize);
                            rest &= rest - 1;
                        }
                        done += count;
                    }
                },
            );
        })
    }
}

fn packed(mask: &[u8]) -> (Vec<u64>, usize) {
    let (whole, rest) = mask.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut words = vec![0; whole.len() + 1];
    vectorised(
        #[inline(always)]
        || {
            for (word, bytes) in words.iter_mut().zip(whole.iter().chain([&last])) {
                for (shift, &eight) in (0..).step_by(8).zip(bytes.as_chunks().0) {
                    // The product gathers the bytes' lowest bits in its top byte.
                    *word |= u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
                        << shift;
                }
            }
        },
    );
    let count = words.iter().map(|word: &u64| word.count_ones() as usize).sum();
    (words, count)
}

//! Counts the runs, lists them and paints them on all threads. Each thread joins those of a slab,
//! and one joins the slabs.

use super::forest::{join_mask_rows, numbered, touch, unite};
use super::rows::{Span, count_runs, list_runs};
use super::{Adjacency, Regions, Test, too_many_runs};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::atomics::shared;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::slice::Chunks;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use voxmill_base::{DType, Result, interrupt, threads, try_reserve};

/// All runs in raster order, and where each row's begin.
pub(super) struct Runs<'a, T> {
    image: &'a [T],
    has_one_value: bool,
    extent: [usize; 3],
    spans: HostBlock,
    row_starts: Vec<usize>,
}

impl<'a, T: Number> Runs<'a, T> {
    pub fn find(image: &'a Dense, extent: [usize; 3], background: Option<T>) -> Result<Self> {
        let has_one_value = image.dtype == DType::Bool && background.is_some();
        let (image, width) = (image.host::<T>()?, extent[2]);
        let (rows_a_job, mut row_starts) =
            (JOB.div_ceil(width), try_reserve::zeros(image.len() / width + 1)?);
        let jobs = || image.par_chunks(rows_a_job * width).map(|rows| rows.chunks(width));
        let count = |(rows, counts): (Chunks<T>, &mut [usize])| {
            vectorised(
                #[inline(always)]
                || {
                    for (row, count) in rows.zip(counts) {
                        *count = count_runs(row, background);
                    }
                },
            );
        };
        threads::parallel(|| {
            jobs().zip(row_starts[1..].par_chunks_mut(rows_a_job)).for_each(count)
        })?;
        let mut total = 0;
        for start in &mut row_starts {
            total += *start;
            *start = total;
        }
        u32::try_from(total).map_err(|_| too_many_runs())?;

        let list = |(rows, spans): (Chunks<T>, &mut [Span])| {
            vectorised(
                #[inline(always)]
                || list_runs(rows, background, has_one_value, spans),
            );
        };
        let spans = native::produce(total, |mut spans: &mut [Span]| {
            let rows = row_starts.len() - 1;
            let of_job =
                |first: usize| row_starts[rows.min(first + rows_a_job)] - row_starts[first];
            let counts = (0..rows).step_by(rows_a_job).map(of_job);
            let pieces: Vec<_> = counts.filter_map(|count| spans.split_off_mut(..count)).collect();
            jobs().zip(pieces).for_each(list);
        })?;
        Ok(Self { image, has_one_value, extent, spans, row_starts })
    }

    fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    fn count(&self) -> usize {
        self.row_starts[self.rows()]
    }

    fn of_row(&self, row: usize) -> Range<usize> {
        self.row_starts[row]..self.row_starts[row + 1]
    }

    fn spans_of(&self, row: usize) -> &[Span] {
        let runs = self.of_row(row);
        bytemuck::cast_slice(
            &self.spans[runs.start * size_of::<Span>()..runs.end * size_of::<Span>()],
        )
    }

    fn value_of(&self, row: usize, span: Span) -> T {
        self.image[row * self.extent[2] + span[0] as usize]
    }

    fn join_rows(&self, rows: [usize; 2], slack: u64, parents: &[AtomicU32]) {
        let (spans, firsts) =
            (rows.map(|it| self.spans_of(it)), rows.map(|it| self.row_starts[it]));
        if self.has_one_value {
            return join_mask_rows(spans, firsts, slack, parents);
        }
        let join = |i: usize, j: usize| {
            if spans[1].get(j).is_some_and(|&other| {
                touch(spans[0][i], other, slack)
                    && self.value_of(rows[0], spans[0][i]) == self.value_of(rows[1], other)
            }) {
                unite(parents, firsts[0] + i, firsts[1] + j);
            }
        };
        let (mut i, mut j) = (0, 0);
        while let (Some(own), Some(other)) = (spans[0].get(i), spans[1].get(j)) {
            join(i, j);
            if own[1] > other[1] {
                j += 1;
            } else {
                // A run of another value can start where this one ends.
                join(i, j + 1);
                i += 1;
            }
        }
    }

    /// For each run an earlier one of its region, or itself if it is the first.
    fn parents(&self, adjacency: Adjacency) -> Result<HostBlock> {
        let ([depth, height, _], rows) = (self.extent, self.rows());
        let neighbours: Vec<_> = adjacency.earlier_rows(self.extent).collect();
        let join = |rows: Range<usize>, earlier_rows: Range<usize>, parents: &[AtomicU32]| {
            for row in rows.filter(|&row| !self.of_row(row).is_empty()) {
                interrupt::checkpoint();
                for neighbour in &neighbours {
                    let z = (row / height).checked_add_signed(neighbour.dz as isize);
                    let y = (row % height).checked_add_signed(neighbour.dy as isize);
                    let earlier = z.zip(y.filter(|&y| y < height)).map(|(z, y)| z * height + y);
                    if let Some(earlier) = earlier.filter(|it| earlier_rows.contains(it)) {
                        self.join_rows([row, earlier], neighbour.diagonal.into(), parents);
                    }
                }
            }
        };
        let reach = if depth > 1 { height + 1 } else { 1 };
        let slab = rows.div_ceil(threads::count()?).max(4 * reach);
        native::produce(self.count(), |parents: &mut [u32]| {
            let (parents, firsts) = (shared(parents), (0..rows).into_par_iter().step_by(slab));
            firsts.for_each(|first| {
                let own = first..rows.min(first + slab);
                let runs = self.row_starts[own.start]..self.row_starts[own.end];
                parents[runs.clone()]
                    .iter()
                    .zip(runs)
                    .for_each(|(it, run)| it.store(run as u32, Relaxed));
                join(own.clone(), own, parents);
            });
            for first in (slab..rows).step_by(slab) {
                join(first..rows.min(first + reach), 0..first, parents);
            }
        })
    }

    fn first_of_each_value(&self) -> Result<HostBlock> {
        native::produce(self.count(), |parents: &mut [u32]| {
            let mut firsts = FxHashMap::default();
            for row in 0..self.rows() {
                interrupt::checkpoint();
                for (run, &span) in self.of_row(row).zip(self.spans_of(row)) {
                    let value = self.value_of(row, span).to_scalar().to_i128();
                    parents[run] = *firsts.entry(value).or_insert(run as u32);
                }
            }
        })
    }

    pub fn label(&self, adjacency: Adjacency) -> Result<HostBlock> {
        let mut parents = self.parents(adjacency)?;
        let labels = numbered(&mut parents.elements_mut()[..self.count()]);
        self.paint(0, |run| labels[run])
    }

    pub fn keep(&self, regions: Regions, test: &Test<Dense>) -> Result<HostBlock> {
        let mut parents = match regions {
            Regions::Objects(adjacency) | Regions::Gaps(adjacency) => self.parents(adjacency),
            Regions::Labels => self.first_of_each_value(),
        }?;
        let labels = numbered(&mut parents.elements_mut()[..self.count()]);
        let [depth, height, width] = self.extent;
        let seeds: &[u8] = if let Test::Seeded(seeds) = test { seeds.host()? } else { &[] };
        let (mut tallies, limit) = (try_reserve::zeros::<usize>(labels.len() + 1)?, test.limit());
        for row in 0..depth * height {
            if row % 1024 == 0 {
                interrupt::check()?;
            }
            for (index, &[start, end]) in self.of_row(row).zip(self.spans_of(row)) {
                let span = start as usize..end as usize;
                let tally = &mut tallies[labels[index] as usize];
                *tally += match test {
                    _ if *tally > limit => 0,
                    Test::Seeded(_) => seeds[row * width..][span].contains(&1).into(),
                    Test::AtEdge([along_z, along_y, along_x]) => usize::from(
                        *along_z && [0, depth - 1].contains(&(row / height))
                            || *along_y && [0, height - 1].contains(&(row % height))
                            || *along_x && (span.start == 0 || span.end == width),
                    ),
                    Test::LargerThan(_) => span.len(),
                };
            }
        }
        let outside = u8::from(matches!(regions, Regions::Gaps(_)));
        self.paint(outside, |run| outside ^ u8::from(tallies[labels[run] as usize] > limit))
    }

    fn paint<V: Number>(
        &self,
        outside: V,
        of_run: impl Fn(usize) -> V + Sync,
    ) -> Result<HostBlock> {
        let width = self.extent[2];
        native::produce(self.extent.iter().product(), |target: &mut [V]| {
            let rows = target.par_chunks_mut(width).enumerate().with_min_len(JOB.div_ceil(width));
            rows.for_each(|(row, target)| {
                interrupt::checkpoint();
                target.fill(outside);
                for (index, &[start, end]) in self.of_row(row).zip(self.spans_of(row)) {
                    match &mut target[start as usize..end as usize] {
                        [pixel] => *pixel = of_run(index),
                        pixels => pixels.fill(of_run(index)),
                    }
                }
            });
        })
    }
}

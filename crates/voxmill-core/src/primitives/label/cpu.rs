//! Finds runs and paints them on all threads. Joining the runs, which are few, takes one.

use super::{Adjacency, Regions, Test, too_many_runs};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use voxmill_base::{Result, threads};

/// Calls `visit` with each stretch of equal values in a row, found 64 pixels at a time.
#[inline(always)]
pub(in crate::primitives) fn for_each_run<T: Number>(
    row: &[T],
    mut visit: impl FnMut(Range<usize>, T),
) {
    let mut start = 0;
    for base in (1..row.len()).step_by(64) {
        let changes_in = |now: &[T], before: &[T]| {
            let pairs = now.iter().zip(before).enumerate();
            pairs.fold(0u64, |bits, (bit, (now, before))| bits | u64::from(now != before) << bit)
        };
        let mut changes = match row[base - 1..].first_chunk::<65>() {
            Some(whole) => changes_in(&whole[1..], &whole[..64]),
            None => changes_in(&row[base..], &row[base - 1..]),
        };
        while changes != 0 {
            let end = base + changes.trailing_zeros() as usize;
            visit(start..end, row[start]);
            (start, changes) = (end, changes & (changes - 1));
        }
    }
    visit(start..row.len(), row[start]);
}

#[derive(Clone, Copy)]
struct Run<T> {
    start: u32,
    end: u32,
    value: T,
}

/// All runs in raster order, and where each row's begin.
pub(super) struct Runs<T> {
    extent: [usize; 3],
    runs: Vec<Run<T>>,
    row_starts: Vec<usize>,
}

impl<T: Number> Runs<T> {
    pub fn find(image: &[T], extent: [usize; 3], background: Option<T>) -> Result<Self> {
        let width = extent[2];
        let find_in = |rows: &[T]| {
            let (mut runs, mut row_ends) = (Vec::new(), Vec::new());
            vectorised(
                #[inline(always)]
                || {
                    for row in rows.chunks(width) {
                        for_each_run(row, |span, value| {
                            if Some(value) != background {
                                runs.push(Run {
                                    start: span.start as u32,
                                    end: span.end as u32,
                                    value,
                                });
                            }
                        });
                        row_ends.push(runs.len());
                    }
                },
            );
            (runs, row_ends)
        };
        let job = JOB.next_multiple_of(width);
        let pieces: Vec<_> = threads::parallel(|| image.par_chunks(job).map(find_in).collect())?;
        let mut all = Self { extent, runs: Vec::new(), row_starts: vec![0] };
        all.runs.reserve(pieces.iter().map(|piece| piece.0.len()).sum());
        for (runs, row_ends) in pieces {
            all.row_starts.extend(row_ends.iter().map(|end| all.runs.len() + end));
            all.runs.extend(runs);
        }
        u32::try_from(all.runs.len()).map(|_| all).map_err(|_| too_many_runs())
    }

    fn of_row(&self, row: usize) -> Range<usize> {
        self.row_starts[row]..self.row_starts[row + 1]
    }

    fn join_rows(&self, row: usize, earlier: usize, slack: u64, parents: &mut [u32]) {
        let mut candidates = self.of_row(earlier);
        for index in self.of_row(row) {
            let run = self.runs[index];
            for other_index in candidates.clone() {
                let other = self.runs[other_index];
                if u64::from(other.end) + slack <= u64::from(run.start) {
                    candidates.start = other_index + 1;
                } else if u64::from(other.start) >= u64::from(run.end) + slack {
                    break;
                } else if other.value == run.value {
                    let (a, b) = (root(parents, index as u32), root(parents, other_index as u32));
                    parents[a.max(b) as usize] = a.min(b);
                }
            }
        }
    }

    /// For each run an earlier one of its region, or itself if it is the first.
    fn parents(&self, adjacency: Adjacency) -> Vec<u32> {
        let [depth, height, _] = self.extent;
        let mut parents: Vec<u32> = (0..self.runs.len() as u32).collect();
        let neighbours: Vec<_> = adjacency.earlier_rows(self.extent).collect();
        for row in (0..depth * height).filter(|&row| !self.of_row(row).is_empty()) {
            for neighbour in &neighbours {
                let z = (row / height).checked_add_signed(neighbour.dz as isize);
                let y = (row % height).checked_add_signed(neighbour.dy as isize);
                if let Some((z, y)) = z.zip(y.filter(|&y| y < height)) {
                    self.join_rows(row, z * height + y, neighbour.diagonal.into(), &mut parents);
                }
            }
        }
        parents
    }

    fn first_of_each_value(&self) -> Vec<u32> {
        let mut firsts = FxHashMap::default();
        let first = |(run, index): (&Run<T>, u32)| {
            *firsts.entry(run.value.to_scalar().to_i128()).or_insert(index)
        };
        self.runs.iter().zip(0..).map(first).collect()
    }

    pub fn label(&self, adjacency: Adjacency) -> Result<HostBlock> {
        let labels = numbered(self.parents(adjacency));
        self.paint(0, |run| labels[run])
    }

    pub fn keep(&self, regions: Regions, test: &Test<Dense>) -> Result<HostBlock> {
        let labels = numbered(match regions {
            Regions::Objects(adjacency) | Regions::Gaps(adjacency) => self.parents(adjacency),
            Regions::Labels => self.first_of_each_value(),
        });
        let [depth, height, width] = self.extent;
        let seeds: &[u8] = if let Test::Seeded(seeds) = test { seeds.host()? } else { &[] };
        let (mut tallies, limit) = (vec![0; labels.len() + 1], test.limit());
        for row in 0..depth * height {
            for index in self.of_row(row) {
                let span = self.runs[index].start as usize..self.runs[index].end as usize;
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
                target.fill(outside);
                for index in self.of_row(row) {
                    let run = self.runs[index];
                    target[run.start as usize..run.end as usize].fill(of_run(index));
                }
            });
        })
    }
}

fn root(parents: &mut [u32], mut run: u32) -> u32 {
    while parents[run as usize] != run {
        parents[run as usize] = parents[parents[run as usize] as usize];
        run = parents[run as usize];
    }
    run
}

/// Each run's region, numbered from 1.
fn numbered(parents: Vec<u32>) -> Vec<u32> {
    // A parent comes before its children, so it has its label by the time they ask.
    let (mut labels, mut last_label) = (parents, 0);
    for run in 0..labels.len() {
        last_label += u32::from(labels[run] as usize == run);
        labels[run] =
            if labels[run] as usize == run { last_label } else { labels[labels[run] as usize] };
    }
    labels
}

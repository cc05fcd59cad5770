//! Native filters along one axis. Wide rows are mixed where they lie, and narrow ones side by side.

use super::Pass;
use super::mixing::{dealt_rows, mix, quarters};
use crate::backend::native::{self, HostBlock, JOB};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::Result;

/// Rows of at least so many values are wide.
const WIDE: usize = 64;
/// How many values of a wide row are mixed at a time.
const PIECE: usize = 2048;

pub(super) fn along<T: Real>(pass: &Pass) -> Result<HostBlock> {
    let (Lines { outer, length, inner }, kept) = (pass.lines, &pass.kept);
    let sources = pass.sources.iter().map(|it| it.host::<T>()).collect::<Result<Vec<_>>>()?;
    let (weights, rows_a_job) = (pass.block.weights_as(), (JOB / 16).div_ceil(4 * inner) * 4);
    native::produce(outer * kept.len() * inner, |mut rest: &mut [T]| {
        let mut jobs = Vec::new();
        for line in 0..outer {
            for start in (kept.start / 4 * 4..kept.end).step_by(rows_a_job) {
                let rows = start.max(kept.start)..kept.end.min(start + rows_a_job);
                jobs.extend(rest.split_off_mut(..rows.len() * inner).map(|it| (line, rows, it)));
            }
        }
        jobs.into_par_iter().for_each_init(Default::default, |scratch, (line, rows, target)| {
            let sources = sources.iter().map(|it| &it[line * length * inner..]).collect();
            let job = Job { pass, sources, weights: &weights, rows };
            if inner < WIDE { job.narrow(scratch, target) } else { job.wide(scratch, target) }
        });
    })
}

/// Some rows of the result, at one place along the outer axis.
struct Job<'a, T> {
    pass: &'a Pass,
    sources: Vec<&'a [T]>,
    weights: &'a [[T; 4]],
    rows: Range<usize>,
}

impl<T: Real> Job<'_, T> {
    fn blocks(&self) -> Range<usize> {
        self.rows.start / 4..self.rows.end.div_ceil(4)
    }

    fn row<'s>(&self, source: &'s [T], place: i64) -> &'s [T] {
        &source[self.pass.extension.locate(place) * self.pass.lines.inner..]
    }

    fn wide(&self, [sums, _]: &mut [Vec<T>; 2], target: &mut [T]) {
        let (block, inner) = (&self.pass.block, self.pass.lines.inner);
        for index in self.blocks() {
            for at in (0..inner).step_by(PIECE) {
                let span = (block.start(index)..).take(block.span);
                let rows = |source| span.clone().map(move |place| &self.row(source, place)[at..]);
                let rows: Vec<_> = self.sources.iter().copied().flat_map(rows).collect();
                let count = PIECE.min(inner - at);
                sums.resize(4 * count, T::zero());
                mix(&rows, self.weights, quarters(sums));
                for (row, sums) in (4 * index..).zip(sums.chunks(count)) {
                    if self.rows.contains(&row) {
                        let start = (row - self.rows.start) * inner + at;
                        target[start..start + count].copy_from_slice(sums);
                    }
                }
            }
        }
    }

    fn narrow(&self, [sums, dealt]: &mut [Vec<T>; 2], target: &mut [T]) {
        let (block, inner, blocks) = (&self.pass.block, self.pass.lines.inner, self.blocks());
        dealt.clear();
        for source in &self.sources {
            for start in (block.start(blocks.start)..).take(block.step) {
                let places = (start..).step_by(block.step).take(block.steps_in(blocks.len()));
                match inner {
                    1 => dealt.extend(places.map(|place| self.row(source, place)[0])),
                    _ => places.for_each(|it| dealt.extend(&self.row(source, it)[..inner])),
                }
            }
        }
        let lines = dealt.chunks(dealt.len() / self.sources.len());
        let rows: Vec<_> = lines.flat_map(|line| dealt_rows(line, block, inner)).collect();
        sums.resize(4 * blocks.len() * inner, T::zero());
        mix(&rows, self.weights, quarters(sums));
        for (row, target) in self.rows.clone().zip(target.chunks_mut(inner)) {
            let sums = &sums[(row % 4 * blocks.len() + row / 4 - blocks.start) * inner..];
            match target {
                [value] => *value = sums[0],
                _ => target.copy_from_slice(&sums[..inner]),
            }
        }
    }
}

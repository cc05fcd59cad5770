//! The way back natively. Each row of cells is unpaired and filtered along x once, into a ring from
//! which blocks of four rows are made.

use super::mixing::{dealt_rows, mix, quarters};
use super::{Level, SUB_BANDS, Synthesis};
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use std::array::from_fn;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use voxmill_base::Result;

/// Enough that filling the ring is a small part of a job.
const ROWS_A_JOB: usize = 128;

/// An image, or the low or high `half` of a volume.
pub(super) fn run<T: Real>(job: &Synthesis, half: usize) -> Result<HostBlock> {
    let ([kept, columns], level) = (&job.kept, &job.level);
    let (planes, width) = (level.cells[0] * level.halves, columns.len());
    let (weights, gains) = (level.block.weights_as(), job.gains.map(T::of));
    let (lowpass, highpass) = (job.lowpass.host()?, job.highpass.host()?);
    let shared = Shared { job, half, lowpass, highpass, weights, gains };
    native::produce(planes * kept.len() * width, |mut rest: &mut [T]| {
        let mut parts = Vec::new();
        for z in 0..planes {
            for start in (0..kept.end).step_by(ROWS_A_JOB) {
                let rows = start.max(kept.start)..kept.end.min(start + ROWS_A_JOB);
                parts.extend(rest.split_off_mut(..rows.len() * width).map(|it| (z, rows, it)));
            }
        }
        parts.into_par_iter().for_each_init(Default::default, |scratch, (z, rows, target)| {
            shared.rows(z, rows, scratch, target);
        });
    })
}

struct Shared<'a, T> {
    job: &'a Synthesis,
    half: usize,
    lowpass: &'a [T],
    highpass: &'a [T],
    weights: Vec<[T; 4]>,
    gains: [T; 6],
}

impl<T: Real> Shared<'_, T> {
    fn rows(&self, z: usize, rows: Range<usize>, scratch: &mut [Vec<T>; 3], target: &mut [T]) {
        let (block, columns) = (&self.job.level.block, &self.job.kept[1]);
        let (blocks, [ring, dealt, sums]) = (columns.end.div_ceil(4), scratch);
        // A line holds the first results of all its blocks, then the second, and so on.
        let (line, slots) = (4 * blocks, block.span as i64 / 2);
        ring.resize(2 * block.span * line, T::zero());
        dealt.resize(8 * block.steps_in(blocks) * block.step, T::zero());
        sums.resize(5 * line, T::zero());
        let slot = |cell: i64| cell.rem_euclid(slots) as usize * 4 * line;
        let (mut next, mut targets) = (i64::MIN, target.chunks_mut(columns.len()));
        for index in rows.start / 4..rows.end.div_ceil(4) {
            let cells = block.start(index) / 2..block.start(index) / 2 + slots;
            for cell in next.max(cells.start)..cells.end {
                self.along_x(z, cell, dealt, &mut ring[slot(cell)..][..4 * line]);
            }
            next = cells.end;
            let lines = |high: usize| {
                let pair = move |cell| [0, 1].map(|row| slot(cell) + (2 * high + row) * line);
                cells.clone().flat_map(pair).map(|start| &ring[start..])
            };
            let (sums, whole) = sums.split_at_mut(4 * line);
            mix(&lines(0).chain(lines(1)).collect::<Vec<_>>(), &self.weights, quarters(sums));
            let kept = (4 * index..).zip(sums.chunks_mut(line)).filter(|it| rows.contains(&it.0));
            for ((_, sums), target) in kept.zip(&mut targets) {
                if target.len() == line {
                    interleave(quarters(sums), target);
                } else {
                    interleave(quarters(sums), whole);
                    target.copy_from_slice(&whole[columns.clone()]);
                }
            }
        }
    }

    /// Fills `lines` with a row of cells' two rows that are low along y, and the two that are high.
    fn along_x(&self, z: usize, cell_row: i64, dealt: &mut [T], lines: &mut [T]) {
        let (level, size) = (&self.job.level, dealt.len() / 8);
        let (block, [_, height, width]) = (&level.block, level.cells);
        let y = level.extensions[0].locate(2 * cell_row);
        let lows = &self.lowpass[(z * height + y / 2) * 4 * width..];
        let highs =
            &self.highpass[(z / level.halves * height + y / 2) * width * level.cell_size()..];
        let mut parts = dealt.chunks_mut(size);
        let rows: [_; 8] = from_fn(|_| parts.next().unwrap_or_default());
        let pairs = lows.as_chunks().0;
        let low = |x: usize| {
            let ([a, b], [c, d]) = (pairs[x], pairs[width + x]);
            [a, b, c, d]
        };
        match level.halves {
            1 => {
                let cells = highs.as_chunks().0;
                deal(
                    level,
                    rows,
                    #[inline(always)]
                    |x| self.of_square(low(x), &cells[x]),
                );
            }
            _ => {
                let cells = highs.as_chunks().0;
                deal(
                    level,
                    rows,
                    #[inline(always)]
                    |x| self.of_cube(low(x), &cells[x], z % 2),
                );
            }
        }
        for (at, line) in quarters(lines).into_iter().enumerate() {
            let first = at / 2 * 4 + (at + y) % 2;
            let rows = |at: usize| dealt_rows(&dealt[at * size..][..size], block, 1);
            let rows: Vec<_> = rows(first).chain(rows(first + 2)).collect();
            mix(&rows, &self.weights, quarters(line));
        }
    }

    #[inline(always)]
    fn of_square(&self, low: [T; 4], cell: &[T; 12]) -> [[T; 4]; 4] {
        let band = |at: usize| [cell[2 * at] * self.gains[at], cell[2 * at + 1] * self.gains[at]];
        [low, unpaired(band(2), band(3)), unpaired(band(0), band(5)), unpaired(band(1), band(4))]
    }

    #[inline(always)]
    fn of_cube(&self, low: [T; 4], cell: &[T; 56], plane: usize) -> [[T; 4]; 4] {
        let mut sub_bands = [low; 4];
        for (sub_band, corners) in sub_bands.iter_mut().enumerate() {
            if self.half + sub_band > 0 {
                let bands = &cell.as_chunks::<2>().0[4 * SUB_BANDS[self.half][sub_band]..][..4];
                let ([a, b, c, d], [e, f, g, h]) =
                    (unpaired(bands[0], bands[2]), unpaired(bands[1], bands[3]));
                *corners =
                    if plane == 0 { unpaired([a, b], [e, f]) } else { unpaired([c, d], [g, h]) };
            }
        }
        sub_bands
    }
}

/// Fills the upper and the lower row of each sub-band from the corners of cells, with their samples
/// dealt out for the level's blocks.
#[inline(always)]
fn deal<T: Real>(level: &Level, rows: [&mut [T]; 8], corners_of: impl Fn(usize) -> [[T; 4]; 4]) {
    let (block, size) = (&level.block, rows[0].len());
    let (part, shift) = (size / block.step, block.step.ilog2());
    let mut rows = rows.map(|row| &mut row[..size]);
    for sample in (0..size).step_by(2) {
        // A mirrored cell starts at its odd sample.
        let x = level.extensions[1].locate(block.first + sample as i64);
        let start = (sample & (block.step - 1)) * part + (sample >> shift);
        let (left, right) = (start + x % 2 * part, start + (1 - x % 2) * part);
        let corners = corners_of(x / 2);
        for (row, pair) in rows.iter_mut().zip(corners.as_flattened().as_chunks().0) {
            [row[left], row[right]] = *pair;
        }
    }
}

/// Undoes `paired`.
#[inline(always)]
fn unpaired<T: Real>(p: [T; 2], q: [T; 2]) -> [T; 4] {
    let scale = T::of(FRAC_1_SQRT_2);
    [(p[0] + q[0]) * scale, (p[1] + q[1]) * scale, (p[1] - q[1]) * scale, (q[0] - p[0]) * scale]
}

fn interleave<T: Real>([a, b, c, d]: [&mut [T]; 4], target: &mut [T]) {
    let sources = a.iter().zip(&*b).zip(c.iter().zip(&*d));
    vectorised(
        #[inline(always)]
        || {
            for (to, ((a, b), (c, d))) in target.as_chunks_mut().0.iter_mut().zip(sources) {
                *to = [*a, *b, *c, *d];
            }
        },
    );
}

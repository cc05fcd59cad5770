//! A level natively, one row of cells at a time: along y, along x, and then into complex bands.

use super::mixing::{dealt_rows, mix, quarters};
use super::{Level, SUB_BANDS};
use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use std::array::from_fn;
use std::f64::consts::FRAC_1_SQRT_2;
use voxmill_base::Result;

/// The lowpass and the highpass.
pub(super) fn run<T: Real>(level: &Level, halves: &[Dense]) -> Result<[HostBlock; 2]> {
    let sources = halves.iter().map(|it| it.host::<T>()).collect::<Result<Vec<_>>>()?;
    let ([depth, height, width], planes) = (level.cells, level.halves);
    let (weights, count) = (level.block.weights_as(), depth * height * width);
    let mut lowpass = native::allocate(count * 4 * planes * size_of::<T>())?;
    let lows = &mut lowpass.elements_mut::<T>()[..count * 4 * planes];
    let highpass = native::produce(count * level.cell_size(), |highs: &mut [T]| {
        let mut lows_by_row: Vec<[&mut [T]; 2]> = Vec::new();
        for planes in lows.chunks_mut(4 * planes * height * width) {
            let (first, second) = planes.split_at_mut(4 * height * width);
            let mut second = second.chunks_mut(4 * width);
            let both = |first| [first, second.next().unwrap_or_default()];
            lows_by_row.extend(first.chunks_mut(4 * width).map(both));
        }
        let rows = highs.par_chunks_mut(width * level.cell_size()).zip(lows_by_row).enumerate();
        let new = || Worker::new(level, &sources, &weights);
        rows.with_min_len(JOB.div_ceil(16 * width)).for_each_init(new, |worker, (row, targets)| {
            worker.cells(row / height, row % height, targets.0, targets.1);
        });
    })?;
    Ok([lowpass, highpass])
}

struct Worker<'a, T> {
    level: &'a Level,
    sources: &'a [&'a [T]],
    weights: &'a [[T; 4]],
    /// Two rows that are low along y and two that are high, with room to extend them.
    lines: Vec<T>,
    dealt: Vec<T>,
    /// For each plane and each of the lines, two results that are low along x and two that are high.
    sums: Vec<T>,
}

impl<'a, T: Real> Worker<'a, T> {
    fn new(level: &'a Level, sources: &'a [&'a [T]], weights: &'a [[T; 4]]) -> Self {
        let (zeros, width) = (|count| vec![T::zero(); count], level.cells[2]);
        let dealt = zeros(level.block.steps_in(width) * level.block.step);
        let lines = zeros(4 * (level.extensions[1].padded + 2 * level.block.span + 4));
        Self { level, sources, weights, lines, dealt, sums: zeros(level.halves * 16 * width) }
    }

    fn cells(&mut self, z: usize, y: usize, highs: &mut [T], mut lows: [&mut [T]; 2]) {
        let (width, planes) = (self.level.cells[2], self.level.halves);
        for (half, source) in self.sources.iter().enumerate() {
            for (plane, lows) in lows.iter_mut().enumerate().take(planes) {
                self.filter(source, [planes * z + plane, y], plane);
                if half == 0 {
                    let sums = self.sub_band(plane, 0);
                    for (row, sums) in lows.chunks_mut(2 * width).zip(sums.chunks(2)) {
                        let pairs = row.as_chunks_mut().0.iter_mut();
                        pairs
                            .zip(sums[0].iter().zip(sums[1]))
                            .for_each(|(to, (a, b))| *to = [*a, *b]);
                    }
                }
            }
            match planes {
                1 => self.pair_squares(highs.as_chunks_mut().0),
                _ => self.pair_cubes(half, highs.as_chunks_mut().0),
            }
        }
    }

    fn filter(&mut self, source: &[T], [z, y]: [usize; 2], plane: usize) {
        let Level { block, extensions: [along_y, along_x], cells: [_, _, cells], .. } = self.level;
        let (width, margin) = (along_x.length, block.span);
        let row = |place| &source[(z * along_y.length + along_y.locate(place)) * width..];
        let rows: Vec<_> = (block.start(y)..).take(block.span).map(row).collect();
        let stored = margin + along_x.lead..margin + along_x.lead + width;
        mix(&rows, self.weights, quarters(&mut self.lines).map(|line| &mut line[stored.clone()]));

        let sums = self.sums[plane * 16 * cells..].chunks_mut(4 * cells);
        for (line, sums) in quarters(&mut self.lines).into_iter().zip(sums) {
            for at in (0..stored.start).chain(stored.end..line.len()) {
                line[at] = line[stored.start + along_x.locate(at as i64 - margin as i64)];
            }
            let line = &line[(margin as i64 + block.first) as usize..];
            match block.step {
                2 => deal::<T, 2>(line, &mut self.dealt),
                _ => deal::<T, 4>(line, &mut self.dealt),
            }
            let rows: Vec<_> = dealt_rows(&self.dealt, block, 1).collect();
            mix(&rows, self.weights, quarters(sums));
        }
    }

    /// The four corners of its cells, in raster order.
    fn sub_band(&self, plane: usize, sub_band: usize) -> [&[T]; 4] {
        let (width, first) =
            (self.level.cells[2], plane * 16 + sub_band / 2 * 8 + sub_band % 2 * 2);
        [0, 1, 4, 5].map(|corner| &self.sums[(first + corner) * width..][..width])
    }

    fn pair_squares(&self, cells: &mut [[T; 12]]) {
        let sub_bands = [2, 3, 1].map(|sub_band| self.sub_band(0, sub_band));
        for (x, cell) in cells.iter_mut().enumerate() {
            let [y_high, both, x_high] = from_fn(|it| paired(from_fn(|at| sub_bands[it][at][x])));
            let bands = [y_high[0], both[0], x_high[0], x_high[1], both[1], y_high[1]];
            cell.copy_from_slice(bands.as_flattened());
        }
    }

    fn pair_cubes(&self, half: usize, cells: &mut [[T; 56]]) {
        for (sub_band, place) in SUB_BANDS[half].into_iter().enumerate().skip(1 - half) {
            let planes = [0, 1].map(|plane| self.sub_band(plane, sub_band));
            for (x, cell) in cells.iter_mut().enumerate() {
                let [front, back] = from_fn(|plane| paired(from_fn(|at| planes[plane][at][x])));
                let [p, q] =
                    from_fn(|it| paired([front[it][0], front[it][1], back[it][0], back[it][1]]));
                cell[8 * place..][..8].copy_from_slice([p[0], q[0], p[1], q[1]].as_flattened());
            }
        }
    }
}

/// The first two values as a complex number, plus and minus i times the other two, over √2.
#[inline(always)]
fn paired<T: Real>([a, b, c, d]: [T; 4]) -> [[T; 2]; 2] {
    let [a, b, c, d] = [a, b, c, d].map(|value| value * T::of(FRAC_1_SQRT_2));
    [[a - d, b + c], [a + d, b - c]]
}

fn deal<T: Real, const STEP: usize>(line: &[T], dealt: &mut [T]) {
    let count = dealt.len() / STEP;
    let steps = &line.as_chunks::<STEP>().0[..count];
    let mut parts = dealt.chunks_mut(count);
    let mut parts: [_; STEP] = from_fn(|_| &mut parts.next().unwrap_or_default()[..count]);
    vectorised(
        #[inline(always)]
        || {
            for (at, step) in steps.iter().enumerate() {
                parts.iter_mut().zip(step).for_each(|(part, value)| part[at] = *value);
            }
        },
    );
}

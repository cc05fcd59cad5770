//! The network's input, natively. `features.cl` describes it.

use super::canvas::{CELL, Canvas};
use super::cpu::Tensor;
use super::simd::{Floats, Halves, Instructions, Simd, Work};
use crate::backend::native::vectorised;
use rayon::prelude::*;
use voxmill_base::Result;

type Span = [f32; CELL];

/// Rows of pixels, as whole cells with zeros beyond the picture.
struct Pixels<'a> {
    canvas: &'a Canvas,
    /// Each pixel's two values along x, and the second one's share.
    columns: Vec<(usize, usize, f32)>,
}

fn between(pixel: usize, zoom: u32, length: u32) -> (usize, usize, f32) {
    let (zoom, last) = (zoom as usize, length as usize - 1);
    let at = (2 * pixel + 1).saturating_sub(zoom).min(2 * zoom * last);
    let below = at / (2 * zoom);
    (below, (below + 1).min(last), (at % (2 * zoom)) as f32 / (2 * zoom) as f32)
}

impl Pixels<'_> {
    #[inline(always)]
    fn read(&self, values: &[f32], plane: usize, y: usize, row: &mut [Span]) {
        let (Canvas { values: [height, width], zoom, .. }, row) =
            (*self.canvas, row.as_flattened_mut());
        let [rows, columns] = self.canvas.pixels();
        let (row, padding) = row.split_at_mut(if y < rows { columns } else { 0 });
        padding.fill(0.0);
        if row.is_empty() {
            return;
        }
        let (above, below, down) = between(y, zoom[0], height);
        let [above, below] = [above, below]
            .map(|y| &values[(plane * height as usize + y) * width as usize..][..width as usize]);
        if zoom[1] == 1 {
            for ((pixel, above), below) in row.iter_mut().zip(above).zip(below) {
                *pixel = above + (below - above) * down;
            }
            return;
        }
        for (pixel, &(left, right, across)) in row.iter_mut().zip(&self.columns) {
            let [left, right] = [left, right].map(|x| above[x] + (below[x] - above[x]) * down);
            *pixel = left + (right - left) * across;
        }
    }
}

/// The sum of each cell's pixels and of their squares.
fn cell_sums(rows: &Pixels, grey: &[f32]) -> Vec<[f32; 2]> {
    let [down, across] = rows.canvas.cells.map(|it| it as usize);
    let mut sums = vec![[0.0; 2]; rows.canvas.planes as usize * down * across];
    sums.par_chunks_mut(across).enumerate().for_each(|(band, sums)| {
        let (mut row, mut columns) = (vec![[0.0; CELL]; across], vec![[[0.0; CELL]; 2]; across]);
        vectorised(
            #[inline(always)]
            || {
                for y in band % down * CELL..(band % down + 1) * CELL {
                    rows.read(grey, band / down, y, &mut row);
                    for ([sums, squares], span) in columns.iter_mut().zip(&row) {
                        for x in 0..CELL {
                            sums[x] += span[x];
                            squares[x] += span[x] * span[x];
                        }
                    }
                }
            },
        );
        for (sums, columns) in sums.iter_mut().zip(columns) {
            *sums = columns.map(|it| it.iter().sum());
        }
    });
    sums
}

/// The mean and the deviation around each corner of a row of them.
fn corners(canvas: &Canvas, sums: &[[f32; 2]], plane: usize, y: usize) -> Vec<[f32; 2]> {
    let ([down, across], pixels) = (canvas.cells.map(|it| it as usize), canvas.pixels());
    let around = |at: usize, all: usize| at.saturating_sub(2)..all.min(at + 2);
    let corner = |x: usize| {
        let (rows, columns) = (around(y, down), around(x, across));
        let count = (pixels[0].min(rows.end * CELL) - rows.start * CELL)
            * (pixels[1].min(columns.end * CELL) - columns.start * CELL);
        let cells = rows.flat_map(|y| &sums[(plane * down + y) * across..][columns.clone()]);
        let total = cells.fold([0.0; 2], |total, cell| [total[0] + cell[0], total[1] + cell[1]]);
        let [mean, square] = total.map(|it| it / count as f32);
        [mean, (square - 0.9999 * mean * mean + 0.0625).sqrt()]
    };
    (0..=across).map(corner).collect()
}

#[inline(always)]
fn compressed(value: f32) -> f32 {
    (4.0 * ((1.0 + value.abs()).sqrt().sqrt().sqrt() - 1.0)).copysign(value)
}

/// One row of cells.
struct Band<'a> {
    rows: &'a Pixels<'a>,
    channels: &'a [&'a [f32]],
    plane: usize,
    top: usize,
    corners: [Vec<[f32; 2]>; 2],
    output: &'a mut [Halves],
}

impl Band<'_> {
    /// The four features of a row of pixels.
    #[inline(always)]
    fn row(&self, y: usize, [grey, local, red, blue]: &mut [Vec<Span>; 4]) {
        let ([height, width], down) = (self.rows.canvas.pixels(), (y as f32 + 0.5) / CELL as f32);
        let y = self.top + y;
        self.rows.read(self.channels[0], self.plane, y, grey);
        let levels = self.corners[0].windows(2).zip(self.corners[1].windows(2));
        for ((grey, local), (upper, lower)) in grey.iter_mut().zip(&mut *local).zip(levels) {
            let at = |side: usize, part: usize| {
                upper[side][part] + (lower[side][part] - upper[side][part]) * down
            };
            let (means, deviations) = ([at(0, 0), at(1, 0)], [at(0, 1), at(1, 1)]);
            for x in 0..CELL {
                let across = (x as f32 + 0.5) / CELL as f32;
                let mean = means[0] + (means[1] - means[0]) * across;
                let deviation = deviations[0] + (deviations[1] - deviations[0]) * across;
                local[x] = 2.0 * (grey[x] - mean) / deviation;
            }
        }
        for row in [&mut *grey, local] {
            row.as_flattened_mut().iter_mut().for_each(|it| *it = compressed(*it));
        }
        if let [_, first, second] = self.channels {
            for (values, row, offset) in
                [(first, &mut *red, self.rows.canvas.offset), (second, blue, 0.0)]
            {
                self.rows.read(values, self.plane, y, row);
                row.as_flattened_mut().iter_mut().for_each(|it| *it = compressed(*it) + offset);
            }
        } else {
            red.fill([self.rows.canvas.offset; CELL]);
        }
        for row in [local, red] {
            row.as_flattened_mut()[if y < height { width } else { 0 }..].fill(0.0);
        }
    }
}

impl Work for Band<'_> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let cells = self.rows.canvas.cells[1] as usize;
        let [mut upper, mut lower] = [(); 2].map(|()| [(); 4].map(|()| vec![[0.0; CELL]; cells]));
        for y in 0..CELL / 2 {
            self.row(2 * y, &mut upper);
            self.row(2 * y + 1, &mut lower);
            let output = &mut self.output[y * cells * CELL / 2..][..cells * CELL / 2];
            for (cell, output) in output.as_chunks_mut::<{ CELL / 2 }>().0.iter_mut().enumerate() {
                let spans = [0, 1, 2, 3].map(|it| [&upper[it][cell], &lower[it][cell]]);
                for (x, output) in output.iter_mut().enumerate() {
                    let mut position = Floats([0.0; 16]);
                    for (pair, span) in
                        position.0.as_chunks_mut().0.iter_mut().zip(spans.as_flattened())
                    {
                        *pair = [span[2 * x], span[2 * x + 1]];
                    }
                    *output = simd.narrow(simd.load(&position));
                }
            }
        }
    }
}

pub(super) fn of(
    channels: &[&[f32]],
    (canvas, bytes): (&Canvas, usize),
    simd: Instructions,
) -> Result<Tensor> {
    let columns = (0..canvas.pixels()[1]).map(|x| between(x, canvas.zoom[1], canvas.values[1]));
    let rows = &Pixels { canvas, columns: columns.filter(|_| canvas.zoom[1] > 1).collect() };
    Tensor::new(canvas.extent_at(1), (16, bytes), |layout, values| {
        let (sums, down) = (cell_sums(rows, channels[0]), canvas.cells[0] as usize);
        values.par_chunks_mut(layout.width * CELL / 2).enumerate().for_each(|(band, output)| {
            let (plane, y) = (band / down, band % down);
            let corners = [y, y + 1].map(|y| corners(canvas, &sums, plane, y));
            simd.run(Band { rows, channels, plane, top: y * CELL, corners, output });
        });
    })
}

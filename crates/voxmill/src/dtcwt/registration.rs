//! Locally affine motion between two pyramids (Chen and Kingsbury, IEEE TIP 21(1), 2012).
//!
//! A motion is a grid of cells that covers the image, each with six numbers a. The cell in column j
//! of w and row i of h has x = j/w and y = i/h, and moves by a₀ + a₂x + a₄y of the image's width and
//! a₁ + a₃x + a₅y of its height.

use super::phases::constraints;
use super::sampling::{Grid, Method, extent, real_type, resampled, wavelet_samples};
use crate::internal::ExprInternals;
use crate::ops::common::axes::slice_at;
use crate::ops::common::operands::row_of;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::filters::correlate1d;
use crate::{Array, DType, Expr, Mode, Result};
use std::array::from_fn;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::{Fold, whole};
use voxmill_macros::internal_operation;

/// The powers of x and y that a₀ and a₁, a₂ and a₃, and a₄ and a₅ multiply.
const POWERS: [[usize; 2]; 3] = [[0, 0], [1, 0], [0, 1]];
/// How firmly a cell keeps its last estimate, as a share of its own evidence, and of the mean's.
const DAMPING: [f64; 2] = [1e-3, 1e-4];

/// The 21 entries of the upper triangle of Q, and the 6 of q, where Qa + q = 0 fits best.
type Equations = Vec<Expr>;

/// `term` gives one of the five `constraints` times powers of x and y.
fn equations(term: impl Fn(usize, [usize; 2]) -> Expr) -> Equations {
    let powers = |i: usize, j: usize| from_fn(|axis| POWERS[i / 2][axis] + POWERS[j / 2][axis]);
    let triangle = (0..6).flat_map(|i| (i..6).map(move |j| (i, j)));
    let matrix = triangle.map(|(i, j)| term(i % 2 + j % 2, powers(i, j)));
    matrix.chain((0..6).map(|i| -term(3 + i % 2, POWERS[i / 2]))).collect()
}

/// The place of a row's diagonal entry among the equations.
fn diagonal(row: usize) -> usize {
    row * (13 - row) / 2
}

/// By elimination, which needs no pivoting since Q is positive definite.
fn solution(mut entries: Equations) -> Vec<Expr> {
    let at = |row: usize, column: usize| {
        if column == 6 { 21 + row } else { diagonal(row) + column - row }
    };
    for pivot in 0..6 {
        for row in pivot + 1..6 {
            let factor = &entries[at(pivot, row)] / &entries[diagonal(pivot)];
            for column in row..=6 {
                entries[at(row, column)] =
                    &entries[at(row, column)] - &factor * &entries[at(pivot, column)];
            }
        }
    }
    let mut unknowns = vec![Expr::from(0.0); 6];
    for row in (0..6).rev() {
        let known = (row + 1..6).map(|column| &entries[at(row, column)] * &unknowns[column]);
        unknowns[row] = -(sum_of(known) + &entries[21 + row]) / &entries[diagonal(row)];
    }
    unknowns
}

/// The elements along an array's last axis, for each of the pixels on the others.
fn last_axis(array: &Array, count: usize) -> Result<(Pixels, Vec<Expr>)> {
    let Some((_, shape)) = array.shape().split_last().filter(|it| *it.0 == count) else {
        bail!(
            Value,
            "an array has shape {}, and its last axis must be {count}",
            Shape(array.shape())
        );
    };
    let pixels = Pixels::new(array.device(), shape);
    let start = pixels.position().astype(DType::I64) * count;
    let elements = (0..count).map(|it| (&start + it).gather(array).astype(real_type(array)));
    Ok((pixels, elements.collect()))
}

/// The x and y of the cells of an array of rows, columns and channels.
fn cell_coordinates(array: &Array, pixels: &Pixels) -> Result<[Expr; 2]> {
    let shape = extent(array)?;
    Ok([1, 0].map(|axis| pixels.index(axis).astype(real_type(array)) / shape[axis]))
}

/// The equations of each sample of two highpasses, along a last axis.
#[internal_operation]
fn motion_equations(
    #[param(complex)] first: &Array,
    #[param(complex)] second: &Array,
) -> Result<Array> {
    let ([rows, columns, _], sums) = (extent(first)?, constraints(first, second, 1e-6)?);
    let pixels = Pixels::new(first.device(), &[rows, columns]);
    let ([x, y], units) =
        (cell_coordinates(first, &pixels)?, units([columns, rows].map(|it| it as f64)));
    let power =
        |of: &Expr, times: usize| (0..times).fold(Expr::from(1.0), |product, _| product * of);
    pixels.eval_interleaved(&equations(|sum, [i, j]| {
        &sums[sum] * units[sum] * power(&x, i) * power(&y, j)
    }))
}

/// The factors on the five constraints for a unit of length of so many samples along x and y.
fn units([x, y]: [f64; 2]) -> [f64; 5] {
    [x * x, x * y, y * y, x, y]
}

/// The six numbers that solve the equations along the last axis.
#[internal_operation]
fn motion_solved(equations: &Array) -> Result<Array> {
    let (pixels, entries) = last_axis(equations, 27)?;
    pixels.eval_interleaved(&solution(entries))
}

/// Each cell's motion along x and y, on a last axis, as shares of the image's width and height.
#[internal_operation]
fn cell_velocities(motion: &Array) -> Result<Array> {
    let (pixels, a) = last_axis(motion, 6)?;
    let [x, y] = cell_coordinates(motion, &pixels)?;
    pixels.eval_interleaved(&[0, 1].map(|it| &a[it] + &a[2 + it] * &x + &a[4 + it] * &y))
}

/// Where an array's samples lie along x and y, in the pixels of an image of some rows and columns.
#[derive(Clone, Copy)]
struct Placement {
    size: [usize; 2],
    grids: [Grid; 2],
}

impl Placement {
    /// Without a level, the array covers the image. A level is padded equally at both ends.
    fn of(array: &Array, shape: (usize, usize), level: Option<usize>) -> Result<Self> {
        let ([rows, columns, _], size) = (extent(array)?, [shape.1, shape.0]);
        let grid = |pixels: usize, count: usize| match level {
            None => Grid::covering(pixels, count),
            Some(level) => {
                let (spacing, even) =
                    ((level as f64 + 1.0).exp2(), pixels.div_ceil(2) as f64 * 2.0);
                Grid { count, start: (even - 1.0 - (count - 1) as f64 * spacing) / 2.0, spacing }
            }
        };
        Ok(Self { size, grids: [grid(size[0], columns), grid(size[1], rows)] })
    }

    fn within(self, other: Self) -> [Grid; 2] {
        from_fn(|axis| self.grids[axis].within(other.grids[axis]))
    }

    fn pixels(self, like: &Array) -> Pixels {
        Pixels::new(like.device(), &[self.grids[1].count, self.grids[0].count])
    }

    /// The x and y that each sample moves to, in samples.
    fn moved(self, motion: &Array, method: Method) -> Result<Vec<Array>> {
        let cells = Self::of(motion, (self.size[1], self.size[0]), None)?;
        let field = resampled(&cell_velocities(motion)?, self.within(cells), method)?;
        let pixels = self.pixels(motion);
        let along = |axis: usize| {
            let samples = self.size[axis] as f64 / self.grids[axis].spacing;
            Ok(&slice_at(&field, 2, axis)? * samples + pixels.index(1 - axis))
        };
        pixels.eval_each(&[0, 1].map(along).into_iter().collect::<Result<Vec<_>>>()?)
    }
}

/// An image, or a level of the pyramid of an image of `shape`, sampled where its pixels move to.
#[internal_operation]
fn motion_warped(
    #[param(complex)] image: &Array,
    motion: &Array,
    shape: (usize, usize),
    level: Option<usize>,
    method: Method,
    bands: Option<Vec<usize>>,
) -> Result<Array> {
    let to = Placement::of(image, shape, level)?.moved(motion, method)?;
    wavelet_samples(image, &to[0], &to[1], method, bands)
}

/// A level's constraints on the whole motion in pixels, at the cells, along a last axis.
#[internal_operation]
fn motion_evidence(
    #[param(complex)] source: &Array,
    #[param(complex)] reference: &Array,
    motion: &Array,
    shape: (usize, usize),
    level: usize,
) -> Result<Array> {
    let own = Placement::of(source, shape, Some(level))?;
    let (to, pixels) = (own.moved(motion, Method::Bilinear)?, own.pixels(source));
    let warped = wavelet_samples(source, &to[0], &to[1], Method::Lanczos, Some((0..6).collect()))?;
    let [xx, xy, yy, xt, yt] = constraints(&warped, reference, f32::MIN_POSITIVE.into())?;

    // The phases tell what is left after the warp, to which the motion so far is added.
    let here = [1, 0].map(|axis| pixels.index(axis).astype(real_type(source)));
    let [right, down] = [0, 1].map(|axis| &to[axis] - &here[axis]);
    let xt = xt + &xx * &right + &xy * &down;
    let yt = yt + &xy * right + &yy * down;

    // Near an edge, samples see the mirror image, which moves the other way.
    let trust = |axis: usize, at: Expr| {
        let (grid, last) = (own.grids[axis], own.size[axis] as f64 - 0.5);
        let pixel = at * grid.spacing + grid.start;
        ((&pixel + 0.5).minimum(last - &pixel) / grid.spacing - 0.75).maximum(0.0).minimum(1.0)
    };
    let [across, along] =
        [0, 1].map(|it| trust(it, here[it].clone()) * trust(it, (&to[it]).into()));
    let (weight, units) = (across * along, units(own.grids.map(|it| 1.0 / it.spacing)));
    let sums = [xx, xy, yy, xt, yt];
    let sums =
        pixels.eval_interleaved(&from_fn::<_, 5, _>(|it| &sums[it] * &weight * units[it]))?;
    resampled(&sums, Placement::of(motion, shape, None)?.within(own), Method::Bilinear)
}

/// Sums in a Gaussian window of `sigma` cells, times a power of the offset in units of `sigma`.
fn windowed(values: &Array, axis: i64, sigma: f64, power: usize) -> Result<Array> {
    let radius = (3.0 * sigma).ceil().min(values.shape()[axis as usize] as f64) as i64;
    let offsets = (-radius..=radius).map(|it| it as f64 / sigma);
    let weights = offsets.map(|it| (-it * it / 2.0).exp() * it.powi(power as i32) / sigma);
    let weights = row_of(&Vec::from_iter(weights), DType::F64)?;
    correlate1d(values, &weights).axis(axis).mode(Mode::Constant).run()
}

/// The affine motion that best fits the evidence around each cell, in a window of `sigma` pixels.
///
/// Each cell is solved about its own centre, which float32 can do, and only then put in the
/// image's coordinates.
#[internal_operation]
fn motion_fitted(
    evidence: &Array,
    motion: &Array,
    shape: (usize, usize),
    sigma: f64,
) -> Result<Array> {
    let (cells, (pixels, before)) = (Placement::of(motion, shape, None)?, last_axis(motion, 6)?);
    let [rows, columns, _] = extent(motion)?;
    if evidence.shape() != [rows, columns, 5] || sigma.is_nan() || sigma <= 0.0 {
        bail!(Value, "the evidence must have 5 numbers for each cell, and sigma must be positive");
    }
    let (planes, sigmas) =
        (evidence.transpose(&[2, 0, 1])?.copy()?, cells.grids.map(|it| sigma / it.spacing));
    let mut moments = Vec::new();
    for i in 0..3 {
        let across = windowed(&planes, 2, sigmas[0], i)?;
        moments.push(
            (0..3 - i).map(|j| windowed(&across, 1, sigmas[1], j)).collect::<Result<Vec<_>>>()?,
        );
    }
    let term = |sum: usize, [i, j]: [usize; 2]| {
        (pixels.position() + sum * rows * columns).gather(&moments[i][j])
    };
    let mut entries = equations(term);

    let mean = |sum: usize| Ok(whole(&slice_at(&moments[0][0], 0, sum)?, Fold::Mean)?.to_f64());
    let mean = [0, 2].map(mean).into_iter().sum::<Result<f64>>()?;
    if !mean.is_finite() {
        bail!(Value, "the pyramids hold NaN, or values that are too large");
    } else if mean < 1e-30 {
        return motion.copy();
    }
    let damping = (&entries[diagonal(0)] + &entries[diagonal(1)]) * DAMPING[0] + mean * DAMPING[1];
    // From the image's units to pixels, and to pixels in a distance of `sigma`.
    let factor = |it: usize| {
        cells.size[it % 2] as f64 * if it < 2 { 1.0 } else { sigma / cells.size[it / 2 - 1] as f64 }
    };
    let [x, y] = cell_coordinates(motion, &pixels)?;
    let shifted = |a: &[Expr], it: usize, sign: f64| match it {
        0 | 1 => &a[it] + (&a[2 + it] * &x + &a[4 + it] * &y) * sign,
        _ => a[it].clone(),
    };
    for row in 0..6 {
        entries[diagonal(row)] = &entries[diagonal(row)] + &damping;
        entries[21 + row] =
            &entries[21 + row] - &damping * shifted(&before, row, 1.0) * factor(row);
    }
    let local = solution(entries).into_iter().enumerate().map(|(row, it)| it / factor(row));
    let local = Vec::from_iter(local);
    pixels.eval_interleaved(&from_fn::<_, 6, _>(|row| shifted(&local, row, -1.0)))
}

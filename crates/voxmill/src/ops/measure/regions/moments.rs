//! Regions' moments up to the third power along each axis, and their invariants.

use super::runs::{Regions, Run, bounds};
use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, index_type, widest_real};
use crate::{Array, DType, Device, Expr, Result};

/// How many pixels of a run one work item sums.
const PIECE: i32 = 8;

/// Sums of the weights times the powers 0 to 3 of the distance from a run's start.
type Sums = [f64; 4];

/// A region's moments in row-major order, about its box's corner and about its centroid.
pub(super) struct Moments {
    pub raw: Vec<f64>,
    pub central: Vec<f64>,
    /// From the corner, along each of the image's axes.
    pub centroid: Vec<f64>,
}

fn powers(base: f64) -> Sums {
    [1.0, base, base * base, base * base * base]
}

fn unweighted(run: &Run) -> Sums {
    let count = run.length() as f64;
    let linear = count * (count - 1.0) / 2.0;
    [count, linear, linear * (2.0 * count - 1.0) / 3.0, linear * linear]
}

/// The same about a point that lies `by` before the start.
fn shifted([a, b, c, d]: Sums, by: f64) -> Sums {
    [a, b + by * a, c + by * (2.0 * b + by * a), d + by * (3.0 * c + by * (3.0 * b + by * a))]
}

impl Moments {
    /// `sums` are those of the run at an index, and `spacing` has a size for each of the image's axes.
    fn new(runs: &[Run], sums: impl Fn(usize) -> Sums, spacing: &[f64]) -> Self {
        let ndim = spacing.len();
        let corner = bounds(runs).map(|it| it.start);
        let about = |centre: [f64; 3]| {
            let mut totals = vec![0.0; 1 << (2 * ndim)];
            for (index, run) in runs.iter().enumerate() {
                let from = |axis: usize, at: i32| f64::from(at - corner[axis]) - centre[axis];
                let along = shifted(sums(index), from(2, run.start));
                let (deep, high) = (powers(from(0, run.z)), powers(from(1, run.y)));
                for (row, totals) in totals.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    let factor = deep[row / 4] * high[row % 4];
                    totals.iter_mut().zip(along).for_each(|(total, sum)| *total += factor * sum);
                }
            }
            totals
        };
        let mut raw = about([0.0; 3]);
        let centre = [16, 4, 1].map(|index| raw.get(index).map_or(0.0, |sum| sum / raw[0]));
        let mut central = about(centre);
        for (back, size) in spacing.iter().rev().enumerate() {
            for (index, (raw, central)) in raw.iter_mut().zip(&mut central).enumerate() {
                let scale = powers(*size)[(index >> (2 * back)) % 4];
                (*raw, *central) = (*raw * scale, *central * scale);
            }
        }
        let centroid = centre[3 - ndim..].iter().zip(spacing).map(|(at, size)| at * size).collect();
        Self { raw, central, centroid }
    }

    pub fn of_shapes(regions: &Regions, spacing: &[f64]) -> Result<Vec<Self>> {
        regions.each(|_, runs| Self::new(runs, |index| unweighted(&runs[index]), spacing))
    }

    /// `pieces` are the regions after [`cut_short`].
    pub fn of_intensities(pieces: &Regions, image: &Array, spacing: &[f64]) -> Result<Vec<Self>> {
        let sums = weighted(pieces, image)?;
        let sums = sums.as_chunks::<4>().0;
        pieces.each(|number, runs| {
            Self::new(runs, |index| sums[pieces.ranges[number].start + index], spacing)
        })
    }
}

/// The same regions in runs that are short enough for a formula to sum.
pub(super) fn cut_short(regions: &Regions) -> Regions {
    let (mut runs, mut ranges) = (Vec::new(), Vec::new());
    for range in &regions.ranges {
        let first = runs.len();
        for run in &regions.runs[range.clone()] {
            let starts = (run.start..run.end).step_by(PIECE as usize);
            runs.extend(starts.map(|start| Run { start, end: run.end.min(start + PIECE), ..*run }));
        }
        ranges.push(first..runs.len());
    }
    Regions { runs, ranges, extent: regions.extent }
}

/// The [`Sums`] of each piece.
fn weighted(pieces: &Regions, image: &Array) -> Result<Vec<f64>> {
    let (device, count) = (image.device(), pieces.runs.len());
    if count == 0 {
        return Ok(Vec::new());
    }
    let packed = |run: &Run| ((run.position(pieces.extent) as i64) << 4) | run.length();
    let packed =
        Array::from_slice(device, &[count], &pieces.runs.iter().map(packed).collect::<Vec<_>>())?;
    let [start, length] =
        [&packed >> 4, &packed & 15].map(|it| it.astype(index_type(image.size())));
    let (image, last) = (image.reshape(&[image.size()])?, &length - 1);
    let mut sums: [Expr; 4] = std::array::from_fn(|_| 0.0.into());
    for step in 0..PIECE {
        let value = (&start + last.minimum(step)).gather(&image).astype(widest_real(device));
        let value = length.gt(step).select(value, 0.0);
        for (sum, power) in sums.iter_mut().zip(powers(step.into())) {
            *sum = &*sum + &value * power;
        }
    }
    let sums = Pixels::new(device, &[count]).eval_interleaved(&sums)?;
    sums.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec()
}

/// Central moments made independent of scale. `length` of them lie along each axis, and `unit` is
/// the least side of a pixel. Those below the second order are NaN.
pub(crate) fn normalized(central: &[f64], length: usize, ndim: usize, unit: f64) -> Vec<f64> {
    let divisor = |order: usize| match order {
        0 | 1 => f64::NAN,
        _ => unit.powi(order as i32) * central[0].powf(order as f64 / ndim as f64 + 1.0),
    };
    let divisors: Vec<_> = (0..=ndim * (length - 1)).map(divisor).collect();
    let order = |index: usize| {
        (0..ndim as u32).map(|axis| index / length.pow(axis) % length).sum::<usize>()
    };
    central.iter().enumerate().map(|(index, moment)| moment / divisors[order(index)]).collect()
}

/// The seven invariants of 4 by 4 normalised moments (M. K. Hu, 1962), from complex moments.
pub(crate) fn hu_invariants(moments: &[f64]) -> Vec<f64> {
    let at = |row: usize, column: usize| moments[4 * row + column];
    let times = |a: [f64; 2], b: [f64; 2]| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];
    let norm = |[real, imaginary]: [f64; 2]| real * real + imaginary * imaginary;
    let c20 = [at(2, 0) - at(0, 2), 2.0 * at(1, 1)];
    let c30 = [at(3, 0) - 3.0 * at(1, 2), 3.0 * at(2, 1) - at(0, 3)];
    let c12 = [at(3, 0) + at(1, 2), -at(2, 1) - at(0, 3)];
    let square = times(c12, c12);
    let [even, odd] = times(c30, times(square, c12));
    vec![at(2, 0) + at(0, 2), norm(c20), norm(c30), norm(c12), even, times(c20, square)[0], odd]
}

//! `power_sums`: the moments of each plane of a stack up to the third order, in one pass.
//!
//! A band of rows is summed down its columns with the powers of y, and those sums are then weighted
//! by the powers of x. The bands are added on the host, in float64 and in a fixed order.

use crate::Array;
use crate::array::Dense;
use crate::backend::native::{folded_lanes, vectorised};
use crate::backend::{Gpu, Number, Source, arguments};
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::{Add, Mul};
use voxmill_base::{DType, Result, Scalar, bail, threads};

const SOURCE: Source = Source { name: "power_sums", text: include_str!("power_sums.cl") };
/// The powers along an axis, from 0 on.
pub const POWERS: usize = 4;
/// The most rows that are summed in the image's own precision, and the fewest that are worth a group.
const BAND: [usize; 2] = [256, 32];
/// Columns whose sums stay in the first cache.
const TILE: usize = 1024;

/// A plane's moments, by the power of y and then that of x.
pub type Sums = [[f64; POWERS]; POWERS];

/// Coordinates that are `(index - origin) * step + shift`, which is precise near the origin.
#[derive(Clone, Copy)]
pub struct Coordinates {
    /// An index.
    pub origin: i64,
    /// From one pixel to the next.
    pub step: f64,
    /// That of the origin.
    pub shift: f64,
}

impl Coordinates {
    fn powers(self, index: usize) -> [f64; POWERS] {
        let at = (index as i64 - self.origin) as f64 * self.step + self.shift;
        [1.0, at, at * at, at * at * at]
    }
}

/// Whether planes of this height and width are large enough for their sums to be few.
pub fn suits([height, width]: [usize; 2]) -> bool {
    height >= 4 * BAND[1] && (64..1 << 31).contains(&width) && height < 1 << 31
}

/// For each plane of a float array whose last two axes suit, and have these coordinates.
pub fn of_planes(image: &Array, axes: [Coordinates; 2]) -> Result<Vec<Sums>> {
    let plane = image.shape().last_chunk().copied().filter(|&plane| suits(plane));
    let (Some(plane), DType::F32 | DType::F64) = (plane, image.dtype()) else {
        bail!(Value, "summing powers takes floats in large planes");
    };
    let (values, gpu) = (&image.dense()?, image.device().gpu()?);
    let parts = match (gpu, image.dtype()) {
        (Some(gpu), DType::F32) => on_device::<f32>(gpu, values, plane, axes),
        (Some(gpu), _) => on_device::<f64>(gpu, values, plane, axes),
        (None, DType::F32) => natively::<f32>(values.host()?, plane, axes),
        (None, _) => natively::<f64>(values.host()?, plane, axes),
    }?;
    let add = |all: Sums, part: &Sums| from_fn(|y| from_fn(|x| all[y][x] + part[y][x]));
    let parts_a_plane = parts.len() * plane[0] * plane[1] / image.size().max(1);
    Ok(parts
        .chunks(parts_a_plane.max(1))
        .map(|own| own.iter().fold(Sums::default(), add))
        .collect())
}

fn on_device<T: Number + Into<f64>>(
    gpu: Gpu,
    values: &Dense,
    [height, width]: [usize; 2],
    axes: [Coordinates; 2],
) -> Result<Vec<Sums>> {
    let kernels = gpu.kernels(&SOURCE, &[("T", values.dtype)], &[])?;
    let (across, planes) = (width.div_ceil(kernels.group()), values.size / height / width);
    // Short bands keep the device busy on a small image.
    let wanted = 8 * gpu.capabilities().compute_units;
    let bands = (wanted / (across * planes)).clamp(height.div_ceil(BAND[0]), height / BAND[1]);
    let groups = planes * bands * across;
    let sums = &gpu.buffer(groups * POWERS * POWERS * size_of::<T>())?;
    let layout = &[width, height, across, bands].map(|it| it as u32);
    let [y, x] = axes;
    let origins = &[x.origin, y.origin].map(|it| it as i32);
    let scales = &[x.step, x.shift, y.step, y.shift].map(|it| T::saturating_from(Scalar::from(it)));
    let sum = arguments![values.buffer()?, layout, origins, scales, sums];
    kernels.costing(8 * BAND[0]).run_groups("sum_powers", groups, sum)?;
    let parts = gpu.read::<[[T; POWERS]; POWERS]>(sums, groups)?;
    Ok(parts.into_iter().map(|part| part.map(|row| row.map(Into::into))).collect())
}

fn natively<T: Number + Into<f64> + Add<Output = T> + Mul<Output = T>>(
    values: &[T],
    [height, width]: [usize; 2],
    [y, x]: [Coordinates; 2],
) -> Result<Vec<Sums>> {
    let (bands, rows) = (height.div_ceil(BAND[1]), BAND[1]);
    let across: [_; POWERS] =
        from_fn(|power| Vec::from_iter((0..width).map(|it| x.powers(it)[power])));
    let of_band = |number: usize| {
        let (plane, first) = (number / bands, number % bands * rows);
        let band = &values[(plane * height + first) * width..][..rows.min(height - first) * width];
        let narrowed = |power: f64| T::saturating_from(Scalar::from(power));
        let down: [_; BAND[1]] = from_fn(|row| y.powers(first + row).map(narrowed));
        vectorised(
            #[inline(always)]
            || {
                let mut sums = Sums::default();
                for start in (0..width).step_by(TILE) {
                    let (count, mut columns) =
                        (TILE.min(width - start), [[T::default(); TILE]; POWERS]);
                    for (row, &powers) in band.chunks_exact(width).zip(&down) {
                        for (at, &value) in (0..TILE).zip(&row[start..][..count]) {
                            for power in 0..POWERS {
                                columns[power][at] = columns[power][at] + value * powers[power];
                            }
                        }
                    }
                    for (sums, column) in sums.iter_mut().zip(&columns) {
                        for (sum, powers) in sums.iter_mut().zip(&across) {
                            *sum += dot(&column[..count], &powers[start..][..count]);
                        }
                    }
                }
                sums
            },
        )
    };
    let numbers = (0..values.len() / height / width * bands).into_par_iter();
    threads::parallel(|| {
        numbers.with_min_len((1usize << 13).div_ceil(width)).map(of_band).collect()
    })
}

#[inline(always)]
fn dot<T: Copy + Into<f64>>(a: &[T], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut lanes) =
        (a.as_chunks::<16>(), b.as_chunks::<16>(), [0.0; 16]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            lanes[lane] += a[lane].into() * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest);
    rest.fold(folded_lanes(lanes, |a, b| a + b), |sum, (&a, b)| sum + a.into() * b)
}

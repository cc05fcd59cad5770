//! Multiplying a spectrum by the transform of a Gaussian, a box, a ball or a shift.

use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, sum_of, widest_real};
use crate::registry::choices;
use crate::{Array, DType, Device, Expr, Result, Scalar};
use std::f64::consts::{FRAC_PI_2, PI};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

/// The widest disk in pixels. The cost of its table grows with the square of this.
const MAX_DIAMETER: f64 = 16384.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Transfer {
    Gaussian,
    Box,
    Ball,
    Shift,
}

choices!(Transfer { "gaussian" => Gaussian, "box" => Box, "ball" => Ball, "shift" => Shift });

/// The product as `dtype`. Along an axis with a `real_length`, the spectrum is that of real data.
#[internal_operation]
fn times_transfer_function(
    #[param(complex)] spectrum: &Array,
    transfer: Transfer,
    sizes: Vec<f64>,
    real_lengths: Vec<Option<usize>>,
    #[param(complex)] dtype: DType,
) -> Result<Array> {
    let (device, ndim) = (spectrum.device(), spectrum.ndim());
    if sizes.len() != ndim || real_lengths.len() != ndim {
        bail!(Value, "a transfer function needs a size and a length for each of the {ndim} axes");
    }
    let real = if matches!(dtype, DType::F32 | DType::C64) { DType::F32 } else { DType::F64 };
    // Each axis's share is a short array, which is computed precisely and then broadcast.
    let share = |axis: usize| {
        let length = spectrum.shape()[axis];
        let line = Pixels::new(device, &[&[length], &vec![1; ndim - 1 - axis][..]].concat());
        let index = line.position();
        let first_negative = real_lengths[axis].map_or(length.div_ceil(2), |_| length);
        let cycles = index.lt(first_negative).select(index, index - length);
        let step = PI * sizes[axis] / real_lengths[axis].unwrap_or(length).max(1) as f64;
        let angle = cycles.astype(widest_real(device)) * if length > 1 { step } else { 0.0 };
        line.eval(match transfer {
            Transfer::Gaussian => (&angle * &angle * -2.0).exp().astype(real),
            Transfer::Shift => (angle * Scalar::Complex(0.0, -2.0)).exp().astype(dtype),
            Transfer::Ball if ndim > 1 => (&angle * &angle).astype(real),
            Transfer::Box | Transfer::Ball => {
                angle.eq(0).select(1, angle.sin() / &angle).astype(real)
            }
        })
        .map(Expr::from)
    };
    let shares = (0..ndim).map(share).collect::<Result<Vec<_>>>()?.into_iter();
    let gain = match (transfer, ndim) {
        (Transfer::Ball, 2) => disk_transform(&sum_of(shares).sqrt(), &sizes, device, real)?,
        (Transfer::Ball, 3) => ball_transform(&sum_of(shares)),
        _ => shares.reduce(|product, share| product * share).unwrap_or(1.into()),
    };
    (spectrum * gain).astype(dtype).eval()
}

/// 3 (sin r - r cos r) / r³ from r². Near 0 that cancels, and its series takes over.
fn ball_transform(square: &Expr) -> Expr {
    let factor = |rest: Expr, k: i32| {
        Expr::from(1.0) - rest * square * (1.0 / f64::from(2 * k * (2 * k + 3)))
    };
    let (series, radius) = ((1..8).rev().fold(1.0.into(), factor), square.sqrt());
    square.lt(1).select(series, (radius.sin() / &radius - radius.cos()) * 3.0 / square)
}

/// 2 J₁(r) / r, from Taylor series about evenly spaced nodes. It is the integral of
/// 4 / π · cos(r cos θ) sin² θ over a quarter turn, for which the midpoint rule converges at once.
fn disk_transform(radius: &Expr, sizes: &[f64], device: &Device, real: DType) -> Result<Expr> {
    const NODES_PER_UNIT: f64 = 4.0;
    if let Some(size) = sizes.iter().find(|it| !(0.0..=MAX_DIAMETER).contains(&it.abs())) {
        bail!(Value, "size is {size}, and must be at most {MAX_DIAMETER}");
    }
    let (farthest, terms) =
        (FRAC_PI_2 * sizes[0].hypot(sizes[1]), if real == DType::F32 { 5 } else { 10 });
    let nodes = (farthest * NODES_PER_UNIT) as usize + 2;
    let mut table = vec![0.0; nodes * terms];
    for (node, series) in table.chunks_mut(terms).enumerate() {
        let at = node as f64 / NODES_PER_UNIT;
        let points = (0.3 * at) as usize + 12;
        for point in 0..points {
            let along = (FRAC_PI_2 * (point as f64 + 0.5) / points as f64).cos();
            let (sin, cos) = (at * along).sin_cos();
            let mut weight = 2.0 * (1.0 - along * along) / points as f64;
            for (order, term) in series.iter_mut().enumerate() {
                *term += weight * [cos, -sin, -cos, sin][order % 4];
                weight *= along / (order + 1) as f64;
            }
        }
    }
    let table = Array::from_slice(&Device::cpu(), &[table.len()], &table)?;
    let table = table.astype(real).eval()?.to_device(device)?;
    let node = (radius * NODES_PER_UNIT).rint();
    let (first, apart) = (node.astype(DType::I32) * terms, radius - &node * (1.0 / NODES_PER_UNIT));
    let series = (0..terms).rev().map(|order| (&first + order).gather(&table));
    Ok(series.reduce(|rest, term| rest * &apart + term).unwrap_or(1.into()))
}

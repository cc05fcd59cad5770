//! scikit-image's kinds of noise, from numbers that are given or drawn on the device.

use crate::ops::common::axes::slice_at;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::common::unit_scale::on_unit_scale;
use crate::{Array, DType, Expr, Result};
use std::f64::consts::TAU;
use voxmill_macros::internal_operation;

/// A bijection of 32 bits in which each bit changes half of the others (C. Wellons's `lowbias32`).
fn mixed(bits: Expr) -> Expr {
    let bits = (&bits ^ (&bits >> 16)) * 0x7feb_352d_u32;
    let bits = (&bits ^ (&bits >> 15)) * 0x846c_a68b_u32;
    &bits ^ (&bits >> 16)
}

/// For each pixel a float32 above 0 and up to 1, which depends only on its position and the seed.
fn uniform(image: &Array, seed: i64) -> Expr {
    let position = Pixels::of(image).position().clone();
    let mut bits = mixed(position.astype(DType::U32) + seed as u32) ^ (seed >> 32) as u32;
    if image.size() as u64 >> 32 != 0 {
        bits = bits + (position >> 32).astype(DType::U32);
    }
    (mixed(bits).astype(DType::F32) + 0.5) * 0.5f64.powi(32)
}

fn clipped(values: Expr, lowest: Option<f64>) -> Expr {
    lowest.map_or(values.clone(), |low| values.maximum(low).minimum(1.0))
}

/// Adds Gaussian noise of some mean and variance, in proportion to the image if it `is_speckle`.
/// `draws` are standard normal. The result is clipped from `lowest` to 1, if that is given.
#[internal_operation]
fn with_gaussian_noise(
    image: &Array,
    draws: Option<&Array>,
    seeds: (i64, i64),
    mean: f64,
    variance: Expr,
    is_speckle: bool,
    lowest: Option<f64>,
) -> Result<Array> {
    let dtype = widest_real(image.device());
    // Box and Muller (1958).
    let drawn =
        || (uniform(image, seeds.0).log() * -2.0).sqrt() * (uniform(image, seeds.1) * TAU).cos();
    let normal = draws.map_or_else(drawn, Expr::from).astype(dtype);
    let noise = normal * variance.astype(dtype).sqrt() + mean;
    let real = on_unit_scale(image.into(), image.dtype(), dtype);
    let noisy = &real + if is_speckle { &real * noise } else { noise };
    Pixels::of(image).eval(clipped(noisy, lowest).astype(dtype))
}

/// Replaces the share `shares.0` of the pixels: the share `shares.1` of those by 1, and the others
/// by `pepper`. `draws` has two planes of uniform numbers, which decide these two things.
#[internal_operation]
fn with_salt_and_pepper(
    image: &Array,
    draws: Option<&Array>,
    seeds: (i64, i64),
    shares: (f64, f64),
    pepper: f64,
    clips: bool,
    dtype: DType,
) -> Result<Array> {
    let (first, second) = match draws {
        Some(draws) => (slice_at(draws, 0, 0)?.into(), slice_at(draws, 0, 1)?.into()),
        None => (uniform(image, seeds.0), uniform(image, seeds.1)),
    };
    let real = on_unit_scale(image.into(), image.dtype(), dtype);
    let grain = second.le(shares.1).select(Expr::from(1.0).astype(dtype), pepper);
    first.le(shares.0).select(grain, clipped(real, clips.then_some(pepper))).eval()
}

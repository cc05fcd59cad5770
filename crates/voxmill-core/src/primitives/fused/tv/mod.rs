//! `tv`: total variation denoising by Chambolle's (2004) projection.
//!
//! The result is the image plus `weight` times a *change*, which is minus the divergence of a field
//! of vectors no longer than 1. Each round moves the field against the result's gradient. All is in
//! units of the weight, so that no scale of the image overflows.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::primitives::common::real::{dense_reals, finite_factor, with_real};
use crate::primitives::volume;
use voxmill_base::Result;

struct Problem {
    extent: [usize; 3],
    weight: f64,
    inverse_weight: f64,
    step: f64,
    tolerance: f64,
    max_rounds: usize,
}

/// The result of the first round whose energy is within `tolerance` times the image's own of the
/// round before, or of the last round. The first round's result is the image, which is not empty.
/// Nothing flows to or from a pixel that is not finite.
pub fn denoise(image: &Array, weight: f64, tolerance: f64, max_rounds: usize) -> Result<Array> {
    let (extent, dense) = (volume(image.shape())?, dense_reals(image)?);
    let weight = finite_factor(weight, dense.dtype);
    let inverse_weight = finite_factor(1.0 / weight, dense.dtype);
    let step = 0.5 / image.ndim() as f64;
    let problem = Problem { extent, weight, inverse_weight, step, tolerance, max_rounds };
    let memory: Memory = match image.device().gpu()? {
        Some(gpu) => gpu::denoise(gpu, &dense, &problem)?.into(),
        None => with_real!(dense.dtype, T => cpu::denoise::<T>(dense.host()?, &problem)?.into()),
    };
    Array::new(image.device(), image.shape(), dense.dtype, memory)
}

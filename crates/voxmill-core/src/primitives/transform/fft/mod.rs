//! `fft`: discrete Fourier transforms of any size along any axes, and convolutions by them.
//!
//! Inputs are float or complex, and results have their precision.

mod butterflies;
mod convolution;
mod cpu;
mod gpu;
mod launch;
mod pass;
mod sizes;
mod tile;

pub use convolution::Convolution;
pub use pass::Finish;
pub use sizes::fast_size;
pub use voxmill_fft::Complex;

use crate::Array;
use crate::primitives::common::real::with_real;
use pass::{Job, Kind, Pass};
use voxmill_base::Result;

/// Which way a transform goes, and how much of the spectrum there is.
#[derive(Clone, Copy, PartialEq)]
pub enum Transform {
    /// To the whole spectrum.
    Forward,
    /// From the whole spectrum to complex values.
    Inverse,
    /// From real values to the first half of the spectrum along the last of the axes.
    ToHalf,
    /// From that half to real values.
    FromHalf,
}

/// The sums along each axis of `sizes`, times `scale`. The input is cut off or continued with zeros
/// to fit each size, which is at least 1.
pub fn transform(
    input: &Array,
    transform: Transform,
    sizes: &[(usize, usize)],
    scale: f64,
) -> Result<Array> {
    let (last, others) = match transform {
        Transform::Forward => (Kind::Forward, Kind::Forward),
        Transform::Inverse => (Kind::Inverse, Kind::Inverse),
        Transform::ToHalf => (Kind::ToHalf, Kind::Forward),
        Transform::FromHalf => (Kind::FromHalf, Kind::Inverse),
    };
    let kinds = std::iter::once(last).chain(std::iter::repeat(others));
    let pass = |(&(axis, size), kind)| Pass::new(kind, axis, size);
    let mut passes: Vec<_> = sizes.iter().rev().zip(kinds).map(pass).collect();
    if transform == Transform::FromHalf {
        passes.reverse();
    }
    match passes.first_mut() {
        Some(first) => first.scale = scale,
        None => return (input * scale).astype(input.dtype().complex_result()).eval(),
    }
    run(&passes, input)
}

fn run(passes: &[Pass], input: &Array) -> Result<Array> {
    let compute = |job: &Job| {
        Ok(match input.device().gpu()? {
            Some(gpu) => gpu::run(gpu, job)?.into(),
            None => with_real!(job.real, T => cpu::run::<T>(job)?.into()),
        })
    };
    passes.iter().try_fold(input.clone(), |array, pass| pass.run(&array, compute))
}

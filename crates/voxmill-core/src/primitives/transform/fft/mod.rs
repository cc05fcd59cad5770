//! `fft`: discrete Fourier transforms of any size along any axes, and convolutions by them.
//!
//! Inputs are float or complex, and results have their precision.

mod bundles;
mod butterflies;
mod convolution;
mod cpu;
mod digits;
mod gpu;
mod lanes;
mod launch;
mod method;
mod mirror;
mod pass;
mod points;
mod program;
mod sizes;
mod tile;
mod twins;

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
    if transform == Transform::Forward && can_halve(input, sizes) {
        let lengths = Vec::from_iter(sizes.iter().map(|it| it.1));
        let half = self::transform(input, Transform::ToHalf, sizes, scale)?;
        return mirror::whole_spectrum(&half, &lengths);
    }
    let (last, others) = match transform {
        Transform::Forward => (Kind::Forward, Kind::Forward),
        Transform::Inverse => (Kind::Inverse, Kind::Inverse),
        Transform::ToHalf => (Kind::ToHalf, Kind::Forward),
        Transform::FromHalf => (Kind::FromHalf, Kind::Inverse),
    };
    let kinds = std::iter::once(last).chain(std::iter::repeat(others));
    let pass = |(&(axis, size), kind)| Pass::new(kind, axis, size);
    let mut passes: Vec<_> = sizes.iter().rev().zip(kinds).map(pass).collect();
    let is_all_taken = |(axis, &length): (usize, &usize)| {
        length == 1 || sizes.iter().any(|it| it.0 == axis && it.1 >= length)
    };
    if let Some(halving) = passes.first_mut() {
        let others = input.shape().iter().enumerate().filter(|it| it.0 != halving.axis);
        halving.may_mix_lines = others.clone().all(is_all_taken);
    }
    if transform == Transform::FromHalf {
        passes.reverse();
    }
    match passes.first_mut() {
        Some(first) => first.scale = scale,
        None => return (input * scale).astype(input.dtype().complex_result()).eval(),
    }
    run(&passes, input)
}

/// Whether the whole spectrum can be had from its half: for real values along the last few axes.
fn can_halve(input: &Array, sizes: &[(usize, usize)]) -> bool {
    let last_axes = input.ndim().saturating_sub(sizes.len())..input.ndim();
    !input.dtype().is_complex()
        && input.size() > 0
        && (1..=3).contains(&sizes.len())
        && sizes.iter().map(|it| it.0).eq(last_axes)
}

fn run(passes: &[Pass], input: &Array) -> Result<Array> {
    let compute = |job: &Job| {
        Ok(match input.device().gpu()? {
            Some(gpu) => gpu::run(gpu, job)?.into(),
            None if let Some(method) = bundles::method_for(job) => {
                with_real!(job.real, T => bundles::run::<T>(job, method)?.into())
            }
            None if job.has_twins() => with_real!(job.real, T => twins::run::<T>(job)?.into()),
            None => with_real!(job.real, T => cpu::run::<T>(job)?.into()),
        })
    };
    passes.iter().try_fold(input.clone(), |array, pass| match array.device().gpu()? {
        Some(gpu) if gpu::prefers_rows(gpu, &array, pass)? => {
            let (mut swapped, axis) = (Vec::from_iter(0..array.ndim()), array.ndim() - 1);
            swapped.swap(pass.axis, axis);
            let rows = array.transpose(&swapped)?.copy()?;
            drop(array);
            let results = Pass { axis, ..*pass }.run(&rows, compute)?;
            drop(rows);
            results.transpose(&swapped)?.copy()
        }
        _ => pass.run(&array, compute),
    })
}
